from dataclasses import asdict

import pytest
from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import QColor, QDesktopServices, QIcon, QTextDocumentFragment

from ckm_desktop.text.markdown import escape_markdown
from ckm_desktop.ui.base import theme
from ckm_desktop.ui.base.actions import Place, Tab, claim_link, paper_link
from ckm_desktop.ui.base.theme import icon
from ckm_desktop.ui.widgets.basics import tooltip
from ckm_desktop.ui.widgets.card_list import PAGE, CardList, Row
from ckm_desktop.ui.widgets.markdown import MarkdownView

ODD = '<img src="a.png"> ![a](a.png) <b>bold</b> [x](file:///a)'


def rows(*ids):
    return [Row(each, f"Row {each}") for each in ids]


def test_the_selection_follows_its_row_or_falls_to_the_neighbour(show):
    cards = show(CardList("Cards"))
    announced = []
    cards.current_changed.connect(lambda row: announced.append(row and row.id))
    cards.set_rows(rows(1, 2, 3))
    cards.select(2)
    cards.set_rows(rows(0, 1, 2, 3))
    cards.set_rows(rows(0, 1, 3))
    cards.set_rows(rows(0, 1))
    cards.set_rows([])
    assert announced == [1, 2, 3, 1, None]
    assert cards.empty.isVisible()


def test_a_long_list_is_paged_and_keeps_its_scroll_position(show):
    cards = show(CardList("Cards"))
    cards.set_rows(rows(*range(5000)))
    assert cards.model().rowCount() == PAGE
    cards.select(400)
    position = cards.verticalScrollBar().value()
    cards.set_rows(rows(*range(5001)))
    assert (cards.current.id, cards.verticalScrollBar().value()) == (400, position)
    assert position > 0


@pytest.mark.parametrize("ids", [(0, 1, 2, 3), (1, 3), (3, 9, 1, 2), (2, 2, 1), ()])
def test_a_changed_list_looks_and_reads_like_a_new_one(show, ids):
    def described(cards):
        model = cards.model()
        return [model.itemData(model.index(at, 0)) for at in range(model.rowCount())]

    changed, new = show(CardList("Cards")), show(CardList("Cards"))
    changed.set_rows(rows(1, 2, 3))
    wanted = [
        Row(each, f"Row {each}", body="Long enough to wrap. " * 9 * (each % 2)) for each in ids
    ]
    for cards in (changed, new):
        cards.set_rows(wanted)
    assert described(changed) == described(new)
    assert [roles[Qt.ItemDataRole.DisplayRole] for roles in described(new)] == [
        r.title for r in wanted
    ]


def test_the_end_of_a_partial_list_asks_for_more(show, qtbot):
    cards = show(CardList("Cards"))
    cards.set_rows(rows(*range(PAGE)), more=True)
    with qtbot.waitSignal(cards.more_wanted):
        cards.scrollToBottom()


def test_a_row_can_be_selected_before_it_arrives(show):
    cards = show(CardList("Cards"))
    cards.select(3)
    cards.set_rows(rows(1, 2, 3))
    assert cards.current.id == 3


@pytest.mark.parametrize("key", ["j", Qt.Key.Key_Down])
def test_the_keys_skip_headings(show, qtbot, key):
    cards = show(CardList("Cards"))
    cards.set_rows([Row("a", "A", heading=True), *rows(1), Row("b", "B", heading=True), *rows(2)])
    assert cards.current.id == 1
    qtbot.keyClick(cards, key)
    assert cards.current.id == 2


def test_cards_grow_as_the_list_narrows(show, settle):
    cards = show(CardList("Cards"))
    cards.set_rows([Row(1, "𝒳 reward models 奖励 " * 4)])
    wide = cards.visualRect(cards.currentIndex()).height()
    cards.resize(240, 400)
    cards.grab()
    assert cards.visualRect(cards.currentIndex()).height() > wide


def test_outside_text_stays_text(context, show):
    view = show(MarkdownView(context, "View"))
    view.set_markdown(escape_markdown(ODD + r" $\beta^2$"))
    assert view.toPlainText() == ODD + " β²"
    view.set_markdown(ODD)
    assert "<img" not in view.toHtml()
    assert 'href="file' not in view.toHtml()
    assert QTextDocumentFragment.fromHtml(tooltip(ODD)).toPlainText() == ODD


def test_links_lead_to_the_notebook_or_the_web_and_nowhere_else(context, show, qtbot, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toString()))
    context.navigated.connect(opened.append)
    context.paper_requested.connect(lambda paper_id, _: opened.append(paper_id))
    view = show(MarkdownView(context, "View"))
    doi = "doi:10.1000/a(1)<b>#%41"
    for link in (paper_link("Paper", doi), claim_link("C7", 2, 7), "[a](https://example.org/)"):
        view.set_markdown(link)
        qtbot.keyClick(view, Qt.Key.Key_Tab)
        qtbot.keyClick(view, Qt.Key.Key_Return)
    for address in ("file:///notes.txt", "notes.txt", "mailto:a@example.org", "ckm:claim/x"):
        view.anchorClicked.emit(QUrl(address))
    assert opened == [doi, Place(2, Tab.KNOWLEDGE, 7), "https://example.org/"]


def luminance(colour):
    channels = QColor(colour).getRgbF()[:3]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("colours", [theme.LIGHT, theme.DARK])
def test_every_ink_has_the_contrast_of_wcag_aa_on_every_surface(colours):
    named = {name: luminance(colour) + 0.05 for name, colour in asdict(colours).items()}
    for ink in ("text", *theme.Tone):
        for surface in ("base", "panel", "hover", "selected"):
            ratio = named[ink] / named[surface]
            assert max(ratio, 1 / ratio) >= 4.5, (ink, surface)


def strongest_ink(pixmap):
    image = pixmap.toImage()
    pixels = (image.pixelColor(x, y) for x in range(image.width()) for y in range(image.height()))
    return max(pixels, key=QColor.alpha).name()


def test_an_icon_follows_the_theme_and_the_screens_density(context):
    gear, size = icon("gear"), QSize(32, 32)
    assert gear.pixmap(size, 2.0).size() == size * 2
    assert strongest_ink(gear.pixmap(size)) == theme.LIGHT.muted
    copy = QIcon(gear)
    copy.setIsMask(True)  # which makes Qt clone the engine
    assert strongest_ink(copy.pixmap(size)) == theme.LIGHT.muted
    theme.apply("dark")
    assert strongest_ink(gear.pixmap(size)) == theme.DARK.muted
    assert strongest_ink(gear.pixmap(size, QIcon.Mode.Disabled)) == theme.DARK.border


def test_a_document_follows_the_theme(context, show, settle):
    view = show(MarkdownView(context, "View"))
    view.set_markdown("Words")
    theme.apply("dark")
    settle()
    assert theme.DARK.text in view.toHtml()


def test_rows_that_arrive_above_leave_the_current_one_in_view(show):
    cards = show(CardList("Cards"))
    cards.set_rows(rows(100))
    cards.set_rows(rows(*range(101)))
    assert cards.current.id == 100
    assert cards.viewport().rect().contains(cards.visualRect(cards.currentIndex()).center())
