from concurrent.futures import ThreadPoolExecutor

import pytest

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.hypothesis import PilotStage, Status
from ckm_desktop.hypotheses import edits
from ckm_desktop.hypotheses.triage import PILOT_FIELDS, concluded, pilot_card

EDITS = [
    (edits.pass_step, 2),
    (edits.check_source, "2401.00002", True),
    (edits.edit_pilot, "baseline", "DPO"),
    (edits.set_fit, False),
    (edits.set_notes, "Ask about seeds."),
    (edits.set_result, "No gain."),
    (edits.promote,),
    (edits.discard, "Too risky"),
]


@pytest.mark.parametrize("call", EDITS, ids=lambda call: call[0].__name__)
def test_an_edit_is_saved_leaves_the_card_frozen_and_can_be_undone(workspace, hypothesis, call):
    edit = call[0](workspace, hypothesis.id, *call[1:])
    changed = workspace.notebook.hypotheses.get(hypothesis.id)
    assert changed != hypothesis
    assert changed.card == hypothesis.card
    edit.undo()
    assert workspace.notebook.hypotheses.get(hypothesis.id) == hypothesis


def test_undo_keeps_what_another_writer_changed_since(workspace, hypothesis):
    mine = [
        edits.edit_pilot(workspace, hypothesis.id, "baseline", "DPO"),
        edits.check_source(workspace, hypothesis.id, "2401.00001", True),
    ]
    edits.edit_pilot(workspace, hypothesis.id, "target_setting", "Dialogue")
    edits.check_source(workspace, hypothesis.id, "2401.00002", True)
    edits.set_notes(workspace, hypothesis.id, "From the terminal")
    edits.promote(workspace, hypothesis.id)
    for edit in reversed(mine):
        edit.undo()
    now = workspace.notebook.hypotheses.get(hypothesis.id)
    assert now.triage.pilot_edits == {"target_setting": "Dialogue"}
    assert now.triage.checked_sources == ("2401.00002",)
    assert (now.status, now.triage.notes) == (Status.PROMOTED, "From the terminal")


def test_writers_on_separate_connections_lose_nothing(workspace, hypothesis):
    def write(field):
        for round_number in range(5):
            edits.edit_pilot(workspace, hypothesis.id, field, f"{field} {round_number}")
        workspace.notebook.database.close()

    with ThreadPoolExecutor(len(PILOT_FIELDS)) as pool:
        list(pool.map(write, PILOT_FIELDS))
    saved = workspace.notebook.hypotheses.get(hypothesis.id).triage.pilot_edits
    assert saved == {field: f"{field} 4" for field in PILOT_FIELDS}


def test_the_pilot_is_the_card_under_the_edits(workspace, hypothesis):
    edits.edit_pilot(workspace, hypothesis.id, "pilot_steps", "Train.\n\n Compare. ")
    edits.edit_pilot(workspace, hypothesis.id, "baseline", "DPO")
    edits.edit_pilot(workspace, hypothesis.id, "baseline", hypothesis.card.baseline)
    now = workspace.notebook.hypotheses.get(hypothesis.id)
    assert pilot_card(now).pilot_steps == ("Train.", "Compare.")
    assert list(now.triage.pilot_edits) == ["pilot_steps"]


def test_an_outcome_survives_a_second_promotion_and_refuses_a_discard(workspace, hypothesis):
    edits.promote(workspace, hypothesis.id)
    edits.move_pilot(workspace, hypothesis.id, PilotStage.REFUTED)
    edits.promote(workspace, hypothesis.id)
    with pytest.raises(CkmError, match="ended as refuted"):
        edits.discard(workspace, hypothesis.id)
    assert [pilot.triage.pilot_stage for pilot in concluded(workspace)] == [PilotStage.REFUTED]


def test_only_a_promoted_card_has_a_stage(workspace, hypothesis):
    with pytest.raises(CkmError, match="promote it first"):
        edits.move_pilot(workspace, hypothesis.id, PilotStage.RUNNING)
    edits.promote(workspace, hypothesis.id)
    edits.discard(workspace, hypothesis.id, "Scooped")
    assert workspace.notebook.hypotheses.get(hypothesis.id).triage.pilot_stage is None
    edits.reopen(workspace, hypothesis.id)
    assert workspace.notebook.hypotheses.get(hypothesis.id) == hypothesis


def test_compute_is_described_once_for_the_notebook(workspace):
    edit = edits.describe_compute(workspace, " one\nA100 ")
    assert workspace.settings.compute == "one A100"
    edit.undo()
    assert workspace.settings.compute == ""
