"""The verbs with which abstracts say how a method works, in each of their forms."""

import re

_MECHANISM_VERBS = """
    adapt add adjust aggregate align allocate alternate anchor apply approximate assign augment
    average balance blend cache calibrate cast choose cluster combine compress compute condition
    constrain construct contrast control convert correct couple decompose decouple derive detect
    discard disentangle distill divide draw drop embed employ encode encourage enforce estimate
    evict exploit extract factorize feed filter fine-tune fit formulate frame freeze fuse generate
    group guide harness identify impose incorporate infer initialize inject insert integrate
    interpolate isolate iterate keep learn leverage map mask match maximize measure merge minimize
    mix model modify modulate normalize offload optimize pair partition penalize perturb pick
    predict pretrain prioritize project prompt prune quantize rank recast refine reformulate
    regularize remove replace replay represent rerank restrict restructure retain retrieve reuse
    reward reweight rewrite route sample scale score search select separate share simulate skip
    smooth split steer store subtract synthesize train transfer transform translate treat tune turn
    update use utilize verify weigh weight
"""
# These say what a method achieves or is, not how it works.
_OUTCOME_VERBS = """
    accelerate achieve address advance aim alleviate allow attain avoid beat become benefit boost
    bridge comprise consist contain cover demonstrate deliver do eliminate empower enable enhance
    ensure establish exceed excel exhibit extend facilitate focus follow give go guarantee help
    improve include increase involve lead maintain make match mitigate need obtain offer operate
    outperform overcome perform possess preserve promote prove provide raise reach reduce remain
    require resolve result rival serve set show solve speed suggest support surpass tackle take
    work yield
"""
_DOUBLING = {"control", "drop", "embed", "fit", "infer", "map", "skip", "split", "transfer"}


def _third_person(verb: str) -> str:
    if re.search(r"[^aeiou]y$", verb):
        return verb[:-1] + "ies"
    return verb + ("es" if verb.endswith(("s", "x", "ch", "sh")) else "s")


def _gerund(verb: str) -> str:
    return (verb + verb[-1] if verb in _DOUBLING else verb.removesuffix("e")) + "ing"


# Each maps a form to the third person singular, which is how a card uses it.
FROM_BASE = {verb: _third_person(verb) for verb in _MECHANISM_VERBS.split()}
FROM_GERUND = {_gerund(verb): third for verb, third in FROM_BASE.items()}

_OUTCOMES = {"has", "was", "this", "goes", *map(_third_person, _OUTCOME_VERBS.split())}


def says_how(word: str) -> bool:
    """Whether the word after a singular subject is a verb that describes a mechanism."""
    return (
        re.fullmatch(r"[a-z-]{2,}[^siu]s|[a-z-]+sses", word) is not None and word not in _OUTCOMES
    )
