"""The `ckm` command, which never ends in a traceback."""

import io
import multiprocessing
import os
import sys
from contextlib import suppress

from ckm_desktop.core.errors import INTERRUPTED_STATUS


def main() -> None:
    # OpenBLAS's threads spin while they wait, which costs more than they gain on these matrices.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    multiprocessing.freeze_support()
    # Otherwise Windows gives pipes and files a code page, which lacks most of what titles hold.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        from ckm_desktop.cli.main import ckm

        ckm(prog_name="ckm")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED_STATUS)
    except BrokenPipeError:  # click has ended quietly, unless it was standard error that closed
        sys.exit(1)
    except Exception as error:
        if os.environ.get("CKM_TRACEBACK"):
            raise
        from ckm_desktop.app.error_log import log_unexpected

        _drop_unwritable_output()
        sys.exit(f"Error: {log_unexpected(error)}")


def _drop_unwritable_output() -> None:
    """Or Python, as it exits, tries a full disk again and complains a second time."""
    try:
        print(end="", flush=True)
    except OSError:
        with suppress(OSError):
            sys.stdout.close()


if __name__ == "__main__":
    main()
