"""What a language model is shown of a topic when it proposes hypotheses, cut to its context."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ckm_desktop.core.hypothesis import USER_AUTHOR, Hypothesis, PilotStage, Status
from ckm_desktop.core.knowledge import ChangeKind, Claim, ClaimKind, Tension
from ckm_desktop.core.latex import readable
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.strings import one_line, shorten
from ckm_desktop.core.turns import in_turns
from ckm_desktop.cycle.engine import Brief, Signal
from ckm_desktop.cycle.themes import relevant_claims
from ckm_desktop.llm.request import estimate_tokens
from ckm_desktop.text.identity import arxiv_id, doi
from ckm_desktop.text.markdown import reference
from ckm_desktop.text.weighting import word_similarity

ABSTRACTS, TITLES = 24, 80
USUAL_TOKENS = 18_000  # a topic with few claims fills this with more abstracts
LONGEST_ABSTRACT = 4000  # characters; an imported record may hold a whole paper there
PAPERS_PER_CLAIM = 3
RELATED_CLAIMS, SETTLED_CLAIMS, GAPS, CONFLICTS = 16, 10, 20, 8
EARLIER_HYPOTHESES, VERDICTS = 12, 8
FROM_OTHER_TOPICS = 3  # more of each

_SHORT_ABSTRACT = 200  # tokens
_UNDECIDED = (None, PilotStage.QUEUED, PilotStage.RUNNING)


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    papers: tuple[Paper, ...] = ()  # those whose ids it shows


Sections = Mapping[str, Sequence[Line]]  # by their titles, each with its best line first


@dataclass(frozen=True, slots=True)
class Material:
    text: str
    papers: Mapping[str, Paper]  # those that may be cited, by their public ids

    def ids(self, sources: Iterable[str]) -> list[str]:
        """The public ids in a model's list, however it wrote them. The unknown stay as written."""

        def public_id(source: str) -> str:
            bare = source.partition(": ")[0].strip(" []")  # a small model copies the title too
            spellings = (bare, arxiv_id(bare), arxiv_id(source), f"doi:{doi(source)}")
            return next((key for key in spellings if key and key in self.papers), source)

        return list(dict.fromkeys(map(public_id, sources)))


