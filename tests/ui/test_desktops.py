import sys

from PySide6.QtCore import Qt

from ckm_desktop.ui.shell.lifetime import thread_switch_seconds
from ckm_desktop.ui.shell.tray import Dock


def test_a_click_on_the_dock_brings_the_window_back_but_starting_does_not(window, qapp):
    window.hide()
    Dock(window)
    qapp.applicationStateChanged.emit(Qt.ApplicationState.ApplicationActive)
    assert window.isHidden()
    qapp.applicationStateChanged.emit(Qt.ApplicationState.ApplicationActive)
    assert window.isVisible()


def test_threads_wait_a_whole_millisecond_on_windows(monkeypatch):
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        assert thread_switch_seconds() >= 0.001


def test_a_download_that_a_look_up_starts_is_announced(context, toasts, settle):
    context.look_up(context, lambda job: job.announce("Downloading."), lambda _: None)
    settle()
    assert toasts == ["Downloading."]
