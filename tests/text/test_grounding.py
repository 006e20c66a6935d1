from datetime import date

import pytest

from ckm_desktop.core.paper import Paper
from ckm_desktop.text.grounding import fault, invented_references, unsupported_figures

FERN = Paper(
    "2403.01234",
    "Fern: Pruning the Cache",
    "Fern follows Okafor et al. and is tested on Longbench. Code: https://github.com/lab/fern-kv.",
    date(2024, 3, 2),
    authors=("Ana Müller", "Wei Zhang"),
    arxiv_id="2403.01234",
    doi="10.1234/fern.7",
)


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("It is 2.5× faster.", "a 2.5x speedup"),
        ("It is 2.5x faster.", r"a $2.50\times$ speedup"),
        ("It is 2.5 times as fast.", r"a \textbf{2.5}$\times$ speedup"),
        ("It is 2.5x faster.", "a speedup of ×2.5"),
        ("It gains 2x to 3x.", "gains of 2-3×"),
        ("It gains 10–45%.", r"from 10\% to 45\%"),
        ("Success falls below 2%.", r"to below {2}\%"),
        ("It gains 8 BLEU points.", "improves BLEU by more than 8 points"),
        ("It gains 8 points.", "8% more"),
        ("A 3-fold rise.", "rose threefold"),
        ("It is 2x as fast.", "twice as fast"),
        ("In 45% of cases.", "a rate of 0.45"),
        ("In 45 percent of cases.", "45% of them"),
        ("With 12,000 adults.", "12 000 adults"),
        ("With 12k prompts.", "12,000 prompts"),
        ("A 7B model.", "7 billion parameters"),
        ("A 70B model.", "on Llama2-70B"),
        ("In 124 patients.", "One hundred and twenty-four patients took part."),
        ("HbA1c fell by 0.8% (p = 0.03).", "HbA1c: −0·8%, P=.03"),
        ("At 5 mg for 24 weeks.", "5mg daily in a 24-week trial"),
        ("GPT-4, SGLT2, pass@100 and COVID-19 in 2023, on Llama 3.1.", ""),
        ("On one point they agree, as trials have since the 1990s.", ""),
        ("Two papers on type 2 diabetes, such as 2403.01234.", ""),
    ],
)
def test_a_figure_is_found_however_it_is_written(text, quote):
    assert unsupported_figures(text, ["Nothing here.", quote]) == []


@pytest.mark.parametrize(
    ("text", "quote", "missing"),
    [
        ("It is 2.5x faster.", "a 2.47x speedup", ["2.5x"]),
        ("It is 2.5x faster.", "12.5x, or 2.5% more", ["2.5x"]),
        ("It is 3x faster.", "on Llama 3 and GPT-3", ["3x"]),
        ("It gains 2-4x.", "gains of 2-3x", ["4x"]),
        ("It gains 1-3x.", "gains of 2-3x", ["1"]),
        ("A fivefold rise.", "rose threefold", ["5fold"]),
        ("It is 8x better.", "better by 8 points", ["8x"]),
        ("At 5 mg.", "at 2 mg", ["5 mg"]),
        ("A 13B model scores 71.2.", "a 7B model scores 71.3", ["13B", "71.2"]),
        (r"It saves $38\%$.", "It saves memory.", ["38%"]),
    ],
)
def test_a_figure_that_the_evidence_lacks_is_named(text, quote, missing):
    assert unsupported_figures(text, [quote]) == missing


@pytest.mark.parametrize(
    "reference",
    [
        "2403.09999",
        "arXiv:2403.09999v2",
        "hep-th/9901001",
        "doi:10.9999/none.2",
        "https://example.org/paper",
        "github.com/lab/fern",
        "PMID: 1234567",
        "NCT01234567",
        "Smith et al. (2023)",
        "Smith et al.",
        "Müller et al. (2019)",
        "Smith (2023)",
        "Smith, 2023",
        "Smith 2023",
        "[12]",
        "[3, 4]",
        "[C7]",
        "claim 7",
        "C80",
        r"\cite{smith23}",
    ],
)
def test_a_reference_to_nothing_shown_is_invented(reference):
    assert invented_references(f"It helps, as {reference} shows.", [FERN]) == [reference]


@pytest.mark.parametrize(
    "text",
    [
        "See 2403.01234, arXiv:2403.01234v3 and https://arxiv.org/abs/2403.01234.",
        "See doi:10.1234/FERN.7 (https://doi.org/10.1234/fern.7).",
        "The code is at https://github.com/lab/fern-kv.",
        "Muller et al. (2024), Müller 2024 and Müller and Zhang (2025) follow Okafor et al.",
        "In 2023 and June 2024, on WMT 2014 and Longbench (2023).",
        "For p in [0, 1], k in [1, 8] and x[3], on C4 and C57BL/6 mice.",
        "The authors claim 3x gains and claim 2.5 points.",
    ],
)
def test_what_leads_to_a_shown_paper_or_is_no_reference_passes(text):
    assert invented_references(text, [FERN]) == []


def test_a_fault_names_both_kinds_and_a_sound_text_has_none():
    told = fault("Fern saves 40% [2].", ["It saves 30%."], [FERN])
    assert "“[2]”" in told
    assert "“40%”" in told
    assert not fault("Fern saves 30%.", ["It saves 30%."], [FERN])
