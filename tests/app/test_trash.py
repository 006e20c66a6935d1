import pytest

from ckm_desktop.app.trash import empty_trash
from ckm_desktop.core.job import Job
from ckm_desktop.cycle.files import sync_files, topic_folder
from ckm_desktop.library.topics import trash_topic
from ckm_desktop.notebook import Notebook
from ckm_desktop.notebook.restoring import restore
from tests.support.builders import add_topic, paper
from tests.support.mornings import bring_card, bring_papers, claim, publish


@pytest.fixture
def topics(workspace, notebook):
    """One that is kept and one in the trash, each with a paper, a claim, a file and a card."""
    both = [add_topic(notebook, name) for name in ("kept", "trashed")]
    for topic in both:
        bring_papers(workspace, topic, [paper(1)])
        publish(notebook, topic, 1, [claim(1, 1)])
        bring_card(workspace, topic)
        sync_files(notebook, topic)
    trash_topic(workspace, both[1])
    return both


def test_only_the_trashed_topic_goes(topics, workspace, notebook):
    kept, trashed = topics
    folders = [topic_folder(notebook, topic) for topic in topics]
    papers = notebook.papers.count()
    assert empty_trash(workspace, Job()) == 1
    assert notebook.topics.all() == [kept]
    assert [folder.exists() for folder in folders] == [True, False]
    assert notebook.hypotheses.of_topic(trashed.id) == []
    assert len(notebook.hypotheses.of_topic(kept.id)) == 1
    assert notebook.papers.count() == papers


def test_the_users_own_files_stay(topics, workspace, notebook):
    own = topic_folder(notebook, topics[1]) / "draft.md"
    own.write_text("Mine.", encoding="utf-8")
    empty_trash(workspace, Job())
    assert list(own.parent.iterdir()) == [own]


def test_the_backup_made_first_holds_the_topic(topics, workspace, notebook, tmp_path):
    empty_trash(workspace, Job())
    assert empty_trash(workspace, Job()) == 0
    [backup] = notebook.backups.all()
    (tmp_path / "elsewhere").mkdir()
    restore(tmp_path / "elsewhere", backup.path, Job())
    restored = Notebook(tmp_path / "elsewhere")
    assert [topic.name for topic in restored.topics.trashed()] == ["trashed"]
    restored.close()
