"""What a fault interrupts: the user's edits around a cycle, an import, a migration or a restore."""

import json
from contextlib import contextmanager
from dataclasses import replace
from datetime import date

import pytest

from ckm_desktop.app.demo import sample_papers
from ckm_desktop.app.export import export_notebook
from ckm_desktop.app.update import run_topic
from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import EmbedderChoice, EngineChoice, Provider, Role, Settings
from ckm_desktop.core.source import Source
from ckm_desktop.core.topic import CyclePlan
from ckm_desktop.cycle import files as knowledge_files
from ckm_desktop.cycle.files import reword_claim
from ckm_desktop.hypotheses.edits import set_notes
from ckm_desktop.library.importing import import_files
from ckm_desktop.library.reading_list import write_note
from ckm_desktop.notebook.backups import Backups, Occasion
from ckm_desktop.notebook.restoring import restore
from ckm_desktop.workspace import Workspace
from tests.support.builders import add_hypothesis, add_topic, paper
from tests.support.contents import (
    assert_sound,
    contents,
    files,
    later_format,
    later_script,
    overwrite,
    tables,
)
from tests.support.mornings import claim, publish

TODAY, UNTIL = date(2025, 1, 15), date(2024, 6, 30)
PAPERS = [
    replace(each, id=each.arxiv_id, sample=False, text_version=1)
    for each in sample_papers()
    if each.published <= UNTIL
][::2]
QUERY = "all:reward OR all:preference OR all:feedback"
PLAN = CyclePlan(window_months=3, initial_papers=6, window_papers=6, window_hypotheses=1)
# The record of attempts, and the counters that it moves, rightly differ after an interruption.
_HISTORY = ("activity", "calls", "sqlite_sequence")

# Each edit writes its own name somewhere, and says where to find it.
EDITS = {
    "a note on a paper": (
        lambda w, topic, text: write_note(w, paper(901).id, text),
        lambda n, topic: n.reading.note(paper(901).id),
    ),
    "notes in a knowledge file": (
        lambda w, topic, text: knowledge_files.set_notes(w.notebook, topic, "Theme", text, was=""),
        lambda n, topic: n.files.of_topic(topic.id)["Theme"].notes,
    ),
    "a reworded claim": (
        lambda w, topic, text: reword_claim(w, topic, 1, text),
        lambda n, topic: n.knowledge.claim(topic.id, 1).text,
    ),
    "notes on a card": (
        lambda w, topic, text: set_notes(w, 1, text),
        lambda n, topic: n.hypotheses.get(1).triage.notes,
    ),
}


@contextmanager
def opened(folder, today=TODAY):
    workspace = Workspace(folder, today=lambda: today)
    try:
        yield workspace
    finally:
        workspace.notebook.close()


def outcome(folder):
    """What must not depend on how often the work was interrupted."""
    rows = tables(folder, without=_HISTORY)
    rows["knowledge_files"].sort(key=repr)
    return {**rows, **files(folder)}


def make_edits(workspace, names, acknowledge):
    for name in names:
        EDITS[name][0](workspace, workspace.notebook.topics.get(1), name)
        acknowledge(name)


def assert_edits_kept(folder, acknowledged):
    with opened(folder) as workspace:
        notebook = workspace.notebook
        assert_sound(folder)
        found = [EDITS[name][1](notebook, notebook.topics.get(1)) for name in acknowledged]
    assert found == acknowledged


class Workload:
    """`run` must end the same however many interrupted runs came before it."""

    def prepare(self, folder):
        with opened(folder) as workspace:
            notebook = workspace.notebook
            notebook.preferences.save_settings(Settings(embedder=EmbedderChoice("none")))
            topic = add_topic(notebook, "edited", paused=True)
            publish(notebook, topic, 1, [claim(1, 1)])
            add_hypothesis(notebook, topic)
            knowledge_files.sync_files(notebook, topic)
            self.add(workspace)

    def add(self, workspace):
        pass

    def run(self, folder, acknowledge):
        first, last = list(EDITS)[:3], list(EDITS)[3:]
        with opened(folder) as workspace:
            make_edits(workspace, first, acknowledge)
            self.work(workspace)
            make_edits(workspace, last, acknowledge)

    def check(self, folder, acknowledged):
        """Straight after the fault."""
        assert_edits_kept(folder, acknowledged)


