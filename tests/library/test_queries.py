from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ckm_desktop.core.dates import Span
from ckm_desktop.core.errors import CkmError
from ckm_desktop.library.topic_query import build_query, other_reading, read_name
from ckm_desktop.library.topic_terms import tokens_of
from ckm_desktop.text.query import parse_query
from tests.support.builders import paper

PIECES = st.sampled_from(
    [
        *'"“()[]:,;/&\\+#-.',
        "AND",
        "or",
        "NOT",
        "for",
        "ti:",
        "cat:",
        "LLMs",
        "AI",
        "models",
        "é",
        "大",
    ]
)
NAMES = st.text(max_size=200) | st.lists(PIECES | st.text(max_size=9), max_size=30).map(" ".join)


@pytest.mark.parametrize(
    ("name", "found", "missed"),
    [
        (
            "reinforcement learning from human feedback",
            "Cheaper RLHF",
            "Feedback on human learning",
        ),
        ("RLHF", "Reinforcement Learning from Human Feedback", "Reinforcement learning"),
        ("hallucination in LLMs", "Language models hallucinate", "Hallucinations in psychosis"),
        ("LLM compression, quantization and pruning", "Pruning LLMs", "Pruning trees"),
        ("knowledge graph completion and reasoning", "Reasoning over KGs", "Code completion"),
        ("LLMs and knowledge graphs", "Language models read KGs", "Language models"),
        ("AI and law", "Neural readers of law", "Roman law"),
        ("LLMs or knowledge graphs", "Knowledge graphs", "Planar graphs"),
        ("efficient LLM inference and serving", "Serving LLMs efficiently", "Efficient LLM tuning"),
        ("online and offline learning", "Offline learning", "Deep learning"),
        ("domain adaptation and transfer learning", "Domain adaptation", "Domains of learning"),
        ("machine learning for drug discovery", "Neural drug discovery", "Drug discovery in 1950"),
        ("machine learning", "Machine learning in schools", "Learning in schools"),
        ("KV cache compression", "KV cache eviction", "Cache compression"),
        ("transformer-based parsers", "A parser from transformers", "A rule-based parser"),
        (
            '"sparse attention" in vision',
            "Sparse attention for vision",
            "Attention to sparse vision",
        ),
        ("learning to defer", "Learning to defer", "Deferred payments"),
        ("D* planning", "D* planning", "3-D planning"),
        ("ε-greedy", r"$\epsilon$-greedy bandits", "Greedy bandits"),
        ("alpha-divergence", "The α-divergence", "KL divergence"),
        ("model-based control", "Model-based control", "Model-free control"),
        ("web agents without games", "Web agents", "Web agents for games"),
        ("web agents -games NOT toys", "Web agents", "Web agents for games"),
        ("learning without labels", "Learning without labels", "Learning with labels"),
        ("parsers (not compilers)", "Fast parsers", "Parsers for compilers"),
        ("parsers – not compilers", "Fast parsers", "Parsers for compilers"),
        ("graph kernels (no molecules)", "Graph kernels", "Graph kernels for molecules"),
        ("agents that do not lie", "Agents that will not lie", "Agents that trade"),
        ("agents that don’t lie", "Agents that do not lie", "Agents that trade"),
        ("LLMs can't count", "Language models cannot count", "Language models can write"),
        ("L vs NL", "On L vs. NL", "L-functions"),
        ("naïve Bayes", "Naive Bayes revisited", "Bayes factors"),
        ("大语言模型", "大语言模型", "Language models"),
        ("to be or not to be", "To be, or not to be", "To be"),
        ('../a: "b"?', "Plan B", "Plan A"),
        ("Parkinson's disease", "Parkinson's disease", "Heart disease"),
    ],
)
def test_a_name_finds_its_subject(notebook, name, found, missed):
    notebook.papers.add([paper(1, found, "None."), paper(2, missed, "None.")])
    matches = notebook.queries.ids(parse_query(build_query(name)), Span(date.min, date.max))
    assert [match.title for match in notebook.papers.many(matches)] == [found]


@pytest.mark.parametrize("name", ['ti:"graph networks" AND cat:cs.LG', "pruning OR sparsity"])
def test_a_name_in_arxiv_syntax_is_its_own_query(name):
    assert build_query(name) == name


@pytest.mark.parametrize("name", ["", " ", "?!", '""'])
def test_a_name_without_words_is_refused(name):
    with pytest.raises(CkmError, match="no letter or digit"):
        build_query(name)


def test_each_reading_of_without_offers_the_other():
    name = "web agents without games"
    other = other_reading(name, build_query(name))
    assert "exclusion" in other.taken
    assert 'all:"without games"' in other.query
    assert other_reading(name, other.query).query == build_query(name)


@settings(max_examples=300, deadline=None)
@given(NAMES)
def test_any_name_with_a_word_gives_a_query_that_reads_back(name):
    if query := read_name(name):
        assert parse_query(build_query(name)) == query
    elif not {"NOT", "-"} & set(tokens_of(name)):
        assert not any(character.isalnum() for character in name[:60])
