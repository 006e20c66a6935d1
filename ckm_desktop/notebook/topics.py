"""Topics, and which papers each has gathered."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date

from ckm_desktop.domain.errors import NotFoundError
from ckm_desktop.domain.text import one_line
from ckm_desktop.domain.topic import Topic, TopicKind
from ckm_desktop.notebook.database import Store, encode


class TopicStore(Store):
    def add(self, topic: Topic) -> Topic:
        return replace(topic, id=self._db.insert("topics", encode(topic, id=None)))

    def update(self, topic_id: int, **fields: object) -> None:
        self._db.update("topics", {"id": topic_id}, fields)

    def delete(self, topic_id: int) -> None:
        self._db.execute("delete from topics where id = ?", topic_id)

    def get(self, topic_id: int) -> Topic:
        if found := self._db.select(Topic, "select * from topics where id = ?", topic_id):
            return found[0]
        raise NotFoundError("That topic has been deleted; choose another.")

    def all(self) -> list[Topic]:
        """Hidden and trashed topics too."""
        return self._db.select(Topic, "select * from topics order by id")

    def visible(self) -> list[Topic]:
        return [t for t in self.all() if not t.trashed and t.kind is not TopicKind.BACKTEST]

    def trashed(self) -> list[Topic]:
        return [topic for topic in self.all() if topic.trashed]

    def find(self, name: str) -> Topic | None:
        wanted = one_line(name).casefold()
        return next((topic for topic in self.visible() if topic.name.casefold() == wanted), None)

    def named(self, name: str) -> Topic:
        """The topic of that name or, failing that, with that id."""
        numbered = (topic for topic in self.visible() if str(topic.id) == name.strip())
        if topic := self.find(name) or next(numbered, None):
            return topic
        raise NotFoundError(f"There is no topic named “{name}”; `ckm topic list` shows them all.")

    def attach(self, topic_id: int, paper_ids: Iterable[str], gathered: date) -> int:
        """Record that the topic gathered these papers. Returns how many were new to it."""
        return self._db.execute(
            "insert or ignore into topic_papers (topic_id, paper_id, gathered)"
            " select ?, value, ? from json_each(?)",
            topic_id,
            gathered,
            list(paper_ids),
        ).rowcount
