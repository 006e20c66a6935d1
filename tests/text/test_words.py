import numpy as np
import pytest

from ckm_desktop.text.phrases import key_phrases
from ckm_desktop.text.weighting import term_counts, tfidf, word_similarity
from ckm_desktop.text.words import terms, words
from tests.support.builders import paper


def test_words_ignore_case_accents_and_punctuation():
    assert words("Naïve fine-tuning_2 (LLMs)") == ["naive", "fine", "tuning", "2", "llms"]
    assert words("Fine-tuning_2 (LLMs)") == ["fine", "tuning", "2", "llms"]


def test_terms_join_inflections_and_drop_stop_words():
    assert terms("the pruning of LLMs") == terms("pruned LLM") == ["prune", "llm"]


def test_pairs_never_span_two_texts():
    assert term_counts(["red fox", "blue sky"], pairs=True).sum(axis=1).tolist() == [3, 3]


def test_rows_have_unit_length_unless_empty():
    rows = tfidf(["red red fox", "", "of the"], pairs=True).toarray()
    assert np.linalg.norm(rows, axis=1) == pytest.approx([1, 0, 0])


def test_a_rare_shared_word_outweighs_a_common_one():
    [[common, _, rare]] = word_similarity(["model fox"], ["model sky", "model sea", "fox den"])
    assert rare > common > 0


def test_key_phrases_leave_out_boilerplate():
    example = paper(1, "Reward hacking", "We propose a novel method against reward hacking.")
    assert list(key_phrases([(example, 1)], 9)) == ["reward hacking", "reward", "hacking"]
