"""Which of a model's cited sentences stand. Briefings and answers share these rules."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ckm_desktop.core.briefing import Part, Point, Sentence, standing_points
from ckm_desktop.core.paper import Paper
from ckm_desktop.text.grounding import fault


class PointChecker:
    """Check every sentence, offer each faulty one a repair, then pass the points through `sound`.

    A subclass knows how its prompt numbers the papers' sentences, and asks for the repairs.
    """

    def __init__(self, longest_sentence: int) -> None:
        self.dropped = 0
        self._longest_sentence = longest_sentence
        self._faults: dict[Sentence, str] = {}
        self._repaired: dict[Sentence, Sentence] = {}

    def sound(self, part: Part, points: Sequence[Point]) -> tuple[Point, ...]:
        repaired = [
            replace(point, sentences=tuple(self._repaired.get(s, s) for s in point.sentences))
            for point in points
        ]
        kept = standing_points(part, repaired, lambda sentence: sentence not in self._faults)
        self.dropped += sum(len(p.sentences) for p in points) - sum(len(p.sentences) for p in kept)
        return kept

    def _check(self, sentence: Sentence, shown: Iterable[Paper], *, miscited: bool = False) -> None:
        """`miscited` says that the model also named a sentence that it was not shown."""
        if miscited or not sentence.evidence:
            found = "It cites a sentence that does not exist."
        elif len(sentence.text) > self._longest_sentence:
            found = "It is too long for one sentence."
        else:
            found = fault(sentence.text, (item.quote for item in sentence.evidence), shown)
        if found and sentence.text:
            self._faults[sentence] = found
        else:
            # A repair that only drops a false citation gives the same sentence again.
            self._faults.pop(sentence, None)

    def _repairable(self) -> list[Sentence]:
        """A sentence that cites nothing real gives a model nothing to repair it by."""
        return [sentence for sentence in self._faults if sentence.evidence]

    def _mend(self, old: Sentence, new: Sentence) -> None:
        if new.text and new not in self._faults:
            self._repaired[old] = new
