"""A prompt, and the concessions that make a particular server accept it.

Servers that share a protocol differ in what they take, and a proxy hides which one is answering.
So the app starts from the fullest request and gives way where the server objects.
"""

import re
from collections.abc import Set
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from typing import Literal

from pydantic import BaseModel


@dataclass(frozen=True, slots=True)
class Prompt:
    instructions: str  # sent first, so that providers' prefix caches apply; may be empty
    material: str
    schema: type[BaseModel]
    output_cap: int
    temperature: float | None
    reasoning: str | None
    seconds: float
    cap_field: str = "max_tokens"
    json_mode: Literal["schema", "unbounded schema", "object", "prompt only"] = "schema"


class Concession(StrEnum):
    """Notebooks store these names. Of two that change the same thing, the later goes further."""

    COMPLETION_TOKENS = auto()
    CAP_8K = auto()
    CAP_4K = auto()
    LOW_REASONING = auto()
    DEFAULT_REASONING = auto()
    DEFAULT_TEMPERATURE = auto()
    NO_SYSTEM_MESSAGE = auto()
    UNBOUNDED_SCHEMA = auto()
    JSON_OBJECT = auto()
    SCHEMA_IN_PROMPT = auto()


OPTIONS = frozenset(
    {Concession.DEFAULT_REASONING, Concession.DEFAULT_TEMPERATURE, Concession.NO_SYSTEM_MESSAGE}
)
COMMON = OPTIONS | {Concession.LOW_REASONING, Concession.CAP_8K, Concession.CAP_4K}

_CAP = r"max_?(?:completion_?|output_?)?tokens"
_REASONING = r"reasoning|think"
_FORMAT = (
    r"schema|(?:response|text).format|json.object|structured.output|grammar"
    r"|m(?:ax|in)(?:items|length)"
)
_COMPLAINTS = {
    Concession.COMPLETION_TOKENS: r"max_completion_tokens",
    Concession.CAP_8K: _CAP,
    Concession.CAP_4K: _CAP,
    Concession.DEFAULT_TEMPERATURE: r"temperature",
    Concession.LOW_REASONING: _REASONING,
    Concession.DEFAULT_REASONING: _REASONING,
    Concession.NO_SYSTEM_MESSAGE: r"system|developer instruction",
    Concession.UNBOUNDED_SCHEMA: _FORMAT,
    Concession.JSON_OBJECT: _FORMAT,
    Concession.SCHEMA_IN_PROMPT: _FORMAT,
}
# What to give up, step by step, when a rejection does not say what is wrong.
_GUESSES = (
    OPTIONS,
    {Concession.UNBOUNDED_SCHEMA},
    {Concession.JSON_OBJECT},
    {Concession.SCHEMA_IN_PROMPT},
    {Concession.COMPLETION_TOKENS},
)


@dataclass(frozen=True, slots=True)
class Dialect:
    """Only what a server asked for outlasts a run, so a stray error degrades no later one."""

    possible: frozenset[Concession]
    known: frozenset[Concession] = frozenset()
    guessed: frozenset[Concession] = frozenset()

    def phrase(self, prompt: Prompt) -> Prompt:
        for concession in Concession:
            if concession in self.known | self.guessed:
                prompt = _conceded(prompt, concession)
        return prompt

    def after_rejection(self, prompt: Prompt, complaint: str) -> "Dialect | None":
        """The next to try, or None if there is nothing left to give."""
        named = [
            self._knowing(concession)
            for concession, pattern in _COMPLAINTS.items()
            if re.search(pattern, complaint)
        ]
        return self._first_change(prompt, [*named, *map(self._guessing, _GUESSES)])

    def after_empty_answer(self, prompt: Prompt) -> "Dialect | None":
        """A model that must reason, such as gpt-oss, says nothing when it is told not to."""
        steps = [
            self._knowing(Concession.LOW_REASONING),
            self._guessing({Concession.SCHEMA_IN_PROMPT}),
        ]
        return self._first_change(prompt, steps)

    def joined(self, other: "Dialect") -> "Dialect":
        return replace(self, known=self.known | other.known, guessed=self.guessed | other.guessed)

    def _knowing(self, concession: Concession) -> "Dialect":
        return replace(self, known=self.known | (self.possible & {concession}))

    def _guessing(self, concessions: Set[Concession]) -> "Dialect":
        return replace(self, guessed=self.guessed | (self.possible & concessions))

    def _first_change(self, prompt: Prompt, steps: list["Dialect"]) -> "Dialect | None":
        return next((step for step in steps if step.phrase(prompt) != self.phrase(prompt)), None)


def _conceded(prompt: Prompt, concession: Concession) -> Prompt:
    match concession:
        case Concession.COMPLETION_TOKENS:
            return replace(prompt, cap_field="max_completion_tokens")
        case Concession.CAP_8K:
            return replace(prompt, output_cap=min(prompt.output_cap, 8192))
        case Concession.CAP_4K:
            return replace(prompt, output_cap=min(prompt.output_cap, 4096))
        case Concession.LOW_REASONING:
            too_little = prompt.reasoning in ("none", "minimal")
            return replace(prompt, reasoning="low" if too_little else prompt.reasoning)
        case Concession.DEFAULT_REASONING:
            return replace(prompt, reasoning=None)
        case Concession.DEFAULT_TEMPERATURE:
            return replace(prompt, temperature=None)
        case Concession.NO_SYSTEM_MESSAGE:
            joined = "\n\n".join(filter(None, (prompt.instructions, prompt.material)))
            return replace(prompt, instructions="", material=joined)
        case Concession.UNBOUNDED_SCHEMA:
            return replace(prompt, json_mode="unbounded schema")
        case Concession.JSON_OBJECT:
            return replace(prompt, json_mode="object")
        case Concession.SCHEMA_IN_PROMPT:
            return replace(prompt, json_mode="prompt only")
