"""Short texts for messages, labels and file names."""

import re

_WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)[\d¹²³]")


def one_line(text: str) -> str:
    return " ".join(text.split())


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rsplit(" ", 1)[0] + "…"


def counted(number: int, singular: str, plural: str = "") -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def dollars(amount: float) -> str:
    return f"${amount:,.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


def file_stem(text: str) -> str:
    """A short file name that is legal on every system and cannot name a path."""
    stem = "-".join(re.findall(r"[^\W_]+", text.casefold()))[:50].strip("-") or "untitled"
    return f"{stem}-file" if _WINDOWS_DEVICES.fullmatch(stem) else stem
