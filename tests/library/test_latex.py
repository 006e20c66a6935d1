import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ckm_desktop.core.latex import from_latex, readable, to_latex


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        (
            r"Gains 50% on na\"ive and Schr\"{o}dinger sets",
            "Gains 50% on naïve and Schrödinger sets",
        ),
        (r"3.5\% of $\alpha$-stable \& {\em other} laws", "3.5% of α-stable & other laws"),
        (r"$O(n^2 \log n)$ in $\mathbb{R}^d$", "O(n² log n) in ℝ^d"),
        (r"$\frac{1}{\sqrt{T}}$ and $x_{i+1}$", "1/(√T) and xᵢ₊₁"),
        (r"a $2.5\times$ speed-up", "a 2.5× speed-up"),
        (r"\textbf{R}eward \emph{models}~{a, b}", "Reward models~{a, b}"),
        ("the ``message-wise'' loss, `code`", "the “message-wise” loss, `code`"),
        ("costs $5 to $10, or $20-$30", "costs $5 to $10, or $20-$30"),
        ("$10$ runs cost $3", "10 runs cost $3"),
        (r"see \url{https://example.org/a_b~c}", "see https://example.org/a_b~c"),
        (r"\href{https://example.org}{our code}", "our code (https://example.org)"),
        (r"we call it \ours{} or \ours", r"we call it ours or \ours"),
        (r"\textbf{never closed", "never closed"),
    ],
)
def test_abstracts_become_readable(source, shown):
    assert readable(source) == shown


@pytest.mark.parametrize(
    ("field", "text"),
    [
        (r"{{CORDIC}} {A} H{\aa}kan Bj\o rn Garc{\'\i}a", "CORDIC A Håkan Bjørn García"),
        (r"Core\textendash{}Shell, 1--2, Fig.~3 in ~5 s", "Core–Shell, 1–2, Fig. 3 in ~5 s"),
        (r"Fran\c cois \v{S}koda Stra{\ss}e", "François Škoda Straße"),
    ],
)
def test_bibtex_fields_lose_their_markup(field, text):
    assert from_latex(field) == text


@given(st.text("\\{}$^_~\"' abcfr%", max_size=60))
def test_no_text_is_an_error(text):
    assert len(readable(text)) <= 3 * len(text)
    assert len(from_latex(text)) <= 3 * len(text)


@pytest.mark.parametrize("hostile", ["{\\a" * 3000, "\\'" * 5000, "$" + "x^" * 240 + "$"])
def test_deep_nesting_does_not_overflow(hostile):
    assert isinstance(from_latex(hostile), str)


@given(st.text("\\{}$&%#_^~<>|`'-\" aZ1éøßα×≤²ᵢ–’语", max_size=40))
def test_escaping_is_undone_by_reading(text):
    assert from_latex(to_latex(text)) == unicodedata.normalize("NFC", text)
