import pytest

from ckm_desktop.core.forecast import (
    TYPED_RELATIONS,
    Concept,
    ConceptEdit,
    ConceptEdits,
    Relation,
    StatedFact,
)
from ckm_desktop.forecast.facts import stated_facts
from ckm_desktop.forecast.graph import read_papers
from ckm_desktop.forecast.scan import Scan
from ckm_desktop.forecast.signals import distinct
from ckm_desktop.forecast.vocabulary import Vocabulary, learn_vocabulary
from ckm_desktop.text import lexicon
from tests.support.builders import paper
from tests.support.clinic import FIELDS, clinic


def learnt(*abstracts, edits=None, times=3):
    papers = [paper(n, "A study", text) for n, text in enumerate(abstracts * times)]
    return {c.label: c.papers for c in learn_vocabulary(papers, edits).concepts}


def concept(name):
    return Concept(lexicon.concept_key(name), name, forms=(lexicon.form(name),))


def test_an_acronym_a_plural_and_a_hyphen_are_one_concept():
    found = learnt(
        "We study direct preference optimization (DPO).",
        "We extend DPO.",
        "Unlike Direct-Preference Optimisation, it is stable.",
        "We compare two DPOs.",
    )
    assert found == {"direct preference optimization (DPO)": 12}


def test_a_phrase_with_an_acronym_joins_its_long_form():
    found = learnt(
        "We use named entity recognition (NER).",
        "We study nested NER. We improve nested NER.",
        "We study nested named entity recognition, and improve nested named entity recognition.",
    )
    assert sorted(found.values()) == [6, 9]


def test_an_ambiguous_acronym_merges_nothing():
    found = learnt(
        "We study sign language translation (SLT).", "We study spoken language translation (SLT)."
    )
    assert (found["sign language translation"], found["spoken language translation"]) == (3, 3)


def test_meanings_that_only_begin_alike_stay_apart():
    found = learnt("We study continual learning (CL).", "We study contrastive learning (CL).")
    assert found == {"continual learning": 3, "contrastive learning": 3}


def test_a_text_that_redefines_an_acronym_does_not_name_the_concept():
    vehicles = Concept("av", "autonomous vehicle", "AV", forms=("autonomous vehicle", "AV"))
    texts = ["Authorship verification (AV) is hard, and AV is slow.", "An AV drives."]
    assert Vocabulary((vehicles,)).find(texts) == [[], [vehicles]]


def test_a_short_acronym_is_not_the_word_that_it_spells():
    found = learnt("We use retrieval-augmented generation (RAG).", "We wipe it with a rag.")
    assert list(found.values()) == [3]


def test_generic_and_broken_phrases_are_not_concepts():
    found = learnt(
        "We use artificial intelligence (AI) to raise the success rate. The success rate is high."
        " We study multi-modal reward models, and improve multi-modal reward models."
    )
    assert list(found) == ["multi-modal reward models"]


def test_a_broad_word_or_phrase_beside_a_concept_makes_no_new_one():
    phrases = ["split learning", "efficient split learning", "teaching large language models"]
    found = learnt(*(f"We study {phrase}, and improve {phrase}." for phrase in phrases))
    assert list(found) == ["split learning"]


def test_an_acronym_of_many_meanings_is_no_concept():
    meanings = "split federated learning", "sequential feature learning"
    found = learnt(*(f"We study {meaning} (SFL). We extend SFL." for meaning in meanings))
    assert sorted(found) == sorted(meanings)


def test_a_version_does_not_stand_for_its_family():
    found = learnt("We use a masked image transformer (MIT-2).", "We use MIT-2.", "We use MIT.")
    assert (found["MIT-2"], found["MIT"]) == (6, 3)


def test_a_name_that_unrelated_papers_coin_is_no_concept():
    papers = [paper(n, "STAR: a method", "We propose STAR, and use BERT.") for n in range(3)]
    assert [concept.name for concept in learn_vocabulary(papers).concepts] == ["BERT"]


def test_a_definition_cut_short_does_not_claim_other_phrases():
    whole = "We use low-rank adaptation (LoRA)."
    found = learnt(whole, whole, "We use low-rank (LoRA).", "The matrix is low-rank.")
    assert found == {"low-rank adaptation (LoRA)": 9}


def test_a_phrase_needs_three_papers():
    assert learnt("We study knowledge editing (KE) and extend knowledge editing.", times=2) == {}


def test_single_medical_words_are_concepts():
    names = {c.name for c in learn_vocabulary(clinic()).concepts}
    assert names == {term for field in FIELDS for terms in field for term in terms.split()}


def test_medical_nouns_are_not_taken_for_adjectives_or_adverbs():
    found = learnt("We find that probiotics reduce splenomegaly. Probiotics treat splenomegaly.")
    assert sorted(found) == ["probiotics", "splenomegaly"]


