"""Papers as numbered sentences, so that a model cites a number and code copies the words."""

import re
from collections.abc import Iterable, Sequence

from ckm_desktop.metabolism.edits import Citation
from ckm_desktop.metabolism.engine import Excerpt
from ckm_desktop.metabolism.prompted.abridging import abridged, without_opener
from ckm_desktop.models.language_model import estimate_tokens

MOST_TOKENS = 900  # of one paper: a long abstract and its passages


def within(lines: Iterable[str], tokens: int) -> list[str]:
    """The leading lines that fit."""
    kept = []
    for line in lines:
        tokens -= estimate_tokens(line) + 2
        if tokens < 0:
            break
        kept.append(line)
    return kept


class NumberedPapers:
    def __init__(self, excerpts: Sequence[Excerpt], abstract_tokens: int, tokens_each: int) -> None:
        self.papers = {number: item.paper for number, item in enumerate(excerpts, 1)}
        self._sentences = {
            number: within(
                [*abridged(item.paper.abstract, abstract_tokens), *item.passages],
                tokens_each - estimate_tokens(item.paper.title),
            )
            for number, item in enumerate(excerpts, 1)
        }

    def __str__(self) -> str:
        return "\n\n".join(
            "\n".join(
                [f"Paper {number}: {paper.title}"]
                + [f"{n} {without_opener(s)}" for n, s in enumerate(self._sentences[number], 1)]
            )
            for number, paper in self.papers.items()
        )

    def citation(self, paper: int, sentence: int) -> Citation | None:
        shown = self._sentences.get(paper, [])
        if 1 <= sentence <= len(shown):
            return Citation(self.papers[paper].id, shown[sentence - 1])
        return None

    def citations(self, references: Iterable[str]) -> tuple[Citation, ...]:
        """The sentences that references such as "3.2" name, without those that do not exist."""
        numbers = (re.search(r"(?<!\d)(\d{1,3})\D+(\d{1,3})(?!\d)", text) for text in references)
        found = (self.citation(int(pair[1]), int(pair[2])) for pair in numbers if pair)
        return tuple(citation for citation in found if citation)
