import pytest

from ckm_desktop.core.job import Job
from ckm_desktop.library import importing


@pytest.fixture
def looked_up(monkeypatch):
    """The ids whose abstracts an import asked for, in place of asking a source."""
    asked = []
    monkeypatch.setattr(importing, "complete_abstracts", lambda _, ids, job: asked.extend(ids))
    return asked


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def bring(workspace, write, looked_up):
    """Call it to import text as a file; gives the report and the papers in the file's order."""

    def bring(name, content, job=None):
        report = importing.import_files(workspace, [write(name, content)], job or Job())
        return report, workspace.notebook.papers.many(report.paper_ids)

    return bring
