import re
from pathlib import Path

from ckm_desktop import notebook

NEWER_THAN_3_37 = re.compile(r"->>| -> '|unixepoch\(|\bconcat\(|(right|full)( outer)? join")


def test_the_sql_runs_on_the_sqlite_of_ubuntu_22_04():
    folder = Path(notebook.__file__).parent
    sources = [*folder.glob("*.py"), *folder.glob("schema/*.sql")]
    assert sources
    assert [path.name for path in sources if NEWER_THAN_3_37.search(path.read_text("utf-8"))] == []
