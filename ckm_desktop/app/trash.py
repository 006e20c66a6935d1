"""Delete the topics in the trash for good."""

from contextlib import suppress

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.job import Job
from ckm_desktop.core.topic import Topic
from ckm_desktop.cycle.files import topic_folder
from ckm_desktop.cycle.running import topic_lock
from ckm_desktop.notebook import Notebook
from ckm_desktop.notebook.backups import Occasion
from ckm_desktop.notebook.files import files_lock
from ckm_desktop.workspace import Workspace


def empty_trash(workspace: Workspace, job: Job) -> int:
    """Back up, then delete. Papers stay in the library. Returns how many topics went."""
    notebook = workspace.notebook
    if not (trashed := notebook.topics.trashed()):
        return 0
    notebook.backups.make(Occasion.MANUAL, job)
    # Some may have been restored while the backup was made.
    doomed = [topic for topic in notebook.topics.trashed() if topic in trashed]
    for topic in doomed:
        job.check()
        with topic_lock(notebook, topic), files_lock(notebook.folder):
            _remove_files(notebook, topic)
            notebook.topics.delete(topic.id)
    return len(doomed)


def _remove_files(notebook: Notebook, topic: Topic) -> None:
    """Only those that the app wrote: whatever else the user keeps in the folder stays."""
    folder = topic_folder(notebook, topic)
    try:
        for file in notebook.files.of_topic(topic.id).values():
            (notebook.folder / file.path).unlink(missing_ok=True)
    except OSError as error:
        raise CkmError(
            f"The knowledge files in {folder} cannot be deleted ({error.strerror}); "
            "make that folder writable and try again."
        ) from error
    with suppress(OSError):
        folder.rmdir()
