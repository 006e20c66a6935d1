"""Start in the tray at login. The system's own entry is the only record of the choice."""

import plistlib
import subprocess
import sys
from pathlib import Path

import platformdirs

from ckm_desktop.domain.errors import CkmError
from ckm_desktop.routine.launcher import NAME, desktop_entry, start_command, start_environment
from ckm_desktop.workspace import notebook_folder

_RUN_KEY = r"Software\Microsoft\Windows\CurrentVersion\Run"


def is_enabled() -> bool:
    if sys.platform == "win32":
        import winreg

        try:
            with winreg.OpenKey(winreg.HKEY_CURRENT_USER, _RUN_KEY) as key:
                return bool(winreg.QueryValueEx(key, NAME))
        except FileNotFoundError:
            return False
    return _entry_path().exists()


def set_enabled(enabled: bool) -> None:
    try:
        if sys.platform == "win32":
            _set_run_key(enabled)
        elif enabled:
            _entry_path().parent.mkdir(parents=True, exist_ok=True)
            _entry_path().write_bytes(_entry())
        else:
            _entry_path().unlink(missing_ok=True)
    except OSError as error:
        raise CkmError(
            f"Start at login cannot be changed ({error.strerror}); "
            "change it in the system's own settings."
        ) from error


def _command() -> list[str]:
    # The notebook is an argument because Windows's Run key cannot set a variable.
    return [*start_command(), "tray", "--notebook", str(notebook_folder())]


def _entry_path() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library" / "LaunchAgents" / f"{NAME}.plist"
    return platformdirs.user_config_path("autostart") / f"{NAME}.desktop"


def _entry() -> bytes:
    if sys.platform == "darwin":
        agent = {
            "Label": NAME,
            "ProgramArguments": _command(),
            "EnvironmentVariables": start_environment(),
            "RunAtLoad": True,
        }
        return plistlib.dumps(agent)
    return desktop_entry(_command())


def _set_run_key(enabled: bool) -> None:
    if sys.platform == "win32":
        import winreg

        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, _RUN_KEY) as key:
            if enabled:
                line = subprocess.list2cmdline(_command())
                winreg.SetValueEx(key, NAME, 0, winreg.REG_SZ, line)
            elif is_enabled():
                winreg.DeleteValue(key, NAME)