class Cycle(Workload):
    """The built-in engine, on the library."""

    def add(self, workspace):
        workspace.notebook.papers.add(PAPERS)
        add_topic(workspace.notebook, "human feedback", query=QUERY, plan=PLAN)

    def work(self, workspace):
        run_topic(workspace, workspace.notebook.topics.get(2), Job(), UNTIL)


class ModelCycle(Cycle):
    """A scripted model, on papers fetched from a stand-in for arXiv."""

    def __init__(self, model_url):
        self._engine = EngineChoice(Provider.COMPATIBLE, "scripted", f"{model_url}/v1", 32_000)

    def add(self, workspace):
        engines = dict.fromkeys([Role.EXTRACT, Role.GENERATE], self._engine)
        workspace.notebook.preferences.save_settings(replace(workspace.settings, engines=engines))
        add_topic(workspace.notebook, "human feedback", query=QUERY, plan=PLAN, source=Source.ARXIV)


class Import(Workload):
    def add(self, workspace):
        records = (
            {
                "id": f"2402.{n:05}",
                "title": f"Paper {n}",
                "abstract": "A.",
                "published": "2024-02-01",
            }
            for n in range(600)
        )
        (workspace.notebook.folder / "papers.jsonl").write_text("\n".join(map(json.dumps, records)))

    def work(self, workspace):
        import_files(workspace, [workspace.notebook.folder / "papers.jsonl"], Job())


class Migration(Workload):
    """To a format that rebuilds a table which others refer to. A backup follows."""

    SQL = """
        create table rebuilt as select * from hypotheses;
        delete from hypotheses;
        alter table hypotheses add column colour text;
        insert into hypotheses select *, 'red' from rebuilt;
        drop table rebuilt;
    """

    def add(self, workspace):
        make_edits(workspace, ["a note on a paper"], lambda _: None)
        self._script = later_script(workspace.notebook.folder, self.SQL)

    def run(self, folder, acknowledge):
        with self._later_version():
            super().run(folder, acknowledge)

    def work(self, workspace):
        workspace.notebook.backups.make_if_due(Job())

    def check(self, folder, acknowledged):
        with self._later_version():
            super().check(folder, ["a note on a paper", *acknowledged])
            backups = Backups(folder).all()
            assert backups[-1].occasion is Occasion.MIGRATION
            for backup in backups:
                restore(folder.with_name("trial"), backup.path, Job())

    @contextmanager
    def _later_version(self):
        with pytest.MonkeyPatch.context() as patch:
            later_format(patch, self._script)
            yield


class Restore(Workload):
    """The notebook is the old or the new one, whole, and the edits are in it or in a backup."""

    source = None

    def add(self, workspace):
        notebook = workspace.notebook
        self.save(workspace)
        self._saved = contents(notebook.folder)
        knowledge_files.set_notes(notebook, add_topic(notebook, "later"), "More", "Later.", was="")

    def save(self, workspace):
        workspace.notebook.backups.make(Occasion.MANUAL, Job())

    def run(self, folder, acknowledge):
        with opened(folder) as workspace:
            make_edits(workspace, EDITS, acknowledge)
        restore(folder, self.source and folder / self.source, Job())

    def check(self, folder, acknowledged):
        with opened(folder) as workspace:
            replaced = not workspace.notebook.topics.find("later")
        if replaced:
            assert_sound(folder)
            assert contents(folder) == self._saved
            source, folder = Backups(folder).all()[0].path, folder.with_name("trial")
            restore(folder, source, Job())
        assert_edits_kept(folder, acknowledged)
        assert len([name for name in files(folder) if not name.endswith("/index.md")]) == 2


class RestoreExport(Restore):
    source = "export"

    def save(self, workspace):
        export_notebook(workspace, workspace.notebook.folder / self.source, Job())


class RestoreDamaged(Restore):
    def prepare(self, folder):
        super().prepare(folder)
        overwrite(folder / "notebook.db")
        self._damaged = (folder / "notebook.db").read_bytes()

    def run(self, folder, acknowledge):
        restore(folder, None, Job())

    def check(self, folder, acknowledged):
        assert self._damaged in files(folder, "**/notebook.db").values()
