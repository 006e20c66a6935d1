"""The built-in engine's cards, on invented papers about orchards."""

from dataclasses import replace
from datetime import date

import pytest

from ckm_desktop.core.dates import Span
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import Knowledge, Window
from ckm_desktop.core.paper import Vote
from ckm_desktop.cycle.builtin.generator import BuiltInGenerator
from ckm_desktop.cycle.engine import Brief
from ckm_desktop.text.abstract import parse
from tests.cycle.conftest import DECEMBER
from tests.support.builders import add_hypothesis, add_topic, paper
from tests.support.embedding import use_model

PROPOSAL = "We propose {}, a method that counts apples hidden behind leaves by {}."
FAILURE = "We find that current counters fail on apples hidden behind dense leaves."


def counter(number, name, means, subtitle="Counting Apples Hidden behind Leaves", **more):
    problem = "However, existing counters struggle with apples hidden behind dense leaves."
    abstract = f"Growers count their fruit. {problem} {PROPOSAL.format(name, means)}"
    return paper(number, f"{name}: {subtitle}", abstract, **more)


def trial(number, treatment, outcome="knee pain", group="older runners", verb="reduced"):
    return paper(
        number,
        f"Effect of {treatment} on {outcome} in {group}",
        f"We randomised eighty {group} to {treatment} or placebo for twelve weeks. "
        f"Daily {treatment} {verb} {outcome} among {group} within twelve weeks.",
    )


LEAFPEEK = counter(1, "LeafPeek", "fusing thermal frames taken at dusk")
STUDY = paper(
    2,
    "Why Do Counters Miss Apples behind Dense Leaves?",
    f"Harvest plans rest on counts. We examine six counters in four orchards. {FAILURE}",
)
BENCHMARK = paper(
    3,
    "CanopyBench: Counting Apples Hidden behind Leaves",
    "Harvest plans rest on counts. We introduce CanopyBench, a benchmark for counting apples "
    f"hidden behind leaves in ninety orchards. {FAILURE}",
)


@pytest.fixture
def draft(workspace, notebook):
    def draft(*papers, votes=None, earlier=(), count=3):
        topic = add_topic(notebook, f"orchards {len(notebook.topics.visible())}", papers)
        notebook.reading.set_votes(topic.id, votes or {})
        brief = Brief(
            topic=topic,
            window=Window(1, Span(date(2024, 1, 1), DECEMBER)),
            knowledge=Knowledge(),
            changes=(),
            recent=papers,
            papers={each.id: each for each in papers},
            running_summary="",
            earlier=[add_hypothesis(notebook, topic, card) for card in earlier],
            compute="",
        )
        return BuiltInGenerator(workspace).propose(brief, count, Job()).cards

    return draft


@pytest.mark.parametrize("by_meaning", [False, True])
def test_a_method_is_put_to_a_failure_in_the_authors_words(draft, workspace, by_meaning):
    if by_meaning:
        use_model(workspace)
    [card] = draft(LEAFPEEK, STUDY)
    assert card.title == "LeafPeek as a remedy: dense leaves"
    assert card.sources == (LEAFPEEK.id, STUDY.id)
    assert f"“{FAILURE}”" in card.problem
    assert PROPOSAL.format("LeafPeek", "fusing thermal frames taken at dusk") in card.rationale
    assert (card.novelty, card.feasibility, card.impact) == (None, None, None)


def test_a_method_is_tried_on_a_benchmark_once(draft):
    [card] = draft(LEAFPEEK, BENCHMARK)
    assert card.title == "Does LeafPeek hold up on CanopyBench?"
    assert draft(LEAFPEEK, BENCHMARK, earlier=[card]) == ()


