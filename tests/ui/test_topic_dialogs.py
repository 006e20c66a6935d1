from dataclasses import replace

import pytest
from PySide6.QtCore import Qt

from ckm_desktop.core.source import Source
from ckm_desktop.core.topic import Schedule
from ckm_desktop.library.topic_query import build_query
from ckm_desktop.library.topics import draft_topic
from ckm_desktop.ui.library.adding import AddPaperDialog
from ckm_desktop.ui.topics import preview
from ckm_desktop.ui.topics.dialogs import NewTopicDialog, TopicSettingsDialog
from tests.support.builders import add_topic, paper


@pytest.fixture(autouse=True)
def server(arxiv_server, monkeypatch):
    monkeypatch.setattr(preview, "TYPING_PAUSE_MS", 20)
    arxiv_server.papers = [paper(1, published="2024-12-01"), paper(2, "Jailbreaks", "Attacks.")]
    return arxiv_server


@pytest.fixture
def started(context, monkeypatch):
    topics = []
    monkeypatch.setattr(context, "run_topic", topics.append)
    return topics


def test_a_name_gives_a_query_and_a_preview_and_enter_tracks_it(
    context, qtbot, show, settle, server, started
):
    dialog = show(NewTopicDialog(context))
    assert not dialog.track.isEnabled()
    dialog.name.setText("rew")
    dialog.name.setText("reward models")
    qtbot.waitUntil(lambda: "no cost" in dialog.cost.text(), timeout=30_000)
    assert dialog.query.toPlainText() == build_query("reward models")
    assert [row.id for row in dialog.preview.papers.rows] == [paper(1).id]
    assert len(server.requests) == 1
    qtbot.keyClick(dialog.name, Qt.Key.Key_Return)
    settle()
    assert started == context.notebook.topics.visible() != []


def test_the_other_reading_of_without_is_one_click_away(context, show, qtbot):
    dialog = show(NewTopicDialog(context))
    dialog.name.setText("web agents without games")
    qtbot.waitUntil(lambda: "exclusion" in dialog.reading.text(), timeout=30_000)
    dialog.other_reading.click()
    qtbot.waitUntil(lambda: "phrase" in dialog.reading.text(), timeout=30_000)
    assert 'all:"without games"' in dialog.query.toPlainText()


def test_a_topics_settings_offer_the_other_reading_too(context, show, settle):
    topic = context.notebook.topics.add(draft_topic(context.workspace, "web agents without games"))
    dialog = show(TopicSettingsDialog(context, topic))
    assert dialog.other_reading.isVisible()
    dialog.other_reading.click()
    settle()
    assert "phrase" in dialog.reading.text()
    dialog.name.setText("Agents")
    settle()
    assert not dialog.other_reading.isVisible()
    dialog.save.click()
    settle()
    assert 'all:"without games"' in context.notebook.topics.get(topic.id).query


def test_an_edited_query_outlives_the_name(context, show, settle, started):
    context.notebook.papers.add([paper(1)])
    dialog = show(NewTopicDialog(context, seeds=[paper(1).id]))
    dialog.query.setPlainText("jailbreaks")
    dialog.name.setText("Safety")
    dialog.seeds.setText("arXiv: 2401.00002")
    dialog.source.setCurrentText("My library (offline)")
    dialog.track.click()
    settle()
    [topic] = started
    assert (topic.name, topic.query, topic.source) == ("Safety", "jailbreaks", Source.LIBRARY)
    assert len(context.notebook.reading.votes(topic.id)) == 2


def test_a_failed_preview_can_be_tried_again(context, qtbot, show, settle, server):
    server.faults.append("403")
    dialog = show(NewTopicDialog(context))
    dialog.name.setText("reward models")
    qtbot.waitUntil(lambda: "refused" in dialog.preview.message.text.text(), timeout=30_000)
    assert dialog.track.isEnabled()
    dialog.preview.message.button.click()
    settle()
    assert dialog.preview.summary.text() == "1 paper in the last 12 months."


def test_a_taken_name_keeps_the_dialog_open(context, show, settle, started):
    add_topic(context.notebook)
    dialog = show(NewTopicDialog(context))
    dialog.name.setText("Reward Models")
    dialog.track.click()
    settle()
    assert "already a topic" in dialog.error.text()
    assert (dialog.isVisible(), started) == (True, [])


def test_settings_are_checked_saved_and_undone(context, show, settle):
    topic = add_topic(context.notebook)
    dialog = show(TopicSettingsDialog(context, topic))
    dialog.query.setPlainText("(rewards")
    dialog.schedule.setCurrentText("Weekly")
    dialog.numbers["window_papers"].setValue(10)
    dialog.save.click()
    settle()
    assert "unclosed bracket" in dialog.error.text()
    dialog.query.setPlainText("rewards")
    dialog.save.click()
    settle()
    plan = replace(topic.plan, window_papers=10)
    edited = replace(topic, query="rewards", schedule=Schedule.WEEKLY, plan=plan)
    assert context.notebook.topics.get(topic.id) == edited
    context.undo()
    settle()
    assert context.notebook.topics.get(topic.id) == topic


def test_a_paper_is_added_by_its_link(context, show, settle):
    dialog = show(AddPaperDialog(context))
    for reference in ("nonsense", "https://arxiv.org/abs/2401.00002"):
        dialog.references.setText(reference)
        dialog.add.click()
        settle()
    assert [found.title for found in context.notebook.papers.all()] == ["Jailbreaks"]
