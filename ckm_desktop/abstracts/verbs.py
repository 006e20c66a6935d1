"""The verbs with which abstracts say how a method works, in each of their forms."""

import re

_MECHANISM_VERBS = """
    adapt add adjust aggregate align allocate alternate anchor apply approximate assign attend
    augment average balance blend cache calibrate cast choose cluster combine compress compute
    condition constrain construct contrast control convert correct couple decompose decouple derive
    desensitize detect discard disentangle distill divide draw drop embed employ encode encourage
    enforce estimate evict exploit extract factorize feed filter fine-tune fit formulate frame
    freeze fuse generate group guide harness identify impose incorporate infer initialize inject
    insert integrate interpolate isolate iterate keep learn leverage lower map mask maximize measure
    merge minimize mix model modify modulate normalize offload optimize partition penalize perturb
    pick predict pretrain prioritize project prompt prune quantize rank recast refine reformulate
    regularize reinterpret remove replace replay represent rerank rescale restrict restructure
    retain retrieve reuse reward reweight rewrite route sample score search select separate share
    simulate skip smooth split steer store subtract synthesize train transfer transform translate
    treat tune turn update use utilize verify weigh weight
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
FROM_THIRD_PERSON = {third: third for third in FROM_BASE.values()}
