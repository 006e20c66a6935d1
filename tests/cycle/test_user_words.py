import pytest

from ckm_desktop.core.errors import CkmError, ModelError
from ckm_desktop.core.hypothesis import Status, Triage
from ckm_desktop.core.job import Job
from ckm_desktop.cycle.engine import Move, apply_edits
from ckm_desktop.cycle.files import (
    conflict_copies,
    pin_claim,
    retract_claim,
    reword_claim,
    set_notes,
    sync_files,
    topic_folder,
)
from ckm_desktop.cycle.running import reread
from ckm_desktop.hypotheses.shortlist import overrule, pair
from tests.cycle.conftest import APRIL, DECEMBER, snapshot
from tests.support.builders import add_hypothesis
from tests.support.model_server import Fault


@pytest.fixture
def file(notebook, topic, run):
    """The largest sub-theme's name and path, after two windows."""
    run()
    sync_files(notebook, topic)
    theme = next(iter(notebook.knowledge.state(topic.id).themes()))
    return theme, notebook.folder / notebook.files.of_topic(topic.id)[theme].path


def test_edits_pins_and_retractions_outlive_cycles_and_undo(workspace, notebook, topic, run):
    run()
    edits = [
        reword_claim(workspace, topic, 1, "My  own\nwords."),
        pin_claim(workspace, topic, 2),
        retract_claim(workspace, topic, 3),
    ]
    run(DECEMBER)

    first, second, third = notebook.knowledge.state(topic.id).claims[:3]
    assert (first.text, second.pinned, third.retracted) == ("My own words.", True, True)
    for edit in edits:
        edit.undo()
    assert not any(claim.touched for claim in notebook.knowledge.state(topic.id).claims)
    with pytest.raises(CkmError, match="retract it instead"):
        reword_claim(workspace, topic, 1, " ")


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_notes_typed_in_a_file_are_read_back(notebook, topic, run, file, encoding, newline):
    theme, path = file
    notes = "A naïve idea.\n\n## My notes\nMore."
    path.write_text(path.read_text("utf-8") + notes, encoding=encoding, newline=newline)

    run(DECEMBER)
    sync_files(notebook, topic)

    assert notebook.files.of_topic(topic.id)[theme].notes == notes
    assert path.read_text("utf-8").endswith(f"{notes}\n")
    assert conflict_copies(notebook, topic) == []
    path.unlink()
    sync_files(notebook, topic)
    assert path.read_text("utf-8").endswith(f"{notes}\n")


@pytest.mark.parametrize("addition", [b"My remark.\n", b"caf\xe9\n"])
def test_any_other_outside_edit_is_kept_as_a_copy(notebook, topic, file, addition):
    _, path = file
    original = path.read_bytes()
    path.write_bytes(addition + original)

    sync_files(notebook, topic)

    [copy] = conflict_copies(notebook, topic)
    assert (copy.read_bytes(), path.read_bytes()) == (addition + original, original)


def test_notes_saved_over_an_editors_keep_both(notebook, topic, file):
    theme, path = file
    path.write_text(path.read_text("utf-8") + "From the editor.", encoding="utf-8")

    set_notes(notebook, topic, theme, "From the window.", was="")

    assert "From the window." in path.read_text("utf-8")
    assert "From the editor." in conflict_copies(notebook, topic)[0].read_text("utf-8")


def test_notes_outlive_their_sub_theme_and_its_name_cannot_be_a_path(notebook, topic, file):
    theme, path = file
    set_notes(notebook, topic, theme, "Keep me.", was="")
    before = notebook.knowledge.state(topic.id)
    move = Move(tuple(claim.number for claim in before.claims), "../../![x](file:///etc) <b>")
    notebook.knowledge.advance(topic.id, 2, before, apply_edits(before, [move], 2, 1))

    sync_files(notebook, topic)

    files = {file.name: file.read_text("utf-8") for file in topic_folder(notebook, topic).iterdir()}
    assert set(files) == {path.name, "x-file-etc-b.md", "index.md"}
    assert "Keep me." in files[path.name]
    assert files["x-file-etc-b.md"].startswith(r"# ../../!\[x\](file:///etc) \<b\>")


def test_rereading_keeps_what_the_user_did(request, workspace, notebook, topic, run):
    run()
    reword_claim(workspace, topic, 1, "Mine.")
    retract_claim(workspace, topic, 2)
    add_hypothesis(notebook, topic, generated=APRIL, window=2)  # the sample yields only two by then
    promoted, noted, *untouched = notebook.hypotheses.of_topic(topic.id)
    notebook.hypotheses.set_triage(promoted.id, Status.PROMOTED, Triage(notes="Run on Monday."))
    notebook.hypotheses.set_triage(noted.id, Status.NEW, Triage(step=3))
    request.getfixturevalue("server")

    reread(workspace, topic, Job())

    first, second, *others = notebook.knowledge.state(topic.id).claims
    assert (first.text, second.retracted) == ("Mine.", True)
    assert any(claim.text.startswith("Read: ") for claim in others)
    assert not {item.quote for item in second.evidence} & {
        item.quote for claim in others for item in claim.evidence
    }
    assert notebook.hypotheses.get(promoted.id).triage.notes == "Run on Monday."
    assert notebook.hypotheses.get(noted.id).status is Status.NEW
    assert {notebook.hypotheses.get(h.id).status for h in untouched} == {Status.SUPERSEDED}
    assert len(notebook.knowledge.numbered(topic.id, promoted.card.claims)) == len(
        promoted.card.claims
    )
    assert len(notebook.hypotheses.of_topic(topic.id)) == 2 + 6


def test_rereading_keeps_a_card_that_has_the_users_verdict(workspace, notebook, topic, run):
    run()
    judged, other, *_ = notebook.hypotheses.of_topic(topic.id)
    later = notebook.papers.of_topic(topic.id)[-1]
    overrule(workspace, pair(workspace, judged, later, Job()), True)

    reread(workspace, topic, Job())

    statuses = [notebook.hypotheses.get(h.id).status for h in (judged, other)]
    assert statuses == [Status.NEW, Status.SUPERSEDED]


def test_a_failed_rereading_changes_nothing(request, workspace, notebook, topic, run):
    run()
    before = snapshot(notebook, topic)
    request.getfixturevalue("answering")("Ideas", lambda _: Fault.spent_quota())

    with pytest.raises(ModelError):
        reread(workspace, topic, Job())

    assert snapshot(notebook, topic) == before
