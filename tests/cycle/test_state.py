from datetime import date, timedelta
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from ckm_desktop.core.dates import DAY, Span
from ckm_desktop.core.job import InProcess, Job
from ckm_desktop.core.knowledge import Claim, ClaimKind, Evidence, Knowledge, Window
from ckm_desktop.core.topic import CyclePlan
from ckm_desktop.cycle import themes
from ckm_desktop.cycle import windows as timetable
from ckm_desktop.cycle.builtin.reader import BuiltInReader
from ckm_desktop.cycle.engine import Add, Citation, Confirm, Move, apply_edits
from ckm_desktop.cycle.step import ENTRIES, running_summary
from ckm_desktop.cycle.windows import current_knowledge
from ckm_desktop.text.sentences import sentences

PLAN = CyclePlan()
words = st.sampled_from(["alpha", "Alpha", "beta", "gamma"])
citations = st.lists(st.builds(Citation, words, words), min_size=1, max_size=3).map(tuple)
edits = st.one_of(
    st.builds(Add, words, st.sampled_from(ClaimKind), words, citations),
    st.builds(Confirm, st.sampled_from([1, 2]), citations),
    st.builds(Move, st.sampled_from([(1,), (1, 2)]), words),
)


def claim(number, theme="Theme", window=0, text=None, **fields):
    evidence = (Evidence(f"paper-{number}", "Quoted.", window),)
    text = text or f"Claim {number}"
    return Claim(number, theme, ClaimKind.FINDING, text, window, evidence, **fields)


def months(count):
    spans = timetable.spans(date(2024, 1, 1), date(2040, 1, 1), 1)[:count]
    return [Window(n, span, papers=20, summary=f"Summary {n}") for n, span in enumerate(spans)]


@given(st.lists(edits, max_size=12))
def test_no_edit_loses_a_claim_evidence_or_the_users_marks(proposed):
    before = Knowledge((claim(1, rewording="Mine"), claim(2, pinned=True)))

    after = apply_edits(before, proposed, 1, 7)

    for old, new in zip(before.claims, after.claims, strict=False):
        assert (new.text, new.pinned, new.evidence[0]) == (old.text, old.pinned, old.evidence[0])
    assert [c.number for c in after.claims] == [1, 2, *range(7, 5 + len(after.claims))]
    assert all(0 < len(c.evidence) == len(set(c.evidence)) for c in after.claims)
    assert len({theme.lower() for theme in after.themes()}) == len(after.themes())


@given(st.dates(date(1995, 1, 1), date(2100, 1, 1)), st.integers(0, 900), st.integers(1, 24))
def test_windows_tile_the_period(start, days, width):
    spans = timetable.spans(start, start + timedelta(days), width)

    assert (spans[0].start, spans[-1].end) == (start, start + timedelta(days))
    assert all(earlier.end + DAY == later.start for earlier, later in pairwise(spans))
    assert all(1 <= span.days <= 39 * width for span in spans)


def test_a_short_remainder_joins_the_last_window():
    assert len(timetable.spans(date(2024, 1, 1), date(2025, 1, 1), 2)) == 6


def test_the_cap_scales_with_the_days_elapsed():
    spans = (Span(date(2024, 1, 1), date(2024, 1, 1) + timedelta(n - 1)) for n in (1, 7, 59, 400))

    assert [timetable.reading_cap(PLAN, span) for span in spans] == [2, 12, 96, 96]


def test_a_year_of_busy_days_asks_for_few_hypotheses():
    windows, asked = [], 0
    for number in range(1, 366):
        span = Span(*[date(2024, 1, 1) + timedelta(number)] * 2)
        quota = timetable.hypothesis_quota(PLAN, [*windows, Window(number, span, papers=2)])
        windows.append(Window(number, span, papers=2, proposed=quota > 0))
        asked += quota

    assert asked == 22


def test_the_running_summary_is_bounded_and_reaches_back():
    lines = running_summary(months(150)).splitlines()

    assert len(lines) == ENTRIES
    assert lines[0].endswith("Summary 0")
    assert lines[-1].endswith("Summary 149")


def test_claims_recede_after_a_year_unless_pinned_or_disputed():
    knowledge = Knowledge(
        (claim(1), claim(2, pinned=True), claim(3), claim(4, window=13, contradicts=3))
    )

    assert len(current_knowledge(knowledge, months(12)).claims) == 4
    assert [c.number for c in current_knowledge(knowledge, months(14)).claims] == [2, 3, 4]


def test_a_sub_theme_that_never_grew_merges_into_the_nearest(workspace, topic):
    claims = [claim(n, "Caches", 5, "Evicting cache entries saves memory.") for n in (1, 2, 3)]
    claims += [claim(n, "Rewards", 5, "Reward ensembles resist hacking.") for n in (4, 5, 6)]
    knowledge = Knowledge((*claims, claim(7, "Hacking", text="Policies learn reward hacking.")))

    moves = themes.reorganise(
        topic, knowledge, months(6), BuiltInReader(workspace), InProcess(), Job()
    )

    assert moves == [Move((7,), "Rewards")]


def test_sentences_survive_abbreviations_and_decimals():
    parts = ["Lee et al. (2020) got 3.5% vs. GPT-4, e.g. On MATH.", "Why?", "$k$ is small."]

    assert sentences(" ".join(parts)) == parts
