"""The log of unexpected errors. It holds no error's message, which might quote a key."""

import os
import platform
import re
import traceback
from collections.abc import Iterator
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

import platformdirs

_LOG_CHARACTERS = 200_000
_FRAME = re.compile(r'^  File "[^"\n]+\.py", line \d+, in [\w<>]+\n', re.MULTILINE)


def log_path() -> Path:
    return platformdirs.user_log_path("ckm-desktop", appauthor=False) / "errors.log"


def installation() -> str:
    return (
        f"CKM Desktop {version('ckm-desktop')}, Python {platform.python_version()}, "
        f"{platform.platform()}"
    )


def log_unexpected(error: BaseException) -> str:
    """Log the error, and return the sentence that tells the user of it."""
    try:
        _append("".join(_entry(error)))
        advice = f"if it happens again, run `ckm doctor` and report it with the log {log_path()}"
    except OSError as failure:
        advice = f"run `ckm doctor`, since the log cannot be written either ({failure.strerror})"
    return f"An unexpected {_kind(error)} stopped the last step; {advice}."


def _kind(error: BaseException) -> str:
    """With the details that come from the system or the code, and so from nobody's data."""
    name = type(error).__qualname__
    if isinstance(error, OSError) and type(error).__module__ == "builtins" and error.errno:
        return f"{name} ({os.strerror(error.errno)})"
    if isinstance(error, ImportError) and error.name:
        return f"{name} ({error.name})"
    return name


def _entry(error: BaseException) -> Iterator[str]:
    yield f"{datetime.now().astimezone().isoformat(timespec='seconds')} {installation()}\n"
    chain: list[BaseException] = []
    cause: BaseException | None = error
    while cause is not None and cause not in chain:
        chain.append(cause)
        cause = cause.__cause__ or cause.__context__
    for link in reversed(chain):
        yield from traceback.format_tb(link.__traceback__)
        # An error from a worker process brings that process's traceback as a note.
        yield from _FRAME.findall("".join(getattr(link, "__notes__", ())))
        yield f"{_kind(link)}\n"
    yield "\n"


def _append(entry: str) -> None:
    path = log_path()
    path.parent.mkdir(parents=True, exist_ok=True)
    earlier = path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
    path.write_text((earlier + entry)[-_LOG_CHARACTERS:], encoding="utf-8", errors="replace")
