"""Semantic colours, and the palette, style sheets and icons made from them."""

import json
from dataclasses import asdict, dataclass
from enum import StrEnum
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from string import Template

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QIcon,
    QIconEngine,
    QPainter,
    QPainterPath,
    QPalette,
    QPixmap,
    QRawFont,
)
from PySide6.QtWidgets import QApplication, QMainWindow

from ckm_desktop.core.bundled import resource

_EM = 1024  # pixels, at which outlines are read
_FILL = 0.875  # of the icon's side
_clones: list[QIconEngine] = []  # keeps Python from freeing an engine that Qt still uses


class Tone(StrEnum):
    """What a colour means. It always goes with a word that says the same."""

    NEUTRAL = "muted"
    ACCENT = "accent"
    GOOD = "good"
    WARNING = "warning"
    BAD = "bad"


@dataclass(frozen=True, slots=True)
class Colours:
    base: str  # behind what is read
    panel: str  # the sidebar and other surroundings
    hover: str
    selected: str
    border: str
    text: str
    muted: str
    accent: str
    on_accent: str
    good: str
    warning: str
    bad: str

    def of(self, tone: Tone) -> QColor:
        return QColor(getattr(self, tone))


LIGHT = Colours(
    base="#ffffff",
    panel="#f5f6f8",
    hover="#eceef2",
    selected="#e6edfc",
    border="#dadde4",
    text="#1d2129",
    muted="#5b6372",
    accent="#2f5bc7",
    on_accent="#ffffff",
    good="#1a7043",
    warning="#8a5700",
    bad="#b5302b",
)
DARK = Colours(
    base="#1c1e23",
    panel="#23262c",
    hover="#2c3038",
    selected="#29354f",
    border="#3a3f49",
    text="#e4e6eb",
    muted="#a0a7b4",
    accent="#8fb0ff",
    on_accent="#12182a",
    good="#6fcf9a",
    warning="#e6b455",
    bad="#ff918a",
)


def colours() -> Colours:
    return DARK if QApplication.palette().base().color() == QColor(DARK.base) else LIGHT


def apply(choice: str) -> None:
    """Set the application's theme to "light", "dark" or "system"."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    system_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    wanted = DARK if choice == "dark" or (choice == "system" and system_dark) else LIGHT
    if (current := application.property("base_colour")) == wanted.base:
        return
    if current is None:
        application.setStyle("Fusion")
    application.setProperty("base_colour", wanted.base)
    windows = [each for each in application.topLevelWidgets() if isinstance(each, QMainWindow)]
    for window in windows:
        window.setStyleSheet("")  # replacing a sheet in place is several times slower
    application.setPalette(_palette(wanted))
    for window in windows:
        window.setStyleSheet(window_css())


def window_css() -> str:
    """For the main window. On the application, it would double the time to build each page."""
    return _filled("window.qss", colours())


def document_css() -> str:
    return _filled("document.css", colours())


def font(scale: float = 1.0, weight: QFont.Weight = QFont.Weight.Normal) -> QFont:
    """The system's font, at a size relative to the user's choice."""
    scaled = QApplication.font()
    scaled.setPointSizeF(scaled.pointSizeF() * scale)
    scaled.setWeight(weight)
    return scaled


def application_icon() -> QIcon:
    return QIcon(str(resource("icon.svg")))


@cache
def _filled(name: str, chosen: Colours) -> str:
    size = QApplication.font().pointSizeF()
    scales = {"small": 0.92, "reading": 1.08, "large": 1.2, "title": 1.5}
    sizes = {key: f"{size * scale:.1f}pt" for key, scale in scales.items()}
    template = Template(resource(name).read_text(encoding="utf-8"))
    marks = Path(str(resource("marks"))).as_posix()
    return template.substitute(
        asdict(chosen),
        marks=marks,
        ticked=LIGHT.accent,
        family=QApplication.font().family(),
        **sizes,
    )


def _palette(chosen: Colours) -> QPalette:
    role = QPalette.ColorRole
    inks = (role.WindowText, role.Text, role.ButtonText)
    palette = QPalette(QColor(chosen.panel), QColor(chosen.base))
    for colour, roles in (
        (chosen.base, (role.Window, role.Base)),
        (chosen.panel, (role.AlternateBase, role.Button, role.ToolTipBase)),
        (chosen.text, (*inks, role.ToolTipText)),
        (chosen.muted, (role.PlaceholderText,)),
        (chosen.border, (role.Mid,)),
        (chosen.accent, (role.Highlight, role.Accent, role.Link, role.LinkVisited)),
        (chosen.on_accent, (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    faded = QColor(chosen.muted)
    faded.setAlphaF(0.6)
    for each in inks:
        palette.setColor(QPalette.ColorGroup.Disabled, each, faded)
    return palette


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
        current = colours()
        ink = current.border if mode is QIcon.Mode.Disabled else current.muted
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
    """The icon font that qtawesome ships, and the code point of each name.

    Using qtawesome itself would load eleven more fonts and add a fifth to the window's start.
    """
    package = find_spec("qtawesome")
    assert package is not None
    fonts = Path(next(iter(package.submodule_search_locations or ())), "fonts")
    [font], [codes] = fonts.glob("phosphor-*.ttf"), fonts.glob("phosphor-*.json")
    return QRawFont(str(font), _EM), json.loads(codes.read_bytes())
