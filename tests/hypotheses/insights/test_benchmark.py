import numpy as np

from benchmarks.insights import systems
from benchmarks.insights.lineages import Lineage
from ckm_desktop.core.settings import Role
from tests.support.model_server import Fault
from tests.support.parents import BYSTANDERS, FERN, INSIGHT, MOSS, PRECEDENT, draft

LINEAGE = Lineage((FERN, MOSS), 2024, PRECEDENT.abstract, tuple(p.abstract for p in BYSTANDERS))


def test_no_system_sees_the_child_and_a_failure_is_missing(server, workspace, monkeypatch):
    server.answer = lambda call: Fault.refusal() if "bees" in call.material else draft()
    server.use(workspace, monkeypatch, "compatible", model="writer")
    written = systems.outputs(workspace, workspace.model(Role.GENERATE), LINEAGE, BYSTANDERS[1])
    assert written["writer, selected"] == written["writer, topic alone"] == [INSIGHT]
    assert not any(PRECEDENT.abstract in call.material for call in server.calls)
    scores = systems.scores([written], [LINEAGE], systems.reciprocal_rank)
    assert scores["writer, selected"] == [1]
    assert np.isnan(scores["writer, mismatched parent"]).all()


def test_a_text_that_matches_nothing_ranks_the_child_last():
    assert systems.reciprocal_rank("zebra", LINEAGE) == 1 / 3
