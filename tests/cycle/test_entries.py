"""Entries, reworded claims and tensions, on a few papers whose every sentence is known."""

from dataclasses import replace
from datetime import date

import pytest

from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import ASIDE_THEME, Claim, ClaimKind, Evidence, Knowledge
from ckm_desktop.core.settings import Role
from ckm_desktop.cycle.engine import Excerpt, apply_reading
from ckm_desktop.cycle.entries import entries
from ckm_desktop.cycle.files import pin_claim, retract_claim, reword_claim
from ckm_desktop.cycle.pages import Edition, changes_page, claim_with_evidence, theme_page
from ckm_desktop.cycle.running import reader_for, reread, run_cycle
from tests.cycle.conftest import APRIL, FEBRUARY, prompts, rlhf_topic
from tests.support import scripted_engine as script
from tests.support.builders import paper
from tests.support.model_server import Fault

TRIM = replace(
    paper(
        1,
        "Trim: reward models without length bias",
        "Reward models prefer long answers. We propose Trim, which gives length a separate head. "
        "We test Llama-2-7B on the HH-RLHF dataset. Penalising length raises win rates by 12%. "
        "Trim still fails on code. Our code is available at https://github.com/lab/trim.",
    ),
    published=date(2023, 11, 1),
)
CLIP = replace(
    paper(
        2,
        "Clipping the reward of long answers",
        "We clip the reward of long answers, also for code. Penalising length raises win rates by "
        "5%. Human raters truly prefer long answers to hard questions.",
    ),
    published=date(2024, 2, 1),
)
LATER = replace(
    paper(3, "Reward and length in dialogue", "In dialogue, reward for length is harmless."),
    published=date(2024, 4, 1),
)
RESULT = "Penalising length raises win rates by 12%."
SHARED = "Penalising length raises win rates."
TRIM_ENTRY = script.entry(
    1,
    ("Trim gives length its own head.", 2),
    (RESULT, 4),
    ("Trim fails on code.", 5),
    name="Trim",
    datasets=["HH-RLHF", "UltraFeedback"],
    models=["Llama 2 7B", "Llama-3"],
)
CLIP_ENTRY = script.entry(
    1, ("Long answers' reward is clipped.", 1), ("Raters prefer long answers.", 3), theme=""
)
APPROACH, FINDING, GAP = 1, 2, 3  # the numbers of Trim's claims


@pytest.fixture
def topic(notebook):
    return rlhf_topic(notebook, [TRIM, CLIP, LATER])


@pytest.fixture
def said(workspace, server):
    """What the reading model answers, by schema. A test changes it before it runs the topic."""
    engines = {Role.EXTRACT: workspace.settings.engine(Role.EXTRACT)}
    workspace.notebook.preferences.save_settings(replace(workspace.settings, engines=engines))
    answers = {
        "Notes": {"papers": [TRIM_ENTRY]},
        "Update": {"papers": [CLIP_ENTRY]},
        "Comparison": {"tensions": []},
    }

    def answer(call):
        usual, given = script.scripted_engine(call), answers.get(call.schema_name, {})
        return given if isinstance(given, Fault) else usual | given

    server.answer = answer
    return answers


@pytest.fixture
def edition(notebook, topic):
    return lambda window=None: Edition.load(notebook, topic.id, window)


def confirming(wording):
    return [{"claim": FINDING, "paper": 1, "sentences": [2], "wording": wording}]


def dispute(**fields):
    """In the second window's comparison, paper 1 is Clip and paper 2 is Trim."""
    sides = {
        "one": script.position("Penalising length wins 12% more.", (2, 4)),
        "other": script.position("Raters want long answers.", (1, 3)),
    }
    return script.tension("Is a preference for length a bias?", **sides) | fields


def test_an_entry_has_each_part_with_its_quotation_and_no_name_that_the_paper_lacks(
    run, said, edition
):
    run(FEBRUARY)

    entry = edition().entries[TRIM.id]
    assert (entry.name, entry.result.text) == ("Trim", RESULT)
    assert [each.text for each in (*entry.datasets, *entry.models)] == ["HH-RLHF", "Llama 2 7B"]
    assert entry.code.text == "https://github.com/lab/trim"
    for statements in entry.parts.values():
        assert [item.quote in TRIM.abstract for s in statements for item in s.evidence] == [True]
    assert edition().entries[CLIP.id].limitation is None
    assert list(edition(0).entries) == [TRIM.id]


