"""Every response of a language model, and what it cost."""

import time
from collections import Counter
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import date
from typing import Any

from ckm_desktop.core.settings import Role
from ckm_desktop.notebook.database import Database, Store, encode


@dataclass(frozen=True, slots=True)
class Price:
    """US dollars for a million tokens."""

    input: float
    output: float

    def of(self, input_tokens: int, output_tokens: int) -> float:
        return (self.input * input_tokens + self.output * output_tokens) / 1e6


# For a hosted model whose price nobody has given. Few listed models cost more.
ASSUMED_PRICE = Price(5.0, 25.0)

# A call made at an unknown price has no cost stored, so that a price given later corrects it.
_GIVEN_COST = (
    "(select max(input * input_tokens + output * output_tokens) / 1e6 from prices"
    " where prices.model = calls.model and calls.server in ('', prices.server))"
)
_COST = (
    f"coalesce(cost, {_GIVEN_COST},"
    f" ({ASSUMED_PRICE.input} * input_tokens + {ASSUMED_PRICE.output} * output_tokens) / 1e6)"
)


@dataclass(frozen=True, slots=True)
class Call:
    digest: str
    topic_id: int | None
    role: Role
    model: str
    day: date
    server: str = ""


@dataclass(frozen=True, slots=True)
class Receipt:
    response: str
    usable: bool
    input_tokens: int
    output_tokens: int
    cost: float | None
    seconds: float


@dataclass(frozen=True, slots=True)
class Spending:
    month: str  # as in "2027-01"
    topic: str | None  # None for deleted topics and for work outside any topic
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float
    unpriced_calls: int  # counted in the cost at the assumed price


class CallStore(Store):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        # By digest, and shared by all of the notebook's models, so that none pays for a repeat.
        self.askers: dict[str, object] = {}
        self.unanswered: dict[str, Future[Any]] = {}

    def saved_response(self, digest: str) -> str | None:
        response: str | None = self._db.value(
            "select response from calls where digest = ? and usable order by id desc", digest
        )
        return response

    def reserve(self, call: Call, most: float, budget: float | None, seconds: float) -> int | None:
        """Hold the call's highest cost against the month's budget. None if it does not fit.

        The hold lapses after `seconds`, in case the process is killed.
        """
        now = time.time()
        with self._db.transaction():
            if most and budget is not None and self._committed(call.day, now) + most > budget:
                return None
            return self._db.insert("calls", encode(call, cost=most, reserved_until=now + seconds))

    def settle(self, call_id: int, receipt: Receipt) -> None:
        self._db.update("calls", {"id": call_id}, encode(receipt, reserved_until=None))

    def note_reuse(self, call: Call) -> None:
        """Record that a topic used a saved response. The row is a lapsed hold, so it costs 0."""
        self._db.insert("calls", encode(call, cost=0.0, reserved_until=0.0))

    def release(self, call_id: int) -> None:
        self._db.execute("delete from calls where id = ?", call_id)

    def spent(self, day: date) -> float:
        """The cost of the responses in the day's month."""
        return self._committed(day, float("inf"))

    def spending(self) -> list[Spending]:
        """By month and topic, latest and dearest first."""
        return self._db.select(
            Spending,
            "select substr(day, 1, 7) as month, topics.name as topic, count(*) as calls,"
            " sum(input_tokens) as input_tokens, sum(output_tokens) as output_tokens,"
            f" total({_COST}) as cost, sum(coalesce(cost, {_GIVEN_COST}) is null) as unpriced_calls"
            " from calls left join topics on topics.id = topic_id where reserved_until is null"
            " group by month, topic_id order by month desc, cost desc",
        )

    def given_price(self, server: str, model: str) -> Price | None:
        sql = "select input, output from prices where server = ? and model = ?"
        return self._db.first(Price, sql, server, model)

    def give_price(self, server: str, model: str, price: Price | None) -> None:
        if price is None:
            self._db.execute("delete from prices where server = ? and model = ?", server, model)
        else:
            self._db.insert("prices", encode(price, server=server, model=model), conflict="replace")

    def take_over(self, other: Database) -> None:
        """Add the calls and prices of the notebook that this one replaces, in whatever format.

        Money that was spent stays spent, so no restore may free the month's budget again.
        """
        # Ids cannot tell which calls both have, because an export may be from another notebook.
        identity = "select digest, day, seconds, id from calls where reserved_until is null"
        shared = Counter(call[:3] for call in self._db.execute(identity))
        topics = "select id, created from topics"
        same_topics = dict(set(self._db.execute(topics)) & set(other.execute(topics)))
        columns = set(self._db.column("select name from pragma_table_info('calls')")) - {"id"}
        with self._db.transaction():
            for call in other.execute(f"{identity} order by id").fetchall():
                shared[call[:3]] -= 1
                if shared[call[:3]] < 0:
                    [row] = other.rows("select * from calls where id = ?", call[3])
                    if row["topic_id"] not in same_topics:
                        row["topic_id"] = None
                    self._db.insert("calls", {name: row[name] for name in columns & row.keys()})
            if other.has_table("prices"):
                prices = other.rows("select server, model, input, output from prices")
                self._db.insert_all("prices", prices, conflict="replace")

    def _committed(self, day: date, now: float) -> float:
        cost: float = self._db.value(
            f"select total({_COST}) from calls where day between ? and ?"
            " and (reserved_until is null or reserved_until > ?)",
            f"{day:%Y-%m}-01",
            f"{day:%Y-%m}-31",
            now,
        )
        return cost
