"""Paced requests with timeouts, size limits, back-off and prompt cancellation."""

import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass
from importlib.metadata import version
from typing import TypeVar
from urllib.parse import urlsplit

import requests
import tenacity
from urllib3.exceptions import ProtocolError

from ckm_desktop.domain.errors import SourceError
from ckm_desktop.domain.fulltext import MAX_FILE_BYTES
from ckm_desktop.domain.job import Job
from ckm_desktop.sources.pacing import POLL_SECONDS, Pace, UnreachableError

T = TypeVar("T")

ATTEMPTS = 4
CONNECT_SECONDS = 6
SILENCE_SECONDS = 30.0
DOWNLOAD_SECONDS = 180
LONGEST_WAIT_SECONDS = 60
_THROTTLED = (406, 429, 503)


class BusyError(SourceError):
    """A failure that may pass."""

    def __init__(self, message: str, *, wait: float = 0, attempts: int = ATTEMPTS) -> None:
        super().__init__(message)
        self.wait = wait  # seconds, if the server named them
        self.attempts = attempts


class OversizeError(SourceError):
    """The reply is larger than any that the app has use for."""


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes


class Service:
    def __init__(self, name: str, url: str, pace: float) -> None:
        self.name = name
        self.url = url
        self._pace = Pace(urlsplit(url).netloc, pace)

    def read(self, url: str, headers: dict[str, str], job: Job, parse: Callable[[Reply], T]) -> T:
        """Request and parse, again after a growing pause while either raises `BusyError`."""

        def pause(seconds: float) -> None:
            job.report(f"{self.name} is busy; trying again")
            job.sleep(seconds)

        def hopeless(state: tenacity.RetryCallState) -> bool:
            error = _failure(state)
            return state.attempt_number >= error.attempts or error.wait > LONGEST_WAIT_SECONDS

        back_off = tenacity.wait_exponential(multiplier=self._pace.seconds)
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(BusyError),
            stop=hopeless,
            wait=lambda state: max(back_off(state), _failure(state).wait),
            sleep=pause,
            reraise=True,
        )
        return retrying(lambda: parse(self.get(url, headers, job)))

    def get(self, url: str, headers: dict[str, str], job: Job) -> Reply:
        """One request. It runs on a thread of its own, so that Cancel need not wait for it."""
        outcome: Future[Reply] = Future()

        def download() -> None:
            try:
                outcome.set_result(self._download(url, headers, job))
            except Exception as error:
                outcome.set_exception(error)

        with self._pace.turn(job):
            threading.Thread(target=download, name=f"{self.name} request", daemon=True).start()
            deadline = time.monotonic() + DOWNLOAD_SECONDS
            while not wait([outcome], POLL_SECONDS).done:
                job.check()
                if time.monotonic() > deadline:
                    raise self._silent()
            return outcome.result()

    def failure(self, reply: Reply) -> SourceError:
        """The error for a status that the caller has no better words for."""
        if reply.status in _THROTTLED:
            asked = reply.headers.get("Retry-After", "")
            return BusyError(
                f"{self.name} is limiting requests (HTTP {reply.status}); try again in an hour.",
                wait=int(asked) if asked.isdecimal() else 0,
            )
        if reply.status >= 500:
            return BusyError(f"{self.name} is failing (HTTP {reply.status}); try again later.")
        return SourceError(
            f"{self.name} refused the request (HTTP {reply.status}); "
            f"check that {urlsplit(self.url).hostname} is open to this network."
        )

    def incomplete(self) -> BusyError:
        return BusyError(f"{self.name} sent an incomplete answer; try again later.")

    def unreadable(self, reply: Reply) -> BusyError:
        if b"<html" not in reply.body[:1000].lower():
            return self.incomplete()
        return BusyError(
            f"A web page came in place of {self.name}'s answer; "
            "check whether this network needs you to sign in."
        )

    def _silent(self) -> BusyError:
        return BusyError(f"{self.name} did not answer in time; try again later.", attempts=2)

    def _download(self, url: str, headers: dict[str, str], job: Job) -> Reply:
        headers = {"User-Agent": f"ckm-desktop/{version('ckm-desktop')}", **headers}
        timeout = (CONNECT_SECONDS, SILENCE_SECONDS)
        try:
            with requests.get(url, headers=headers, timeout=timeout, stream=True) as response:
                return Reply(response.status_code, response.headers, self._body(response, job))
        except requests.ReadTimeout as error:
            raise self._silent() from error
        except requests.RequestException as error:
            if error.args and isinstance(error.args[0], ProtocolError):  # connected, then dropped
                raise self.incomplete() from error
            raise UnreachableError(
                f"{self.name} cannot be reached; check your network connection and try again."
            ) from error

    def _body(self, response: requests.Response, job: Job) -> bytes:
        body = bytearray()
        try:
            for chunk in response.iter_content(1 << 16):
                job.check()
                body += chunk
                if len(body) > MAX_FILE_BYTES:
                    raise OversizeError(
                        f"{self.name} sent over {MAX_FILE_BYTES // 10**6} MB; narrow the query."
                    )
        except requests.RequestException as error:
            raise self.incomplete() from error
        return bytes(body)


def _failure(state: tenacity.RetryCallState) -> BusyError:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, BusyError)
    return error
