"""Sharing a few places fairly among several ranked lists."""

from collections.abc import Iterable
from itertools import chain, zip_longest
from typing import TypeVar

T = TypeVar("T")


def in_turns(lists: Iterable[Iterable[T]]) -> list[T]:
    """The first of each list, then the second of each, and so on, with no repeats."""
    mixed = chain.from_iterable(zip_longest(*lists))
    return list(dict.fromkeys(item for item in mixed if item is not None))
