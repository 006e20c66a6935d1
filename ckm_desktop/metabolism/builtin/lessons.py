"""The finding of a study that is general enough to be tested somewhere else."""

import re
from collections import Counter

from ckm_desktop.abstracts.names import base_models
from ckm_desktop.abstracts.sketch import Genre, Sketch
from ckm_desktop.forecast import lexicon
from ckm_desktop.metabolism.builtin.wording import plain_claim, telling_terms
from ckm_desktop.retrieval.words import stemmed

FEWEST_WORDS, MOST_WORDS = 7, 26
FEWEST_TERMS = 4
FAMILIAR = 3  # papers that use an abbreviation, from which on it needs no spelling out

_COMMENT = re.compile(
    r",? (?:and|but) that |; |, (?:\w+ly |thereby |thus )?(?:highlight|suggest|showcas|indicat"
    r"|demonstrat|underscor|emphasiz|motivat|reveal|offer|provid|achiev)ing "
)
_RELATION = re.compile(
    r"\b(?:performs? (?:poorly|worse)|(?:vulnerable|prone) to|(?:struggle|fail|suffer"
    r"|improve|reduce|boost|hinder|hurt|harm|degrade|impede|enhance|outperform"
    r"|depend|correlate|lead|help|affect|influence|tend)s?|(?:better|worse|more|less)\b.* than"
    r"|impact on)\b"
)
# A score, a story in the past tense or a pointer to the paper's own set-up holds nowhere else.
_PARTICULAR = re.compile(
    r"^(?:The|There|A|An|Results|Experiment\w*|Empirical\w*|Extensive|Through|Using|With|By|While)\b"
    r"|^\W"
    r"|[a-z,] (?!English)[A-Z][a-z]+\b(?!-)"
    r"|(?<![\w.-])\d|[:(]|\b(?:results?|findings?|experiments?|baselines?|proposed|state.of.the.art"
    r"|SOTA|others?|existing|previous|best|all|also|further|indeed|was|were|had|did|need\w*|future"
    r"|(?:\w*perform|achiev|show|improv|yield|demonstrat|exhibit)ed|the (?:task|data|bench)\w*)\b"
)


def lesson(item: Sketch, usage: Counter[str]) -> str:
    """Without its full stop; `usage` counts the topic's papers that use each term."""
    if item.genre is Genre.METHOD:
        return ""
    claims = (_COMMENT.split(plain_claim(sentence))[0].rstrip(".") for sentence in item.findings)
    return next((claim for claim in claims if _is_general(claim, item.name, usage)), "")


def _is_general(claim: str, own_name: str, usage: Counter[str]) -> bool:
    names = (word for word in lexicon.words(claim) if lexicon.is_name(word))
    return (
        FEWEST_WORDS <= len(claim.split()) <= MOST_WORDS
        and len(telling_terms(claim)) >= FEWEST_TERMS
        and bool(_RELATION.search(claim))
        and not (_PARTICULAR.search(claim) or (own_name and own_name in claim))
        and all(usage[stemmed(name)] >= FAMILIAR or base_models(name) for name in names)
    )