def test_bans_and_merges_may_name_a_concept_by_its_acronym():
    texts = "We use low-rank adaptation (LoRA).", "We use GSM8K.", "We use thin updates here."
    edits = ConceptEdits.of(
        [ConceptEdit("gsm8k", "GSM8K"), ConceptEdit("thinupdate", "thin updates", "lora", "LoRA")]
    )
    assert learnt(*texts, edits=edits) == {"low-rank adaptation (LoRA)": 6}


def test_a_circle_of_merges_ends_at_one_concept():
    """Undoing in the window what a command has changed since can leave one."""
    edits = ConceptEdits.of([ConceptEdit(a, a, b, b) for a, b in ("xa", "ab", "ba")])
    assert len({edits.merged.get(key, key) for key in "xab"}) == 1


def test_find_gives_the_longest_names_in_reading_order():
    vocabulary = Vocabulary(tuple(map(concept, ["reward model", "process reward model", "PPO"])))
    found = vocabulary.find(["PPO needs Process Reward Models, and PPO is slow.", "", "\0 $x$"])
    assert [[c.name for c in text] for text in found] == [["PPO", "process reward model"], [], []]


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("machine translation", "neural machine translation", False),
        ("GPT-4", "GPT-4o", False),
        ("Llama3", "LLaMA-7B", False),
        ("IL-6", "IL-10", True),
        ("knowledge editing", "knowledge distillation", True),
    ],
)
def test_distinct(one, other, expected):
    assert distinct(concept(one), concept(other)) is expected


def facts_of(sentence):
    names = ["LoRA", "beam search", "GSM8K", "metformin", "type 2 diabetes", "IL-6"]
    scan = Scan([[sentence]])
    found = stated_facts(scan, Vocabulary(tuple(map(concept, names))).mentions(scan))
    return [f"{names[s]} {TYPED_RELATIONS[r]} {names[o]}" for _, _, s, r, o in found.tolist()]


@pytest.mark.parametrize(
    ("sentence", "fact"),
    [
        ("We apply LoRA to beam search.", "LoRA used-for beam search"),
        ("A LoRA-based beam search.", "LoRA used-for beam search"),
        ("A study of metformin-induced IL-6.", "metformin increases IL-6"),
        ("We evaluate LoRA on GSM8K.", "LoRA evaluated-on GSM8K"),
        ("LoRA greatly improves the accuracy of beam search.", "LoRA improves beam search"),
        ("Beam search is degraded by LoRA.", "LoRA worsens beam search"),
        ("LoRA is a key component of beam search.", "LoRA part-of beam search"),
        ("We compare LoRA with beam search.", "LoRA compared-with beam search"),
        ("Metformin (MET) significantly reduced IL-6 levels.", "metformin decreases IL-6"),
        ("Metformin treatment inhibits IL-6 expression.", "metformin decreases IL-6"),
        ("Metformin up-regulates the expression of IL-6.", "metformin increases IL-6"),
        ("IL-6 levels were elevated by metformin.", "metformin increases IL-6"),
        ("Metformin is used to treat type 2 diabetes.", "metformin treats type 2 diabetes"),
        ("Type 2 diabetes was treated with metformin.", "metformin treats type 2 diabetes"),
    ],
)
def test_patterns(sentence, fact):
    assert facts_of(sentence) == [fact]


def test_a_relation_reaches_each_item_of_a_list_but_not_the_next_clause():
    first, second = "LoRA evaluated-on GSM8K", "LoRA evaluated-on beam search"
    assert facts_of("We test LoRA on GSM8K and beam search.") == [first, second]
    assert facts_of("We test LoRA on GSM8K, and beam search wins.") == [first]


@pytest.mark.parametrize(
    "sentence",
    [
        "Metformin does not reduce IL-6.",
        "There is no sign that metformin reduces IL-6.",
        "Metformin may reduce IL-6.",
        "We ask whether metformin treats type 2 diabetes.",
        "Metformin reduces IL-6?",
        "Metformin reduces IL-6-dependent signalling.",
        "An alternative to LoRA for beam search.",
    ],
)
def test_negated_hedged_and_misattached_matches_are_no_facts(sentence):
    assert facts_of(sentence) == []


def test_a_models_fact_needs_known_concepts_and_a_real_sentence():
    papers = clinic()
    first, sentence = papers[0].id, papers[0].title
    stated = [
        StatedFact(first, "Lithium", Relation.WORSENS, "psoriasis", sentence),
        StatedFact(first, "unobtainium", Relation.WORSENS, "psoriasis", sentence),
        StatedFact(first, "lithium", Relation.WORSENS, "eczema", "Never written."),
    ]
    graph, _ = read_papers(papers, ConceptEdits(), stated)
    (fact,) = graph.facts[graph.facts["relation"] == TYPED_RELATIONS.index(Relation.WORSENS)]
    names = [graph.vocabulary.concepts[fact[side]].name for side in ("subject", "object")]
    assert names == ["lithium", "psoriasis"]
