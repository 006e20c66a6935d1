"""The briefing with no model: the authors' own sentences, chosen and arranged.

It has no summary, ranks no results and finds no disagreement, because that takes understanding.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from ckm_desktop.core.briefing import Part, Point, Sentence, Voice
from ckm_desktop.core.knowledge import GENERAL_THEME, ClaimKind, Evidence
from ckm_desktop.core.latex import readable
from ckm_desktop.core.turns import in_turns
from ckm_desktop.cycle.briefing.basis import Basis
from ckm_desktop.text.abstract import has_figure, stands_alone

MOST_APPROACHES, PAPERS_PER_APPROACH = 6, 2
MOST_RESULTS, MOST_DISPUTES, MOST_PROBLEMS = 6, 3, 5
LONGEST_QUOTE = 320  # characters

_CONTINUES = re.compile(
    r"(?:Also|Additionally|Besides|Finally|Furthermore|Further|However|In addition|Moreover|Second"
    r"|Then|Third|To (?:address|tackle|solve|overcome|mitigate|bridge) (?:this|these|it))\b"
)


def extracted(basis: Basis, wanted: Iterable[Part]) -> dict[Part, tuple[Point, ...]]:
    finders = {
        Part.APPROACHES: (_approaches, MOST_APPROACHES),
        Part.RESULTS: (_results, MOST_RESULTS),
        Part.DISAGREEMENTS: (_disagreements, MOST_DISPUTES),
        Part.OPEN_PROBLEMS: (_problems, MOST_PROBLEMS),
    }
    chosen = {part: finders[part] for part in wanted if part in finders}
    return {part: tuple(islice(find(basis), most)) for part, (find, most) in chosen.items()}


def extracted_changes(basis: Basis, paper_ids: Sequence[str]) -> Iterator[Point]:
    """Under each paper's title, what it found or else what it did."""
    for key in paper_ids:
        quotes = [*_findings(basis, key), *_quotes(basis, key, ClaimKind.METHOD)]
        if best := min(quotes, key=lambda item: not _reads_alone(item.quote), default=None):
            yield _point([best], readable(basis.papers[key].title))


def extracted_synthesis(basis: Basis, theme: str) -> Point | None:
    """How its two leading papers describe themselves, and a result. A short page needs none."""
    papers = basis.themes.get(theme, [])
    if len(papers) <= 2 * PAPERS_PER_APPROACH or theme == GENERAL_THEME:
        return None
    methods = _leading(basis, papers)
    results = (
        quote for key in papers for quote in _findings(basis, key) if has_figure(quote.quote)
    )
    quotes = [*methods, *islice(results, 1)]
    return _point(quotes) if quotes else None


def _approaches(basis: Basis) -> Iterator[Point]:
    """Papers that no sub-theme holds yet follow, each under its own title."""
    for theme, papers in basis.themes.items():
        if theme != GENERAL_THEME and (quotes := _leading(basis, papers)):
            yield _point(quotes, theme)
    for key in basis.themes.get(GENERAL_THEME, ()):
        if quotes := _quotes(basis, key, ClaimKind.METHOD)[:1]:
            yield _point(quotes, _short_title(basis, key))


def _results(basis: Basis) -> Iterator[Point]:
    for key in dict.fromkeys([*basis.saved, *in_turns(basis.themes.values())]):
        if figures := [item for item in _findings(basis, key) if has_figure(item.quote)]:
            yield _point(figures[:1], _short_title(basis, key))


def _disagreements(basis: Basis) -> Iterator[Point]:
    """Only those that a model found while reading."""
    for tension in basis.disputes:
        yield _point((side.evidence[0] for side in tension.sides), tension.question)


def _problems(basis: Basis) -> Iterator[Point]:
    unanswered = (gap.evidence[0] for gap, answers in basis.gaps if not answers)
    for item in unanswered:
        if stands_alone(item.quote):
            yield _point([item], _short_title(basis, item.paper_id))


def _short_title(basis: Basis, paper_id: str) -> str:
    """It tells the reader whose sentence says "our method"."""
    return readable(basis.papers[paper_id].title).partition(": ")[0]


def _leading(basis: Basis, papers: Sequence[str]) -> list[Evidence]:
    """Of the best few papers, saved ones first, then those whose sentence reads well alone."""
    firsts = (item for key in papers for item in _quotes(basis, key, ClaimKind.METHOD)[:1])
    best = list(islice(firsts, 4 * PAPERS_PER_APPROACH))
    best.sort(key=lambda item: (item.paper_id not in basis.saved, not _reads_alone(item.quote)))
    return best[:PAPERS_PER_APPROACH]


def _findings(basis: Basis, paper_id: str) -> list[Evidence]:
    quotes = _quotes(basis, paper_id, ClaimKind.FINDING)
    alone = (item for item in quotes if stands_alone(item.quote))
    return sorted(
        alone, key=lambda item: (not has_figure(item.quote), not _reads_alone(item.quote))
    )


def _quotes(basis: Basis, paper_id: str, kind: ClaimKind) -> list[Evidence]:
    claims = (claim for claim in basis.claims_of.get(paper_id, ()) if claim.kind is kind)
    return [item for claim in claims for item in claim.evidence if item.paper_id == paper_id]


def _reads_alone(quote: str) -> bool:
    return len(quote) <= LONGEST_QUOTE and stands_alone(quote) and not _CONTINUES.match(quote)


def _point(quotes: Iterable[Evidence], heading: str = "") -> Point:
    distinct = {(item.paper_id, item.quote): item for item in quotes}.values()
    return Point(tuple(Sentence(readable(e.quote), (e,), Voice.QUOTED) for e in distinct), heading)
