from contextlib import suppress
from datetime import date, timedelta
from itertools import accumulate, pairwise
from pathlib import PureWindowsPath

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from ckm_desktop.core.dates import DAY
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.knowledge import Window
from ckm_desktop.core.strings import file_stem
from ckm_desktop.core.topic import CyclePlan, Topic
from ckm_desktop.cycle import files, windows
from ckm_desktop.cycle.files import sync_files
from ckm_desktop.hypotheses import edits
from ckm_desktop.library import reading_list
from ckm_desktop.library.formats.entry import read_date
from tests.support.builders import add_hypothesis, add_topic, paper
from tests.support.contents import contents
from tests.support.mornings import claim, publish

TEXT = st.text(max_size=12)
NUMBER = st.sampled_from([1, 2])
# Each is a function and its arguments after the workspace; None stands for the topic.
USER_EDITS = st.one_of(
    st.tuples(st.just(files.reword_claim), st.none(), NUMBER, TEXT),
    st.tuples(
        st.sampled_from([files.pin_claim, files.retract_claim]), st.none(), NUMBER, st.booleans()
    ),
    st.tuples(
        st.sampled_from([reading_list.save, reading_list.dismiss]),
        st.none(),
        st.just(paper(901).id),
    ),
    st.tuples(st.just(reading_list.write_note), st.just(paper(901).id), TEXT),
    st.tuples(st.sampled_from([edits.promote, edits.discard, edits.reopen]), st.just(1)),
    st.tuples(st.sampled_from([edits.set_notes, edits.set_result]), st.just(1), TEXT),
)


@pytest.fixture
def topic(notebook):
    topic = add_topic(notebook, papers=[paper(901)])
    publish(notebook, topic, 1, [claim(1, 1), claim(2, 1)])
    add_hypothesis(notebook, topic)
    sync_files(notebook, topic)
    return topic


@settings(max_examples=40, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(USER_EDITS, max_size=6))
@example([(reading_list.dismiss, None, paper(901).id), (files.pin_claim, None, 2, False)])
def test_undoing_any_edits_brings_back_every_row_and_file(workspace, topic, wanted):
    before, made = contents(workspace.notebook.folder), []
    for function, *arguments in wanted:
        with suppress(CkmError):
            made.append(function(workspace, *(topic if a is None else a for a in arguments)))
    for edit in reversed(made):
        edit.undo()
        if edit.label.endswith("Paper"):  # the app follows a vote, and its undo, in the background
            sync_files(workspace.notebook, topic)
    assert contents(workspace.notebook.folder) == before


@given(
    st.dates(date(1991, 1, 1), date(2100, 1, 1)),
    st.lists(st.integers(-90, 400), min_size=1, max_size=8),
    st.integers(1, 24),
)
def test_runs_on_any_days_leave_no_day_out_and_never_go_back(since, moves, months):
    topic = Topic(1, "Topic", "all:a", since, since, plan=CyclePlan(window_months=months))
    days, done = [since + timedelta(move) for move in accumulate([0, *moves])], []
    for day in days:
        done += [Window(len(done), span) for span in windows.spans_ahead(topic, done, day)]

    assert (done[0].span.start, done[-1].span.end) == (since, max(days))
    for earlier, later in pairwise(window.span for window in done):
        assert later.start in (earlier.end, earlier.end + DAY)
        assert later.end >= later.start


@given(st.text(st.sampled_from("./\\: \0") | st.characters()) | st.sampled_from(["CON", "aux."]))
def test_any_text_gives_a_plain_file_name(text):
    name = f"{file_stem(text)}.conflict-1.md"
    assert name.removesuffix(".conflict-1.md").replace("-", "").isalnum()
    assert not PureWindowsPath(name).is_reserved()
    assert len(name.encode()) < 255


@given(
    st.dates(date(1900, 1, 1), date(2099, 12, 31)),
    st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d %B %Y", "%b %d, %Y", "%Y-%m", "%Y"]),
)
def test_a_date_however_written_is_never_read_as_earlier(day, form):
    read, precision = read_date(day.strftime(form))
    assert day <= read <= date(day.year, 12, 31)
    assert precision != "day" or read == day
