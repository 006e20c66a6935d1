"""Keys sent to whichever widget has the keyboard, as a user's are."""

from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication


def press(*keys):
    for key in keys:
        QTest.keySequence(QApplication.focusWidget(), QKeySequence(key))


def write(text):
    QTest.keyClicks(QApplication.focusWidget(), text)
