"""The user's choices. Keys are not among them: they live in the keyring or the environment."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from ckm_desktop.core.topic import CyclePlan


class Role(StrEnum):
    EXTRACT = "extract"
    GENERATE = "generate"
    PREFILTER = "prefilter"
    JUDGE = "judge"


class Provider(StrEnum):
    BUILT_IN = "built-in"
    GEMINI = "gemini"
    OPENAI = "openai"
    ANTHROPIC = "anthropic"
    CHATGPT = "chatgpt"
    OPENROUTER = "openrouter"
    COMPATIBLE = "compatible"


@dataclass(frozen=True, slots=True)
class EngineChoice:
    provider: Provider = Provider.BUILT_IN
    model: str = ""
    base_url: str = ""  # of a compatible server
    context_tokens: int | None = None  # None takes the provider's default

    @property
    def server(self) -> str:
        """The name under which its key, prices and calls are stored."""
        return self.base_url or self.provider.value


@dataclass(frozen=True, slots=True)
class EmbedderChoice:
    backend: Literal["onnx", "sentence-transformers", "none"] = "onnx"
    model: str = ""  # empty takes the back end's default


@dataclass(frozen=True, slots=True)
class Settings:
    engines: dict[Role, EngineChoice] = field(default_factory=dict)
    embedder: EmbedderChoice = field(default_factory=EmbedderChoice)
    plan: CyclePlan = field(default_factory=CyclePlan)  # copied into each new topic
    compute: str = ""  # what the user can run a pilot on, in their words
    share_own_words: bool = False  # whether what the user wrote may reach a hosted model
    schedule_uses_plan: bool = False  # whether unattended runs may draw on a subscription
    monthly_budget: float | None = 10.0  # US dollars
    theme: Literal["system", "light", "dark"] = "system"
    notifications: bool = True

    def engine(self, role: Role) -> EngineChoice:
        return self.engines.get(role, EngineChoice())
