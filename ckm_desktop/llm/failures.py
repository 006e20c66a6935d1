"""Every way a provider fails, as one sentence with cause and cure."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager

from ckm_desktop.core.errors import ModelError
from ckm_desktop.core.job import RetryableError
from ckm_desktop.core.settings import EngineChoice
from ckm_desktop.core.strings import one_line, shorten
from ckm_desktop.llm.keys import redact
from ckm_desktop.llm.provider import on_this_machine, recipient

LONGEST_WAIT = 120  # seconds; past this the run stops, and a later one resumes it

_OVERFLOW = re.compile(
    r"context.(?:length|size|window|overflow)|request too large|too many tokens"
    r"|(?:prompt|input) (?:is )?too (?:long|large)|exceeds the maximum number of tokens"
)
_BAD_KEY = re.compile(r"api.key.(?:invalid|not valid|expired)|invalid.api.key|reported as leaked")
_NO_MODEL = re.compile(r"model_not_found|no models loaded|invalid model")
_POLICY = re.compile(r"invalid_prompt|content_filter|content_policy|input was flagged")
_ABOUT_A_MODEL = re.compile(r"model|deployment|no endpoints found")
_LOCATION = re.compile(r"location is not supported|unsupported_country|available in your country")
_PREPAYMENT = re.compile(r"prepay|credits are depleted")
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance is too low|spending cap")
_DAILY = re.compile(r"per ?day")
_RETRY_DELAY = re.compile(r'"retrydelay": "(\d+(?:\.\d+)?)s"')


class UnusableAnswerError(ModelError):
    """This request was refused, cut off or answered invalidly. Others may still succeed."""


class RefusedError(UnusableAnswerError):
    """The model or its filter declined this prompt, and would decline it again."""


class TooLargeError(UnusableAnswerError):
    """The prompt or its answer did not fit. Less material may."""


class BudgetError(ModelError):
    """The next call could exceed the month's budget."""


class PlanLimitError(ModelError):
    """A subscription's allowance is used up for now."""


class UnknownModelError(ModelError):
    """The provider has no such model, or no longer has it."""


class RejectedError(ModelError):
    """The provider does not accept the request's form."""

    def __init__(self, message: str, complaint: str) -> None:
        super().__init__(message)
        self.complaint = complaint  # its whole response, in lower case


class WrongKeyError(ModelError):
    """The provider does not accept the key or the sign-in."""


class EmptyAnswerError(UnusableAnswerError):
    """The server reported success and sent no answer."""


class TransientError(RetryableError, ModelError):
    """A passing failure of the provider or the network."""


@contextmanager
def explained(choice: EngineChoice) -> Iterator[None]:
    """Around plain requests. Their exceptions can quote a secret, so none is kept as a cause."""
    import httpx2

    try:
        yield
    except (httpx2.ReadTimeout, httpx2.WriteTimeout):
        raise timed_out(choice) from None
    except httpx2.HTTPStatusError as error:
        raise from_response(choice, error.response.status_code, None) from None
    except httpx2.HTTPError as error:
        raise unreachable(choice, str(error)) from None
    except (ValueError, TypeError, AttributeError, LookupError):
        raise malformed(choice) from None


def unreachable(choice: EngineChoice, cause: str = "") -> ModelError:
    if "CERTIFICATE_VERIFY_FAILED" in cause:
        return ModelError(
            f"{recipient(choice)} has a certificate that this system does not trust; "
            "check the address, or add your network's certificate to the system's store."
        )
    cure = "start it" if on_this_machine(choice) else "check your network connection"
    return TransientError(f"{recipient(choice)} cannot be reached; {cure} and try again.", 2, 0.5)


def timed_out(choice: EngineChoice) -> ModelError:
    message = f"{recipient(choice)} did not answer in time; try again, or choose a faster model."
    return TransientError(message, 2, 0)


def unattended(choice: EngineChoice) -> ModelError:
    return ModelError(
        f"The model waits, because scheduled runs may not use your {recipient(choice)} plan; "
        "run it yourself, or allow that in Settings or with "
        "`ckm settings set schedule_uses_plan yes`."
    )


def refused(choice: EngineChoice) -> RefusedError:
    return RefusedError(
        f"{choice.model} declined to answer; run again, or choose another model in Settings."
    )


def empty(choice: EngineChoice) -> EmptyAnswerError:
    return EmptyAnswerError(
        f"{choice.model} answered with nothing; look at its server's log, or choose another model."
    )


