"""Signing in through the browser: the listener on loopback that it returns to."""

import secrets
import threading
import time
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from urllib.parse import parse_qsl, urlsplit

from ckm_desktop.core.errors import ModelError
from ckm_desktop.core.job import POLL_SECONDS, Job

APP_NAME = "CKM Desktop"
PATIENCE_SECONDS = 600.0  # long enough to make an account on the way


class Listener(ThreadingTCPServer):
    """Use it in a `with` block, which closes the port. It serves one attempt.

    A path may end in `{state}`, for a service that does not always send the state back.
    """

    daemon_threads = True
    timeout = POLL_SECONDS

    def __init__(self, service: str, path: str) -> None:
        try:
            super().__init__(("127.0.0.1", 0), _Handler)
        except OSError as error:
            raise ModelError(
                f"The app cannot listen for the browser on this computer ({error.strerror}); "
                "allow that in your firewall, or paste a key instead."
            ) from None
        self.state = secrets.token_urlsafe(32)
        self._service = service
        self._path = path.format(state=self.state)
        self.address = f"http://127.0.0.1:{self.server_address[1]}{self._path}"
        self._answers: list[dict[str, str]] = []
        self._answered = threading.Event()

    def wait(self, job: Job) -> dict[str, str]:
        """The parameters that the browser came back with. They include a `code`."""
        job.report("Waiting for you to sign in, in the browser")
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self._answered.is_set():
            job.check()
            if time.monotonic() > deadline:
                raise ModelError(
                    f"The sign-in to {self._service} was not finished in the browser; try again."
                )
            self.handle_request()
        answer = self._answers[0]
        if "error" in answer or "code" not in answer:
            raise ModelError(
                f"The sign-in to {self._service} was declined in the browser, so nothing changed; "
                "try again, or choose another model."
            )
        return answer

    def answer_in(self, target: str) -> dict[str, str] | None:
        """None unless the request belongs to this attempt."""
        url = urlsplit(target)
        answer = dict(parse_qsl(url.query))
        state = answer.get("state", url.path.rpartition("/")[2])
        is_ours = secrets.compare_digest(state.encode(), self.state.encode())
        return answer if is_ours and url.path == self._path else None

    def take(self, answer: dict[str, str]) -> None:
        self._answers.append(answer)
        self._answered.set()

    def handle_error(self, request: object, client_address: object) -> None:
        """A stray connection that goes wrong is no concern of the user's."""


class _Handler(BaseHTTPRequestHandler):
    server: Listener
    timeout = 10  # browsers open connections that they never use

    def do_GET(self) -> None:
        answer = self.server.answer_in(self.path)
        text = f"You can close this page and return to {APP_NAME}."
        if answer is None:
            text = f"This page is not part of the sign-in that {APP_NAME} is waiting for."
        with suppress(OSError):
            self.send_response(HTTPStatus.BAD_REQUEST if answer is None else HTTPStatus.OK)
            self.send_header("Content-Type", "text/plain; charset=utf-8")
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            self.wfile.write(text.encode())
        if answer is not None:
            self.server.take(answer)

    def log_message(self, *_: object, **__: object) -> None:
        """The address holds the code, so it is not logged."""
