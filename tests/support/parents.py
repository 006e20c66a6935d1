"""Invented papers that make a good pair, their neighbours, and a model's answer about them."""

from tests.support.builders import paper

PRUNES = "FernCache evicts the keys of old tokens according to their accumulated attention weight."
FORGETS = "However, existing decoders forget rare entities once the attention cache is full."
STORES = "MossBank stores a compressed summary of each paragraph in an external memory table."
INSIGHT = (
    "Eviction is harmful only because it is final. If every key that leaves the attention cache "
    "is first folded into a paragraph summary, a decoder can prune hard and still recall a rare "
    "entity from memory when it returns."
)

FERN = paper(
    1,
    "FernCache: Pruning the Attention Cache",
    "Long documents fill a decoder's attention cache. However, a large cache is slow to read. "
    f"We propose FernCache, a policy for long documents. {PRUNES} "
    "Experiments show that it reduces latency by half.",
    "2024-03-01",
)
MOSS = paper(
    2,
    "MossBank: Summary Memory beside the Attention Cache",
    f"Decoders read long documents. {FORGETS} We introduce MossBank, a memory for decoders. "
    f"{STORES} Results show that it mitigates forgetting in long documents.",
    "2024-04-01",
)
PRECEDENT = paper(
    3,
    "Folding evicted keys into summaries",
    "We fold each evicted key into a paragraph summary, so that a decoder recalls a rare entity.",
    "2024-06-01",
)
BYSTANDERS = [
    paper(10 + number, title, abstract, "2024-02-01")
    for number, (title, abstract) in enumerate(
        {
            "Icelandic speech": "We release forty hours of Icelandic speech with transcripts. "
            "A recogniser trained on them halves the word error rate.",
            "Counting bees": "Hives are filmed from above through one summer. We count foragers "
            "with a tracker, and find that rain delays their flights by an hour.",
        }.items()
    )
]
PAPERS = [FERN, MOSS, *BYSTANDERS]


def draft(**changed):
    return {
        "reasoning": "One discards what the other could keep.",
        "first_quotation": PRUNES,
        "second_quotation": STORES,
        "insight": INSIGHT,
        "statement": "Summarising evicted keys will keep recall at a tenth of the cache.",
        "problem": "Eviction loses rare entities.",
        "target_setting": "Long documents.",
        "baseline": "Eviction alone.",
        "expected_observable": "Higher recall of entities.",
        "evaluation_plan": "Vary the cache's size.",
        "failure_mode": "Summaries drop the entities too.",
        **changed,
    }