@pytest.mark.parametrize(
    ("result", "text", "quotes", "dropped"),
    [
        (("Trim wins 12% more.", 2), "Trim wins 12% more.", 2, 0),
        (("Trim wins 21% more.", 4), RESULT, 1, 1),
        (("Trim wins more, as Smith et al. (2021) foresaw.", 4), RESULT, 1, 1),
        (("Trim wins more.", 99), None, 0, 1),
    ],
)
def test_a_figure_finds_its_sentence_or_the_authors_words_take_over(
    workspace, topic, said, result, text, quotes, dropped
):
    said["Notes"] = {"papers": [script.entry(1, ("Trim adds a head.", 2), result)]}

    reading = reader_for(workspace, topic).initialise(topic, [Excerpt(TRIM)], Job())

    [entry] = entries(apply_reading(Knowledge(), reading, 0, 1), {TRIM.id: TRIM})
    kept = entry.result
    assert ((kept.text, len(kept.evidence)) if kept else (None, 0)) == (text, quotes)
    assert reading.dropped == dropped


def test_a_confirmed_claim_is_reworded_and_earlier_states_keep_their_wording(
    notebook, topic, run, said, edition
):
    said["Update"]["confirmed"] = confirming(SHARED)

    run(FEBRUARY)

    now, before = (edition(window).knowledge.by_number()[FINDING] for window in (1, 0))
    assert (now.text, now.paper_ids) == (SHARED, (TRIM.id, CLIP.id))
    assert (before.text, before.paper_ids, before.first_wording) == (RESULT, (TRIM.id,), None)
    own = edition().entries[TRIM.id].result
    assert (own.text, own.paper_ids) == (RESULT, (TRIM.id,))
    page = theme_page(edition(), now.theme, claim_with_evidence)
    assert f"{SHARED} *(C2; 2 papers)*" in page
    assert f"{RESULT} *(C2)*" in page


@pytest.mark.parametrize("wording", ["", RESULT, "Penalising length gains 5%."])
def test_one_papers_figure_is_never_backed_by_two(run, said, edition, wording):
    said["Update"]["confirmed"] = confirming(wording)

    window = run(FEBRUARY)[-1]

    claim = edition().knowledge.by_number()[FINDING]
    assert (claim.text, claim.paper_ids, window.dropped) == (RESULT, (TRIM.id,), 1)


@pytest.mark.parametrize(
    ("own", "papers"), [("Short is better.", 2), ("Short is 12% better.", 1), (None, 1)]
)
def test_the_users_wording_or_pin_wins(workspace, topic, run, said, edition, own, papers):
    run(date(2023, 12, 31))
    if own:
        reword_claim(workspace, topic, FINDING, own)
    else:
        pin_claim(workspace, topic, FINDING)
    said["Update"]["confirmed"] = confirming(SHARED)

    run(FEBRUARY)

    claim = edition().knowledge.by_number()[FINDING]
    assert (claim.text, len(claim.paper_ids)) == (own or RESULT, papers)
    assert edition().entries[TRIM.id].result.text == (own or RESULT)


def test_open_problems_are_in_view_and_can_be_answered_or_findings_contradicted(
    run, said, server, edition
):
    said["Update"] |= {
        "answered": [{"claim": GAP, "paper": 1}, {"claim": 999, "paper": 1}],
        "contradicted": [{"claim": FINDING, "paper": 1}, {"claim": APPROACH, "paper": 7}],
    }

    window = run(FEBRUARY)[-1]

    assert script.known_claims(prompts(server, "Update")[0], "Open problems") == [GAP]
    assert [claim.number for claim in edition(0).knowledge.open_problems] == [GAP]
    assert edition().knowledge.open_problems == []
    [(old, new)] = edition().knowledge.conflicts()
    assert (old.number, new.text, window.dropped) == (FINDING, "Raters prefer long answers.", 2)


@pytest.mark.parametrize(("off_topic", "believed"), [([1], True), ([1, 98, 99], False)])
def test_a_paper_that_only_mentions_the_topic_is_filed_apart(
    run, said, edition, off_topic, believed
):
    said["Update"]["off_topic"] = off_topic

    run(FEBRUARY)

    assert (edition().entries[CLIP.id].theme == ASIDE_THEME) == believed


