import pytest

from ckm_desktop.app.demo import NAME, sample_topic
from tests.support.parents import FERN, INSIGHT, MOSS, PRECEDENT, draft
from tests.support.scripted_engine import scripted_engine

pytestmark = pytest.mark.usefixtures("topic")


def test_two_ids_give_their_key_sentences(ckm):
    found = ckm.json("insight", MOSS.url, FERN.id)
    assert [parent["id"] for parent in found["parents"]] == [FERN.id, MOSS.id]
    assert (found["template"], found["hypothesis"], len(found["alternatives"])) == (True, None, 0)
    assert found["key_sentences"]["Approach"][1] in MOSS.abstract
    assert found["quotations"][0]["text"] in FERN.abstract
    assert "no language model wrote it" in ckm.run("insight", FERN.id, MOSS.id).stdout


def test_fewer_ids_give_suggestions(ckm):
    for ids in ((), (MOSS.id,)):
        [best] = ckm.json("insight", *ids, "--topic", "caches", "--limit", 1)
        assert [one["id"] for one in best["papers"]] == [FERN.id, MOSS.id]
        assert "“attention cache”" in best["reason"]
    assert ckm.json("insight", "--topic", "caches", "--as-of", "2020-01-01") == []


def test_a_models_insight_is_judged_and_saved(ckm, server, workspace, monkeypatch):
    workspace.notebook.papers.add([PRECEDENT])
    verdict = {"reasoning": "Both fold keys.", "score": 8}
    given = {"Similarity": verdict, "InsightDraft": draft()}
    server.answer = lambda call: given.get(call.schema_name) or scripted_engine(call)
    server.use(workspace, monkeypatch)
    options = "--topic", "caches", "--save", "--against", PRECEDENT.id
    found = ckm.json("insight", FERN.id, MOSS.id, *options)
    assert (found["similarity"]["score"], found["hypothesis"]) == (8, "H1")
    shown = [PRECEDENT.abstract in call.material for call in server.calls]
    assert shown[:5] == [False] * 4 + [True]
    assert INSIGHT in server.calls[5].material
    told = ckm.run("insight", FERN.id, MOSS.id, *options).stdout
    assert told.endswith(": 8 of 10. Both fold keys.\n\nSaved as H1.\n")
    [card] = ckm.json("hypotheses", "caches")
    assert card["sources"][:2] == [FERN.id, MOSS.id]
    assert all(card[name] for name in ("novelty", "feasibility", "impact", "pilot_steps"))


def test_the_samples_suggestions_can_be_taken_up(ckm, workspace):
    sample_topic(workspace)
    ids = [one["id"] for one in ckm.json("insight", "--topic", NAME)[0]["papers"]]
    assert all(parent["sample"] for parent in ckm.json("insight", *ids)["parents"])
    assert ckm.json("insight", *ids, "--topic", NAME, "--save")["hypothesis"] == "H1"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "--topic NAME"),
        ((FERN.id, MOSS.id, FERN.id), "exactly two"),
        ((FERN.id, "ferns"), "not an arXiv id"),
        ((FERN.id, MOSS.id, "--save"), "add --topic"),
        ((FERN.id, MOSS.id, "--against", FERN.id), "needs a final judge"),
    ],
)
def test_mistakes_get_one_sentence(ckm, arguments, cause):
    assert cause in ckm.error("insight", *arguments)
