"""The one line that offers a model, wherever one would fill a place."""

from pkgutil import resolve_name

from PySide6.QtWidgets import QWidget

from ckm_desktop.core.settings import Provider, Role
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.widgets.basics import STRETCH, label, link_button, row


class ModelOffer(QWidget):
    """It shows itself only while the role has no model. `task` completes "A model would…"."""

    def __init__(self, context: Context, task: str, role: Role = Role.GENERATE) -> None:
        super().__init__()
        self._context = context
        self._role = role
        self.text = label(f"A model would {task}.", "muted")
        self.button = link_button("Choose a Model…", lambda: self.choose(context))
        self.setLayout(row(self.text, self.button, STRETCH, gap=2))
        self.hide()
        context.changed.connect(self._refresh)
        self._refresh()

    @staticmethod
    def choose(context: Context) -> None:
        # By name, since the settings are built on these widgets, and load slowly.
        resolve_name("ckm_desktop.ui.settings.model:ModelDialog")(context).show()

    def _refresh(self) -> None:
        workspace, role = self._context.workspace, self._role
        self._context.read(self, lambda: workspace.settings.engine(role).provider, self._follow)

    def _follow(self, provider: Provider) -> None:
        self.setVisible(provider is Provider.BUILT_IN and self.parent() is not None)
