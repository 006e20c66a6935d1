"""What a paper says of its problem, mechanism, findings and limits, in its own sentences."""

from dataclasses import dataclass
from functools import lru_cache

from ckm_desktop.abstracts.moves import Move, moves
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.text import one_line, sentences, shorten

_LONGEST_ABSTRACT = 3_500  # characters; two of them and an answer fit 4,096 tokens
_LONGEST_TITLE = 300


@dataclass(frozen=True, slots=True)
class Summary:
    """Each sentence is an exact copy from the abstract. What it does not say is empty."""

    title: str
    background: tuple[str, ...]
    problem: tuple[str, ...]
    mechanism: tuple[str, ...]
    finding: tuple[str, ...]
    limitation: tuple[str, ...]

    @property
    def contribution(self) -> tuple[str, ...]:
        return self.mechanism + self.finding or self.problem or self.background

    @property
    def material(self) -> str:
        """Without the date or the authors, which would help a model recall what came next."""
        parts = {
            "Title": (shorten(self.title, _LONGEST_TITLE),),
            "Background": self.background,
            "Problem": self.problem,
            "Mechanism": self.mechanism,
            "Finding": self.finding,
            "Limitation": self.limitation,
        }
        return "\n".join(f"{name}: {one_line(' '.join(s))}" for name, s in parts.items() if s)


@lru_cache(maxsize=256)
def summary(paper: Paper) -> Summary:
    parts = sentences(paper.abstract[:_LONGEST_ABSTRACT])
    labelled = list(zip(parts, moves(parts), strict=True))

    def having(*wanted: Move) -> tuple[str, ...]:
        return tuple(sentence for sentence, move in labelled if move in wanted)

    return Summary(
        paper.title,
        having(Move.BACKGROUND),
        having(Move.PROBLEM),
        having(Move.PROPOSAL, Move.DETAIL),
        having(Move.FINDING),
        having(Move.OUTLOOK),
    )
