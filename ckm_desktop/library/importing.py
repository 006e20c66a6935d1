"""Bring papers in from files."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from ckm_desktop.core.errors import CancelledError, CkmError
from ckm_desktop.core.job import Job
from ckm_desktop.core.strings import counted
from ckm_desktop.library.adding import add_pdf, complete_abstracts
from ckm_desktop.library.formats.files import ParsedFile, read_file
from ckm_desktop.notebook.merging import abstract_of
from ckm_desktop.notebook.papers import Bulk
from ckm_desktop.notebook.restoring import is_restorable
from ckm_desktop.workspace import Workspace

MOST_SEEDS = 500


@dataclass(slots=True)
class ImportReport:
    added: int = 0
    merged: int = 0
    skipped: list[str] = field(default_factory=list)  # each names the file, the entry and why
    paper_ids: dict[str, None] = field(default_factory=dict)  # each once, in order

    @property
    def summary(self) -> str:
        parts = [f"Added {counted(self.added, 'paper')}"]
        if self.merged:
            parts.append(f"{self.merged:,} already in the library")
        if self.skipped:
            parts.append(f"skipped {counted(len(self.skipped), 'entry', 'entries')}")
        return "; ".join(parts) + "."

    @property
    def seeds(self) -> list[str]:
        """The imported papers, or as many as a topic can use, from across the import."""
        ids = list(self.paper_ids)
        kept = min(len(ids), MOST_SEEDS)
        return [ids[number * len(ids) // kept] for number in range(kept)]


def import_files(workspace: Workspace, paths: Iterable[Path], job: Job) -> ImportReport:
    """Every list is read before any paper is stored, so that a refusal changes nothing.

    An import that was cut short is finished by running it again.
    """
    paths = list(paths)
    if whole := next(filter(is_restorable, paths), None):
        raise CkmError(
            f"{whole.name} holds a whole notebook, not a list of papers; "
            "`ckm restore`, or File > Backups and Restore, puts it in place of this one."
        )
    pdfs = [path for path in paths if path.suffix.lower() == ".pdf"]
    report = ImportReport()
    with TemporaryDirectory(prefix="ckm-import-") as folder:
        files = []
        for number, path in enumerate(path for path in paths if path not in pdfs):
            job.report(f"Reading {path.name}")
            spool = Path(folder, str(number))
            files.append(workspace.compute.run(job, read_file, path, spool, workspace.today()))
        with workspace.notebook.papers.in_bulk() as bulk:
            without_abstract = _store(workspace, files, bulk, report, job)
    _add_pdfs(workspace, pdfs, report, job)
    job.committed()
    if without_abstract and (found := complete_abstracts(workspace, without_abstract, job)):
        job.notice(f"Found {counted(found, 'missing abstract')} online.")
    return report


def _store(
    workspace: Workspace, files: list[ParsedFile], bulk: Bulk, report: ImportReport, job: Job
) -> list[str]:
    """Returns the ids of the bibliographies' papers that came without an abstract."""
    total = sum(file.papers for file in files)
    without_abstract = []
    for file in files:
        report.skipped += file.skipped
        if file.notice:
            job.notice(file.notice)
        for chunk in file.chunks():
            job.report("Adding papers", report.added + report.merged, total)
            results = workspace.notebook.papers.add_rows(chunk, bulk)
            workspace.notebook.papers.mark_added(stored.id for stored in results)
            for row, stored in zip(chunk, results, strict=True):
                report.added += stored.added
                report.merged += not stored.added
                report.paper_ids[stored.id] = None
                if file.cited and not abstract_of(row):
                    without_abstract.append(stored.id)
    return without_abstract


def _add_pdfs(workspace: Workspace, pdfs: list[Path], report: ImportReport, job: Job) -> None:
    """One bad PDF among many is skipped like one bad entry."""
    refusals = []
    for number, path in enumerate(pdfs):
        job.report("Adding PDFs", number, len(pdfs))
        before = workspace.notebook.papers.count()
        try:
            report.paper_ids[add_pdf(workspace, path, job).id] = None
        except CancelledError:
            raise
        except CkmError as error:
            refusals.append(error)
            report.skipped.append(f"{path.name}: {error}")
        else:
            added = workspace.notebook.papers.count() > before
            report.added += added
            report.merged += not added
    if refusals and not report.paper_ids:
        raise refusals[0]
