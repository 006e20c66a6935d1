"""Paced requests with timeouts, size limits, back-off and prompt cancellation."""

import random
import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

import httpx2
import platformdirs
from filelock import FileLock, Timeout

from ckm_desktop.core.errors import SourceError
from ckm_desktop.core.job import (
    POLL_SECONDS,
    Job,
    RetryableError,
    finishes,
    in_background,
    with_retries,
)
from ckm_desktop.core.paper import MAX_FILE_BYTES
from ckm_desktop.core.strings import file_stem

T = TypeVar("T")

ATTEMPTS = 4
CONNECT_SECONDS = 6
SILENCE_SECONDS = 30.0
DOWNLOAD_SECONDS = 180
LONGEST_WAIT_SECONDS = 60
_THROTTLED = (406, 429, 503)
_DROPPED = (httpx2.ReadError, httpx2.WriteError, httpx2.RemoteProtocolError, httpx2.DecodingError)


class BusyError(SourceError, RetryableError):
    """A failure that may pass."""


class UnreachableError(SourceError):
    """The request never arrived, so the next one need not wait."""


class OversizeError(SourceError):
    """The reply is larger than any that the app has use for."""


@dataclass(frozen=True, slots=True)
class HttpResponse:
    status: int
    headers: Mapping[str, str]
    body: bytes


class Service:
    def __init__(self, name: str, url: str, pace: float) -> None:
        self.name = name
        self.url = url
        self._pace = Pace(urlsplit(url).netloc, pace)

    def read(
        self, url: str, headers: dict[str, str], job: Job, parse: Callable[[HttpResponse], T]
    ) -> T:
        """Request and parse, again after a growing pause while either raises `BusyError`."""
        return with_retries(
            lambda: parse(self.get(url, headers, job)),
            job,
            first_pause=self._pace.seconds,
            stage=f"{self.name} is busy; trying again",
        )

    def get(self, url: str, headers: dict[str, str], job: Job) -> HttpResponse:
        """One request. It runs on a thread of its own, so that Cancel need not wait for it."""
        with self._pace.turn(job):
            reply = in_background(lambda: self._download(url, headers, job))
            if not finishes(reply, job, DOWNLOAD_SECONDS):
                raise self._silent()
            return reply.result()

    def failure(self, reply: HttpResponse) -> SourceError:
        """The error for a status that the caller has no better words for."""
        if reply.status in _THROTTLED:
            asked = reply.headers.get("Retry-After", "")
            wait = int(asked) if asked.isdecimal() else 0
            return BusyError(
                f"{self.name} is limiting requests (HTTP {reply.status}); try again in an hour.",
                attempts=ATTEMPTS if wait <= LONGEST_WAIT_SECONDS else 1,
                wait=wait or None,
            )
        if reply.status >= 500:
            return BusyError(
                f"{self.name} is failing (HTTP {reply.status}); try again later.", ATTEMPTS
            )
        return SourceError(
            f"{self.name} refused the request (HTTP {reply.status}); "
            f"check that {urlsplit(self.url).hostname} is open to this network."
        )

    def incomplete(self) -> BusyError:
        return BusyError(f"{self.name} sent an incomplete answer; try again later.", ATTEMPTS)

    def unreadable(self, reply: HttpResponse) -> BusyError:
        if b"<html" not in reply.body[:1000].lower():
            return self.incomplete()
        return BusyError(
            f"A web page came in place of {self.name}'s answer; "
            "check whether this network needs you to sign in.",
            ATTEMPTS,
        )

    def _silent(self) -> BusyError:
        return BusyError(f"{self.name} did not answer in time; try again later.", attempts=2)

    @cached_property
    def _client(self) -> httpx2.Client:
        """It trusts the system's certificates, which is where a university puts its own."""
        try:
            return httpx2.Client(
                headers={"User-Agent": f"ckm-desktop/{version('ckm-desktop')}"},
                follow_redirects=True,
                timeout=httpx2.Timeout(SILENCE_SECONDS, connect=CONNECT_SECONDS),
                limits=httpx2.Limits(max_keepalive_connections=0),  # so that it needs no closing
            )
        except (OSError, ValueError, httpx2.InvalidURL) as error:
            raise UnreachableError(
                f"{self.name} cannot be reached with these network settings ({error}); "
                "check SSL_CERT_FILE and the proxy variables."
            ) from error

    def _download(self, url: str, headers: dict[str, str], job: Job) -> HttpResponse:
        try:
            with self._client.stream("GET", url, headers=headers) as response:
                return HttpResponse(
                    response.status_code, response.headers, self._body(response, job)
                )
        except httpx2.ReadTimeout as error:
            raise self._silent() from error
        except _DROPPED as error:
            raise self.incomplete() from error
        except httpx2.RequestError as error:
            raise self._unreachable(error) from error
        except httpx2.InvalidURL as error:
            raise UnreachableError(
                f"The request to {self.name} cannot be sent ({error}); "
                "shorten the query, or correct the address."
            ) from error

    def _body(self, response: httpx2.Response, job: Job) -> bytes:
        body = bytearray()
        for chunk in response.iter_bytes():
            job.check()
            body += chunk
            if len(body) > MAX_FILE_BYTES:
                raise OversizeError(
                    f"{self.name} sent over {MAX_FILE_BYTES // 10**6} MB; narrow the query."
                )
        return bytes(body)

    def _unreachable(self, error: BaseException) -> UnreachableError:
        cause: BaseException | None = error
        while cause and not isinstance(cause, ssl.SSLCertVerificationError):
            cause = cause.__cause__ or cause.__context__
        if cause:
            return UnreachableError(
                f"This computer does not trust the certificate shown for {self.name}; check the "
                "clock, sign in to the network, or add its certificate to the system's store."
            )
        return UnreachableError(
            f"{self.name} cannot be reached; check your network connection and try again."
        )


class Pace:
    """The pause between requests. It is kept in a file, so that all notebooks share it."""

    def __init__(self, server: str, seconds: float) -> None:
        self.seconds = seconds
        folder = platformdirs.user_state_path("ckm-desktop", appauthor=False)
        self._stamp: Path = folder / f"pace-{file_stem(server)}"

    @contextmanager
    def turn(self, job: Job) -> Iterator[None]:
        """Wait until the server is free and rested; the next pause starts when the block ends."""
        lock = self._acquire(job)
        sent = True
        try:
            yield
        except UnreachableError:
            sent = False
            raise
        finally:
            with suppress(OSError):
                if sent:
                    self._stamp.touch()
                else:
                    self._stamp.unlink()
            lock.release()

    def _acquire(self, job: Job) -> FileLock:
        lock = FileLock(self._stamp.with_suffix(".lock"), blocking=False)
        try:
            self._stamp.parent.mkdir(parents=True, exist_ok=True)
            while True:
                job.check()
                with suppress(Timeout):
                    lock.acquire()
                    if self._rested():
                        self._stamp.touch()  # in case this process dies during its request
                        return lock
                    lock.release()
                # Waiting unlocked, for a random while, lets a preview in between a job's pages.
                job.sleep(random.uniform(0, 2 * POLL_SECONDS))
        except OSError as error:
            raise SourceError(
                f"Requests cannot be paced because {self._stamp.parent} is not writable; "
                "make it writable."
            ) from error

    def _rested(self) -> bool:
        # A stamp from the future means that the clock was put back.
        stamp = self._stamp
        return not stamp.exists() or abs(time.time() - stamp.stat().st_mtime) >= self.seconds
