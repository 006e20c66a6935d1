"""The briefing as Markdown: each item for the Today page, and all of them for export."""

from collections.abc import Callable, Iterator

from ckm_desktop.domain.hypothesis import CARD_FIELDS, Hypothesis
from ckm_desktop.domain.identity import known_date
from ckm_desktop.domain.knowledge import Claim
from ckm_desktop.domain.latex import readable
from ckm_desktop.domain.markdown import as_text, linked_title, reference
from ckm_desktop.domain.paper import SAMPLE_NOTICE, Paper
from ckm_desktop.domain.reading import Listed
from ckm_desktop.domain.text import counted, shorten
from ckm_desktop.routine.today import Briefing, TopicChange
from ckm_desktop.triage.cards import provenance
from ckm_desktop.validation.alerts import Alert

Link = Callable[[Paper], str]

_MOST_QUOTES = 3
_ABSTRACT_LENGTH = 320


def digest(briefing: Briefing) -> str:
    return "\n\n".join(_digest_blocks(briefing)) + "\n"


def share(shown: int, total: int) -> str:
    return f"{shown} of {total:,}" if total > shown else ""


def facts(briefing: Briefing, topic_id: int, *others: object) -> str:
    return " · ".join(str(fact) for fact in (*others, briefing.topics[topic_id].name) if fact)


def alert_blocks(alert: Alert, link: Link) -> Iterator[str]:
    which = "new" if alert.match.earlier else "later"
    yield f"A {which} paper overlaps {alert.hypothesis.label}. {as_text(alert.match.verdict)}."
    yield _quotation(alert.match.quote, alert.paper, link)


def change_blocks(
    briefing: Briefing, item: TopicChange, link: Link, quotes: int = _MOST_QUOTES
) -> Iterator[str]:
    def evidence(claim: Claim, most: int) -> Iterator[str]:
        for cited in reversed(claim.evidence[-most:]):
            quote = "" if readable(cited.quote) == claim.text else cited.quote
            yield _quotation(quote, briefing.cited[cited.paper_id], link)

    change = item.change
    yield from (as_text(claim.text) for claim in item.alongside)
    yield from evidence(change.claim, quotes)
    if change.earlier:
        source = reference(briefing.cited[change.earlier.paper_ids[0]])
        heading = f"The {change.kind} claim, {as_text(source)}"
        yield f"**{heading}:** {as_text(change.earlier.text)}"
        yield from evidence(change.earlier, 1)


def change_facts(briefing: Briefing, item: TopicChange) -> str:
    claim = item.change.claim
    source = reference(briefing.cited[claim.paper_ids[0]])
    if others := len(claim.paper_ids) - 1:
        source += f" and {counted(others, 'other paper')}"
    return facts(briefing, item.topic_id, source)


def card_facts(briefing: Briefing, hypothesis: Hypothesis) -> str:
    return facts(briefing, hypothesis.topic_id, hypothesis.label, hypothesis.score_line)


def card_blocks(briefing: Briefing, hypothesis: Hypothesis, link: Link) -> Iterator[str]:
    card = hypothesis.card
    if card.subheading:
        yield as_text(card.subheading)
    for name in ("problem", "method_delta", "expected_observable"):
        if text := getattr(card, name):
            yield f"**{CARD_FIELDS[name]}:** {as_text(text)}"
    if sources := [briefing.cited[key] for key in card.sources if key in briefing.cited]:
        yield "**Sources:**"
        yield "\n".join(f"- {link(paper)}" for paper in sources)
    yield as_text(provenance(hypothesis))


def _quotation(quote: str, paper: Paper, link: Link) -> str:
    words = f"“{as_text(quote)}”\n>\n>" if quote else "Word for word from"
    return f"> {words} {link(paper)}, {known_date(paper) or 'undated'}.{_notice(paper)}"


def _notice(paper: Paper) -> str:
    return f" *{SAMPLE_NOTICE}*" if paper.sample else ""


def _paper_blocks(briefing: Briefing, item: Listed) -> Iterator[str]:
    paper = item.paper
    yield f"### {linked_title(paper)}"
    yield as_text(facts(briefing, item.topic_id, known_date(paper), item.reason))
    if paper.abstract:
        yield f"> {as_text(shorten(paper.abstract, _ABSTRACT_LENGTH))}{_notice(paper)}"


def _digest_blocks(briefing: Briefing) -> Iterator[str]:
    def heading(title: str, shown: int, total: int) -> Iterator[str]:
        if shown:
            yield f"## {title} ({part})" if (part := share(shown, total)) else f"## {title}"

    totals = briefing.totals
    yield f"# Today, {briefing.day}"
    if not briefing.marks:
        yield "No topic is tracked yet; add one with `ckm topic add NAME`."
        return
    yield f"{briefing.summary or 'Nothing new'}."
    yield from heading("Scoop alerts", len(briefing.alerts), totals.alerts)
    for alert in briefing.alerts:
        yield f"### {as_text(alert.hypothesis.card.heading)}"
        yield from alert_blocks(alert, linked_title)
    yield from heading("Best new papers", len(briefing.papers), totals.papers)
    for listed in briefing.papers:
        yield from _paper_blocks(briefing, listed)
    yield from heading("What changed", len(briefing.changes), totals.changes)
    for item in briefing.changes:
        yield f"### {as_text(item.change.claim.text)}"
        yield as_text(f"{item.change.kind.capitalize()} · {change_facts(briefing, item)}")
        yield from change_blocks(briefing, item, linked_title, quotes=1)
    yield from heading("Hypotheses to triage", len(briefing.cards), totals.cards)
    for card in briefing.cards:
        yield f"### {as_text(card.card.heading)}"
        yield as_text(f"{card.card.trigger.label} · {card_facts(briefing, card)}")
        yield from card_blocks(briefing, card, linked_title)
    if briefing.statuses:
        yield "## Topics"
        yield "\n".join(
            f"- {as_text(f'{briefing.topics[s.topic_id].name}: {s.state}. {s.why}')}"
            for s in briefing.statuses
        )
