"""Store a notebook of this version's format, as a backup and as an export.

    python -m tests.formats.make

Run it for each release that adds a migration. The files of a released version never change.
"""

import shutil
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from ckm_desktop.workspace import Workspace
from tests.conftest import CommandLine
from tests.support.contents import RETIRED, tables
from tests.support.lived_in import live_in


def main():
    # An editable install may still report the released version, whose files must not be replaced.
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
    target, ckm = Path(__file__).parent / project["project"]["version"], CommandLine()
    with TemporaryDirectory() as scratch, pytest.MonkeyPatch.context() as patch:
        patch.setenv("CKM_NOTEBOOK", f"{scratch}/notebook")
        patch.setenv("XDG_STATE_HOME", f"{scratch}/state")
        patch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
        patch.delenv("CKM_OPENALEX_URL", raising=False)
        ckm.json("settings", "set", "embedder.backend", "none")
        workspace = Workspace()
        live_in(ckm, workspace, patch)
        ckm.json("engine", "use", "built-in")
        stored = tables(workspace.notebook.folder)
        if empty := [name for name, rows in stored.items() if not rows and name not in RETIRED]:
            raise SystemExit(f"Make tests/support/lived_in.py fill these tables: {empty}")
        target.mkdir(exist_ok=True)
        shutil.copyfile(ckm.json("backup")["path"], target / "backup.zip")
        export = ckm.json("export", "notebook", scratch)["folder"]
        shutil.make_archive(str(target / "export"), "zip", export)
    print(f"Wrote {target}.")


if __name__ == "__main__":
    main()