def test_a_tension_across_windows_keeps_both_sides_quotations(run, said, edition):
    said["Comparison"]["tensions"] = [dispute(reason="Only 30% of questions are hard.")]

    run(FEBRUARY)

    [tension] = edition().knowledge.standing_tensions
    assert [side.paper_ids for side in tension.sides] == [(TRIM.id,), (CLIP.id,)]
    assert (tension.one.evidence[0].quote, tension.reason) == (RESULT, "")
    assert edition(0).knowledge.tensions == ()
    assert tension.question in changes_page(edition(), claim_with_evidence)


@pytest.mark.parametrize(
    "other",
    [
        script.position("Raters want answers 3x as long.", (1, 3)),
        script.position("Paper 1 says otherwise.", (1, 3)),
        script.position("Trim fails on code.", (2, 5)),
        script.position("Raters want long answers.", (9, 1)),
    ],
)
def test_a_tension_that_its_quotations_do_not_bear_out_is_dropped(run, said, edition, other):
    said["Comparison"]["tensions"] = [dispute(other=other)]

    window = run(FEBRUARY)[-1]

    assert (edition().knowledge.tensions, window.dropped) == ((), 1)


def test_a_tension_is_revised_and_falls_with_a_retracted_side(
    workspace, topic, run, said, server, edition
):
    said["Comparison"]["tensions"] = [dispute()]
    run(FEBRUARY)

    def revising(call):
        if call.schema_name != "Comparison":
            return script.scripted_engine(call)
        numbers = {title: number for number, title, _ in script.shown_papers(call.material)}
        one = script.position("Penalising length helps.", (numbers[TRIM.title], 4))
        other = script.position("Length is harmless in dialogue.", (numbers[LATER.title], 1))
        return {"tensions": [script.tension("When?", one, other, revises=1)], "agreements": []}

    server.answer = revising
    run(APRIL)

    assert "1: Is a preference for length a bias?" in prompts(server, "Comparison")[-1]
    assert [t.paper_ids[1] for w in (1, 2) for t in edition(w).knowledge.tensions] == [
        CLIP.id,
        LATER.id,
    ]
    retract_claim(workspace, topic, FINDING)
    assert edition().knowledge.standing_tensions == []
    assert edition().entries[TRIM.id].result is None


@pytest.mark.parametrize(("text", "kept"), [(SHARED, True), (RESULT.replace("12", "5"), False)])
def test_an_agreement_has_no_figure_of_one_paper_alone(run, said, edition, text, kept):
    said["Comparison"]["agreements"] = [script.position(text, (1, 2), (2, 4))]

    run(FEBRUARY)

    shared = [claim.text for claim in edition().knowledge.claims if len(claim.paper_ids) == 2]
    assert shared == [text] * kept


def test_a_failed_comparison_does_not_hold_up_the_reading(run, said, edition):
    said["Comparison"], job = Fault.invalid_json(), Job()

    run(FEBRUARY, job)

    assert set(edition().entries) == {TRIM.id, CLIP.id}
    assert any("could not compare" in notice for notice in job.progress.notices)


def test_with_no_model_entries_are_the_authors_sentences(workspace, notebook, topic, edition):
    run_cycle(workspace, topic, FEBRUARY, Job())

    entry = edition().entries[TRIM.id]
    assert entry.approach.text == "We propose Trim, which gives length a separate head."
    assert (entry.name, [each.text for each in entry.datasets]) == ("Trim", ["HH-RLHF"])
    assert entry.code.text == "https://github.com/lab/trim"
    assert edition().knowledge.tensions == ()


def test_rereading_replaces_notes_and_tensions(workspace, topic, run, said, edition):
    said["Comparison"]["tensions"] = [dispute()]
    run(FEBRUARY)
    workspace.notebook.preferences.save_settings(replace(workspace.settings, engines={}))

    reread(workspace, topic, Job())

    assert edition().knowledge.tensions == ()
    assert edition().entries[TRIM.id].models == ()


def test_a_claim_of_two_papers_from_the_release_gives_each_only_its_own_words():
    quotes = {TRIM.id: RESULT, CLIP.id: "Penalising length raises win rates by 5%."}
    evidence = tuple(Evidence(key, quote, 1) for key, quote in quotes.items())
    knowledge = Knowledge((Claim(1, "Length", ClaimKind.FINDING, RESULT, 1, evidence),))
    papers = {each.id: each for each in (TRIM, CLIP)}

    found = entries(knowledge, papers)

    assert {entry.paper.id: entry.result.text for entry in found} == quotes
    assert found[0].approach.text.startswith("We propose Trim")
    assert "not all give its figures" in Edition(knowledge, [], papers).marks(knowledge.claims[0])
