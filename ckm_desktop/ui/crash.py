"""An unexpected error: a plain dialog, and a log that cannot hold a secret."""

import platform
import traceback
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from types import TracebackType

import platformdirs
from shiboken6 import isValid

from ckm_desktop.ui.context import Context
from ckm_desktop.ui.dialogs.base import Dialog, show_message

_LOG_CHARACTERS = 200_000


def log_path() -> Path:
    return platformdirs.user_log_path("ckm-desktop", appauthor=False) / "errors.log"


class CrashReporter:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._dialog: Dialog | None = None

    def report(
        self, kind: type[BaseException], error: BaseException, _: TracebackType | None
    ) -> None:
        try:
            _append(_entry(error))
            details = f"If it happens again, please report it with this log:\n{log_path()}"
        except OSError as failure:
            details = f"The log could not be written ({failure.strerror})."
        if not (self._dialog and isValid(self._dialog)):
            self._dialog = show_message(
                self._context,
                "Something went wrong",
                f"An unexpected {kind.__name__} stopped the last step. "
                f"What was saved before it is safe, and you can carry on.\n\n{details}",
            )


def _entry(error: BaseException) -> str:
    """Kinds of error and lines of code only: a message might quote a key or the user's words."""
    now = datetime.now().astimezone().isoformat(timespec="seconds")
    lines = [f"{now} CKM Desktop {version('ckm-desktop')} on {platform.platform()}\n"]
    chain: list[BaseException] = []
    cause: BaseException | None = error
    while cause is not None and cause not in chain:
        chain.append(cause)
        cause = cause.__cause__ or cause.__context__
    for link in reversed(chain):
        lines += [*traceback.format_tb(link.__traceback__), f"{type(link).__qualname__}\n"]
    return "".join(lines) + "\n"


def _append(entry: str) -> None:
    path = log_path()
    path.parent.mkdir(parents=True, exist_ok=True)
    earlier = path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
    path.write_text((earlier + entry)[-_LOG_CHARACTERS:], encoding="utf-8")
