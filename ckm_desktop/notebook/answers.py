"""The questions that the user asked, with their answers."""

import re
from dataclasses import replace

from ckm_desktop.core.answer import Answer
from ckm_desktop.core.errors import NotFoundError
from ckm_desktop.notebook.database import VISIBLE_TOPIC, Store, decode

_VISIBLE = f"(topic_id is null or topic_id in (select id from topics where {VISIBLE_TOPIC}))"


class AnswerStore(Store):
    def save(self, answer: Answer) -> Answer:
        """A new one gets its id."""
        row = {"id": answer.id or None, "topic_id": answer.scope.topic_id, "answer": answer}
        return replace(answer, id=self._db.insert("answers", row, conflict="replace"))

    def delete(self, answer_id: int) -> None:
        self._db.execute("delete from answers where id = ?", answer_id)

    def find(self, answer_id: int) -> Answer | None:
        return next(iter(self._select("id = ?", answer_id)), None)

    def named(self, label: str) -> Answer:
        number = re.fullmatch(r"A?(\d{1,9})", label.strip(), re.IGNORECASE)
        if number and (answer := self.find(int(number[1]))):
            return answer
        raise NotFoundError(f"There is no answer {label}; `ckm answer list` shows those kept.")

    def latest(self, limit: int = -1) -> list[Answer]:
        return self._select("1 order by id desc limit ?", limit)

    def _select(self, condition: str, *values: object) -> list[Answer]:
        rows = self._db.rows(f"select * from answers where {_VISIBLE} and {condition}", *values)
        return [replace(decode(Answer, row["answer"]), id=row["id"]) for row in rows]
