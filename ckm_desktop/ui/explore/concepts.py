"""Banning and merging concepts, and taking that back."""

from collections.abc import Callable, Sequence

from ckm_desktop.core.edit import Edit
from ckm_desktop.core.forecast import Concept, ConceptEdit
from ckm_desktop.core.strings import counted
from ckm_desktop.forecast import record
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.base.theme import Tone
from ckm_desktop.ui.widgets.basics import ConceptBox, SearchBox, button, label, row
from ckm_desktop.ui.widgets.card_list import CardList, Row, Tag
from ckm_desktop.ui.widgets.screens import Dialog


class ConceptsDialog(Dialog):
    def __init__(self, context: Context, concepts: Sequence[Concept]) -> None:
        super().__init__(context, "Concepts")
        self._concepts = concepts
        self.list = CardList("Concepts", title_lines=1)
        self.filter = SearchBox("Filter concepts", "Filter", self.list)
        self.list.empty.say("No such concept", "A concept is a phrase that several papers use.")
        self.into = ConceptBox("Merge into", "Another concept")
        self.into.offer(concepts)
        self.ban = button("Ban", lambda: self._edit(record.ban))
        self.merge = button("Merge Into", lambda: self._edit(record.merge, self.into.text()))
        self.restore = button("Restore", lambda: self._edit(record.restore))
        hint = "Ban a phrase that is no concept, or merge two names for one, in every topic."
        self.body.addWidget(label(hint, "muted", wrap=True))
        self.body.addWidget(self.filter)
        self.body.addWidget(self.list, 1)
        self.body.addLayout(row(self.ban, self.restore, self.merge, self.into))
        self.set_size(38, 34)
        self.filter.settled.connect(self._refresh)
        self.into.textChanged.connect(self._enable)
        self.into.returnPressed.connect(self.merge.click)
        self.list.current_changed.connect(self._enable)
        context.changed.connect(self._refresh)
        self._enable()
        self._refresh()

    def _refresh(self) -> None:
        concepts, store = self._concepts, self.notebook.concepts
        wanted = self.filter.text().casefold()
        self.context.read(self, lambda: _rows(concepts, store.edited(), wanted), self.list.set_rows)

    def _enable(self) -> None:
        value = self.list.current.value if self.list.current else None
        self.ban.setEnabled(isinstance(value, Concept))
        self.merge.setEnabled(isinstance(value, Concept) and bool(self.into.text().strip()))
        self.restore.setEnabled(isinstance(value, ConceptEdit))

    def _edit(self, change: Callable[..., Edit], *more: str) -> None:
        if chosen := self.list.current:
            workspace, name = self.workspace, chosen.value.name
            self.show_error("")
            self.context.edit(lambda: change(workspace, name, *more), failed=self.show_error)


def _rows(concepts: Sequence[Concept], edits: list[ConceptEdit], wanted: str) -> list[Row]:
    rows = []
    for edit in edits:
        state = f"Merged into {edit.into_name}" if edit.into_key else "Banned"
        rows.append(Row(edit.name, edit.name, tags=(Tag(state, Tone.WARNING),), value=edit))
    edited = {edit.name.casefold() for edit in edits}
    rows += [
        Row(concept.name, concept.label, meta=counted(concept.papers, "paper"), value=concept)
        for concept in concepts
        if concept.name.casefold() not in edited
    ]
    return [one for one in rows if wanted in one.title.casefold()]
