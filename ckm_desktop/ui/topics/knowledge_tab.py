"""A topic's knowledge files, each claim's evidence, and a timeline of earlier states."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtGui import QColor, QKeySequence, QShortcut, QShowEvent, QTextCursor
from PySide6.QtWidgets import QComboBox, QPlainTextEdit, QStackedWidget, QTextEdit

from ckm_desktop.core.edit import Edit
from ckm_desktop.core.knowledge import Claim, Evidence, Statement, Tension, Window
from ckm_desktop.core.latex import readable
from ckm_desktop.core.paper import SAMPLE_NOTICE, Paper
from ckm_desktop.core.strings import counted
from ckm_desktop.core.topic import Topic
from ckm_desktop.cycle.briefing.documents import quotations, with_synthesis
from ckm_desktop.cycle.briefing.overview import Overview
from ckm_desktop.cycle.files import (
    INDEX,
    conflict_copies,
    pin_claim,
    retract_claim,
    reword_claim,
    set_notes,
    sync_files,
    topic_folder,
)
from ckm_desktop.cycle.pages import Edition, changes_page, theme_page
from ckm_desktop.notebook import Notebook
from ckm_desktop.text.identity import known_date
from ckm_desktop.text.markdown import as_text, escape_markdown, reference
from ckm_desktop.ui.base.actions import add_command, claim_link, local_link, paper_link
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.base.folders import open_folder
from ckm_desktop.ui.base.theme import Tone, colours
from ckm_desktop.ui.widgets.basics import (
    GAP,
    MARGIN,
    STRETCH,
    EmptyState,
    boxed,
    column,
    label,
    row,
    rule,
    split,
    tool_button,
)
from ckm_desktop.ui.widgets.card_list import CardList, Row, Tag
from ckm_desktop.ui.widgets.markdown import MarkdownView
from ckm_desktop.ui.widgets.screens import Dialog, TopicTab

CHANGES = 0  # the id of the first row; a sub-theme's is its name and a conflict copy's its path
SHOW_ALL, SYNTHESIS = "all", "synthesis"
TENSION = "tension-"  # followed by its number
QUOTE = "quote"  # the text of the link to a claim's evidence
CLAIMS_PER_SECTION = 15  # laying out hundreds at once would stall the window
_CLAIM_LINK = re.compile(r"\]\(ckm:local/(\d+)\)")


@dataclass(frozen=True)
class KnowledgeFiles:
    """What the tab shows of a topic at one window, read off the UI thread."""

    topic: Topic
    edition: Edition
    overview: Overview | None  # for the syntheses
    windows: list[Window]  # all of them, for the timeline
    notes: dict[str, str]
    conflicts: list[Path]
    folder: Path

    @classmethod
    def load(cls, notebook: Notebook, topic: Topic, window: int | None) -> "KnowledgeFiles":
        edition, files = Edition.load(notebook, topic.id, window), notebook.files.of_topic(topic.id)
        return cls(
            topic,
            edition,
            Overview.of_edition(notebook, topic, edition),
            notebook.windows.done(topic.id),
            {theme: file.notes for theme, file in files.items() if theme != INDEX},
            conflict_copies(notebook, topic),
            topic_folder(notebook, topic),
        )

    def claim(self, number: int | None) -> Claim | None:
        return next((c for c in self.edition.knowledge.claims if c.number == number), None)

    def rows(self) -> list[Row]:
        if not self.edition.windows:
            return []
        window, knowledge = self.edition.windows[-1], self.edition.knowledge
        standing = knowledge.themes()
        rows = [Row(CHANGES, "What changed", meta=str(window.span))]
        for theme in dict.fromkeys([*self.edition.themes(), *filter(self.notes.get, self.notes)]):
            claims = standing.get(theme, ())
            meta = counted(len({claim.paper_ids[0] for claim in claims}), "paper")
            new = {claim.source for claim in claims if claim.window == window.number} - {None}
            if window.number and new:
                meta += f" · {len(new)} new"
            rows.append(Row(theme, theme, meta=meta))
        outside = (Tag("Edited outside", Tone.WARNING),)
        return rows + [Row(path, path.name, tags=outside) for path in self.conflicts]

    def page(self, key: object, *, whole: bool) -> str:
        if isinstance(key, Path):
            return (
                f"# {escape_markdown(key.name)}\n\n"
                "This file was edited outside its “My notes” section, so it was kept under this "
                "name and written afresh. Take what you need from it, then delete it.\n\n"
                + local_link("Open the folder", "folder")
            )

        def write(most: int | None) -> str:
            writers = (_linked_claim, most, _linked_paper, _linked_side)
            if isinstance(key, str):
                return theme_page(self.edition, key, *writers)
            return changes_page(self.edition, *writers)

        page = write(None)
        if not whole and (brief := write(CLAIMS_PER_SECTION)) != page:
            page = f"{brief}\n\n{local_link('Show every claim', SHOW_ALL)}"
        if isinstance(key, str) and (notes := self.notes.get(key)):
            title, _, rest = page.partition("\n\n")
            page = f"{title}\n\n## My notes\n\n{notes}\n\n{rest}"
        if isinstance(key, str):
            return with_synthesis(page, self.overview, key, lambda n, _: local_link(n, SYNTHESIS))
        return page

    def synthesis_evidence(self, theme: str) -> str:
        if not (self.overview and (point := self.overview.synthesis(theme))):
            return ""
        return "\n\n".join(quotations(point, self.overview.papers, _linked_paper))

    def evidence(self, claim: Claim) -> str:
        edition = self.edition
        facts = [edition.reference(claim), claim.kind, claim.label, *edition.marks(claim)]
        facts += ["retracted"] * claim.retracted
        blocks = [f"###### {escape_markdown(' · '.join(facts))}"]
        if readable(claim.text) not in [readable(item.quote) for item in claim.evidence[:1]]:
            blocks.append(escape_markdown(claim.text))
        if claim.rewording:
            blocks += ["### Before your edit", escape_markdown(claim.original)]
        blocks += self._quoted(claim.evidence)
        if claim.first_wording:
            blocks += [f"### As first noted from {as_text(edition.reference(claim))}"]
            blocks += [escape_markdown(claim.first_wording)]
        for other in edition.knowledge.standing:
            relations = {
                "Contradicts": other.number == claim.contradicts,
                "Contradicted by": other.contradicts == claim.number,
                "Addresses": other.number == claim.answers,
                "Addressed by": other.answers == claim.number,
            }
            link = claim_link(edition.reference(other), self.topic.id, other.number)
            for relation in filter(relations.get, relations):
                blocks += [f"### {relation}", f"{link} {escape_markdown(other.text)}"]
        return "\n\n".join(blocks)

    def tension_evidence(self, number: int) -> str:
        blocks = []
        for tension in self.edition.knowledge.tensions:
            if tension.number == number:
                blocks.append(f"### {as_text(tension.question)}")
                for side in tension.sides:
                    blocks += [as_text(side.text), *self._quoted(side.evidence)]
        return "\n\n".join(blocks)

    def _quoted(self, evidence: Sequence[Evidence]) -> Iterator[str]:
        """Each paper's quotations, then that paper."""
        for paper_id in dict.fromkeys(item.paper_id for item in evidence):
            paper = self.edition.papers[paper_id]
            notice = f" · {SAMPLE_NOTICE}" if paper.sample else ""
            yield from (f"> {as_text(e.quote)}" for e in evidence if e.paper_id == paper_id)
            yield paper_link(paper.title, paper.id)
            yield f"###### {known_date(paper)}{' · withdrawn' * paper.withdrawn}{notice}"


