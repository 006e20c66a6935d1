"""A pair of parents, and their insight, as Markdown."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ckm_desktop.domain.identity import known_date
from ckm_desktop.domain.paper import SAMPLE_NOTICE, Paper
from ckm_desktop.domain.text import escape_markdown
from ckm_desktop.insight.pairs import Pair
from ckm_desktop.ui.places import local_link, paper_link

if TYPE_CHECKING:
    from ckm_desktop.insight.anticipation import Insight


def pair_text(pair: Pair, status: str) -> str:
    """While the pair has no insight."""
    blocks = [f"**{escape_markdown(status)}**"]
    for paper in pair.papers:
        blocks += [*_heading(paper), escape_markdown(paper.abstract)]
        blocks += [f"###### {SAMPLE_NOTICE}"] * paper.sample
    return "\n\n".join(blocks)


def insight_text(insight: Insight) -> str:
    return "\n\n".join(_key_sentences(insight) if insight.is_unwritten else _blocks(insight))


def _key_sentences(insight: Insight) -> Iterator[str]:
    from ckm_desktop.insight.key_sentences import side_by_side

    rows = [["", *(paper_link(paper.title, paper.id) for paper in insight.parents)], ["---"] * 3]
    for heading, sentences in side_by_side(insight.parents).items():
        rows.append([f"**{heading}**", *map(escape_markdown, sentences)])
    yield "## What follows from the two?"
    yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
    yield f"###### {SAMPLE_NOTICE if insight.parents[0].sample else insight.origin}"
    yield from _prior_work(insight)


def _prior_work(insight: Insight) -> Iterator[str]:
    yield "## Nearest prior work"
    for one in insight.prior_work:
        yield paper_link(one.paper.title, one.paper.id)
        yield f"###### {_meta(one.paper)} · “{escape_markdown(one.quote)}”"
    if not insight.prior_work:
        yield "No other paper in the library uses these words."


def _blocks(insight: Insight) -> Iterator[str]:
    best = insight.best
    yield f"## {escape_markdown(best.card.statement)}"
    yield escape_markdown(best.text.removeprefix(best.card.statement))
    yield f"###### {escape_markdown(insight.origin)}"
    yield "## Parents"
    for paper, quotation in zip(insight.parents, best.quotations, strict=True):
        yield paper_link(paper.title, paper.id)
        yield f"> {escape_markdown(quotation.text)}"
        remark = SAMPLE_NOTICE if paper.sample else quotation.grounding.remark
        yield f"###### {_meta(paper)} · {remark}"
    yield from _prior_work(insight)
    if others := insight.ranked[1:]:
        yield "## Other samples"
        for number, rated in enumerate(others, 1):
            save = local_link("Make a card of this one", str(number))
            yield f"{escape_markdown(rated.candidate.text)} {save}"


def _heading(paper: Paper) -> tuple[str, str]:
    return f"## {paper_link(paper.title, paper.id)}", f"###### {_meta(paper)}"


def _meta(paper: Paper) -> str:
    facts = (escape_markdown(paper.public_id), known_date(paper), "Withdrawn" * paper.withdrawn)
    return " · ".join(filter(None, facts))
