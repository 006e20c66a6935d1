"""Papers' bodies, kept so that each is downloaded once."""

from datetime import date, timedelta

from ckm_desktop.domain.fulltext import FullText, Section
from ckm_desktop.notebook.database import Store, decode

ABSENCE_LASTS = timedelta(days=30)


class FullTextStore(Store):
    def get(self, paper_id: str, today: date) -> FullText | None:
        """Empty if the source lately had none; None if it is worth asking."""
        stored = self._db.value(
            "select sections from fulltexts"
            " where paper_id = ? and (sections != '[]' or fetched > ?)",
            paper_id,
            today - ABSENCE_LASTS,
        )
        return None if stored is None else tuple(decode(Section, item) for item in stored)

    def ran_dry(self, today: date, papers: int) -> bool:
        """Whether the source had no text for any of the last so many papers fetched today."""
        absent = self._db.column(
            "select sections = '[]' and fetched = ? from fulltexts order by rowid desc limit ?",
            today,
            papers,
        )
        return sum(absent) == papers

    def save(self, paper_id: str, text: FullText, today: date) -> None:
        row = {"paper_id": paper_id, "sections": text, "fetched": today}
        self._db.insert("fulltexts", row, conflict="replace")
