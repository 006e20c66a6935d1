import pytest

from ckm_desktop.app.today import State
from ckm_desktop.core.errors import SourceError
from ckm_desktop.core.paper import Vote
from ckm_desktop.ui.base.actions import Place, Tab
from ckm_desktop.ui.shell.today import TodayPage
from tests.support.builders import add_topic, paper
from tests.support.mornings import (
    bring_alert,
    bring_card,
    bring_papers,
    claim,
    publish,
    record_cycle,
)


@pytest.fixture
def topic(workspace, notebook):
    topic = add_topic(notebook)
    bring_papers(workspace, topic, [paper(n) for n in range(1, 5)])
    return topic


def test_one_key_saves_dismisses_or_reads_each_paper(topic, context, show, qtbot, settle, notebook):
    page = show(TodayPage(context))
    handled = []
    for key in "sdr":
        handled.append(page.item.paper.id)
        qtbot.keyClick(page.list, key)
        settle()
    assert notebook.reading.votes(topic.id) == {handled[0]: Vote.SAVED, handled[1]: Vote.DISMISSED}
    assert handled[2] in notebook.reading.read_among(handled)
    assert len(page.digest.papers) == 1


def test_catching_up_empties_the_page_until_undone(topic, context, show, qtbot, settle):
    page = show(TodayPage(context))
    qtbot.keyClick(page.list, "m")
    settle()
    assert page.status.isVisible()
    assert page.status.title.text() == State.CAUGHT_UP
    context.undo()
    settle()
    assert page.item.paper.id == paper(1).id


@pytest.mark.parametrize(("key", "confirmed"), [("y", True), ("n", False), ("d", None)])
def test_an_alert_quotes_the_overlap_and_takes_an_answer(
    topic, context, workspace, show, qtbot, settle, key, confirmed
):
    pilot = bring_alert(workspace, topic, "The overlapping sentence.")
    page = show(TodayPage(context))
    assert "“The overlapping sentence.”" in page.view.toPlainText()
    qtbot.keyClick(page.list, key)
    settle()
    [match] = workspace.notebook.verdicts.matches([pilot.id])
    assert (match.confirmed, page.digest.alerts) == (confirmed, [])
    assert workspace.notebook.reading.votes(topic.id) == {}


def test_enter_opens_each_item_in_its_topic(topic, context, workspace, notebook, show, qtbot):
    publish(notebook, topic, 1, [claim(7, 1)])
    card = bring_card(workspace, topic)
    page = show(TodayPage(context))
    places = []
    context.navigated.connect(places.append)
    qtbot.keyClicks(page.list, "\rjjjj\rj\r")
    assert places == [
        Place(topic.id, Tab.PAPERS, paper(1).id),
        Place(topic.id, Tab.KNOWLEDGE, 7),
        Place(topic.id, Tab.HYPOTHESES, card.id),
    ]


def test_a_failed_update_is_told_above_the_news(topic, context, workspace, show):
    record_cycle(workspace, topic, SourceError("No network."))
    assert show(TodayPage(context)).summary.text() == "1 failed update · 4 new papers"


def test_the_digest_is_exported(topic, context, show, qtbot, settle, saved_file):
    qtbot.keyClick(show(TodayPage(context)).list, "e")
    settle()
    assert saved_file.read_text(encoding="utf-8").startswith("# Today, 2025-01-15\n\n4 new papers.")


def test_a_number_goes_to_its_section(topic, context, workspace, show, qtbot):
    card = bring_card(workspace, topic)
    page = show(TodayPage(context))
    qtbot.keyClick(page.list, "4")
    assert page.item == card
    qtbot.keyClicks(page.list, "21")
    assert page.item.paper.id == paper(1).id
    assert [name for name, jump in page.jumps.items() if not jump.isEnabled()] == [
        "Alerts",
        "Changes",
    ]


def test_news_that_arrives_in_stages_is_shown_from_its_top(
    context, workspace, notebook, show, settle
):
    topic = add_topic(notebook)
    page = show(TodayPage(context))
    publish(notebook, topic, 1, [claim(7, 1)])
    context.announce()
    settle()
    assert page.item.change.claim.number == 7
    pilot = bring_alert(workspace, topic)
    context.announce()
    settle()
    assert page.item.hypothesis.id == pilot.id
    assert page.item.paper.abstract in page.view.toPlainText()


def test_a_failed_update_is_not_called_a_quiet_day(context, workspace, notebook, show):
    record_cycle(workspace, add_topic(notebook), SourceError("No network."))
    assert show(TodayPage(context)).list.rows[0].title == "Topics"
