"""Set up CKM Desktop in `.venv` and run it, with nothing but Python 3.11 or later.

    python packaging/start.py [--torch]               opens the window
    python packaging/start.py [--torch] demo          or any other `ckm` command
    python packaging/start.py [--torch] test [ARGS]   runs the tests
    python packaging/start.py bundle [FOLDER]         builds an app that needs no Python

`--torch` also installs the sentence-transformers back end. If the app's libraries are not built
for this Python, uv finds or downloads one that they are built for.
"""

from __future__ import annotations  # so that an older Python gets as far as being told so

import hashlib
import os
import platform
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PYTHON_WITHIN = "Scripts/python.exe" if os.name == "nt" else "bin/python"
PYTHON = ENVIRONMENT / PYTHON_WITHIN
PIP = ["-m", "pip", "--disable-pip-version-check"]

# The newest Python 3 for which every compiled library has wheels. ONNX Runtime's come last, and
# for Intel Macs they have stopped.
NEWEST = 13 if (sys.platform, platform.machine()) == ("darwin", "x86_64") else 14
# Run by an interpreter, this succeeds if the wheels fit it. They need CPython with its GIL.
FITS = f"""
import sys, sysconfig
usual = sys.implementation.name == "cpython" and not sysconfig.get_config_var("Py_GIL_DISABLED")
sys.exit(not (usual and (3, 11) <= sys.version_info[:2] <= (3, {NEWEST})))
"""

# What is not a `ckm` command: the extra that it needs, and the arguments that start it.
TASKS = {
    "test": ("dev", ["-m", "pytest"]),
    "bundle": ("bundle", [str(ROOT / "packaging/bundle.py")]),
}


def step(command: list[str], failure: str) -> None:
    """Its output goes to standard error, which leaves standard output to `ckm`."""
    if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
        sys.exit(failure)


def fits(python: str | Path) -> bool:
    try:
        return subprocess.call([str(python), "-c", FITS]) == 0
    except OSError:  # there is none, or the one that it was made from has been removed
        return False


def make_with_this_python(folder: Path) -> None:
    step(
        [sys.executable, "-m", "venv", "--clear", str(folder)],
        f"{folder} could not be made, for the reason above. "
        "Debian and Ubuntu first need `sudo apt-get install python3-venv`.",
    )


def make_with_another_python() -> None:
    """uv takes one that is installed, and otherwise downloads one into its own folder."""
    wanted = f"Python 3.11 to 3.{NEWEST}"
    print(
        f"The app's libraries are not built for this Python ({platform.python_version()}), "
        f"so uv will find or download {wanted}.",
        file=sys.stderr,
    )
    cure = f"install {wanted} yourself, and run the same command again."
    with tempfile.TemporaryDirectory() as tools:
        make_with_this_python(Path(tools))
        python = str(Path(tools, PYTHON_WITHIN))
        step(
            [python, *PIP, "install", "--quiet", "--only-binary", ":all:", "uv"],
            f"pip could not install uv, for the reason above; put that right, or {cure}",
        )
        shutil.rmtree(ENVIRONMENT, ignore_errors=True)
        request = f"cpython>=3.11,<3.{NEWEST + 1}"
        step(
            [python, "-m", "uv", "venv", "--no-project", "--python", request, str(ENVIRONMENT)],
            f"uv could not supply {wanted}, for the reason above; put that right, or {cure}",
        )
        # uv could add pip too, but would not use the index and certificates that pip is set to.
        step(
            [python, *PIP, "--python", str(PYTHON), "install", "--quiet", "pip"],
            f"pip could not be put into {ENVIRONMENT}, for the reason above.",
        )


def install(extras: list[str]) -> None:
    """Does nothing once this project file has been installed from here with these extras."""
    digest = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()[:12]
    stamps = [ENVIRONMENT / f"installed-{name}-{digest}" for name in ("app", *extras)]
    usable = PYTHON.exists() and any(PYTHON.parent.glob("pip*"))
    if usable and all(stamp.exists() for stamp in stamps):
        return
    print(f"Installing into {ENVIRONMENT}; the first time takes a few minutes.", file=sys.stderr)
    if not (usable and fits(PYTHON)):
        if fits(sys.executable):
            make_with_this_python(ENVIRONMENT)
        else:
            make_with_another_python()
    quiet = [] if sys.stderr.isatty() else ["--quiet"]
    target = f".[{','.join(extras)}]" if extras else "."
    step(
        [str(PYTHON), *PIP, "install", *quiet, "--prefer-binary", "-e", target],
        "pip could not install the app, for the reason above. The same command tries again; "
        f"to start afresh, delete {ENVIRONMENT} first.",
    )
    for stamp in stamps:
        stamp.touch()
    print(f"Installed. The `ckm` command is in {PYTHON.parent}.", file=sys.stderr)


def provide_qt_libraries() -> None:
    """As root, install what Qt lacks; otherwise name the command that does."""
    if sys.platform != "linux" or not shutil.which("apt-get"):
        return
    script = "from ckm_desktop.ui.shell import start; print(*start.missing_libraries().values())"
    probe = [sys.executable, "-c", script]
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
