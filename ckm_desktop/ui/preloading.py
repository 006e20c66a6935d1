"""What most mornings need, loaded while the user reads Today, so that no first use stalls."""

import gc
from importlib import import_module

from PySide6.QtCore import QTimer

from ckm_desktop.domain.job import Job
from ckm_desktop.domain.latex import readable
from ckm_desktop.ui.context import Context
from ckm_desktop.ui.pages.catalogue import tab_class
from ckm_desktop.ui.places import Tab
from ckm_desktop.ui.widgets.markdown import markdown_parser

_AFTER_MS = 400
_MODULES = (
    "ckm_desktop.routine.run",
    "ckm_desktop.retrieval.vectors",
    "huggingface_hub.file_download",
    "ckm_desktop.ui.dialogs.settings",
)


def preload_soon(context: Context) -> None:
    def start() -> None:
        # Frozen, the new modules add nothing to later collections, which stop every thread.
        context.look_up(context, _preload, lambda _: gc.freeze(), key="preload")

    QTimer.singleShot(_AFTER_MS, context, start)


def _preload(job: Job) -> None:
    markdown_parser()
    for tab in (Tab.PAPERS, Tab.HYPOTHESES, Tab.KNOWLEDGE):
        tab_class(tab)
    readable(r"$\alpha$")
    for name in _MODULES:
        job.check()
        import_module(name)
