"""The user's corrections to concepts, and the relations that a language model has read."""

import re
from collections.abc import Iterable

from ckm_desktop.domain.concept import ConceptEdit, ConceptEdits, StatedFact
from ckm_desktop.notebook.database import Store, encode


class ConceptStore(Store):
    def edited(self) -> list[ConceptEdit]:
        return self._db.select(ConceptEdit, "select * from concept_edits order by name, key")

    def edits(self) -> ConceptEdits:
        return ConceptEdits.of(self.edited())

    def save_edit(self, edit: ConceptEdit) -> None:
        self._db.insert("concept_edits", encode(edit), conflict="replace")

    def remove_edit(self, key: str) -> None:
        self._db.execute("delete from concept_edits where key = ?", key)

    def is_mentioned(self, phrase: str) -> bool:
        words = " ".join(re.findall(r"[^\W_]+", phrase))
        sql = "select 1 from papers_fts where papers_fts match ? limit 1"
        return bool(self._db.value(sql, f'{{title abstract}}: "{words}"'))

    def add_stated(self, facts: Iterable[StatedFact]) -> None:
        self._db.insert_all("stated_facts", map(encode, facts), conflict="ignore")

    def stated(self, paper_ids: Iterable[str]) -> list[StatedFact]:
        wanted = set(paper_ids)
        every = self._db.select(StatedFact, "select * from stated_facts order by 1, 2, 3, 4")
        return [fact for fact in every if fact.paper_id in wanted]