def notebook_view(
    brief: Brief, tokens: int, *, own_words: bool, closing: str = "", part: int = 0, parts: int = 1
) -> Material:
    """The topic as of the brief's window, in so many tokens.

    Of several `parts`, all show the very best abstracts and each its own share of the next best.
    """
    sections = earlier_hypotheses(brief, own_words=own_words)
    # A clinical abstract is twice as long as one from computing.
    sizes = [estimate_tokens(line.text) for line in abstracts(brief.recent[:ABSTRACTS])]
    each = max(_SHORT_ABSTRACT, sum(sizes) // max(1, len(sizes)))
    if not brief.knowledge.standing:  # the Batch baseline, which has nothing but the abstracts
        papers = _share(brief.recent, max(1, tokens // each), part, parts)
        return fitted(brief, {"Papers": abstracts(papers), **sections}, tokens, closing)
    briefing = [Line(line) for line in brief.briefing.splitlines() if line.strip()]
    known = _knowledge(brief, own_words=own_words)
    others = in_turns([briefing, *known.values(), *sections.values()])
    spare = USUAL_TOKENS - sum(estimate_tokens(line.text) for line in others)
    count = min(max(ABSTRACTS, spare // each), tokens // (2 * each))
    # After a short window, the papers behind the claims in view make up the number.
    behind = (paper for line in others for paper in line.papers)
    best = list(dict.fromkeys([*brief.recent, *behind, *reversed(list(brief.papers.values()))]))
    papers = _share(best, max(1, count), part, parts)
    # Their titles tell the model what has been done already.
    rest = [_title(paper) for paper in best if paper not in papers][:TITLES]
    shown = {"Briefing": briefing, "Papers": abstracts(papers), "Other papers": rest}
    return fitted(brief, {**shown, **known, **sections}, tokens, closing)


def fitted(brief: Brief, sections: Sections, tokens: int, closing: str = "") -> Material:
    """The sections take turns for the room, so that a small context still sees some of each."""
    resources = shorten(one_line(brief.compute), 400) or "one computer and a modest budget"
    opening = (
        f"Topic: {brief.topic.name}\nDate: {brief.window.span.end}\n"
        f"The researcher's resources: {resources}"
    )
    tokens -= estimate_tokens(" # ".join([opening, *sections, closing]))
    kept: set[Line] = set()
    for line in in_turns(sections.values()):
        if (size := estimate_tokens(line.text) + 1) <= tokens:
            tokens -= size
            kept.add(line)
    papers = {paper.public_id: paper for line in kept for paper in line.papers}
    blocks = [opening]
    for title, lines in sections.items():
        if shown := [line for line in dict.fromkeys(lines) if line in kept]:
            kept.difference_update(shown)
            blocks.append("\n".join([f"# {title}", *(line.text for line in shown)]))
    return Material("\n\n".join(filter(None, [*blocks, closing])), dict(sorted(papers.items())))


def abstracts(papers: Iterable[Paper]) -> list[Line]:
    return [
        Line(
            f"{paper.public_id}: {_plain(paper.title)}. ({reference(paper)}) "
            f"{shorten(_plain(paper.abstract), LONGEST_ABSTRACT)}",
            (paper,),
        )
        for paper in papers
    ]


def claim_lines(brief: Brief, claims: Iterable[Claim], *, own_words: bool) -> list[Line]:
    lines = []
    for claim in claims:
        papers = tuple(brief.papers[p] for p in claim.paper_ids[-PAPERS_PER_CLAIM:])
        more = len(claim.paper_ids) - len(papers)
        ids = ", ".join([p.public_id for p in papers] + [f"{more} more"] * bool(more))
        parts = [
            f"{claim.number} [{claim.theme}]",
            "Gap:" if claim.kind is ClaimKind.GAP else "",
            claim.text if own_words else claim.original,
            f"Addresses gap {claim.answers}." if claim.answers else "",
            f"Contradicts {claim.contradicts}." if claim.contradicts else "",
            f"({ids})",
        ]
        lines.append(Line(" ".join(filter(None, parts)), papers))
    return lines


def signal_lines(signals: Iterable[Signal]) -> list[Line]:
    return [Line(f"{s.trigger}, claims {list(s.claims)}: {s.description}") for s in signals]


def earlier_hypotheses(brief: Brief, *, own_words: bool) -> Sections:
    """Those nearest to the recent papers, with what the user made of them."""

    def nearest(hypotheses: Iterable[Hypothesis], count: int) -> list[Hypothesis]:
        shareable = [h for h in hypotheses if own_words or h.author != USER_AUTHOR]
        if len(shareable) <= count:
            return shareable
        period = " ".join(paper.title for paper in brief.recent)
        closeness = word_similarity([period], [h.card.text for h in shareable])[0]
        return [shareable[n] for n in sorted((-closeness).argsort(kind="stable")[:count])]

    def verdict(hypothesis: Hypothesis) -> str:
        return shorten((own_words and _lesson(hypothesis)) or hypothesis.status, 300)

    judged = nearest((h for h in brief.earlier if h.status is not Status.NEW), VERDICTS)
    judged += nearest((h for h in brief.elsewhere if own_words and _lesson(h)), FROM_OTHER_TOPICS)
    others = nearest((h for h in brief.earlier if h not in judged), EARLIER_HYPOTHESES)
    others += nearest((h for h in brief.elsewhere if h not in judged), FROM_OTHER_TOPICS)
    return {
        "Earlier hypotheses that the researcher has judged": [
            Line(f"{shorten(h.card.statement, 320)} -> {verdict(h)}") for h in judged
        ],
        "Earlier hypotheses, not to repeat": [Line(shorten(h.card.statement, 320)) for h in others],
    }


def _knowledge(brief: Brief, *, own_words: bool) -> Sections:
    claims = brief.knowledge.standing
    rank = {paper.id: position for position, paper in enumerate(brief.recent)}

    def best_paper(claim: Claim) -> int:
        return min(rank.get(paper, len(rank)) for paper in claim.paper_ids)

    def weight(claim: Claim) -> tuple[int, int, int]:
        return -claim.last_window, -len(claim.paper_ids), best_paper(claim)

    def changed(*kinds: ChangeKind) -> list[Claim]:
        return sorted(
            (change.claim for change in brief.changes if change.kind in kinds), key=weight
        )

    def lines(chosen: Iterable[Claim]) -> list[Line]:
        return claim_lines(brief, chosen, own_words=own_words)

    conflicts = sorted(brief.knowledge.conflicts(), key=lambda pair: -pair[1].window)
    settled = [claim for claim in claims if claim.pinned or len(claim.paper_ids) > 1]
    settled.sort(key=lambda claim: (not claim.pinned, -len(claim.paper_ids)))
    new = changed(ChangeKind.NEW, ChangeKind.ANSWERED, ChangeKind.CONTRADICTED)
    # Without these, the model would not see the baselines that the new work builds on.
    older = [claim for claim in claims if best_paper(claim) == len(rank)]
    leading = [claim.original for claim in new[:RELATED_CLAIMS]] or [brief.topic.name]
    return {
        "Tensions": [_tension(brief, one) for one in brief.knowledge.standing_tensions[:CONFLICTS]],
        "Conflicts": [_joined(lines(pair), " CONTRADICTED BY ") for pair in conflicts[:CONFLICTS]],
        "Gaps": lines(brief.knowledge.open_problems[:GAPS]),
        "Detected changes": signal_lines(brief.signals),
        "New claims": lines(new),
        "Claims that gained evidence": lines(changed(ChangeKind.CONFIRMED)),
        "Related earlier claims": lines(relevant_claims(older, leading, RELATED_CLAIMS)),
        "Best supported or pinned claims": lines(settled[:SETTLED_CLAIMS]),
        "Earlier periods": [Line(text) for text in reversed(brief.running_summary.splitlines())],
        "Leads from a statistical forecast": [
            _joined([Line(lead.reason), *map(_title, lead.papers)], " ") for lead in brief.leads
        ],
    }


def _share(papers: Sequence[Paper], count: int, part: int, parts: int) -> Sequence[Paper]:
    """So many of the papers: the best for every part, and the rest dealt out in turn."""
    common = max(count // 2, (parts * count - len(papers)) // max(1, parts - 1))
    return [*papers[:common], *papers[common + part :: parts]][:count]


def _lesson(hypothesis: Hypothesis) -> str:
    """Why it was discarded or how its pilot ended; empty if the user has said neither."""
    triage = hypothesis.triage
    if hypothesis.status is Status.DISCARDED and triage.discard_reason:
        return f"discarded: {one_line(triage.discard_reason)}"
    if hypothesis.status is Status.PROMOTED and triage.pilot_stage not in _UNDECIDED:
        return f"pilot {triage.pilot_stage}. {one_line(triage.pilot_result)}"
    return ""


def _tension(brief: Brief, tension: Tension) -> Line:
    sides = []
    for side in tension.sides:
        papers = tuple(brief.papers[key] for key in side.paper_ids)
        sides.append(Line(f"{side.text} ({', '.join(p.public_id for p in papers)})", papers))
    return _joined([Line(tension.question), _joined(sides, " BUT ")], " ")


def _title(paper: Paper) -> Line:
    return Line(f"{paper.public_id}: {_plain(paper.title)}.", (paper,))


def _plain(text: str) -> str:
    return one_line(readable(text))


def _joined(lines: Sequence[Line], separator: str) -> Line:
    papers = tuple(paper for line in lines for paper in line.papers)
    return Line(separator.join(line.text for line in lines), papers)