@pytest.mark.parametrize(
    "changes",
    [
        {"abstract": f"{LEAFPEEK.abstract} It leads on CanopyBench."},
        {"published": date(2024, 11, 1)},
        {"authors": ("Ada Quince",)},
        {"title": "A Survey of Counting Apples Hidden behind Leaves"},
        {"title": "LeafPeek: Counting Apples Hidden behind Leaves for Hydroponic Greenhouses"},
        {"title": "LeafPeek: Counting Apples Hidden behind Leaves from Audio"},
        {"title": "LeafPeek: Counting Apples Hidden behind Leaves from Video"},
        {"title": "LeafPeek: An Attack on Counting Apples, and an Attack on Leaves"},
        {"withdrawn": True},
    ],
)
def test_a_pair_that_has_met_or_does_not_fit_gets_no_card(draft, changes):
    assert draft(replace(LEAFPEEK, **changes), replace(BENCHMARK, authors=("Ada Quince",))) == ()


def test_a_benchmark_is_no_method_and_unrelated_papers_are_not_paired(draft):
    bees = paper(9, "HiveCam: Tracking Foragers", "We propose HiveCam, a tracker of foraging bees.")
    assert draft(BENCHMARK, STUDY, bees) == ()


@pytest.mark.parametrize(("close", "loose"), [(4, 5), (5, 4)])
def test_the_closer_method_wins_unless_the_user_saved_the_other(draft, close, loose):
    best = counter(close, "LeafPeek", "fusing thermal frames")
    other = counter(
        loose, "TwigScan", "sweeping a laser", "Counting Apples Hidden behind Leaves and Twigs"
    )
    for votes, winner in (
        ({}, best),
        ({other.id: Vote.SAVED}, other),
        ({best.id: Vote.DISMISSED}, other),
    ):
        assert draft(best, other, STUDY, votes=votes)[0].sources == (winner.id, STUDY.id)


def test_a_defence_is_put_to_an_attack_and_two_attacks_to_nothing(draft):
    def side(number, name, title, act):
        text = f"We propose {name}, which {act} apple counters with painted orchard decoys."
        return paper(
            number, f"{name}: {title}", f"Apple counters are vulnerable to decoy attacks. {text}"
        )

    attack = side(1, "DecoyRain", "Fooling Apple Counters with Painted Decoys", "attacks")
    rival = side(2, "PaintBall", "Fooling Apple Counters with Decoys", "attacks")
    defence = side(3, "TrueFruit", "Defending Apple Counters from Decoy Attacks", "hardens")

    assert [card.title for card in draft(attack, defence)] == [
        "Does TrueFruit withstand DecoyRain?"
    ]
    assert draft(attack, rival) == ()


def test_a_method_is_tried_in_a_setting_where_its_like_fall_short(draft):
    host = paper(
        7,
        "NetSight: Counting Apples Hidden behind Leaves under Hail Netting",
        "Growers count their fruit. However, existing counters fail under hail netting. "
        + PROPOSAL.format("NetSight", "polarised light"),
    )

    [card] = draft(LEAFPEEK, host)

    assert card.statement == "LeafPeek will keep its gain when applied to hail netting."
    assert "existing counters fail under hail netting" in card.rationale


def test_two_treatments_that_helped_are_tried_together(draft):
    [card] = draft(trial(1, "turmeric"), trial(2, "taping"))
    assert card.title == "Adding turmeric to taping"
    assert "for knee pain than" in card.statement


@pytest.mark.parametrize(
    "other",
    [
        trial(2, "taping", verb="did not reduce"),
        trial(2, "turmeric"),
        trial(2, "taping", outcome="snoring"),
        trial(2, "taping", group="older horses"),
        trial(2, "taping", verb="is expected to reduce"),
    ],
)
def test_trials_need_two_treatments_that_helped_one_outcome(draft, other):
    assert draft(trial(1, "turmeric"), other) == ()


def test_the_samples_cards_have_distinct_titles_and_no_later_source(notebook, topic, run):
    run(DECEMBER)
    cards = notebook.hypotheses.of_topic(topic.id)
    assert len({h.card.title for h in cards}) == len(cards) >= 3
    for each in cards:
        assert all(p.published <= each.generated for p in notebook.papers.many(each.card.sources))


def test_a_dash_typed_as_a_hyphen_is_no_part_of_a_name():
    abstract = "We propose a counter-termed LeafPeek-which finds the apples behind leaves."
    assert parse(paper(1, "Counting apples", abstract)).name == "LeafPeek"
