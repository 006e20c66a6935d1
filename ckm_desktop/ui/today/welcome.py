"""What the window shows until there is a topic."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLabel, QSizePolicy, QWidget

from ckm_desktop.ui.base import theme
from ckm_desktop.ui.base.actions import Command
from ckm_desktop.ui.widgets.basics import MARGIN, STRETCH, boxed, button, column, label, row

_WIDTH_IN_CHARACTERS = 116


class WelcomePage(QWidget):
    def __init__(self, track: Command, sample: Command, bring: Command) -> None:
        super().__init__()
        logo = QLabel()
        logo.setPixmap(theme.application_icon().pixmap(56, 56))
        title = label("Welcome to CKM Desktop", "title")
        lead = label(
            "It reads the new papers in your field, keeps what they show as claims you can trace, "
            "and proposes hypotheses that you could test in a day.",
            "muted",
            wrap=True,
        )
        promise = label(
            "Your notebook stays on this computer. No account or key is needed.", "muted"
        )
        for line in (logo, title, lead, promise):
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.track = button(track.label, track.trigger, primary=True)
        self.sample = button(sample.label, sample.trigger)
        choices = row(
            _choice(
                "Track a topic",
                "Name a research topic, check the papers that match it, and follow it daily.",
                self.track,
            ),
            _choice(
                "See it work first",
                "Run the whole loop on 100 bundled papers about RLHF. It needs no network.",
                self.sample,
            ),
            _choice(
                "Bring your library",
                "Import BibTeX, RIS, CSL-JSON or Zotero CSV, and seed a topic from it.",
                button(bring.label, bring.trigger),
            ),
            gap=12,
        )
        choices.setContentsMargins(0, MARGIN, 0, MARGIN)
        middle = boxed(column(STRETCH, logo, title, lead, choices, promise, STRETCH, gap=10))
        middle.setMaximumWidth(self.fontMetrics().averageCharWidth() * _WIDTH_IN_CHARACTERS)
        self.setLayout(row(middle, margin=2 * MARGIN))
        self.setFocusProxy(self.track)


def _choice(title: str, text: str, control: QWidget) -> QFrame:
    parts = (label(title, "strong"), label(text, "muted", wrap=True), STRETCH, control)
    panel = boxed(column(*parts, margin=MARGIN), panel=True)
    panel.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return panel
