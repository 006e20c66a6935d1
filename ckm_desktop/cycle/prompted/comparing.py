"""Setting a window's papers beside the earlier ones nearest in meaning, to find tensions."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ckm_desktop.core.bundled import prompt
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import ASIDE_THEME, Claim, ClaimKind, Knowledge, Tension
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.strings import one_line, shorten
from ckm_desktop.core.topic import Topic
from ckm_desktop.cycle.engine import Add, CitedPosition, Excerpt, Oppose, backed_by_each
from ckm_desktop.cycle.prompted import responses
from ckm_desktop.cycle.prompted.batches import (
    LEAST_ROOM,
    LONGEST_CLAIM,
    MOST_TOKENS,
    TITLE_TOKENS,
    NumberedPapers,
    sentences_within,
    within,
)
from ckm_desktop.cycle.themes import nearest_in_turn
from ckm_desktop.llm.language_model import LanguageModel, Request, estimate_tokens
from ckm_desktop.text.embedders import Matrix
from ckm_desktop.text.grounding import fault
from ckm_desktop.text.weighting import word_similarity
from ckm_desktop.workspace import Workspace

# These limits keep a window's cost flat, however old its topic is.
RIVALS_PER_PAPER, MOST_RIVALS = 4, 32
MOST_MATERIAL = 64_000  # tokens in one call: a full window of long medical abstracts, and rivals
MOST_CALLS = 4  # for a context too small for one
KNOWN_TENSIONS = 16
FEWEST_TOKENS = 130  # of a paper: its problem, its idea and its result
MOST_TENSIONS, TOKENS_PER_TENSION = 8, 260
PAPERS_TO_REASON = 8  # for fewer, reasoning would be most of a day's cost
LONGEST_QUESTION = 160


class Neighbours:
    """How near a window's papers are to the papers and claims that came before."""

    def __init__(
        self, workspace: Workspace, knowledge: Knowledge, new: Sequence[Paper], job: Job
    ) -> None:
        claims = (claim for claim in knowledge.standing if claim.theme != ASIDE_THEME)
        cited = dict.fromkeys(paper_id for claim in claims for paper_id in claim.paper_ids)
        self.earlier = workspace.notebook.papers.many(cited)
        self._rows = {paper.id: row for row, paper in enumerate(new)}
        self._columns = {paper.id: column for column, paper in enumerate(self.earlier)}
        self._similarity: Matrix = np.zeros((len(new), 0), np.float32)
        if not self.earlier:
            return
        if (vectors := workspace.vectors.of_papers([*new, *self.earlier], job)) is not None:
            self._similarity = vectors[: len(new)] @ vectors[len(new) :].T
        else:
            texts = [paper.text for paper in new], [paper.text for paper in self.earlier]
            self._similarity = workspace.compute.run(job, word_similarity, *texts)

    def papers(self, to: Sequence[Paper], count: int) -> list[Paper]:
        return [self.earlier[n] for n in nearest_in_turn(self._of(to), count)]

    def claims(self, claims: Sequence[Claim], to: Sequence[Paper], count: int) -> list[Claim]:
        """By the meaning of the paper behind each claim, and by the claim's own words."""
        claims = [claim for claim in claims if claim.paper_ids[0] in self._columns]
        if not claims:
            return []
        similarity = self._of(to)[:, [self._columns[claim.paper_ids[0]] for claim in claims]]
        similarity += word_similarity([p.text for p in to], [c.original for c in claims]) / 2
        # A claim that several papers support, or that the user pinned, matters more if it falls.
        similarity += [0.03 * (claim.pinned or len(claim.paper_ids) > 1) for claim in claims]
        return [claims[n] for n in nearest_in_turn(similarity, count)]

    def _of(self, papers: Sequence[Paper]) -> Matrix:
        return self._similarity[[self._rows[paper.id] for paper in papers]]


