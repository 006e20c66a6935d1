"""Hypotheses. A card and its date never change; only the status and the triage do."""

import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import date

from ckm_desktop.core.errors import NotFoundError
from ckm_desktop.core.hypothesis import Hypothesis, Status, Triage
from ckm_desktop.notebook.database import VISIBLE_TOPIC, Store, encode
from ckm_desktop.notebook.knowledge import IN_KNOWLEDGE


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
        if number and (found := self._db.first(Hypothesis, sql, int(number[1]))):
            return found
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
        return self._visible("status in (select value from json_each(?))", statuses)

    def untriaged_since(self, day: date, kept: Iterable[int]) -> list[Hypothesis]:
        """The new cards that reached the user on or after the day, or whose ids are kept."""
        return self._visible(
            "status = 'new' and (coalesce(arrived, generated) >= ?"
            " or hypotheses.id in (select value from json_each(?)))",
            day,
            list(kept),
        )

    def stamp(self, topic_ids: Iterable[int]) -> int:
        """Changes when these topics' hypotheses do, and is quicker to get than they are."""
        states = self._db.column(
            "select id || status || triage from hypotheses"
            " where topic_id in (select value from json_each(?))",
            list(topic_ids),
        )
        return hash(frozenset(states))

    def revisions(self, hypothesis: Hypothesis) -> list[int]:
        sql = "select id from hypotheses where topic_id = ? and revises = ? order by id"
        return self._db.column(sql, hypothesis.topic_id, hypothesis.id)

    def contradicting_claims(self, topic_id: int, numbers: Iterable[int]) -> list[int]:
        """The numbers of the standing claims that contradict any of these."""
        return self._db.column(
            f"select number from claims where topic_id = ? and not retracted and {IN_KNOWLEDGE}"
            " and contradicts in (select value from json_each(?))",
            topic_id,
            list(numbers),
        )

    def withdrawn_titles(self, paper_ids: Iterable[str]) -> dict[str, str]:
        """The title of each of these papers that has been withdrawn, by its id."""
        return self._db.mapping(
            "select id, title from papers"
            " where withdrawn and id in (select value from json_each(?))",
            list(paper_ids),
        )

    def dismissed_titles(self, topic_id: int, paper_ids: Iterable[str]) -> dict[str, str]:
        """The title of each of these papers that the user has dismissed from the topic."""
        return self._db.mapping(
            "select id, title from papers join votes on paper_id = id where topic_id = ?"
            " and vote = 'dismissed' and id in (select value from json_each(?))",
            topic_id,
            list(paper_ids),
        )

    def _visible(self, condition: str, *parameters: object) -> list[Hypothesis]:
        return self._db.select(
            Hypothesis,
            "select hypotheses.* from hypotheses join topics on topics.id = topic_id"
            f" where {condition} and {VISIBLE_TOPIC} order by generated, hypotheses.id",
            *parameters,
        )
