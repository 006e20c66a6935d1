"""Where the bundle starts."""

import os
import sys

from ckm_desktop.__main__ import main

if sys.platform == "linux":
    # The browser and file manager that the app opens must not load the bundle's libraries.
    # Its own worker processes then have to set their search path up again.
    os.environ.pop("LD_LIBRARY_PATH", None)
    if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
        os.environ["LD_LIBRARY_PATH"] = original
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"

main()
