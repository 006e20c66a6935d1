import sys

from PySide6.QtWidgets import QApplication, QDialog, QLabel

from ckm_desktop.ui.maintenance.dialogs import DoctorDialog
from ckm_desktop.ui.shell.lifetime import CrashReporter


def test_unexpected_errors_show_one_dialog_that_names_the_log(context, tmp_path, monkeypatch):
    log = tmp_path / "errors.log"
    monkeypatch.setattr("ckm_desktop.app.error_log.log_path", lambda: log)
    reporter, secret = CrashReporter(context), "planted-key"
    for _ in range(2):
        try:
            raise ValueError(secret)
        except ValueError:
            reporter.report(*sys.exc_info())

    [shown] = [
        w for w in QApplication.topLevelWidgets() if isinstance(w, QDialog) and w.isVisible()
    ]
    text = " ".join(label.text() for label in shown.findChildren(QLabel))
    assert str(log) in text
    assert secret not in text + log.read_text(encoding="utf-8")
    assert log.read_text(encoding="utf-8").count("\nValueError\n") == 2


def test_the_window_shows_what_the_doctor_finds(context, show):
    dialog = show(DoctorDialog(context))
    shown = dialog.report.toPlainText()

    assert "It is sound, and holds 0 papers." in shown
    assert "Use the File menu, or ckm backup." in shown