class KnowledgeTab(TopicTab):
    def __init__(self, context: Context, topic: Topic) -> None:
        super().__init__(context, topic)
        self._loaded: KnowledgeFiles | None = None
        self._number: int | None = None  # the claim whose evidence is open
        self._wanted: int | None = None  # the claim to reveal once the files are read
        self._whole = False

        self.timeline = QComboBox()
        self.timeline.setAccessibleName("Knowledge as of")
        self.timeline.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.timeline.activated.connect(self.refresh)
        self.files = CardList("Knowledge files", title_lines=2, body_lines=0)
        self.files.current_changed.connect(self._open_file)
        self.page = MarkdownView(context, "Knowledge file")
        self.page.followed.connect(self._follow)
        self.evidence = MarkdownView(context, "Evidence")

        add_command(self, "Next Claim", partial(self._step, 1), "]")
        add_command(self, "Previous Claim", partial(self._step, -1), "[")
        self._edit = add_command(self, "Edit Claim…", self._reword, "E", icon="pencil-simple")
        self._pin = add_command(self, "Pin Claim", self._toggle_pin, "P", icon="push-pin")
        self._retract = add_command(self, "Retract Claim", self._toggle_retraction, "X", icon="x")
        self._notes = add_command(self, "My Notes…", self._edit_notes, "N", icon="note-pencil")
        folder = add_command(self, "Open Folder", self._open_folder, "O", icon="folder-open")
        bar = row(
            label("As of", "muted"),
            self.timeline,
            STRETCH,
            *map(tool_button, (self._edit, self._pin, self._retract, self._notes, folder)),
            margin=(MARGIN, GAP, GAP, GAP),
        )
        panes = split((self.files, 21), (self.page, 46), (self.evidence, 33))
        self._stack = QStackedWidget()
        self._stack.addWidget(boxed(column(bar, rule(), panes, gap=0)))
        self._empty = EmptyState()
        self._stack.addWidget(self._empty)
        self.setLayout(column(self._stack))
        self.setFocusProxy(self.files)
        self._open_claim(None)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        notebook, topic = self.notebook, self.topic
        # Notes may have been written in another editor since the last visit.
        self.context.write(lambda: sync_files(notebook, topic), self._synced, announce=False)

    def refresh(self) -> None:
        notebook, topic, window = self.notebook, self.topic, self.timeline.currentData()

        def read() -> tuple[KnowledgeFiles, list[Row]]:
            loaded = KnowledgeFiles.load(notebook, topic, window)
            return loaded, loaded.rows()

        self.context.read(self, read, self._fill)

    def reveal(self, item: object) -> None:
        self._wanted = item if isinstance(item, int) else None
        self.timeline.setCurrentIndex(0)
        self.refresh()

    def _synced(self, _: None) -> None:
        self.invalidate()

    def _fill(self, loaded: tuple[KnowledgeFiles, list[Row]]) -> None:
        self._loaded, rows = loaded
        self._stack.setCurrentIndex(0 if rows else 1)
        about = "Each run folds the topic's papers into claims, every one with its quotation."
        if self.topic.id in self.context.cycles:
            self._empty.say("Reading the first papers", about)
        else:
            run = ("Run Now", partial(self.context.run_topic, self.topic))
            self._empty.say("Nothing read yet", about, run)
        chosen = self.timeline.currentData()
        self.timeline.clear()
        self.timeline.addItem("Now", None)
        for window in self._loaded.windows[-2::-1]:
            self.timeline.addItem(window.title, window.number)
        self.timeline.setCurrentIndex(max(0, self.timeline.findData(chosen)))
        self.files.set_rows(rows)
        if claim := self._loaded.claim(self._wanted):
            self.files.select(claim.theme)
            self._number, self._whole = claim.number, True
        elif self._wanted:
            self.context.toast("That claim was replaced when the topic was read again.")
        self._wanted = None
        self._write_page(keep_scroll=claim is None)

    def _open_file(self, _: Row | None) -> None:
        self._whole = False
        self._write_page(keep_scroll=False)

    def _write_page(self, *, keep_scroll: bool) -> None:
        loaded, current, whole = self._loaded, self.files.current, self._whole
        self._notes.setEnabled(current is not None and isinstance(current.id, str))
        if loaded and current:
            show = partial(self._show_page, keep_scroll=keep_scroll)
            self.context.read(self, lambda: loaded.page(current.id, whole=whole), show, key="page")

    def _show_page(self, page: str, *, keep_scroll: bool) -> None:
        self.page.set_markdown(page, keep_scroll=keep_scroll)
        numbers = claims_on(page)
        stays = self._number in numbers or (keep_scroll and self._claim is not None)
        position = self.page.verticalScrollBar().value()
        self._open_claim(self._number if stays else next(iter(numbers), None))
        if keep_scroll:
            self.page.verticalScrollBar().setValue(position)

    @property
    def _claim(self) -> Claim | None:
        return self._loaded.claim(self._number) if self._loaded else None

    def _open_claim(self, number: int | None) -> None:
        self._number = number
        claim = self._claim
        for command in (self._edit, self._pin, self._retract):
            command.setEnabled(claim is not None)
        if not (claim and self._loaded):
            self.evidence.set_markdown("")
            return
        self._pin.setText("Unpin Claim" if claim.pinned else "Pin Claim")
        self._retract.setText("Restore Claim" if claim.retracted else "Retract Claim")
        self.evidence.set_markdown(self._loaded.evidence(claim))
        self._highlight(claim)

    def _highlight(self, claim: Claim) -> None:
        document, found = self.page.document(), QTextCursor()
        while not (found := document.find(QUOTE, found)).isNull():
            if found.charFormat().anchorHref() == f"ckm:local/{claim.number}":
                mark = QTextEdit.ExtraSelection()
                mark.cursor = QTextCursor(found)
                mark.format.setBackground(QColor(colours().selected))
                self.page.setExtraSelections([mark])
                found.clearSelection()
                self.page.setTextCursor(found)
                return

    def _follow(self, name: str) -> None:
        if name == SHOW_ALL:
            self._whole = True
            self._write_page(keep_scroll=True)
        elif name == SYNTHESIS and self._loaded and self.files.current:
            self._show_instead(self._loaded.synthesis_evidence(str(self.files.current.id)))
        elif name.startswith(TENSION) and self._loaded:
            self._show_instead(self._loaded.tension_evidence(int(name.removeprefix(TENSION))))
        elif name.isdecimal():
            self._open_claim(int(name))
        else:
            self._open_folder()

    def _show_instead(self, evidence: str) -> None:
        """Evidence that is not a claim's."""
        self._open_claim(None)
        self.page.setExtraSelections([])
        self.evidence.set_markdown(evidence)

    def _step(self, offset: int) -> None:
        if numbers := claims_on(self.page.markdown):
            position = numbers.index(self._number) + offset if self._number in numbers else 0
            self._open_claim(numbers[position % len(numbers)])

    def _reword(self) -> None:
        if claim := self._claim:
            save = partial(reword_claim, self.workspace, self.topic, claim.number)
            hint = "No later run changes your wording."
            self._ask("Edit Claim", hint, claim.text, save, claim.number)

    def _toggle_pin(self) -> None:
        if claim := self._claim:
            pin = partial(pin_claim, self.workspace, self.topic, claim.number, not claim.pinned)
            self.context.edit(pin)

    def _toggle_retraction(self) -> None:
        if claim := self._claim:
            retract = not claim.retracted
            edit = partial(retract_claim, self.workspace, self.topic, claim.number, retract)
            self.context.edit(edit, toast=f"{'Retracted' if retract else 'Restored'} the claim.")

    def _edit_notes(self) -> None:
        if self._loaded and (current := self.files.current) and isinstance(current.id, str):
            notes = self._loaded.notes.get(current.id, "")
            save = partial(set_notes, self.notebook, self.topic, current.id, was=notes)
            hint = "Markdown, kept in the sub-theme's file."
            self._ask("My Notes", hint, notes, save, current.id)

    def _ask(
        self, title: str, hint: str, text: str, save: Callable[[str], Edit], item: object
    ) -> None:
        TextDialog(self.context, title, hint, text, save, subject=(self.topic.id, item)).show()

    def _open_folder(self) -> None:
        if self._loaded:
            open_folder(self._loaded.folder)


