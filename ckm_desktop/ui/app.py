"""Open the window, or say in one sentence why it cannot open."""

import os
import sys

from ckm_desktop.domain.errors import CkmError

_DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


def run_app(*, hidden: bool = False) -> int:
    if sys.platform == "linux" and not any(map(os.environ.get, _DISPLAY_VARIABLES)):
        raise CkmError(
            "There is no display to open the window on; start it from a desktop, "
            "or use the commands that `ckm --help` lists."
        )
    try:
        import PySide6.QtWidgets  # noqa: F401
    except ImportError as error:
        raise CkmError(f"Qt cannot load ({error}); install that system library.") from error
    from ckm_desktop.ui.lifetime import run

    return run(hidden)
