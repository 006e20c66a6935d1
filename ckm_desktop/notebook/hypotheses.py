"""Hypotheses. A card and its date never change; only the status and the triage do."""

import re
from dataclasses import replace

from ckm_desktop.domain.errors import NotFoundError
from ckm_desktop.domain.hypothesis import Hypothesis, Status, Triage
from ckm_desktop.notebook.database import Store, encode


class HypothesisStore(Store):
    def add(self, hypothesis: Hypothesis) -> Hypothesis:
        return replace(hypothesis, id=self._db.insert("hypotheses", encode(hypothesis, id=None)))

    def set_triage(self, hypothesis_id: int, status: Status, triage: Triage) -> None:
        self._db.update("hypotheses", {"id": hypothesis_id}, {"status": status, "triage": triage})

    def get(self, hypothesis_id: int) -> Hypothesis:
        return self.named(f"H{hypothesis_id}")

    def named(self, label: str) -> Hypothesis:
        """The hypothesis that "H12" or "12" names."""
        number = re.fullmatch(r"[Hh]?(\d{1,15})", label.strip())
        sql = "select * from hypotheses where id = ?"
        if number and (found := self._db.select(Hypothesis, sql, int(number[1]))):
            return found[0]
        raise NotFoundError(f"There is no hypothesis {label}; `ckm hypotheses TOPIC` lists them.")

    def of_topic(self, topic_id: int, *, superseded: bool = False) -> list[Hypothesis]:
        """Oldest first."""
        return self._db.select(
            Hypothesis,
            "select * from hypotheses where topic_id = ? and (? or status != 'superseded')"
            " order by generated, id",
            topic_id,
            superseded,
        )

    def with_status(self, *statuses: Status) -> list[Hypothesis]:
        """Across the topics that the user can see, oldest first."""
        return self._db.select(
            Hypothesis,
            "select hypotheses.* from hypotheses join topics on topics.id = topic_id"
            " where status in (select value from json_each(?))"
            " and not trashed and kind != 'backtest' order by generated, hypotheses.id",
            statuses,
        )
