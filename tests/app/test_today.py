from datetime import date, timedelta

import pytest
from markdown_it import MarkdownIt

from ckm_desktop.app.today import State, Totals, digest_markdown, gather_digest, mark_caught_up
from ckm_desktop.core.errors import CancelledError, SourceError
from ckm_desktop.core.knowledge import ChangeKind
from ckm_desktop.core.paper import Ranked
from ckm_desktop.core.topic import FetchOutcome, TopicKind
from ckm_desktop.library.reading_list import dismiss, mark_read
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
def topic(notebook):
    return add_topic(notebook)


def paper_ids(workspace):
    return [item.paper.id for item in gather_digest(workspace).papers]


def changes(workspace):
    return [
        (item.change.kind, item.change.claim.number) for item in gather_digest(workspace).changes
    ]


def test_it_stays_short_after_weeks_away(workspace, notebook, topic):
    bring_papers(workspace, topic, [paper(n) for n in range(1, 19)])
    for window in range(1, 31):
        publish(notebook, topic, window, [claim(window, window)])
    for _ in range(7):
        bring_card(workspace, topic)
    found = gather_digest(workspace)
    assert (len(found.papers), len(found.changes), len(found.cards)) == (10, 5, 3)
    assert found.totals == Totals(alerts=0, papers=18, changes=30, cards=7)


def test_a_paper_of_two_topics_appears_once_and_leaves_when_handled(workspace, notebook, topic):
    other = add_topic(notebook, "alignment")
    for each in (topic, other):
        bring_papers(workspace, each, [paper(1), paper(2)])
    assert paper_ids(workspace) == [paper(1).id, paper(2).id]
    dismiss(workspace, topic, paper(1).id)
    mark_read(workspace, [paper(2).id])
    assert paper_ids(workspace) == []
    assert notebook.reading.votes(other.id) == {}


def test_the_sample_comes_after_the_users_own_topics(workspace, notebook):
    sample, own = add_topic(notebook, "sample", kind=TopicKind.SAMPLE), add_topic(notebook)
    bring_papers(workspace, sample, [paper(1), paper(2)])
    bring_papers(workspace, own, [paper(3), paper(4)])
    for topic in (own, sample):
        bring_card(workspace, topic)
    found = gather_digest(workspace)
    assert [item.topic_id for item in found.papers] == [own.id] * 2 + [sample.id] * 2
    assert [card.topic_id for card in found.cards] == [own.id, sample.id]


def test_changes_lead_with_contradictions_and_leave_out_the_initial_reading(
    workspace, notebook, topic
):
    publish(notebook, topic, 0, [claim(1, 0), claim(2, 0)])
    assert changes(workspace) == []
    publish(notebook, topic, 1, [claim(2, 0, 1), claim(3, 1), claim(4, 1, contradicts=1)])
    expected = [(ChangeKind.CONTRADICTED, 4), (ChangeKind.CONFIRMED, 2), (ChangeKind.NEW, 3)]
    assert changes(workspace) == expected
    notebook.knowledge.update_claim(topic.id, 3, retracted=True)
    assert changes(workspace) == expected[:2]


def test_old_changes_give_way_to_the_latest_week(workspace, notebook, topic):
    publish(notebook, topic, 1, [claim(1, 1), claim(2, 1, contradicts=1)], date(2024, 11, 1))
    publish(notebook, topic, 2, [claim(3, 2)])
    assert [number for _, number in changes(workspace)] == [3, 2, 1]


def test_a_busy_topic_does_not_crowd_out_a_quiet_one(workspace, notebook, topic):
    quiet = add_topic(notebook, "quiet")
    publish(notebook, topic, 1, [claim(n, 1) for n in range(1, 20)])
    publish(notebook, quiet, 1, [claim(1, 1)])
    assert quiet.id in [item.topic_id for item in gather_digest(workspace).changes]


def test_catching_up_clears_the_news_but_not_the_alerts_and_can_be_undone(
    workspace, notebook, topic
):
    bring_papers(workspace, topic, [paper(1)])
    publish(notebook, topic, 1, [claim(1, 1)])
    bring_card(workspace, topic)
    bring_alert(workspace, topic)
    before = gather_digest(workspace)
    edit = mark_caught_up(workspace, before)
    assert gather_digest(workspace).totals == Totals(alerts=1, papers=0, changes=0, cards=0)
    assert notebook.reading.read_among([paper(1).id]) == set()
    edit.undo()
    assert gather_digest(workspace) == before


