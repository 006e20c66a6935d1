"""What a paper says of its problem, mechanism, findings and limits, in its own sentences."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from ckm_desktop.abstracts.moves import Move, moves
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.text import one_line, sentences, shorten

_LONGEST_ABSTRACT = 3_500  # characters; two of them and an answer fit 4,096 tokens
_LONGEST_TITLE = 300
_HEADINGS = {
    Move.BACKGROUND: "Background",
    Move.PROBLEM: "Problem",
    Move.PROPOSAL: "Mechanism",
    Move.DETAIL: "Mechanism",
    Move.FINDING: "Finding",
    Move.OUTLOOK: "Limitation",
}
_OWN_WORK = (Move.PROPOSAL, Move.DETAIL, Move.FINDING)


@dataclass(frozen=True, slots=True)
class Summary:
    """Exact copies from the abstract, in its order, so that "it" and "this" keep their sense."""

    title: str
    parts: tuple[tuple[Move, str], ...]

    @property
    def contribution(self) -> list[str]:
        own = [sentence for move, sentence in self.parts if move in _OWN_WORK]
        return own or [sentence for _, sentence in self.parts]

    @property
    def material(self) -> str:
        """Without the date or the authors, which would help a model recall what came next."""
        lines = [f"Title: {shorten(self.title, _LONGEST_TITLE)}"]
        for heading, run in groupby(self.parts, lambda part: _HEADINGS[part[0]]):
            lines.append(f"{heading}: {' '.join(sentence for _, sentence in run)}")
        return "\n".join(map(one_line, lines))


@lru_cache(maxsize=256)
def summary(paper: Paper) -> Summary:
    said = sentences(paper.abstract[:_LONGEST_ABSTRACT])
    labelled = zip(moves(said), said, strict=True)
    return Summary(paper.title, tuple(part for part in labelled if part[0] in _HEADINGS))
