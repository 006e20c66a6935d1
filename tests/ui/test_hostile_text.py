"""Walk through the whole window on a notebook whose outside text is hostile."""

import re
from datetime import date

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import (
    QApplication,
    QGraphicsTextItem,
    QGraphicsView,
    QLabel,
    QListView,
    QTextEdit,
    QTreeView,
)

from ckm_desktop.app.today import gather_digest
from ckm_desktop.ui.base.actions import PageName, Place, Tab
from ckm_desktop.ui.widgets.card_list import CardList
from tests.support.hostile import HOSTILE
from tests.support.lived_in import live_in


def as_html(text):
    document = QTextDocument()
    document.setHtml(text)
    return document


def documents(widget):
    """All that Qt may take for rich text in this widget."""
    tips = [widget.toolTip(), *(action.toolTip() for action in widget.actions())]
    if isinstance(widget, QListView | QTreeView) and (model := widget.model()):
        rows = (model.index(row, 0) for row in range(model.rowCount()))
        tips += [index.data(Qt.ItemDataRole.ToolTipRole) for index in rows]
    if isinstance(widget, QLabel) and widget.textFormat() != Qt.TextFormat.PlainText:
        tips.append(widget.text())
    if isinstance(widget, QGraphicsView) and widget.scene():
        items = widget.scene().items()
        tips += [item.toolTip() for item in items]
        yield from (item.document() for item in items if isinstance(item, QGraphicsTextItem))
    if isinstance(widget, QTextEdit):
        yield widget.document()
    yield from map(as_html, filter(None, tips))


def takes_effect(document):
    return bool(re.search(r'<(img src|a href)="[^"]*planted', document.toHtml()))


def test_the_check_notices_markup(qtbot):
    assert any(map(takes_effect, documents(QLabel(HOSTILE))))


def test_it_stays_text_in_every_view_tooltip_and_notification(
    ckm, workspace, notebook, monkeypatch, window, context, settle
):
    live_in(ckm, workspace, monkeypatch, odd=HOSTILE)
    ckm.json("engine", "use", "built-in")
    workspace.today = date.today
    context.announce()
    settle()
    harmed, shown = set(), set()

    def look(where):
        settle()
        for widget in filter(lambda widget: widget.isVisible(), QApplication.allWidgets()):
            for document in documents(widget):
                if takes_effect(document):
                    harmed.add((where, type(widget).__name__, widget.accessibleName()))
                elif "planted" in document.toPlainText():
                    shown.add(where)

    places = [Place(name, item="reward" if name is PageName.ASK else None) for name in PageName]
    places += [Place(topic.id, tab) for topic in notebook.topics.visible() for tab in Tab]
    for place in places:
        window.go(place)
        look(where := place.tab or place.page)
        for cards in filter(CardList.isVisible, window.page.findChildren(CardList)):
            for row in [row for row in cards.rows if not row.heading][:6]:
                cards.select(row.id)
                look(where)
    context.show_paper(notebook.papers.page(1)[0].id)
    context.toast(HOSTILE)
    for name in ("configure", "rules", "restore", "palette"):
        window.commands[name].trigger()
        look(name)

    assert harmed == set()
    assert shown >= {*PageName, Tab.PAPERS, Tab.KNOWLEDGE, Tab.HYPOTHESES} - {PageName.ACTIVITY}
    assert re.fullmatch(r"[\w ,]+", gather_digest(workspace).summary)  # a notification's whole text
