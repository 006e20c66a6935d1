"""Windows, the papers selected for them, and the claims as they stood after each."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from ckm_desktop.core.dates import Span
from ckm_desktop.core.errors import NotFoundError
from ckm_desktop.core.knowledge import Claim, Evidence, Knowledge, PaperNotes, Tension, Window
from ckm_desktop.core.paper import Paper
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
        claims = self._claims(f"topic_id = ?2 and {IN_KNOWLEDGE}", limit, topic_id)
        notes = "select * from entry_notes where topic_id = ? and window <= ? order by rowid"
        # With max(), SQLite takes the other columns from the row that has the maximum.
        tensions = (
            "select *, max(window) from tensions where topic_id = ? and window <= ?"
            " group by number order by number"
        )
        return Knowledge(
            claims,
            tuple(self._db.select(PaperNotes, notes, topic_id, limit)),
            tuple(self._db.select(Tension, tensions, topic_id, limit)),
        )

    def about(self, topic_id: int, paper_id: str) -> Knowledge:
        """The claims that a paper supports, and the notes on it."""
        condition = (
            f"topic_id = ?2 and {IN_KNOWLEDGE}"
            " and id in (select claim_id from evidence where paper_id = ?3)"
        )
        notes = "select * from entry_notes where topic_id = ? and paper_id = ?"
        return Knowledge(
            self._claims(condition, _LATEST, topic_id, paper_id),
            tuple(self._db.select(PaperNotes, notes, topic_id, paper_id)),
        )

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
        """Store what a window changed. The user's columns are never written here."""
        earlier = {claim.number: claim for claim in before.claims}
        with self._db.transaction():
            for claim in after.claims:
                if claim != (old := earlier.get(claim.number)):
                    self._store(topic_id, window, old, claim)
            for table, items in (("entry_notes", after.notes), ("tensions", after.tensions)):
                rows = (encode(item, topic_id=topic_id) for item in items if item.window == window)
                self._db.insert_all(table, rows, conflict="replace")

    def supersede_untouched(self, topic_id: int) -> None:
        """Make way for a new reading of the same papers."""
        self._db.execute("delete from entry_notes where topic_id = ?", topic_id)
        self._db.execute("delete from tensions where topic_id = ?", topic_id)
        self._db.execute(
            "update claims set superseded = 1"
            " where topic_id = ? and not pinned and not retracted and rewording is null",
            topic_id,
        )

    def _store(self, topic_id: int, window: int, old: Claim | None, claim: Claim) -> None:
        if old is None:
            columns = ("number", "kind", "original", "window", "contradicts", "answers")
            row = {name: getattr(claim, name) for name in columns}
            claim_id = self._db.insert("claims", {"topic_id": topic_id, **row})
        else:
            sql = "select id from claims where topic_id = ? and number = ?"
            claim_id = self._db.value(sql, topic_id, claim.number)
        if old and old.original != claim.original:
            earlier = {"claim_id": claim_id, "until": window, "text": old.original}
            self._db.insert("earlier_wordings", earlier, conflict="ignore")
            self._db.update("claims", {"id": claim_id}, {"original": claim.original})
        if old is None or old.theme != claim.theme:
            placement = {"claim_id": claim_id, "window": window, "theme": claim.theme}
            self._db.insert("placements", placement, conflict="replace")
        evidence = (encode(item, claim_id=claim_id) for item in claim.evidence)
        self._db.insert_all("evidence", evidence, conflict="ignore")

    def _claims(self, condition: str, window: int, *parameters: object) -> tuple[Claim, ...]:
        # Claims are read first: a window published between the queries only adds evidence.
        claims = self._db.rows(
            "select *, (select theme from placements where claim_id = claims.id"
            " and placements.window <= ?1 order by placements.window desc limit 1) as theme,"
            " coalesce((select text from earlier_wordings where claim_id = claims.id"
            " and until > ?1 order by until limit 1), original) as wording,"
            " (select text from earlier_wordings where claim_id = claims.id"
            " and until <= ?1 order by until limit 1) as first_wording"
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
        return tuple(
            decode(Claim, {**row, "original": row["wording"], "evidence": evidence[row["id"]]})
            for row in claims
        )


class WindowStore(Store):
    def done(self, topic_id: int) -> list[Window]:
        sql = "select * from windows where topic_id = ? and done order by number"
        return self._db.select(Window, sql, topic_id)

    def pending(self, topic_id: int) -> Window | None:
        """The window that a stopped cycle had selected but not published."""
        sql = "select * from windows where topic_id = ? and not done"
        return self._db.first(Window, sql, topic_id)

    def unconsidered(self, topic_id: int, span: Span) -> list[Paper]:
        """A paper that is dismissed or has no abstract is left out until it can be read."""
        return self._db.select(
            Paper,
            "select papers.* from topic_papers join papers on papers.id = paper_id"
            " left join votes using (topic_id, paper_id) where topic_id = ? and considered is null"
            " and vote is not 'dismissed' and abstract != '' and published between ? and ?"
            " order by published, papers.id",
            topic_id,
            span.start,
            span.end,
        )

    def considered_ids(self, topic_id: int) -> set[str]:
        """Those with no abstract count too, as there is nothing to consider."""
        sql = (
            "select paper_id from topic_papers join papers on papers.id = paper_id"
            " where topic_id = ? and (considered is not null or abstract = '')"
        )
        return set(self._db.column(sql, topic_id))

    def open(
        self,
        topic_id: int,
        window: Window,
        considered: Iterable[str],
        passages: Mapping[str, Sequence[str]],
    ) -> None:
        """Store a selection: each chosen paper's id, best first, with its full-text passages."""
        key = {"topic_id": topic_id, "window": window.number}
        with self._db.transaction():
            self._db.insert("windows", encode(window, topic_id=topic_id))
            self._db.insert_all(
                "selections",
                (
                    {**key, "position": position, "paper_id": paper_id, "passages": list(chosen)}
                    for position, (paper_id, chosen) in enumerate(passages.items())
                ),
            )
            self._db.execute(
                "update topic_papers set considered = ?"
                " where topic_id = ? and paper_id in (select value from json_each(?))",
                window.number,
                topic_id,
                list(considered),
            )

    def reconsider(self, topic_id: int) -> None:
        """Drop an unread selection, and make every paper that no window has read a candidate."""
        with self._db.transaction():
            self._db.execute("delete from windows where topic_id = ? and not done", topic_id)
            self._db.execute(
                "update topic_papers set considered = null where topic_id = ?1"
                " and paper_id not in (select paper_id from selections where topic_id = ?1)",
                topic_id,
            )

    def reconsider_unlisted(self, topic_id: int) -> None:
        """Make candidates again of the unread papers that the reading list leaves out."""
        self._db.execute(
            "update topic_papers set considered = null where topic_id = ?1"
            " and paper_id not in (select paper_id from selections where topic_id = ?1)"
            " and paper_id not in (select paper_id from reading_list where topic_id = ?1)",
            topic_id,
        )

    def selection(self, topic_id: int, number: int) -> dict[str, list[str]]:
        return self._db.mapping(
            "select paper_id, passages from selections"
            " where topic_id = ? and window = ? order by position",
            topic_id,
            number,
        )

    def read_ids(self, topic_id: int, span: Span) -> list[str]:
        """The span's papers that were read in windows that had ended by its end."""
        return self._db.column(
            "select paper_id from selections join papers on papers.id = paper_id"
            " where topic_id = ?1 and published between ?2 and ?3 and window in (select number"
            " from windows where topic_id = ?1 and json_extract(span, '$.end') <= ?3)",
            topic_id,
            span.start,
            span.end,
        )

    def publish(self, topic_id: int, window: Window) -> None:
        key = {"topic_id": topic_id, "number": window.number}
        self._db.update("windows", key, encode(window, done=True))