@dataclass(frozen=True)
class ComparisonCall:
    """One call, and what is needed to check its answer."""

    request: Request[responses.Comparison]
    shown: NumberedPapers
    new: frozenset[str]  # paper ids

    def tensions(self, answer: responses.Comparison) -> Iterator[Oppose | None]:
        """None for each that its quotations do not bear out."""
        for found in answer.tensions[:MOST_TENSIONS]:
            one, other = self._position(found.one), self._position(found.other)
            if not (one and other):
                yield None
                continue
            cited = [p for p in self.shown.papers.values() if p.id in one.papers | other.papers]
            quotes = [citation.quote for citation in (*one.citations, *other.citations)]
            question = shorten(one_line(found.question), LONGEST_QUESTION)
            reason = shorten(one_line(found.reason), LONGEST_CLAIM)
            two_sided = one.papers - other.papers and other.papers - one.papers
            if two_sided and question and not fault(question, quotes, cited):
                reason = "" if fault(reason, quotes, cited) else reason
                yield Oppose(question, one, other, reason, found.revises)
            else:
                yield None

    def agreements(self, answer: responses.Comparison) -> Iterator[Add | None]:
        """As claims that have no sub-theme yet."""
        for found in answer.agreements:
            said = self._position(found)
            if not (said and len(said.papers) > 1 and backed_by_each(said.text, said.citations)):
                yield None
            elif said.papers & self.new:
                yield Add("", ClaimKind.FINDING, said.text, said.citations)

    def _position(self, found: responses.Position) -> CitedPosition | None:
        text = shorten(one_line(found.text), LONGEST_CLAIM)
        cited = (self.shown.citations(each.paper, each.sentences) for each in found.cites)
        citations = self.shown.support(text, list(dict.fromkeys(chain.from_iterable(cited))))
        return CitedPosition(text, citations) if citations else None


def comparisons(
    model: LanguageModel,
    topic: Topic,
    knowledge: Knowledge,
    excerpts: Sequence[Excerpt],
    neighbours: Neighbours,
) -> list[ComparisonCall]:
    """One call, unless the context is small. Similar papers should be next to each other."""
    if len(excerpts) + len(neighbours.earlier) < 2:
        return []
    instructions, schema = prompt("compare"), responses.Comparison
    most = max(1, min(MOST_TENSIONS, len(excerpts) + 1, model.context_tokens // 2000))
    max_output = TOKENS_PER_TENSION * (most + 1)
    room = min(MOST_MATERIAL, model.room(instructions, schema, max_output))
    if room < 2 * LEAST_ROOM:
        return []
    needed = len(excerpts) * (FEWEST_TOKENS + TITLE_TOKENS)
    size = math.ceil(len(excerpts) / min(MOST_CALLS, math.ceil(needed / (room / 2))))
    found = []
    for start in range(0, len(excerpts), size):
        group = excerpts[start : start + size]
        count = min(MOST_RIVALS, RIVALS_PER_PAPER * len(group))
        rivals = neighbours.papers([item.paper for item in group], count)
        known = _known_tensions(knowledge, rivals, count)
        # A tension can be stated afresh only if both of its sides are in view.
        disputed = {paper_id for tension in known[: count // 8] for paper_id in tension.paper_ids}
        rivals += [p for p in neighbours.earlier if p.id in disputed and p not in rivals]
        lines = ["Known tensions:", *map(_tension_line, known)] if known else []
        heading = "\n".join(
            [f"Topic: {topic.name}", f"Tensions wanted: at most {most}", *within(lines, room // 6)]
        )
        left = room - estimate_tokens(heading) - TITLE_TOKENS
        new = _fitted(group, left * 3 // 4 if rivals else left)
        earlier = _fitted([Excerpt(paper) for paper in rivals], left - _size(new))
        shown = NumberedPapers([*new, *earlier])
        blocks = [heading, "# New papers", shown.written(range(1, len(new) + 1))]
        if earlier:
            numbers = range(len(new) + 1, len(shown.papers) + 1)
            blocks += ["# Earlier papers, to set the new ones against", shown.written(numbers)]
        request = Request(
            instructions,
            "\n\n".join(blocks),
            schema,
            max_output,
            reasoning="low" if len(group) >= PAPERS_TO_REASON else None,
        )
        found.append(ComparisonCall(request, shown, frozenset(paper.id for paper, _ in new)))
    return found


def _known_tensions(knowledge: Knowledge, rivals: Sequence[Paper], count: int) -> list[Tension]:
    """Those that the nearest papers take part in, then the newest."""
    near = {paper.id for paper in rivals}
    ordered = sorted(knowledge.standing_tensions, key=lambda t: near.isdisjoint(t.paper_ids))
    return ordered[: min(KNOWN_TENSIONS, 2 * count)]


def _tension_line(tension: Tension) -> str:
    return f"{tension.number}: {tension.question}"


_Shown = list[tuple[Paper, list[str]]]


def _fitted(excerpts: Sequence[Excerpt], tokens: int) -> _Shown:
    """Whole if they fit. Otherwise the longest give way first, and then the last papers."""
    each = MOST_TOKENS
    while True:
        shown = [(item.paper, sentences_within(item, each)) for item in excerpts]
        if _size(shown) <= tokens or each == FEWEST_TOKENS:
            break
        each = max(FEWEST_TOKENS, min(each * 4 // 5, 2 * tokens // len(excerpts)))
    while shown and _size(shown) > tokens:
        shown.pop()
    return shown


def _size(shown: _Shown) -> int:
    return estimate_tokens(str(NumberedPapers(shown)))
