import pytest
from hypothesis import given
from hypothesis import strategies as st

from ckm_desktop.abstracts.clauses import MOST_WORDS, without_praise
from ckm_desktop.abstracts.mechanism import Site, gloss, mechanism, site


@pytest.mark.parametrize(
    ("proposal", "clause"),
    [
        (
            "We propose Kite, which prunes cached keys by their age, thereby saving memory.",
            "prunes cached keys by their age",
        ),
        (
            "We propose Kite, which braids parallel drafts into one answer.",
            "braids parallel drafts into one answer",
        ),
        (
            "We propose Kite, a method that leverages syntax trees of the source sentence.",
            "uses syntax trees of the source sentence",
        ),
        (
            "We cluster old examples by topic and replay the centre of each cluster.",
            "clusters old examples by topic and replays the centre of each cluster",
        ),
        (
            "We propose Kite, first training several rankers, then averaging their weights.",
            "trains several rankers and averages their weights",
        ),
        (
            "We propose Kite, whose loss cancels the effect of flipped labels.",
            "uses a loss that cancels the effect of flipped labels",
        ),
        (
            "We apply transfer learning to a parser trained on old newspapers.",
            "applies transfer learning to a parser trained on old newspapers",
        ),
        (
            "We design a novel contrastive loss to separate rare senses.",
            "uses a contrastive loss to separate rare senses",
        ),
        (
            "We propose Kite, which merges adapters in weight space at three distinct stages.",
            "merges adapters in weight space",
        ),
    ],
)
def test_a_mechanism_can_follow_which(proposal, clause):
    assert mechanism([proposal], "Kite", "") == clause


@pytest.mark.parametrize(
    "proposal",
    [
        "We propose Kite, which outperforms all earlier systems on long documents.",
        "We propose Kite, which uses these signals to guide the search.",
        "We propose Kite, which combines two key components for parsing.",
        "We propose Kite, which leverages the power of large language models.",
        "We propose Kite, which replaces the trainable gating function.",
        "We propose Kite, which brings over 10 points of improvement in parsing.",
        "We propose Kite, a method based on learning alignment from parallel data.",
        "We propose Kite, where the root node is the question.",
        "We propose Kite, which models are also online parsers of web pages.",
    ],
)
def test_a_boast_or_a_fragment_is_no_mechanism(proposal):
    assert mechanism([proposal], "Kite", "") == ""


@given(st.lists(st.sampled_from("We propose Kite , which uses and to by ( ) a the prunes".split())))  # noqa: SIM905
def test_any_words_give_a_short_clause_or_none(words):
    assert len(mechanism([" ".join(words)], "Kite", "").split()) <= MOST_WORDS


def test_a_gloss_says_what_a_name_stands_for():
    proposal = "We present DeskBench, the first benchmark for agents that file reports."

    assert gloss(proposal, "DeskBench") == "a benchmark for agents that file reports"


@pytest.mark.parametrize("pair", ["flexibly and efficiently", "effectively yet cheaply"])
def test_praise_takes_its_conjunction_with_it(pair):
    assert without_praise(f"a tool that {pair} updates LLMs") == "a tool that updates LLMs"


def test_the_article_agrees_once_the_praise_is_gone():
    assert without_praise("a novel RL method, an innovative filter") == "an RL method, a filter"


def test_a_site_must_stand_out():
    assert site("adds a penalty to the loss") is Site.OBJECTIVE
    assert site("adds a penalty to the reward") is None