class TextDialog(Dialog):
    def __init__(
        self,
        context: Context,
        title: str,
        hint: str,
        text: str,
        save: Callable[[str], Edit],
        *,
        subject: object,
    ) -> None:
        super().__init__(context, title, subject=subject)
        self._save = save
        self.editor = QPlainTextEdit(tabChangesFocus=True)
        self.editor.setPlainText(text)
        self.editor.setAccessibleName(title)
        self.editor.setMinimumWidth(32 * self.fontMetrics().height())
        self.body.addWidget(label(f"{hint} Ctrl+Enter saves.", "muted", wrap=True))
        self.body.addWidget(self.editor)
        self.add_primary("Save", self.save)
        QShortcut(QKeySequence("Ctrl+Return"), self, self.save)

    def save(self) -> None:
        text, save = self.editor.toPlainText(), self._save
        self.context.edit(lambda: save(text), self.accept, failed=self.show_error)


def claims_on(page: str) -> list[int]:
    return list(dict.fromkeys(map(int, _CLAIM_LINK.findall(page))))


def _linked_paper(paper: Paper) -> str:
    return paper_link(paper.title, paper.id)


def _linked_side(edition: Edition, tension: Tension, side: Statement) -> str:
    names = "; ".join(reference(edition.papers[paper_id]) for paper_id in side.paper_ids)
    return f"{as_text(side.text)} ({local_link(names, f'{TENSION}{tension.number}')})"


def _linked_claim(edition: Edition, claim: Claim) -> str:
    # A mark may hold an author's name, in which a backtick would end the code span.
    words = (mark.replace("`", "'").split() for mark in edition.marks(claim))
    marks = "".join(" `" + "\N{NO-BREAK SPACE}".join(mark) + "`" for mark in words)
    text = escape_markdown(edition.attributed(claim))
    return f"{text} {local_link(QUOTE, str(claim.number))}{marks}"
