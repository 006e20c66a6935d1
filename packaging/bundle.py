"""Build the app for this system as a folder that needs no Python, and pack that as an archive.

    python packaging/bundle.py [FOLDER]     by default into `dist`

Run it where the project is installed with its `bundle` extra. Only Linux has been tested.
"""

import platform
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
NAME = "ckm-desktop"


def build(output: Path) -> Path:
    """Returns the archive."""
    recipe = ROOT / "packaging/ckm.spec"
    places = ["--distpath", str(output), "--workpath", str(output / "work")]
    pyinstaller = [sys.executable, "-m", "PyInstaller", "--noconfirm", "--log-level", "WARN"]
    subprocess.run([*pyinstaller, *places, recipe], check=True)
    stem = output / f"{NAME}-{version(NAME)}-{platform.system()}-{platform.machine()}".lower()
    if sys.platform == "darwin":
        return _disk_image(output / "CKM Desktop.app", Path(f"{stem}.dmg"))
    shutil.copyfile(ROOT / "LICENSE", output / NAME / "LICENSE")
    if sys.platform == "win32":
        return Path(shutil.make_archive(str(stem), "zip", output, NAME))
    _strip_python(output / NAME / "_internal")
    shutil.copyfile(ROOT / "resources/icon.svg", output / NAME / f"{NAME}.svg")
    shutil.copyfile(ROOT / f"resources/{NAME}.desktop", output / NAME / f"{NAME}.desktop")
    return Path(shutil.make_archive(str(stem), "gztar", output, NAME, owner="root", group="root"))


def _strip_python(folder: Path) -> None:
    """Only the interpreter: stripping breaks some of the libraries that wheels carry."""
    files = [*folder.glob("libpython*"), *folder.glob("python*/lib-dynload/*.so")]
    subprocess.run(["strip", "--strip-debug", *files], check=True)


def _disk_image(app: Path, image: Path) -> Path:
    create = ["hdiutil", "create", "-ov", "-format", "UDZO", "-volname", app.stem]
    subprocess.run([*create, "-srcfolder", app, image], check=True)
    return image


if __name__ == "__main__":
    print(build(Path(sys.argv[1] if sys.argv[1:] else ROOT / "dist").resolve()))
