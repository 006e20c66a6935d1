import pytest

from ckm_desktop.app.today import gather_digest
from ckm_desktop.core.dates import Span
from ckm_desktop.core.errors import ModelError
from ckm_desktop.core.hypothesis import Card
from ckm_desktop.core.job import Job
from ckm_desktop.cycle.files import pin_claim, topic_folder
from ckm_desktop.cycle.running import reread
from ckm_desktop.hypotheses.details import FlagKind, flags
from ckm_desktop.library import reading_list
from tests.cycle.conftest import FEBRUARY
from tests.support.builders import add_hypothesis, add_topic, paper
from tests.support.model_server import Fault
from tests.support.mornings import claim, publish
from tests.support.scripted_engine import scripted_engine

DISMISSED = paper(901)


def numbers(notebook, topic):
    return [each.number for each in notebook.knowledge.state(topic.id).claims]


def cited(notebook, topic):
    numbered = notebook.knowledge.numbered(
        topic.id, range(notebook.knowledge.next_number(topic.id))
    )
    return [key for each in numbered for key in each.paper_ids]


@pytest.fixture
def known(notebook):
    """C1 rests on one paper, C2 on that and another, and C3 on the other."""
    topic = add_topic(notebook, papers=[DISMISSED])
    publish(notebook, topic, 1, [claim(1, 1), claim(2, 1)])
    publish(notebook, topic, 2, [claim(1, 1), claim(2, 1, 2), claim(3, 2)])
    return topic


def test_dismissing_withdraws_the_claims_that_rest_on_the_paper_alone(workspace, notebook, known):
    cards = [add_hypothesis(notebook, known, Card(statement="So.", claims=(n,))) for n in (1, 2)]
    before = notebook.knowledge.state(known.id)

    edit = reading_list.dismiss(workspace, known, DISMISSED.id)

    assert numbers(notebook, known) == [2, 3]
    assert {item.change.claim.number for item in gather_digest(workspace).changes} == {2, 3}
    kinds = [[flag.kind for flag in found] for found in flags(workspace, cards).values()]
    assert kinds == [[FlagKind.DISMISSED], []]

    edit.undo()

    assert notebook.knowledge.state(known.id) == before
    assert not any(flags(workspace, cards).values())


def test_a_pinned_claim_and_another_topics_dismissal_withdraw_nothing(workspace, notebook, known):
    reading_list.dismiss(workspace, add_topic(notebook, "corals"), DISMISSED.id)
    assert numbers(notebook, known) == [1, 2, 3]
    pin_claim(workspace, known, 1)
    reading_list.dismiss(workspace, known, DISMISSED.id)
    assert numbers(notebook, known) == [1, 2, 3]


def test_the_files_and_the_search_follow(ckm, notebook, known):
    def shown():
        files = "".join(p.read_text("utf-8") for p in topic_folder(notebook, known).glob("*.md"))
        found = ckm.run("search", "holds").output
        return [[n for n in (1, 2, 3) if f"Claim {n} holds" in text] for text in (files, found)]

    ckm.json("paper", "dismiss", known.name, DISMISSED.id)
    assert shown() == [[2, 3], [2, 3]]
    ckm.json("paper", "clear", known.name, DISMISSED.id)
    assert shown() == [[1, 2, 3], [1, 2, 3]]


def test_a_paper_dismissed_after_its_selection_is_not_read(workspace, notebook, topic, run, server):
    server.answer = lambda _: Fault.wrong_key()
    with pytest.raises(ModelError):
        run(FEBRUARY)
    dismissed = next(iter(notebook.windows.selection(topic.id, 0)))
    reading_list.dismiss(workspace, topic, dismissed)
    server.answer = scripted_engine

    run(FEBRUARY)
    reread(workspace, topic, Job())

    assert cited(notebook, topic)
    assert dismissed not in cited(notebook, topic)


def test_a_paper_restored_after_its_window_is_still_read(workspace, notebook, topic, run):
    [dismissed, *_] = notebook.papers.published_in(Span(topic.since, FEBRUARY))
    edit = reading_list.dismiss(workspace, topic, dismissed.id)
    run(FEBRUARY)
    assert dismissed.id not in cited(notebook, topic)
    edit.undo()

    run(FEBRUARY)

    assert dismissed.id in cited(notebook, topic)
