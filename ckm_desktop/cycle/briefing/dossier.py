"""What the writer reads for one request: papers as numbered sentences, and leads into them."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from ckm_desktop.core.briefing import Part, Parts, Voice
from ckm_desktop.core.knowledge import ClaimKind, Evidence
from ckm_desktop.core.strings import counted, one_line, shorten
from ckm_desktop.core.turns import in_turns
from ckm_desktop.cycle.briefing.basis import Basis
from ckm_desktop.cycle.prompted.batches import within
from ckm_desktop.llm.language_model import estimate_tokens
from ckm_desktop.text.abstract import is_boilerplate
from ckm_desktop.text.identity import known_date
from ckm_desktop.text.sentences import sentences

MOST_DISPUTES, MOST_GAPS, MOST_SAVED = 10, 16, 20
KEY_SENTENCES = 3  # of a paper that is not shown whole, besides those that a lead points to
LONGEST_PAPER = 900  # tokens
# Of the room, when not every abstract fits: excerpts give the breadth, and the rest gives depth.
SHARE_OF_EXCERPTS = 0.6
SHARE_OF_LEADS = 0.25

_CITE = re.compile(r"(?<!\d)(\d{1,3})\D{1,12}?(\d{1,3})(?!\d)")
_TOKENS_OF_NUMBER, _TOKENS_OF_HEADER = 4, 16
_KINDS = {
    Part.APPROACHES: ClaimKind.METHOD,
    Part.RESULTS: ClaimKind.FINDING,
    Part.OPEN_PROBLEMS: ClaimKind.GAP,
}


@dataclass(frozen=True, slots=True)
class DossierLead:
    """A line that points into the papers: each piece of text is followed by its citations."""

    section: str
    pieces: tuple[tuple[str, tuple[Evidence, ...]], ...]

    @property
    def evidence(self) -> list[Evidence]:
        return [item for _, evidence in self.pieces for item in evidence]

    @property
    def tokens(self) -> int:
        words = sum(estimate_tokens(text) + 2 for text, _ in self.pieces)
        return words + _TOKENS_OF_NUMBER * len(self.evidence)


class Dossier:
    """Whole abstracts as far as they fit, and the sentences that matter most of the others."""

    def __init__(
        self,
        basis: Basis,
        wanted: Iterable[str],
        tokens: int,
        *,
        leads: Sequence[DossierLead] = (),
        themes: Collection[str] = (),
        kind: ClaimKind | None = None,
    ) -> None:
        """`wanted` are papers, best first. An excerpt favours the sentences behind one `kind`."""
        self._basis = basis
        self._themes = themes
        self._leads = _fitting(leads, int(tokens * SHARE_OF_LEADS))
        self._kind = kind
        self._pointed_to: dict[str, list[str]] = {}
        for item in (item for lead in self._leads for item in lead.evidence):
            self._pointed_to.setdefault(item.paper_id, []).append(item.quote)
        tokens -= sum(lead.tokens for lead in self._leads)
        tokens -= estimate_tokens(" ".join([basis.topic.name, *themes])) + 12 * (len(themes) + 4)
        shown = self._chosen(list(dict.fromkeys(wanted)), tokens)
        by_date = sorted(shown, key=lambda key: (basis.papers[key].published, key))
        self._numbers = {key: number for number, key in enumerate(by_date, 1)}
        self._sentences = {key: shown[key] for key in by_date}
        self.papers = [basis.papers[key] for key in by_date]

    def __str__(self) -> str:
        basis = self._basis
        blocks = [f"Topic: {basis.topic.name}\nPapers up to: {basis.window.span.end}"]
        blocks += [self._paper_block(key) for key in self._sentences]
        lines = {"Sub-themes": [self._theme_line(theme) for theme in self._themes]}
        for lead in self._leads:
            if lead.evidence and not any(map(self.number_of, lead.evidence)):
                continue
            pieces = (f"{text} {self.numbers_of(evidence)}" for text, evidence in lead.pieces)
            lines.setdefault(lead.section, []).append(one_line(" ".join(pieces)))
        blocks += ["\n- ".join([f"# {name}", *found]) for name, found in lines.items() if found]
        return "\n\n".join(blocks)

    def cited(self, cite: str) -> list[Evidence | None]:
        """The sentences that a text such as "3.2" names, with None for one that does not exist."""
        found: list[Evidence | None] = []
        for paper, place in ((int(a), int(b)) for a, b in _CITE.findall(cite)):
            shown = self.sentences_of(self.papers[paper - 1].id) if self._has(paper) else []
            found.append(shown[place - 1] if 1 <= place <= len(shown) else None)
        return found or [None]

    def sentences_of(self, paper_id: str) -> list[Evidence]:
        window = self._basis.window.number
        return [Evidence(paper_id, text, window) for text in self._sentences.get(paper_id, ())]

    def number_of(self, item: Evidence) -> str:
        """Such as "3.2", or nothing if the sentence is not shown."""
        for place, text in enumerate(self._sentences.get(item.paper_id, ()), 1):
            if item.quote in text:
                return f"{self._numbers[item.paper_id]}.{place}"
        return ""

    def numbers_of(self, evidence: Iterable[Evidence]) -> str:
        numbers = dict.fromkeys(filter(None, map(self.number_of, evidence)))
        return f"({', '.join(numbers)})" if numbers else ""

    def _has(self, number: int) -> bool:
        return 1 <= number <= len(self.papers)

    def _chosen(self, wanted: Sequence[str], tokens: int) -> dict[str, list[str]]:
        shown: dict[str, list[str]] = {}
        left = tokens
        for key in wanted:
            excerpt = self._excerpt(key)
            if (size := self._size(key, excerpt)) <= left and excerpt:
                shown[key] = excerpt
                left -= size
            if left < tokens * (1 - SHARE_OF_EXCERPTS):
                break
        for key in wanted[: 2 * len(shown) + 1]:
            whole = self._whole(key)
            more = self._size(key, whole) - (self._size(key, shown[key]) if key in shown else 0)
            if more <= left and whole:
                shown[key] = whole
                left -= more
        return shown

    def _size(self, key: str, texts: Sequence[str]) -> int:
        text = " ".join([self._title(key), *texts])
        return estimate_tokens(text) + _TOKENS_OF_NUMBER * len(texts) + _TOKENS_OF_HEADER

    def _key_quotes(self, key: str) -> list[str]:
        claims = sorted(self._basis.claims_of.get(key, ()), key=lambda c: c.kind is not self._kind)
        quotes = in_turns([e.quote for e in c.evidence if e.paper_id == key] for c in claims)
        pointed = dict.fromkeys(self._pointed_to.get(key, ()))
        return list(dict.fromkeys([*pointed, *quotes]))[: max(KEY_SENTENCES, len(pointed))]

    def _whole(self, key: str) -> list[str]:
        """Its abstract, and what the claims quote from its full text."""
        basis, abstract = self._basis, self._basis.papers[key].abstract
        banned = [quote for paper_id, quote in basis.retracted if paper_id == key]
        quotes = self._key_quotes(key)
        texts = within(sentences(abstract), LONGEST_PAPER)
        texts += [quote for quote in quotes if not any(quote in text for text in texts)]
        return [
            text
            for text in texts
            if (text in quotes or not is_boilerplate(text)) and not any(q in text for q in banned)
        ]

    def _excerpt(self, key: str) -> list[str]:
        whole, quotes = self._whole(key), self._key_quotes(key)
        return [text for text in whole if any(quote in text for quote in quotes)] or whole

    def _title(self, key: str) -> str:
        return shorten(one_line(self._basis.papers[key].title), 200)

    def _paper_block(self, key: str) -> str:
        basis, number = self._basis, self._numbers[key]
        marks = {
            known_date(basis.papers[key])[:7] or "undated": True,
            "new": key in basis.new,
            "saved": key in basis.saved,
            "excerpts": self._sentences[key] != self._whole(key),
        }
        header = f"Paper {number}: {self._title(key)} ({', '.join(filter(marks.get, marks))})"
        lines = (f"{number}.{n} {one_line(text)}" for n, text in enumerate(self._sentences[key], 1))
        return "\n".join([header, *lines])

    def _theme_line(self, theme: str) -> str:
        papers = self._basis.themes[theme]
        shown = sorted(self._numbers[key] for key in papers if key in self._numbers)
        return f"{theme}: {counted(len(papers), 'paper')} read; here {', '.join(map(str, shown))}"


def for_briefing(basis: Basis, previous: Parts, written_at: int, tokens: int) -> Dossier:
    """All that matters. Once a topic outgrows the room, its past is what the last version cites."""
    leads = [*_previous(previous), *in_turns([_disputes(basis), _gaps(basis)])]
    pointed_to = in_turns([item.paper_id for item in lead.evidence] for lead in leads)
    wanted = [
        *basis.saved[:MOST_SAVED],
        *in_turns([basis.read_after(written_at), pointed_to]),
        *in_turns(basis.themes.values()),
    ]
    return Dossier(basis, wanted, tokens, leads=leads, themes=basis.themes)


def for_section(basis: Basis, part: Part, previous: Parts, tokens: int) -> Dossier:
    """For a context that holds one section's papers at a time."""
    if part is Part.CHANGES:
        return for_news(basis, {}, tokens)
    leads = {Part.DISAGREEMENTS: _disputes(basis), Part.OPEN_PROBLEMS: _gaps(basis)}.get(part, [])
    kind = _KINDS.get(part)
    pointed_to = [item.paper_id for lead in leads for item in lead.evidence]
    if part is Part.DISAGREEMENTS:
        return Dossier(basis, pointed_to, tokens, leads=leads)
    cited = in_turns(point.paper_ids for point in previous.get(part, ()))
    wanted = [*pointed_to, *in_turns([in_turns(basis.themes.values()), cited])]
    return Dossier(basis, wanted, tokens, leads=leads, kind=kind)


