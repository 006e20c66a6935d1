"""What the app last wrote to each knowledge file, and how it writes one."""

import os
from dataclasses import dataclass
from pathlib import Path

from ckm_desktop.notebook.database import Store, encode


@dataclass(frozen=True, slots=True)
class KnowledgeFile:
    theme: str
    path: str  # within the notebook's folder
    digest: str  # of the generated part
    notes: str


class FileStore(Store):
    def of_topic(self, topic_id: int) -> dict[str, KnowledgeFile]:
        """By sub-theme."""
        sql = "select * from knowledge_files where topic_id = ? order by theme"
        return {file.theme: file for file in self._db.select(KnowledgeFile, sql, topic_id)}

    def save(self, topic_id: int, file: KnowledgeFile) -> None:
        self._db.insert("knowledge_files", encode(file, topic_id=topic_id), conflict="replace")

    def forget(self, topic_id: int, theme: str) -> None:
        sql = "delete from knowledge_files where topic_id = ? and theme = ?"
        self._db.execute(sql, topic_id, theme)


def write_atomically(path: Path, text: str) -> None:
    """A reader, or a crash, finds the old file or the new one, never part of either."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")
    with draft.open("w", encoding="utf-8", newline="\n") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
