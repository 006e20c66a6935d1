"""A paper opened from a link, over the page that the reader was on."""

from ckm_desktop.ui.context import Context
from ckm_desktop.ui.dialogs.base import Dialog
from ckm_desktop.ui.widgets.paper_pane import PaperPane


class PaperDialog(Dialog):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "Paper")
        self.pane = PaperPane(context)
        self.body.addWidget(self.pane)
        self.set_size(44, 38)
        self.pane.setFocus()
