"""Settings and other small values that the app remembers."""

from typing import TypeVar

from pydantic_core import to_json

from ckm_desktop.core.settings import Settings
from ckm_desktop.notebook.database import Store, decode

T = TypeVar("T")


class PreferenceStore(Store):
    def get(self, name: str, kind: type[T], default: T) -> T:
        stored = self._db.value("select value from preferences where name = ?", name)
        return default if stored is None else decode(kind, stored)

    def set(self, name: str, value: object) -> None:
        row = {"name": name, "value": to_json(value).decode()}
        self._db.insert("preferences", row, conflict="replace")

    def settings(self) -> Settings:
        return self.get("settings", Settings, Settings())

    def save_settings(self, settings: Settings) -> None:
        self.set("settings", settings)