def for_news(basis: Basis, previous: Parts, tokens: int) -> Dossier:
    """The new papers, the earlier ones that they dispute or answer, and the briefing's words."""
    new = set(basis.new)
    leads = [
        lead
        for lead in (*_disputes(basis), *_gaps(basis))
        if len(papers := {item.paper_id for item in lead.evidence}) > 1 and papers & new
    ]
    wanted = [*basis.new, *(item.paper_id for lead in leads for item in lead.evidence)]
    known = [
        DossierLead(lead.section, tuple((text, ()) for text, _ in lead.pieces))
        for lead in _previous({part: previous[part] for part in previous if part in _KINDS})
    ]
    return Dossier(basis, wanted, tokens, leads=[*leads, *known])


def for_themes(basis: Basis, themes: Sequence[str], tokens: int) -> Dossier:
    return Dossier(basis, in_turns(basis.themes[theme] for theme in themes), tokens, themes=themes)


def _disputes(basis: Basis) -> list[DossierLead]:
    return [
        DossierLead(
            "Leads: possible disagreements",
            (
                (f"{tension.question} {tension.one.text}", tension.one.evidence),
                (f"Against: {tension.other.text}", tension.other.evidence),
            ),
        )
        for tension in basis.disputes[:MOST_DISPUTES]
    ]


def _gaps(basis: Basis) -> list[DossierLead]:
    leads = []
    for gap, answers in basis.gaps[:MOST_GAPS]:
        pieces = [(gap.original, gap.evidence[-2:])]
        pieces += [("Addressed by", answer.evidence[:2]) for answer in answers[-2:]]
        leads.append(DossierLead("Leads: stated problems", tuple(pieces)))
    return leads


def _previous(parts: Parts) -> list[DossierLead]:
    return [
        DossierLead(
            f"Previous briefing: {part}",
            (
                (f"{point.heading}:" if point.heading else "", ()),
                *(
                    (f"Inference: {s.text}", ())
                    if s.voice is Voice.INFERRED
                    else (s.text, s.evidence)
                    for s in point.sentences
                ),
            ),
        )
        for part, points in parts.items()
        for point in points
    ]


def _fitting(leads: Sequence[DossierLead], tokens: int) -> list[DossierLead]:
    kept = []
    for lead in leads:
        if lead.tokens <= tokens:
            kept.append(lead)
            tokens -= lead.tokens
    return kept
