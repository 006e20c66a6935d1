"""What every user edit returns, so that the window can offer undo."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Edit:
    label: str  # as in the menu: "Dismiss Paper"
    undo: Callable[[], object]
