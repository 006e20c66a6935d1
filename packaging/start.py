"""Set up CKM Desktop in `.venv` and run it, with nothing but Python 3.11 or later.

    python packaging/start.py [--torch]               opens the window
    python packaging/start.py [--torch] demo          or any other `ckm` command
    python packaging/start.py [--torch] test [ARGS]   runs the tests
    python packaging/start.py bundle [FOLDER]         builds an app that needs no Python

`--torch` also installs the sentence-transformers back end.
"""

from __future__ import annotations  # so that an older Python gets as far as being told so

import hashlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

# What is not a `ckm` command: the extra that it needs, and the arguments that start it.
TASKS = {
    "test": ("dev", ["-m", "pytest"]),
    "bundle": ("bundle", [str(ROOT / "packaging/bundle.py")]),
}


def step(command: list[str], failure: str) -> None:
    """Its output goes to standard error, which leaves standard output to `ckm`."""
    if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
        sys.exit(failure)


def install(extras: list[str]) -> None:
    """Does nothing once this project file has been installed from here with these extras."""
    digest = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()[:12]
    stamps = [ENVIRONMENT / f"installed-{name}-{digest}" for name in ("app", *extras)]
    usable = PYTHON.exists() and any(PYTHON.parent.glob("pip*"))
    if usable and all(stamp.exists() for stamp in stamps):
        return
    print(f"Installing into {ENVIRONMENT}; the first time takes a few minutes.", file=sys.stderr)
    if not usable:
        step(
            [sys.executable, "-m", "venv", "--clear", str(ENVIRONMENT)],
            f"{ENVIRONMENT} could not be made; check that its folder is writable and, "
            "on Debian or Ubuntu, run `sudo apt-get install python3-venv`.",
        )
    quiet = [] if sys.stderr.isatty() else ["--quiet"]
    target = f".[{','.join(extras)}]" if extras else "."
    step(
        [str(PYTHON), "-m", "pip", "--disable-pip-version-check", "install", *quiet, "-e", target],
        "The installation failed, as shown above; check the network and the free disk space, "
        f"or delete {ENVIRONMENT} to start afresh.",
    )
    for stamp in stamps:
        stamp.touch()
    print(f"Installed. The `ckm` command is in {PYTHON.parent}.", file=sys.stderr)


def provide_qt_libraries() -> None:
    """As root, install what Qt lacks; otherwise name the command that does."""
    if sys.platform != "linux" or not shutil.which("apt-get"):
        return
    probe = [sys.executable, "-m", "ckm_desktop.ui.system_libraries"]
    if not (packages := subprocess.check_output(probe, cwd=ROOT, text=True).split()):
        return
    cure = f"Qt lacks system libraries; run `sudo apt-get install {' '.join(packages)}`."
    if os.geteuid() != 0:
        print(cure, file=sys.stderr)
        return
    for command in (["update"], ["install", "--yes", *packages]):
        step(["apt-get", "-qq", *command], cure)


def hand_over(arguments: list[str]) -> int:
    """From here on, Ctrl+C and the exit status belong to the program."""
    command = [str(PYTHON), *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"CKM Desktop needs Python 3.11 or later; this is {sys.version.split()[0]}.")
    extras = ["torch"] if "--torch" in arguments else []
    arguments = [argument for argument in arguments if argument != "--torch"]
    task = arguments[0] if arguments else ""
    if task in ("-h", "--help"):
        print(__doc__, flush=True)
        if not PYTHON.exists():
            return 0
    program = ["-m", "ckm_desktop", *arguments]
    if task in TASKS:
        extra, start = TASKS[task]
        extras, program = [*extras, extra], [*start, *arguments[1:]]
    install(extras)
    if task in ("", "tray", *TASKS):
        provide_qt_libraries()
    if task == "test":
        os.chdir(ROOT)
    return hand_over(program)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit("\nStopped; the same command finishes the installation.")
