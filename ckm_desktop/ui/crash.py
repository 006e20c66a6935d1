"""The plain dialog that an unexpected error shows."""

from types import TracebackType

from shiboken6 import isValid

from ckm_desktop.error_log import log_unexpected
from ckm_desktop.ui.context import Context
from ckm_desktop.ui.dialogs.base import Dialog, show_message


class CrashReporter:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._dialog: Dialog | None = None

    def report(
        self, _: type[BaseException], error: BaseException, __: TracebackType | None
    ) -> None:
        sentence = log_unexpected(error)
        if not (self._dialog and isValid(self._dialog)):
            self._dialog = show_message(
                self._context,
                "Something went wrong",
                f"{sentence}\n\nWhat was saved before it is safe, and you can carry on.",
            )