def empty_when_long(choice: EngineChoice) -> TooLargeError:
    return TooLargeError(
        f"{choice.model} answered a long prompt with nothing, as some servers do when it exceeds "
        "the context; look at the server's log, and raise the context there."
    )


def malformed(choice: EngineChoice) -> ModelError:
    return ModelError(
        f"{recipient(choice)} sent something other than a model's response; "
        "check its address, and any proxy or network sign-in page."
    )


def overflowed(choice: EngineChoice) -> TooLargeError:
    cure = "choose a model with a larger one"
    if choice.base_url:
        cure = "raise it on the server, or enter its true size in Settings"
    return TooLargeError(f"The prompt did not fit the context of {choice.model}; {cure}.")


def from_response(
    choice: EngineChoice, status: int, body: object, retry_after: str | None = None
) -> ModelError:
    """Explain an error response. `body` is its JSON or its text."""
    who, text = recipient(choice), json.dumps(body, default=str).casefold()
    if status == 401 or _BAD_KEY.search(text):  # never quoted, since providers echo the key
        return WrongKeyError(
            f"{who} did not accept the key; add a valid one in Settings or with `ckm engine key`."
        )
    if 300 <= status < 400:
        return ModelError(
            f"{who} redirects elsewhere, and neither text nor keys follow a redirect; "
            "use its final address."
        )
    if _LOCATION.search(text):
        return ModelError(
            f"{who} is not offered at your location, or not without billing; "
            "check its list of regions, or choose another engine in Settings."
        )
    if _PREPAYMENT.search(text):
        return ModelError(
            f"{who} reports that your prepayment credit is used up; "
            "add credit on its billing page, or choose another engine in Settings."
        )
    if status == 402 or _NO_CREDIT.search(text):
        return ModelError(
            f"{who} reports that your credit or spending limit is used up; "
            "add credit there, or choose another engine in Settings."
        )
    if status == 413 or _OVERFLOW.search(text):
        return overflowed(choice)
    if status == 429 and _DAILY.search(text):  # whatever delay it advertises
        return ModelError(
            f"{who} reports that today's quota for {choice.model} is used up; "
            "run again tomorrow, or raise the quota there."
        )
    if _POLICY.search(text):
        return refused(choice)
    if status == 404 and "no endpoints found" in text and "parameter" in text:
        return _rejected(who, body, text)
    if status == 404 and "data policy" in text:
        return ModelError(f"{who} withholds {choice.model}{_quoted(body)}; check your account.")
    if status == 404 and not choice.model:
        return malformed(choice)
    if status in (404, 405) and choice.base_url and not _ABOUT_A_MODEL.search(text):
        return ModelError(
            f"{who} has no chat service at that path{_quoted(body)}; "
            "check the address, which usually ends in /v1."
        )
    if status in (404, 410) or _NO_MODEL.search(text):
        return UnknownModelError(
            f"{who} has no model “{choice.model}”, or has retired it; "
            "choose one from its list in Settings or `ckm engine models`."
        )
    if status in (408, 409, 429) or status >= 500:
        trouble = "is limiting requests" if status == 429 else f"is failing{_quoted(body)}"
        wait = _advertised_wait(text, retry_after)
        attempts = 1 if wait and wait > LONGEST_WAIT else 6 if status == 429 else 4
        return TransientError(f"{who} {trouble}; try again later.", attempts, wait)
    if status == 403:
        return ModelError(
            f"{who} denied access{_quoted(body)}; check what your key or account may use."
        )
    return _rejected(who, body, text)


def _rejected(who: str, body: object, text: str) -> RejectedError:
    message = f"{who} rejected the request{_quoted(body)}; check its settings, or change the model."
    return RejectedError(message, text)


def _advertised_wait(text: str, retry_after: str | None) -> float | None:
    if delay := _RETRY_DELAY.search(text):
        return float(delay[1])
    return float(retry_after) if retry_after and retry_after.isdecimal() else None


def _quoted(body: object) -> str:
    """The provider's own explanation, unless it is a web page."""
    while isinstance(body, dict):
        metadata = body.get("metadata")  # where OpenRouter passes on its provider's words
        raw = metadata.get("raw") if isinstance(metadata, dict) else None
        body = raw or body.get("error") or body.get("message") or body.get("detail")
    if not isinstance(body, str) or not body.strip() or body.lstrip().startswith("<"):
        return ""
    return f" (“{shorten(one_line(redact(body[:2000])), 160).rstrip('.')}”)"
