import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog

from ckm_desktop.ui.base import theme
from ckm_desktop.ui.base.context import Context


def pytest_configure(config):
    # The offscreen platform's remarks on window management, which it does not do.
    config.addinivalue_line("qt_log_ignore", "This plugin does not support")


@pytest.fixture
def context(qtbot, workspace):
    theme.apply("light")
    context = Context(workspace)
    yield context
    for widget in QApplication.topLevelWidgets():
        if isinstance(widget, QDialog):
            widget.close()
    context.close()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def settle(qtbot, context):
    """Call it to wait for every read, edit and job, and for those that they start."""

    def settle(timeout=60_000):
        QApplication.processEvents()
        qtbot.waitUntil(lambda: context.idle, timeout=timeout)

    return settle


@pytest.fixture
def show(qtbot, settle):
    """Call it to show a page or dialog, give it the keyboard and wait until it is filled."""

    def show(widget):
        if not isinstance(widget, QDialog):
            qtbot.addWidget(widget)
            widget.resize(1050, 640)
        widget.show()
        widget.activateWindow()
        qtbot.waitUntil(widget.isActiveWindow)
        settle()
        return widget

    return show


@pytest.fixture
def toasts(context):
    """The text of each toast so far."""
    texts = []
    context.toasted.connect(lambda toast: texts.append(toast.text))
    return texts


@pytest.fixture
def saved_file(tmp_path, monkeypatch):
    """The path that the save dialog answers with."""
    path = tmp_path / "saved"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
    return path


@pytest.fixture
def window(context, show):
    from ckm_desktop.ui.shell.main_window import MainWindow

    return show(MainWindow(context))
