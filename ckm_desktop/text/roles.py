"""The role of each sentence in an abstract, from a small fitted classifier.

A linear model scores each sentence by its words. A small network then weighs those scores with
the neighbours' and the sentence's position. The `roles` benchmark fits both, to CSAbstruct
(Cohan et al., 2019; Apache-2.0) and to the headings of trial abstracts from Evidence Inference
(Lehman et al., 2019; MIT).
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

from ckm_desktop.core.bundled import resource

# NumPy loads on first use, because Today reaches this module as the window starts.
if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Matrix = NDArray[np.float32]


class SentenceRole(StrEnum):
    BACKGROUND = "background"
    OBJECTIVE = "objective"
    METHOD = "method"
    RESULT = "result"
    OTHER = "other"  # such as a link or a trial's registration


ROLES = tuple(SentenceRole)
WEIGHTS = "sentence_roles.npz"

_TOKEN = re.compile(r"[^\W\d_]+|0|[%,:(?=<]")
_NUMBER = re.compile(r"\d[\d.,]*")
_HEADINGS = {
    SentenceRole.BACKGROUND: "background|introduction|context|importance|rationale|motivation",
    SentenceRole.OBJECTIVE: "objective|aim|purpose|goal|hypothesis|question",
    SentenceRole.METHOD: "method|methodology|design|setting|participant|patient|subject"
    "|intervention|material|measure|measurement|approach|procedure|source|selection|extraction",
    SentenceRole.RESULT: "result|finding|conclusion|interpretation|discussion|significance"
    "|implication|limitation|synthesis|relevance",
    SentenceRole.OTHER: "registration|funding|keyword|availability|contact|copyright",
}
_ROLE_OF_HEADING = {word: role for role, words in _HEADINGS.items() for word in words.split("|")}
_HEADING = re.compile(r"([A-Z][A-Za-z]+(?:(?:,? |/| & )[A-Za-z]+){0,4})(?:\([sS]\))? ?: +(?=\S)")


@dataclass(frozen=True, slots=True)
class Classifier:
    rows: dict[str, int]  # each feature's row in `words`
    words: Matrix
    hidden: Matrix  # here and in `output`, the last row is the bias
    output: Matrix

    def probabilities(self, sentences: Sequence[str]) -> Matrix:
        """A row for each sentence, and a column for each of `ROLES`."""
        import numpy as np

        scores = np.array([self.word_scores(sentence) for sentence in sentences])
        hidden = np.maximum(in_context(scores) @ self.hidden[:-1] + self.hidden[-1], 0)
        odds = np.exp(hidden @ self.output[:-1] + self.output[-1])
        shares: Matrix = odds / odds.sum(axis=1, keepdims=True)
        return shares

    def word_scores(self, sentence: str) -> Matrix:
        known = sorted(filter(None, map(self.rows.get, features(sentence))))
        scores: Matrix = self.words[known].sum(axis=0) / max(len(known), 1) ** 0.5 + self.words[0]
        return scores


def roles(sentences: Sequence[str]) -> list[SentenceRole]:
    """Of one abstract's sentences, in order. Headings such as "Results:" overrule the model."""
    if not sentences:
        return []
    headings, bodies = zip(*map(split_heading, sentences), strict=True)
    is_structured = len(set(headings) - {None}) > 1
    found, section = [], None
    for heading, shares in zip(headings, _classifier().probabilities(bodies), strict=True):
        section = heading or (section if is_structured else None)
        if section in (SentenceRole.BACKGROUND, SentenceRole.OBJECTIVE):
            # Authors put their aim under "Background", and the reverse.
            is_aim = shares[1] + shares[2] > shares[0]
            found.append(SentenceRole.OBJECTIVE if is_aim else SentenceRole.BACKGROUND)
        else:
            found.append(section or ROLES[shares.argmax()])
    return found


def role_alone(sentence: str) -> SentenceRole:
    """From its words only, for a sentence that is not part of an abstract."""
    return ROLES[_classifier().word_scores(sentence).argmax()]


def split_heading(sentence: str) -> tuple[SentenceRole | None, str]:
    """The role that a structured abstract's heading announces, and the sentence without it."""
    if heading := _HEADING.match(sentence):
        words = [word.removesuffix("s") for word in re.findall(r"\w+", heading[1].lower())]
        # "We make three findings: …" is prose.
        is_label = len(words) <= 2 or heading[1].isupper() or words[0] not in ("we", "our", "the")
        role = _ROLE_OF_HEADING.get(words[-1]) or _ROLE_OF_HEADING.get(words[0])
        if role and is_label:
            return role, sentence[heading.end() :]
    return None, sentence


def features(sentence: str) -> set[str]:
    """Its words, its pairs of words and how it opens."""
    tokens = _TOKEN.findall(_NUMBER.sub("0", sentence.lower()))
    opening = ("^" + " ".join(tokens[:length]) for length in (1, 2, 3))
    return {*tokens, *map(" ".join, pairwise(tokens)), *opening}


def in_context(scores: Matrix) -> Matrix:
    """Each sentence's word scores beside those around it, and its place in the abstract."""
    import numpy as np

    count, width = scores.shape
    padded = np.zeros((count + 4, width), np.float32)
    padded[2:-2] = scores
    neighbours = [padded[shift : shift + count] for shift in range(5)]
    most_before = np.maximum.accumulate(padded)[1:-3]
    most_after = np.maximum.accumulate(padded[::-1])[::-1][3:-1]
    before = np.arange(count)[:, None]
    after = count - 1 - before
    place = [before == np.arange(4), after == np.arange(3), before / count, (before + after) / 10]
    return np.hstack([*neighbours, most_before, most_after, *place], dtype=np.float32)


@cache
def _classifier() -> Classifier:
    import numpy as np

    with resource(WEIGHTS).open("rb") as file, np.load(file) as stored:
        names = stored["features"].tobytes().decode().split("\n")
        layers = (stored[name].astype(np.float32) for name in ("words", "hidden", "output"))
        return Classifier({name: row for row, name in enumerate(names)}, *layers)
