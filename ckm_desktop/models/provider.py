"""What each provider's adapter does: one attempt at one call, with no retries."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING, Protocol

from pydantic import BaseModel

from ckm_desktop.domain.settings import EngineChoice, Provider
from ckm_desktop.models.addresses import on_this_machine
from ckm_desktop.models.failures import no_key
from ckm_desktop.models.keys import find_key

if TYPE_CHECKING:
    import httpx2

CONNECT_SECONDS = 10
LISTING_SECONDS = 20


@dataclass(frozen=True, slots=True)
class Prompt:
    instructions: str  # sent first, so that providers' prefix caches apply; may be empty
    material: str
    schema: type[BaseModel]
    output_cap: int
    temperature: float | None
    reasoning: str | None
    seconds: float


class Ending(Enum):
    COMPLETE = auto()
    CUT_OFF = auto()
    REFUSED = auto()


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    ending: Ending
    input_tokens: int | None = None
    output_tokens: int | None = None  # reasoning included
    cache_reads: int = 0  # of the input tokens
    cache_writes: int = 0


class Adapter(Protocol):
    def complete(self, prompt: Prompt) -> Reply: ...

    def models(self) -> dict[str, str]:
        """Each model's name, with its retirement date where the provider gives one."""


def http_client(choice: EngineChoice, seconds: float = LISTING_SECONDS) -> httpx2.Client:
    """Follows no redirect, and sends nothing meant for this machine through a proxy."""
    import httpx2

    return httpx2.Client(
        follow_redirects=False,
        trust_env=not on_this_machine(choice),
        timeout=httpx2.Timeout(seconds, connect=min(seconds, CONNECT_SECONDS)),
        limits=httpx2.Limits(max_keepalive_connections=0),  # so that no client needs closing
    )


def open_adapter(choice: EngineChoice) -> Adapter:
    """Loads the provider's SDK and reads its key."""
    key = find_key(choice)
    if key is None and choice.provider is not Provider.COMPATIBLE:
        raise no_key(choice)
    secret = key.secret if key else ""
    if choice.provider is Provider.GEMINI:
        from ckm_desktop.models.gemini import Gemini

        return Gemini(choice, secret)
    from ckm_desktop.models.openai_chat import OpenAIChat

    return OpenAIChat(choice, secret)
