"""How a desktop starts this installation: the applications menu, and the tray at login."""

import os
import plistlib
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from ckm_desktop.core.bundled import resource
from ckm_desktop.core.errors import CkmError
from ckm_desktop.workspace import notebook_folder

NAME = "ckm-desktop"

# The variables that say where the user's data is and where requests go. No key is among them.
_PATH_VARIABLES = re.compile("CKM_NOTEBOOK|HF_HOME|HF_HUB_CACHE|SSL_CERT_(FILE|DIR)")
_OTHER_VARIABLES = re.compile(
    r"CKM_\w+_(URL|PACE)|(OPENAI|GOOGLE_GEMINI)_BASE_URL|HF_ENDPOINT|HF_HUB_OFFLINE"
    "|PYTHON_KEYRING_BACKEND"
)
_ADDRESS_WITH_SECRET = re.compile(r"//[^/]*@|\?.")
_RUN_KEY = r"Software\Microsoft\Windows\CurrentVersion\Run"


def start_command(*, console: bool = False) -> list[str]:
    """On Windows, only the program with a console has standard input and output."""
    program, frozen = Path(sys.executable), getattr(sys, "frozen", False)
    if sys.platform == "win32" and console:
        program = program.with_name("ckm.exe" if frozen else "python.exe")
    elif sys.platform == "win32":
        program = program.with_name(f"{NAME}.exe" if frozen else "pythonw.exe")
    return [str(program)] if frozen else [str(program), "-m", "ckm_desktop"]


def start_environment() -> dict[str, str]:
    """The variables to pass on, since a desktop reads no shell profile."""
    kept = {}
    for name, value in sorted(os.environ.items()):
        if value and _PATH_VARIABLES.fullmatch(name):
            kept[name] = str(Path(value).expanduser().absolute())
        elif value and _OTHER_VARIABLES.fullmatch(name):
            if _ADDRESS_WITH_SECRET.search(value):
                raise CkmError(
                    f"{name} may hold a password or key, which the app never writes to a file; "
                    "unset it here, and set it for the whole desktop session instead."
                )
            kept[name] = value
    return kept


def desktop_entry(command: list[str]) -> bytes:
    if variables := start_environment():
        command = ["env", *(f"{name}={value}" for name, value in variables.items()), *command]
    template = resource(f"{NAME}.desktop").read_text(encoding="utf-8")
    entry = template.replace("Exec=ckm", f"Exec={' '.join(map(_desktop_argument, command))}")
    return entry.encode(errors="surrogateescape")


def add_to_menu() -> Path:
    """Returns the entry's file."""
    with _menu_files() as (entry, icon):
        for path, content in (
            (icon, resource("icon.svg").read_bytes()),
            (entry, desktop_entry(start_command())),
        ):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        return entry


def remove_from_menu() -> None:
    with _menu_files() as paths:
        for path in paths:
            path.unlink(missing_ok=True)


@contextmanager
def _menu_files() -> Iterator[tuple[Path, Path]]:
    if sys.platform != "linux":
        raise CkmError("Only Linux has this menu; pin the bundled app to the Dock or to Start.")
    data = platformdirs.user_data_path()
    try:
        yield (
            data / f"applications/{NAME}.desktop",
            data / f"icons/hicolor/scalable/apps/{NAME}.svg",
        )
    except OSError as error:
        raise CkmError(
            f"The applications menu cannot be changed ({error.strerror}); make {data} writable."
        ) from error


def _desktop_argument(argument: str) -> str:
    """Quoted for the Exec key, then escaped as any string of a desktop entry."""
    quoted = '"' + re.sub(r'["`$\\]', r"\\\g<0>", argument) + '"'
    return quoted.replace("\\", "\\\\").replace("%", "%%").replace("\n", "\\n")


def starts_at_login() -> bool:
    if sys.platform == "win32":
        import winreg

        try:
            with winreg.OpenKey(winreg.HKEY_CURRENT_USER, _RUN_KEY) as key:
                return bool(winreg.QueryValueEx(key, NAME))
        except FileNotFoundError:
            return False
    return _login_file().exists()


def set_start_at_login(enabled: bool) -> None:
    try:
        if sys.platform == "win32":
            _set_run_key(enabled)
        elif enabled:
            _login_file().parent.mkdir(parents=True, exist_ok=True)
            _login_file().write_bytes(_login_entry())
        else:
            _login_file().unlink(missing_ok=True)
    except OSError as error:
        raise CkmError(
            f"Start at login cannot be changed ({error.strerror}); "
            "change it in the system's own settings."
        ) from error


def _tray_command() -> list[str]:
    # The notebook is an argument because Windows's Run key cannot set a variable.
    return [*start_command(), "tray", "--notebook", str(notebook_folder())]


def _login_file() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library" / "LaunchAgents" / f"{NAME}.plist"
    return platformdirs.user_config_path("autostart") / f"{NAME}.desktop"


def _login_entry() -> bytes:
    if sys.platform == "darwin":
        agent = {
            "Label": NAME,
            "ProgramArguments": _tray_command(),
            "EnvironmentVariables": start_environment(),
            "RunAtLoad": True,
        }
        return plistlib.dumps(agent)
    return desktop_entry(_tray_command())


def _set_run_key(enabled: bool) -> None:
    if sys.platform == "win32":
        import winreg

        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, _RUN_KEY) as key:
            if enabled:
                line = subprocess.list2cmdline(_tray_command())
                winreg.SetValueEx(key, NAME, 0, winreg.REG_SZ, line)
            elif starts_at_login():
                winreg.DeleteValue(key, NAME)
