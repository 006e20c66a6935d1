"""Set up CKM Desktop in `.venv` and run it, with nothing but Python 3.11 or later.

    python packaging/start.py [--torch]               opens the window
    python packaging/start.py [--torch] demo          or any other `ckm` command
    python packaging/start.py [--torch] test [ARGS]   runs the tests

`--torch` also installs the sentence-transformers back end.
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

# What Qt's wheels expect of a Linux system, under Debian's names.
QT_PACKAGES = """
    fonts-dejavu-core libdbus-1-3 libegl1 libfontconfig1 libgl1 libglib2.0-0 libxcb-cursor0
    libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxkbcommon-x11-0
""".split()  # noqa: SIM905
QT_LIBRARIES = ("EGL.so.1", "GL.so.1", "fontconfig.so.1", "xcb-cursor.so.0", "xcb-icccm.so.4")


def install(extras: list[str]) -> None:
    """Does nothing once this project file has been installed with these extras."""
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()[:12]
    stamps = [ENVIRONMENT / f"installed-{name}-{digest}" for name in ("app", *extras)]
    if all(stamp.exists() for stamp in stamps):
        return
    print("Installing into .venv; the first time takes a few minutes.", file=sys.stderr)
    if not any(PYTHON.parent.glob("pip*")):
        subprocess.run([sys.executable, "-m", "venv", str(ENVIRONMENT)], check=True)
    target = f".[{','.join(extras)}]" if extras else "."
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--editable", target]
    subprocess.run(pip, cwd=ROOT, stdout=sys.stderr, check=True)
    for stamp in stamps:
        stamp.touch()


def provide_qt_libraries() -> None:
    """As root, install what Qt lacks; otherwise name the command that does."""
    if sys.platform != "linux" or not shutil.which("apt-get"):
        return
    probe = f"import ctypes; [ctypes.CDLL('lib' + name) for name in {QT_LIBRARIES}]"
    if subprocess.run([sys.executable, "-c", probe], capture_output=True).returncode == 0:
        return
    if os.geteuid() != 0:
        print(f"Qt may need: sudo apt-get install {' '.join(QT_PACKAGES)}", file=sys.stderr)
        return
    for command in (["update"], ["install", "--yes", *QT_PACKAGES]):
        subprocess.run(["apt-get", "-qq", *command], stdout=sys.stderr, check=True)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("CKM Desktop needs Python 3.11 or later.")
    extras = ["torch"] if "--torch" in arguments else []
    arguments = [argument for argument in arguments if argument != "--torch"]
    testing = arguments[:1] == ["test"]
    try:
        install([*extras, "dev"] if testing else extras)
        if testing or not arguments:
            provide_qt_libraries()
    except subprocess.CalledProcessError:
        sys.exit("The installation failed, as shown above; check the network and try again.")
    if testing:
        return subprocess.call([str(PYTHON), "-m", "pytest", *arguments[1:]], cwd=ROOT)
    return subprocess.call([str(PYTHON), "-m", "ckm_desktop", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
