"""How rare a term is in research abstracts, from a fixed table and not from the user's library."""

import zlib
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ckm_desktop.bundled import resource

TABLE_FILE = "term_rarity.npz"
BUCKETS = 2**18
STEPS = 16  # the table holds each inverse document frequency times this, in one byte


def bucket(term: str) -> int:
    return zlib.crc32(term.encode()) % BUCKETS


def rarity(term: str) -> float:
    return int(_table()[bucket(term)]) / STEPS


@cache
def _table() -> NDArray[np.uint8]:
    with resource(TABLE_FILE).open("rb") as file:
        table: NDArray[np.uint8] = np.load(file)["rarity"]
    return table
