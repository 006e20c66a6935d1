"""The sentences of an abstract that carry its contribution. They are most of what a cycle costs."""

import re

from ckm_desktop.domain.text import sentences
from ckm_desktop.models.language_model import estimate_tokens
from ckm_desktop.text.abstract import is_boilerplate, leaves_open
from ckm_desktop.text.roles import Role, roles

_OPENER = re.compile(
    r"^(?:(?:In this (?:paper|work|study|article)|To this end|In light of this|In response"
    r"|To (?:address|tackle|solve|overcome|bridge|fill|mitigate) (?:this|these|the)(?: \w+)?"
    r"|Specifically|In particular|Furthermore|Moreover|Additionally|In addition|Besides|Therefore"
    r"|Finally|Notably|Here|Thus), )+"
)
_BUILDS = re.compile(
    r"\b[Ww]e (?:\w+ )?(?:propose|introduce|present|construct|build|create|curate|collect)\b"
)
_NAMES_IDEA = re.compile(r"\b(?:key|core|main|central) (?:idea|insight|design|innovation)")
_STATES_FIGURE = re.compile(r"\d\\?%|\d\.\d")


def without_opener(sentence: str) -> str:
    return _OPENER.sub("", sentence)


def abridged(abstract: str, tokens: int) -> list[str]:
    """The proposal, its mechanism and its result at any length, then what else fits; in order."""
    parts = sentences(abstract)
    labels = roles(parts)

    def where(*wanted: Role) -> list[int]:
        found = (n for n, role in enumerate(labels) if role in wanted)
        return [n for n in found if not is_boilerplate(parts[n])]

    own = where(Role.OBJECTIVE, Role.METHOD, Role.RESULT)
    if not own:
        return parts
    proposals = [n for n in own if labels[n] is Role.OBJECTIVE or _BUILDS.search(parts[n])] or own
    mechanism = [n for n in where(Role.METHOD) if n > proposals[0] and n not in proposals[:2]]
    mechanism.sort(key=lambda n: not _NAMES_IDEA.search(parts[n]))
    results = sorted(where(Role.RESULT), key=lambda n: not _STATES_FIGURE.search(parts[n]))
    kept = {*proposals[:2], *mechanism[:1], *(results or own[::-1])[:1]}
    # With its own work in a sentence or two, the rest of the abstract is the contribution.
    setting = where(Role.BACKGROUND) if len(own) < 3 else []
    sizes = [estimate_tokens(without_opener(part)) for part in parts]
    problem = where(Role.BACKGROUND)[-1:]
    left_open = [n for n in own if leaves_open(parts[n])]
    for n in (*left_open, *mechanism[:2], *problem, *results, *own, *setting):
        if sum(sizes[m] for m in {*kept, n}) <= tokens:
            kept.add(n)
    return [parts[n] for n in sorted(kept)]
