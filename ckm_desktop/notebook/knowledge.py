"""Claims and their evidence, at the latest window or any earlier one."""

from collections import defaultdict
from collections.abc import Iterable

from ckm_desktop.domain.errors import NotFoundError
from ckm_desktop.domain.knowledge import Claim, Evidence, Knowledge, PaperNotes
from ckm_desktop.notebook.database import Store, decode, encode

_LATEST = 2**31
# The claims that make up a topic's knowledge. One that rests on dismissed papers alone is withdrawn
# for as long as they are dismissed, unless the user has pinned, reworded or retracted it.
IN_KNOWLEDGE = """not superseded and (pinned or retracted or rewording is not null or exists (
    select 1 from evidence support where support.claim_id = claims.id and not exists (
        select 1 from votes where votes.topic_id = claims.topic_id
        and votes.paper_id = support.paper_id and vote = 'dismissed')))"""


class KnowledgeStore(Store):
    def state(self, topic_id: int, window: int | None = None) -> Knowledge:
        """The knowledge after a window, by default the latest."""
        limit = _LATEST if window is None else window
        return Knowledge(self._claims(f"topic_id = ?2 and {IN_KNOWLEDGE}", limit, topic_id))

    def numbered(self, topic_id: int, numbers: Iterable[int]) -> tuple[Claim, ...]:
        """These claims, even if they are superseded or withdrawn."""
        condition = "topic_id = ?2 and number in (select value from json_each(?3))"
        return self._claims(condition, _LATEST, topic_id, list(numbers))

    def claim(self, topic_id: int, number: int) -> Claim:
        if found := self.numbered(topic_id, [number]):
            return found[0]
        raise NotFoundError(f"This topic has no claim C{number}; `ckm knowledge` lists them.")

    def next_number(self, topic_id: int) -> int:
        sql = "select coalesce(max(number), 0) + 1 from claims where topic_id = ?"
        return int(self._db.value(sql, topic_id))

    def update_claim(self, topic_id: int, number: int, **fields: object) -> None:
        """Set the user's columns: `rewording`, `pinned` or `retracted`."""
        self._db.update("claims", {"topic_id": topic_id, "number": number}, fields)

    def advance(self, topic_id: int, window: int, before: Knowledge, after: Knowledge) -> None:
        """Store what a window added or moved. The user's columns are never written here."""
        earlier = {claim.number: claim for claim in before.claims}
        with self._db.transaction():
            for claim in after.claims:
                if claim != (old := earlier.get(claim.number)):
                    self._store(topic_id, window, old, claim)

    def supersede_untouched(self, topic_id: int) -> None:
        self._db.execute(
            "update claims set superseded = 1"
            " where topic_id = ? and not pinned and not retracted and rewording is null",
            topic_id,
        )

    def add_notes(self, topic_id: int, notes: Iterable[PaperNotes]) -> None:
        rows = (encode(item, topic_id=topic_id) for item in notes)
        self._db.insert_all("paper_notes", rows, conflict="replace")

    def notes(self, topic_id: int, paper_id: str) -> PaperNotes | None:
        sql = "select * from paper_notes where topic_id = ? and paper_id = ?"
        return next(iter(self._db.select(PaperNotes, sql, topic_id, paper_id)), None)

    def _store(self, topic_id: int, window: int, old: Claim | None, claim: Claim) -> None:
        if old is None:
            columns = ("number", "kind", "original", "window", "contradicts", "answers")
            row = {name: getattr(claim, name) for name in columns}
            claim_id = self._db.insert("claims", {"topic_id": topic_id, **row})
        else:
            sql = "select id from claims where topic_id = ? and number = ?"
            claim_id = self._db.value(sql, topic_id, claim.number)
        if old is None or old.theme != claim.theme:
            placement = {"claim_id": claim_id, "window": window, "theme": claim.theme}
            self._db.insert("placements", placement, conflict="replace")
        evidence = (encode(item, claim_id=claim_id) for item in claim.evidence)
        self._db.insert_all("evidence", evidence, conflict="ignore")

    def _claims(self, condition: str, window: int, *parameters: object) -> tuple[Claim, ...]:
        # Claims are read first: a window published between the queries only adds evidence.
        claims = self._db.rows(
            "select *, (select theme from placements where claim_id = claims.id"
            " and placements.window <= ?1 order by placements.window desc limit 1) as theme"
            f" from claims where window <= ?1 and {condition} order by number",
            window,
            *parameters,
        )
        evidence = defaultdict(list)
        for row in self._db.rows(
            "select * from evidence where window <= ?"
            " and claim_id in (select value from json_each(?)) order by window, rowid",
            window,
            [claim["id"] for claim in claims],
        ):
            evidence[row["claim_id"]].append(Evidence(row["paper_id"], row["quote"], row["window"]))
        return tuple(decode(Claim, {**row, "evidence": evidence[row["id"]]}) for row in claims)
