"""Backtests, their hidden topics and their results."""

from datetime import date
from typing import TypeVar

from ckm_desktop.domain.backtest import Backtest, Design
from ckm_desktop.domain.settings import Role
from ckm_desktop.notebook.database import Store, decode

T = TypeVar("T")


class BacktestStore(Store):
    def add(self, design: Design, started: date) -> Backtest:
        number = self._db.insert("backtests", {"design": design, "started": started})
        return Backtest(number, design, started)

    def all(self) -> list[Backtest]:
        """Newest first."""
        sql = "select id, design, started, finished from backtests order by id desc"
        return self._db.select(Backtest, sql)

    def finish(self, backtest_id: int) -> None:
        self._db.update("backtests", {"id": backtest_id}, {"finished": True})

    def hidden_topics(self, backtest_id: int) -> dict[tuple[str, str], int]:
        """The id of each, by the name of its topic and its arm."""
        rows = self._db.rows("select * from backtest_topics where backtest_id = ?", backtest_id)
        return {(row["name"], row["arm"]): row["topic_id"] for row in rows}

    def add_hidden_topic(self, backtest_id: int, name: str, arm: str, topic_id: int) -> None:
        row = {"backtest_id": backtest_id, "name": name, "arm": arm, "topic_id": topic_id}
        self._db.insert("backtest_topics", row)

    def results(self, backtest_id: int, kind: type[T]) -> dict[str, T]:
        """Of each finished topic, by its name."""
        sql = "select * from backtest_results where backtest_id = ? order by rowid"
        return {row["name"]: decode(kind, row["result"]) for row in self._db.rows(sql, backtest_id)}

    def save_result(self, backtest_id: int, name: str, result: object) -> None:
        row = {"backtest_id": backtest_id, "name": name, "result": result}
        self._db.insert("backtest_results", row, conflict="replace")

    def tokens(self, topic_id: int, *roles: Role) -> int:
        """Of the answers that the topic used, whoever paid for them."""
        sql = (
            "select total(input_tokens + output_tokens) from calls where digest in (select digest"
            " from calls where topic_id = ? and role in (select value from json_each(?)))"
        )
        return int(self._db.value(sql, topic_id, roles))

    def delete(self, backtest_id: int) -> None:
        """Topic by topic, so that no write is long."""
        for topic_id in self.hidden_topics(backtest_id).values():
            self._db.execute("delete from topics where id = ?", topic_id)
        self._db.execute("delete from backtests where id = ?", backtest_id)
