"""A Markdown view in which outside text cannot add markup, load a picture or open a file."""

import html
import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import unquote

from PySide6.QtCore import QEvent, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QImage, QResizeEvent, QTextCursor, QTextFormat
from PySide6.QtWidgets import QTextBrowser

from ckm_desktop.core.latex import readable
from ckm_desktop.ui.base import theme
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.widgets.basics import MARGIN

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_LINE_IN_CHARACTERS = 110


def open_in_browser(url: str) -> None:
    if QUrl(url).scheme() in ("http", "https"):
        QDesktopServices.openUrl(QUrl(url))


@cache
def markdown_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    def text(_: object, tokens: Sequence["Token"], index: int, *__: object) -> str:
        return html.escape(readable(tokens[index].content))

    def heading(_: object, tokens: Sequence["Token"], index: int, *__: object) -> str:
        return f'<p class="{tokens[index].tag}">'

    parser = MarkdownIt("js-default").disable("image")
    parser.add_render_rule("text", text)
    # Qt ignores a heading's font size, and draws borders only on table cells.
    parser.add_render_rule("heading_open", heading)
    parser.add_render_rule("heading_close", lambda *_: "</p>")
    parser.add_render_rule("blockquote_open", lambda *_: '<table><tr><td class="quote">')
    parser.add_render_rule("blockquote_close", lambda *_: "</td></tr></table>")
    return parser


class MarkdownView(QTextBrowser):
    followed = Signal(str)  # the name in a `local_link`

    def __init__(self, context: Context, name: str) -> None:
        super().__init__(openLinks=False)
        self.markdown = ""
        self._context = context
        self.setAccessibleName(name)
        self.document().setDocumentMargin(MARGIN)
        self.anchorClicked.connect(self._follow)

    def set_markdown(self, markdown: str, *, keep_scroll: bool = False) -> None:
        """Unchanged text is left alone, with its scroll position and selection."""
        if markdown != self.markdown:
            self.markdown = markdown
            self._render(keep_scroll)

    def local_links(self, name: str) -> list[QTextCursor]:
        """A selection of each `local_link` with this name, which must need no escaping."""
        found, block = [], self.document().begin()
        while block.isValid():
            for run in block.textFormats():
                if (
                    run.format.stringProperty(QTextFormat.Property.AnchorHref)
                    == f"ckm:local/{name}"
                ):
                    cursor = QTextCursor(block)
                    cursor.setPosition(block.position() + run.start)
                    cursor.setPosition(cursor.position() + run.length, cursor.MoveMode.KeepAnchor)
                    found.append(cursor)
            block = block.next()
        return found

    def loadResource(self, type: int, name: QUrl | str) -> QImage:
        # Given None or empty bytes, Qt would go on to load the local file.
        blank = QImage(1, 1, QImage.Format.Format_ARGB32)
        blank.fill(0)
        return blank

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self.markdown:
            self._render(keep_scroll=True)

    def resizeEvent(self, event: QResizeEvent) -> None:
        spare = self.width() - self.fontMetrics().averageCharWidth() * _LINE_IN_CHARACTERS
        self.setViewportMargins(0, 0, max(0, spare), 0)
        super().resizeEvent(event)

    def _render(self, keep_scroll: bool) -> None:
        position = self.verticalScrollBar().value() if keep_scroll else 0
        self.document().setDefaultStyleSheet(theme.document_css())
        self.setHtml(f"<body>{markdown_parser().render(self.markdown)}</body>")
        self.verticalScrollBar().setValue(position)

    def _follow(self, url: QUrl) -> None:
        address = bytes(url.toEncoded().data()).decode()
        if found := re.fullmatch(r"ckm:paper/(.+)", address):
            self._context.show_paper(unquote(found[1]))
        elif found := re.fullmatch(r"ckm:claim/(\d{1,9})-(\d{1,9})", address):
            self._context.show_claim(int(found[1]), int(found[2]))
        elif found := re.fullmatch(r"ckm:hypothesis/(\d{1,9})", address):
            self._context.show_hypothesis(int(found[1]))
        elif found := re.fullmatch(r"ckm:local/(.+)", address):
            self.followed.emit(unquote(found[1]))
        else:
            open_in_browser(address)
