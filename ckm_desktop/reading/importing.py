"""Bring papers in from files."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from ckm_desktop.domain.job import Job
from ckm_desktop.domain.text import counted
from ckm_desktop.reading.formats.files import read_file
from ckm_desktop.workspace import Workspace


@dataclass(slots=True)
class ImportReport:
    added: int = 0
    merged: int = 0
    skipped: list[str] = field(default_factory=list)  # each names the file, the entry and why
    paper_ids: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        parts = [f"Added {counted(self.added, 'paper')}"]
        if self.merged:
            parts.append(f"{self.merged:,} already in the library")
        if self.skipped:
            parts.append(f"skipped {counted(len(self.skipped), 'entry', 'entries')}")
        return "; ".join(parts) + "."


def import_files(workspace: Workspace, paths: Iterable[Path], job: Job) -> ImportReport:
    """Every file is read before any paper is stored, so that a refusal changes nothing."""
    report = ImportReport()
    with TemporaryDirectory(prefix="ckm-import-") as folder:
        readings = []
        for number, path in enumerate(paths):
            job.report(f"Reading {path.name}")
            spool = Path(folder, str(number))
            readings.append(workspace.compute.run(job, read_file, path, spool, workspace.today()))
        total = sum(reading.papers for reading in readings)
        for reading in readings:
            report.skipped += reading.skipped
            for chunk in reading.chunks():
                job.report("Adding papers", report.added + report.merged, total)
                for stored in workspace.notebook.papers.add(chunk, cited=reading.cited):
                    report.added += stored.added
                    report.merged += not stored.added
                    report.paper_ids.append(stored.id)
    return report
