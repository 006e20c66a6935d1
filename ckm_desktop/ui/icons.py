"""Phosphor icons in the theme's ink.

The font comes with qtawesome, which is not imported: it would load eleven more fonts and most of
Qt, and add a fifth to the time that the window takes to open.
"""

import json
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QIconEngine, QPainter, QPainterPath, QPixmap, QRawFont

from ckm_desktop.ui import theme

_EM = 1024  # pixels, at which outlines are read
_FILL = 0.875  # of the icon's side
_clones: list[QIconEngine] = []  # or Python would free one that Qt still uses


@cache
def icon(name: str) -> QIcon:
    """Such as "play" or "gear"."""
    _outline(name)  # a wrong name fails here, not in the middle of a painting
    return QIcon(_Engine(name))


class _Engine(QIconEngine):
    """Looks up its ink at each painting, so that an icon follows a change of theme."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name

    def clone(self) -> QIconEngine:
        _clones.append(_Engine(self._name))
        return _clones[-1]

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        scale = painter.device().devicePixelRatio()
        painter.drawPixmap(rect, self.pixmap(rect.size() * scale, mode, state))

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        colours = theme.colours()
        ink = colours.border if mode is QIcon.Mode.Disabled else colours.muted
        return _drawn(self._name, min(size.width(), size.height()), ink)


@lru_cache(256)
def _drawn(name: str, side: int, ink: str) -> QPixmap:
    pixmap = QPixmap(side, side)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(side / 2, side / 2)
        painter.scale(side * _FILL / _EM, side * _FILL / _EM)
        painter.fillPath(_outline(name), QColor(ink))
    return pixmap


@cache
def _outline(name: str) -> QPainterPath:
    """Centred on the origin."""
    font, codes = _phosphor()
    [glyph] = font.glyphIndexesForString(chr(int(codes[name], 16)))
    return font.pathForGlyph(glyph).translated(-_EM / 2, (font.ascent() - font.descent()) / 2)


@cache
def _phosphor() -> tuple[QRawFont, dict[str, str]]:
    package = find_spec("qtawesome")
    assert package is not None
    fonts = Path(next(iter(package.submodule_search_locations or ())), "fonts")
    [font], [codes] = fonts.glob("phosphor-*.ttf"), fonts.glob("phosphor-*.json")
    return QRawFont(str(font), _EM), json.loads(codes.read_bytes())
