"""The verbs with which abstracts say how a method works, in each of their forms."""

import re

_MECHANISM_VERBS = """
    activate adapt add adjust aggregate align allocate alternate anchor annotate append apply
    approximate assemble assign attend augment average balance blend build cache calibrate cast
    check choose chunk clip cluster collect combine compare compose compress compute concatenate
    condition connect constrain construct contrast control convert correct couple create crop
    decode decompose decouple delete deploy derive desensitize detect discard disentangle distill
    distribute divide downweight draw drop edit embed employ encode encourage enforce ensemble
    estimate evict execute expand exploit extract factorize feed filter fine-tune finetune fit
    flag formulate frame freeze fuse gate generate group grow guide harness identify impose
    incorporate infer initialize inject insert integrate interleave interpolate isolate iterate
    keep label learn leverage limit link locate lower map mask match maximize measure merge
    minimize mix model modify modulate monitor normalize offload optimize organize pair parse
    partition penalize perturb pick pool pre-train predict prefetch prepend preserve pretrain
    prioritize probe project prompt propagate prune quantize query randomize rank re-rank
    re-weight reallocate recast recompute reconstruct refine reformulate regularize reinterpret
    remove reorder repeat replace replay represent rerank resample rescale reset restrict
    restructure retain retrieve reuse reward reweight rewrite rotate route sample scale schedule
    score search segment select separate share shift shrink shuffle simulate skip smooth split
    stack steer store substitute subtract summarize suppress swap switch synthesize tag track
    train transfer transform translate treat truncate tune turn unify update upweight use utilize
    vary verify weigh weight
"""
_DOUBLING = "clip control crop drop embed fit flag infer map reset skip split swap tag transfer"


def third_person(verb: str) -> str:
    if re.search(r"[^aeiou]y$", verb):
        return verb[:-1] + "ies"
    return verb + ("es" if verb.endswith(("s", "x", "ch", "sh")) else "s")


def _gerund(verb: str) -> str:
    return (verb + verb[-1] if verb in _DOUBLING.split() else verb.removesuffix("e")) + "ing"


# Each maps a form to the third person singular, which is how a card uses it.
FROM_BASE = {verb: third_person(verb) for verb in _MECHANISM_VERBS.split()}
FROM_GERUND = {_gerund(verb): third for verb, third in FROM_BASE.items()}
FROM_THIRD_PERSON = {third: third for third in FROM_BASE.values()}
