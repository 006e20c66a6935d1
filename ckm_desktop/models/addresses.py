"""Where an engine's text goes."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.settings import EngineChoice, Provider

PROVIDER_NAMES = {
    Provider.BUILT_IN: "Built-in",
    Provider.GEMINI: "Gemini",
    Provider.OPENAI: "OpenAI",
    Provider.COMPATIBLE: "Compatible server",
}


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
    path = url.path.rstrip("/").removesuffix("/chat/completions")
    return f"{url.scheme}://{url.netloc.lower()}{path or '/v1'}"


def on_this_machine(choice: EngineChoice) -> bool:
    if choice.provider is not Provider.COMPATIBLE:
        return False
    host = urlsplit(choice.base_url).hostname or ""
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


def is_hosted(choice: EngineChoice) -> bool:
    """Whether text leaves this machine. A local Ollama passes its cloud models' prompts on."""
    if choice.provider is Provider.BUILT_IN:
        return False
    return not on_this_machine(choice) or choice.model.endswith((":cloud", "-cloud"))


def recipient(choice: EngineChoice) -> str:
    """The provider or server, as the subject of a sentence."""
    if choice.provider is Provider.COMPATIBLE:
        return f"The server at {choice.base_url}"
    return PROVIDER_NAMES[choice.provider]
