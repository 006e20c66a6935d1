from datetime import date

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ckm_desktop.core.dates import Span
from ckm_desktop.core.errors import CkmError
from ckm_desktop.text.query import Group, Term, for_arxiv, for_openalex, in_titles, parse_query
from tests.support.builders import paper

EVER = Span(date.min, date.max)
PHRASES = st.from_regex(r"[a-zé中+:()*-]{0,3}[a-zA-Z0-9]( (AND|OR|[a-z]{1,4}))?", fullmatch=True)
TERMS = st.builds(Term, st.sampled_from(["all", "ti", "abs", "au"]), PHRASES) | st.builds(
    Term, st.just("cat"), st.sampled_from(["cs.CL", "cs.*", "hep-th"])
)
QUERIES = st.recursive(
    TERMS,
    lambda parts: (
        st.builds(
            Group,
            st.sampled_from(["AND", "OR"]),
            st.lists(parts, min_size=2, max_size=3).map(tuple),
        )
        | st.builds(Group, st.just("NOT"), st.tuples(parts, parts))
    ),
    max_leaves=8,
)
PIECES = ["(", ")", '"', " ", "AND", "OR", "NOT", "ti:", "cat:", "cs.CL", "x", "*", "\\", "\0", "^"]


@given(QUERIES)
@settings(max_examples=50, deadline=None, suppress_health_check=[HealthCheck.too_slow])
def test_a_written_query_reads_back_the_same(query):
    assert parse_query(for_arxiv(query)) == query


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=10).map("".join))
@settings(deadline=None, suppress_health_check=list(HealthCheck))
def test_any_text_is_refused_or_runs_on_the_library(notebook, text):
    try:
        query = parse_query(text)
    except CkmError:
        return
    assert notebook.queries.ids(query, EVER) == []
    assert parse_query(for_arxiv(query)) == query


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        ("graph networks", '(all:"graph" AND all:"networks")'),
        ("a OR b c", '(all:"a" OR (all:"b" AND all:"c"))'),
        ("ti:(a or b) AND NOT cat:cs.CV", '((ti:"a" OR ti:"b") ANDNOT cat:cs.CV)'),
        ("“reward   model”", 'all:"reward model"'),
        ("a ANDNOT b ANDNOT c", '(all:"a" ANDNOT (all:"b" OR all:"c"))'),
        ("-b a and not c d", '((all:"a" AND all:"d") ANDNOT (all:"b" OR all:"c"))'),
        ("C++", 'all:"C++"'),
    ],
)
def test_arxiv_gets_explicit_operators_and_brackets(typed, sent):
    assert for_arxiv(parse_query(typed)) == sent


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("  ", "empty"),
        ('"open', "unclosed quotation"),
        ("(a OR b", "unclosed bracket"),
        ("a)", "closing bracket"),
        ("a AND", "lacks a word at its end"),
        ("ANDNOT a", "lacks a word before"),
        ("submittedDate:[2024 TO 2025]", "no field"),
        ("cat:[x]", "not an arXiv category"),
        ("a ?!", "no letter or digit"),
        ("(" * 500 + "a" + ")" * 500, "nests"),
        ("word " * 1000, "longer than"),
    ],
)
def test_a_malformed_query_names_its_fault(typed, cause):
    with pytest.raises(CkmError, match=cause):
        parse_query(typed)


def test_openalex_gets_the_words_alone():
    assert for_openalex(parse_query('"a b" cat:cs.CL ANDNOT c')) == '(("a b") NOT "c")'
    assert for_openalex(parse_query("cat:cs.CL ANDNOT c")) == ""


def test_only_wanted_words_move_to_titles():
    assert in_titles(parse_query("a au:b ANDNOT c")) == parse_query("ti:a au:b ANDNOT c")


@pytest.mark.parametrize(
    ("query", "numbers"),
    [
        ('"reward model"', [1, 2]),
        ("ti:reward", [1]),
        ("naive", [3]),
        ("au:two", [2]),
        ("cat:cs.*", [1, 2]),
        ("reward ANDNOT cat:cs.CL", [2]),
        ("cat:stat.ML OR (reward ANDNOT hacking)", [1, 3]),
    ],
)
def test_the_library_answers_as_arxiv_would(notebook, query, numbers):
    notebook.papers.add(
        [
            paper(1, "Reward models", "A survey.", categories=("cs.CL",)),
            paper(
                2, "Hacking", "Reward modelling.", categories=("cs.LG",), authors=("Author Two",)
            ),
            paper(3, "Naïve Bayes", "A model.", categories=("stat.ML",)),
            paper(4, "Reward models", id="sample:2401.00004", sample=True),
        ]
    )
    found = notebook.queries.ids(parse_query(query), EVER)
    assert sorted(int(key[-5:]) for key in found) == numbers
