import pytest

from ckm_desktop.abstracts.aims import aims_named
from ckm_desktop.abstracts.names import comparisons
from ckm_desktop.abstracts.sketch import Genre, sketch
from tests.support.builders import paper

ABSTRACT = (
    "Summarisers are widely used. However, they are prone to hallucination on long reports. "
    "We propose Grounded Span Decoding (GSD), which reranks candidate spans by their overlap with "
    "the source. On the GovSum2 and BookEval benchmarks, GSD outperforms BeamX and other NLG "
    "methods in ROUGE-L, with Mistral-7B. Our code is available at github.com/example/gsd."
)


def test_an_abstract_falls_into_its_parts():
    found = sketch(paper(title="Grounded Decoding of Long Reports", abstract=ABSTRACT))

    assert (found.genre, found.name) == (Genre.METHOD, "GSD")
    assert found.problems == ("However, they are prone to hallucination on long reports.",)
    assert found.mechanism == "reranks candidate spans by their overlap with the source"
    assert [aim.action for aim in found.aims] == ["reduce hallucination"]
    assert set(found.datasets) == {"GovSum2", "BookEval"}
    assert found.baselines == ("BeamX",)
    assert (found.base_models, found.metrics) == (("Mistral-7B",), ("ROUGE-L",))
    assert found.releases_code


def test_what_an_abstract_does_not_say_is_empty():
    found = sketch(paper(title="Notes", abstract="Some thoughts on parsing."))

    assert not any([found.name, found.mechanism, found.aims, found.datasets, found.problems])


@pytest.mark.parametrize(
    ("title", "abstract", "genre"),
    [
        ("A Survey of Parsers", "We present a taxonomy.", Genre.SURVEY),
        ("Position Codes That Last", "We propose a code that shifts phases.", Genre.METHOD),
        ("Reports at Length", "We introduce RepQ, a benchmark for reports.", Genre.RESOURCE),
        ("An Evaluation of Parsers", "We design a protocol for parsers.", Genre.STUDY),
        ("Quiet Triggers", "We propose Hush, a backdoor attack on parsers.", Genre.STUDY),
    ],
)
def test_genres(title, abstract, genre):
    assert sketch(paper(title=title, abstract=abstract)).genre is genre


@pytest.mark.parametrize(
    ("abstract", "name"),
    [
        ("We note a flaw, and introduce penalised tuning (PenTune). PenTune works.", "PenTune"),
        ("We propose staged replay learning, which stores old batches.", "staged replay learning"),
        ("We propose a diverse low-rank adaptation (LoRA) ensemble. LoRA is cheap.", ""),
    ],
)
def test_a_paper_is_named_only_for_what_it_introduces(abstract, name):
    assert sketch(paper(title="On tuning", abstract=abstract)).name == name


def test_forgetting_is_no_fault_where_it_is_the_goal():
    found = sketch(paper(title="Selective Forgetting", abstract="We propose a way to unlearn."))

    assert found.aims == ()


def test_a_method_is_not_its_own_dataset():
    abstract = "We introduce KiteLM 2, which merges adapters. We test on the KiteLM benchmark."

    assert sketch(paper(title="KiteLM 2: Merged Adapters", abstract=abstract)).datasets == ()


@pytest.mark.parametrize(
    ("fault", "outcome"),
    [("data scarcity", "Less harm from data scarcity"), ("factual error", "Fewer factual errors")],
)
def test_an_outcome_can_be_measured(fault, outcome):
    assert [aim.outcome for aim in aims_named(fault)] == [outcome]


@pytest.mark.parametrize(
    "text", ["these gaps", "tool usage", "hallucination detection", "word error rate"]
)
def test_what_only_looks_like_an_aim(text):
    assert aims_named(text) == ()


@pytest.mark.parametrize(
    ("sentence", "pairs"),
    [
        ("KTO clearly outperforms DPO and IPO.", {("KTO", "DPO"), ("KTO", "IPO")}),
        ("DPO still lags behind PPO on code.", {("PPO", "DPO")}),
        ("DPO does not outperform PPO.", set()),
    ],
)
def test_who_beats_whom(sentence, pairs):
    assert comparisons(sentence) == pairs
