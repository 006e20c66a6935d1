"""Contexts, families and retirements from `resources/models.toml`, defaults and list prices."""

import re
import tomllib
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cache
from typing import Any

from ckm_desktop.core.bundled import resource
from ckm_desktop.core.settings import EngineChoice, Provider, Role
from ckm_desktop.llm.provider import describe, is_hosted, plan_page

LOCAL_CONTEXT = 4096  # what Ollama and LM Studio give a model unless told otherwise


@dataclass(frozen=True, slots=True)
class ModelFacts:
    context: int
    reasoning: str | None = None
    retires: date | None = None


@cache
def _catalogue() -> dict[str, Any]:
    return tomllib.loads(resource("models.toml").read_text(encoding="utf-8"))


def facts(choice: EngineChoice) -> ModelFacts:
    if not is_hosted(choice):
        return ModelFacts(LOCAL_CONTEXT, reasoning="none")
    descriptor = describe(choice.provider)
    name = choice.model.rpartition("/")[2]  # OpenRouter puts the maker first
    listed = None if descriptor.takes_address else _catalogue()["models"].get(name)
    return ModelFacts(**listed) if listed else ModelFacts(descriptor.context)


def headroom(reasoning: str | None) -> int:
    return int(_catalogue()["headroom"][reasoning or "default"])


def family(model: str) -> str:
    name = model.casefold().rsplit("/", 1)[-1]
    for known, pattern in _catalogue()["families"].items():
        if re.search(pattern, name):
            return str(known)
    return re.split(r"[^a-z]", name)[0] or name


def default_model(provider: Provider, role: Role) -> str:
    """Empty for engines that have no default."""
    return "" if provider is Provider.BUILT_IN else describe(provider).default_models.get(role, "")


def default_engines(providers: Collection[Provider]) -> dict[Role, EngineChoice]:
    """A model for every role, from these hosted providers."""
    engines = {}
    for role in Role:
        preferred = Provider(_catalogue()["with_both_keys"][role])
        provider = preferred if preferred in providers else next(iter(providers))
        engines[role] = EngineChoice(provider, default_model(provider, role))
    return engines


def retirement(choice: EngineChoice, role: Role, today: date) -> str:
    """A sentence if the model is retired or will be, else nothing."""
    if choice.provider is Provider.BUILT_IN or not (retires := facts(choice).retires):
        return ""
    verb = "was retired" if retires <= today else "retires"
    successor = default_model(choice.provider, role)
    return f"{choice.model} {verb} on {retires}; choose another in Settings, such as {successor}."


def price(
    choice: EngineChoice,
    input_tokens: int,
    output_tokens: int,
    cache_reads: int = 0,
    cache_writes: int = 0,
) -> float | None:
    """US dollars at today's list price, or None if that is unknown."""
    if not is_hosted(choice) or plan_page(choice.provider):
        return 0.0
    from genai_prices import Usage, calc_price

    cache_reads = min(cache_reads, input_tokens)
    usage = Usage(
        input_tokens=input_tokens,
        cache_read_tokens=cache_reads,
        cache_write_tokens=min(cache_writes, input_tokens - cache_reads),
        output_tokens=output_tokens,
    )
    price_list = describe(choice.provider).price_list
    places: list[dict[str, Any]] = [{"provider_id": price_list}]
    if price_list is None:  # behind a proxy, only the model's name tells whose it is
        places = [{"provider_api_url": choice.base_url}, {}, {"provider_id": "openrouter"}]
    for place in places:
        with suppress(LookupError):
            return float(calc_price(usage, choice.model, **place).total_price)
    return None
