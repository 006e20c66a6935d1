import pytest

from ckm_desktop.core.paper import Section
from ckm_desktop.library.passages import choose_passages
from ckm_desktop.text.mentions import code_link, dataset_names, sentence_naming
from tests.support.builders import paper


@pytest.mark.parametrize(
    ("text", "link"),
    [
        (r"See \url{https://github.com/lab/my\_tool}.", "https://github.com/lab/my_tool"),
        ("Scripts (github.com/lab/tool), too.", "https://github.com/lab/tool"),
        ("Our code is available at https://lab.example/tool.", "https://lab.example/tool"),
        ("We use the trainer from https://github.com/others/trainer.", ""),
        ("Code is available at this https URL.", ""),
        ("Code is public. The trial is registered at https://registry.example/7.", ""),
    ],
)
def test_only_the_authors_code_is_a_code_link(text, link):
    assert code_link(text) == link


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("We test on GSM8K, Spider and MT-Bench benchmarks.", ["GSM8K", "Spider", "MT-Bench"]),
        ("Adults from the NHANES cohort took part.", ["NHANES"]),
        ("We test on English and German datasets.", []),
        ("It leads on the NLP benchmarks.", []),
        ("We release the dataset (CC-BY-4.0).", []),
    ],
)
def test_only_what_is_called_a_dataset_is_one(text, names):
    assert dataset_names(text) == names


@pytest.mark.parametrize(
    ("name", "found"), [("Llama 2 7B", True), ("LLaMA2", True), ("Llama 27B", False), ("-", False)]
)
def test_a_name_may_be_hyphenated_otherwise(name, found):
    assert bool(sentence_naming(name, ["We tune Llama-2-7B."])) == found


def test_a_full_text_gives_its_own_code_link_and_not_another():
    own = "Our code is at https://github.com/lab/tool."
    body = (Section("Setup", f"The baseline is at https://github.com/others/base. {own}"),)

    assert choose_passages(body, paper(), "reward models") == [own]
