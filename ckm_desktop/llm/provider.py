"""What a provider is: its descriptor, its adapter's interface, and where its text goes.

To add one, name it in `Provider` and write the module of that name, with a `DESCRIPTOR`. The
window, the command line, the keys, the doctor and the catalogue all read the descriptors.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from importlib import import_module
from ipaddress import ip_address
from typing import TYPE_CHECKING, Protocol
from urllib.parse import urlsplit

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import EngineChoice, Provider, Role
from ckm_desktop.llm.dialect import Concession, Prompt

if TYPE_CHECKING:
    import httpx2

CONNECT_SECONDS = 10
LISTING_SECONDS = 20
MODEL_PROVIDERS: tuple[Provider, ...] = tuple(
    each for each in Provider if each is not Provider.BUILT_IN
)

# Ollama's cloud models, and models whose weights are not public. A server on this machine that
# offers one is a proxy.
_RUNS_ELSEWHERE = re.compile(
    r"[:-]cloud$|(?:^|/)(?:claude-|gpt-[3-9]|o[1-9](?:-|$)|gemini-|grok-[3-9]"
    r"|deepseek-(?:chat|reasoner)$)",
    re.IGNORECASE,
)
_PUBLIC_NAME = re.compile(r"\.(?!(?:local|localhost|lan|internal)$)[a-z]+$")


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
    reasoned: bool = False  # whether reasoning came with it


class Adapter(Protocol):
    def complete(self, prompt: Prompt) -> Reply: ...

    def models(self) -> dict[str, str]:
        """Each model's name, with its retirement date where the provider gives one."""


OpenPage = Callable[[str], object]  # shows an address in the user's browser


@dataclass(frozen=True, slots=True)
class Account:
    email: str = ""
    is_signed_in: bool = True  # if not, it is remembered for the next sign-in
    is_lasting: bool = True  # if not, there is no keyring and it ends when the app quits


@dataclass(frozen=True, slots=True)
class SignIn:
    """A way in through the browser. Each function may wait for the keyring."""

    title: str  # the button's text, in the provider's own words
    begin: Callable[[OpenPage, Job, bool], None]  # given whether another account is wanted
    account: Callable[[], Account | None]
    end: Callable[[], str]  # says how it went


@dataclass(frozen=True, slots=True)
class Descriptor:
    name: str
    adapter: Callable[[EngineChoice, str], Adapter]  # given the key; only this loads an SDK
    key_variables: tuple[str, ...]  # empty if it takes no key
    context: int  # of a hosted model that the catalogue does not list
    concessions: frozenset[Concession]  # those that its adapter can make
    default_models: Mapping[Role, str] = field(default_factory=dict)
    terms: str = ""  # what it costs and where the text goes, in a line
    sign_in: SignIn | None = None
    plan_page: str = ""  # where a subscription shows its usage; empty if calls are paid for
    key_page: str = ""  # where a key is made
    key_prefix: str = ""
    proxy_variable: str = ""  # with which its SDK can be sent to another service
    model_prefix: str = ""  # that a user may type before a model's name
    price_list: str | None = None  # its id in genai-prices
    needs_temperature: bool = True  # False if its models are tuned for its own default
    # A provider with no address of its own has these. Its key is optional and bound to the address.
    address_variable: str = ""
    served_context: Callable[[EngineChoice], ServedContext] | None = None

    @property
    def takes_address(self) -> bool:
        return bool(self.address_variable)


@dataclass(frozen=True, slots=True)
class ServedContext:
    tokens: int | None = None
    small_by_default: bool = False  # as Ollama's and LM Studio's is, wherever they run


def describe(provider: Provider) -> Descriptor:
    descriptor: Descriptor = import_module(f"{__package__}.{provider.name.lower()}").DESCRIPTOR
    return descriptor


def provider_name(provider: Provider) -> str:
    return "Built-in" if provider is Provider.BUILT_IN else describe(provider).name


def takes_address(provider: Provider) -> bool:
    return provider is not Provider.BUILT_IN and describe(provider).takes_address


def hosted_providers() -> list[Provider]:
    """Those with an address of their own, which need only a key."""
    return [
        each for each in MODEL_PROVIDERS if describe(each).key_variables and not takes_address(each)
    ]


def sign_ins() -> dict[Provider, SignIn]:
    return {each: way for each in MODEL_PROVIDERS if (way := describe(each).sign_in)}


def plan_page(provider: Provider) -> str:
    """Empty unless the provider's calls are drawn from a subscription."""
    return "" if provider is Provider.BUILT_IN else describe(provider).plan_page


def http_client(choice: EngineChoice, seconds: float = LISTING_SECONDS) -> httpx2.Client:
    """Follows no redirect, and sends nothing meant for this machine through a proxy."""
    import httpx2

    return httpx2.Client(
        follow_redirects=False,
        trust_env=not on_this_machine(choice),
        timeout=httpx2.Timeout(seconds, connect=min(seconds, CONNECT_SECONDS)),
        limits=httpx2.Limits(max_keepalive_connections=0),  # so that no client needs closing
    )


def server_address(typed: str) -> str:
    """A compatible server's base URL, in the one spelling that its key is bound to."""
    typed = typed.strip()
    try:
        url = urlsplit(typed if "://" in typed else f"http://{typed}")
        valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        valid = False
    if not valid or " " in typed or not typed.isprintable():
        raise CkmError("That is not a server's address; write it as http://localhost:11434/v1.")
    if "@" in url.netloc or url.query or url.fragment:
        raise CkmError(
            "A server's address is saved in the notebook, so it cannot hold a password or "
            "parameters; give the plain address and add the key separately."
        )
    # A bare name such as api.example.com is on the internet, where a key must travel encrypted.
    bare = "://" not in typed and url.port in (None, 443)
    scheme = "https" if bare and _PUBLIC_NAME.search(url.hostname or "") else url.scheme
    path = url.path.rstrip("/").removesuffix("/chat/completions")
    return f"{scheme}://{url.netloc.lower()}{path or '/v1'}"


def on_this_machine(choice: EngineChoice) -> bool:
    host = urlsplit(choice.base_url).hostname or ""
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


def is_hosted(choice: EngineChoice) -> bool:
    """Whether text leaves this machine."""
    if choice.provider is Provider.BUILT_IN:
        return False
    return not on_this_machine(choice) or bool(_RUNS_ELSEWHERE.search(choice.model))


def recipient(choice: EngineChoice) -> str:
    """The provider or server, as the subject of a sentence."""
    if choice.base_url:
        return f"The server at {choice.base_url}"
    return provider_name(choice.provider)