def test_what_arrives_after_a_briefing_survives_catching_up_with_it(workspace, notebook, topic):
    bring_papers(workspace, topic, [paper(5)])
    publish(notebook, topic, 1, [claim(1, 1)])
    seen = gather_digest(workspace)
    bring_papers(workspace, topic, [paper(2, published="2023-01-01")])
    publish(notebook, topic, 2, [claim(1, 1, 2)])
    card = bring_card(workspace, topic)
    mark_caught_up(workspace, seen)
    assert paper_ids(workspace) == [paper(2).id]
    assert changes(workspace) == [(ChangeKind.CONFIRMED, 1)]
    assert gather_digest(workspace).cards == [card]


def test_an_empty_day_says_why(workspace, notebook, topic):
    def state():
        [status] = gather_digest(workspace).statuses
        return status.state

    assert state() is State.NOT_RUN
    record_cycle(workspace, topic)
    assert state() is State.NOTHING_ANNOUNCED
    bring_papers(workspace, topic, [paper(1)], relevant=False)
    assert state() is State.NOTHING_RELEVANT
    bring_papers(workspace, topic, [paper(2)])
    mark_caught_up(workspace, gather_digest(workspace))
    assert state() is State.CAUGHT_UP
    tomorrow = workspace.today() + timedelta(days=1)
    workspace.today = lambda: tomorrow
    record_cycle(workspace, topic)
    assert state() is State.NOTHING_ANNOUNCED
    notebook.coverage.record_fetch(topic.id, tomorrow, FetchOutcome.STAND_BY, "arXiv was busy.")
    assert state() is State.INCOMPLETE
    record_cycle(workspace, topic, CancelledError())
    assert state() is State.INCOMPLETE
    notebook.topics.update(topic.id, paused=True)
    assert state() is State.PAUSED


def test_a_failure_is_shown_even_on_a_day_with_news(workspace, notebook, topic):
    bring_papers(workspace, add_topic(notebook, "other"), [paper(1)])
    record_cycle(workspace, topic, SourceError("arXiv is not answering; try later."))
    [status] = gather_digest(workspace).statuses
    assert (status.state, status.why) == (State.FAILED, "arXiv is not answering; try later.")


def test_a_trashed_topic_has_no_news(workspace, notebook, topic):
    bring_papers(workspace, topic, [paper(1)])
    publish(notebook, topic, 1, [claim(1, 1)])
    bring_card(workspace, topic)
    notebook.topics.update(topic.id, trashed=True)
    found = gather_digest(workspace)
    assert (found.summary, found.statuses) == ("", [])


def test_the_digest_keeps_outside_text_as_text(workspace, notebook):
    odd = "<img src=x> ![a](file:///a) [b](file:///b)"
    topic = add_topic(notebook, odd)
    bring_papers(workspace, topic, [paper(1, odd, odd)])
    publish(notebook, topic, 1, [claim(1, 1, text=odd)])
    bring_card(workspace, topic, odd)
    bring_alert(workspace, topic, odd)
    html = MarkdownIt().render(digest_markdown(gather_digest(workspace)))
    assert "<img" not in html
    assert html.count("href=") == html.count('href="https://arxiv.org/abs/')
    assert html.count("&lt;img src=x&gt; ![a](file:///a)") == 9


def test_the_command_prints_the_briefing_and_catches_up(ckm, workspace, topic):
    bring_papers(workspace, topic, [paper(1)])
    bring_alert(workspace, topic, "The overlap.")
    assert "> “The overlap.”" in ckm.run("today").stdout
    assert [item["id"] for item in ckm.json("today", "--caught-up")["papers"]] == [paper(1).id]
    assert ckm.json("today")["papers"] == []


def test_the_command_guides_a_notebook_with_no_topics(ckm):
    assert "ckm topic add" in ckm.run("today").stdout


def test_a_quiet_day_says_what_is_still_unread(workspace, topic):
    bring_papers(workspace, topic, [paper(1), paper(2)])
    mark_caught_up(workspace, gather_digest(workspace))
    [status] = gather_digest(workspace).statuses
    assert status.why.endswith("Its Unread list still has 2 papers.")


def test_papers_on_the_topic_are_never_called_not_close_enough(workspace, notebook, topic):
    bring_papers(workspace, topic, [paper(1)])
    notebook.reading.store_list(topic.id, [Ranked(paper(1), 0, "", on_topic=True)], recommended=())
    [status] = gather_digest(workspace).statuses
    assert status.state is State.CAUGHT_UP
    assert status.why.endswith("1 more paper on the topic, not yet read.")
