"""How a method works, as a clause that can follow "which", and where in a system it acts."""

import re
from collections.abc import Iterator, Sequence

from ckm_desktop.abstracts.verbs import FROM_BASE, FROM_GERUND, FROM_THIRD_PERSON

FEWEST_WORDS, MOST_WORDS = 6, 20

_VERB = r" (?:(?:first|also|then|further) )?(?P<adverb>\w+ly |)(?P<verb>[a-z-]+) "
_SELF = r"(?:[Oo]ur|[Tt]he|[Tt]his)(?: proposed)? (?:method|approach|framework|algorithm|technique)"
_OUTCOME = (
    r"(?:improv|enhanc|boost|mitigat|address|reduc|achiev|alleviat|tackl|overcom|ensur|facilitat"
    r"|enabl|demonstrat|outperform|reliev|need|ha[sv])(?:e|es|s)?\b"
)
_NEXT_CLAUSE = re.compile(
    rf"[;:.](?: |$)|\s?(?:--|—|–)\s?| (?:to|and|that|which) (?:\w+ly |further )?{_OUTCOME}"
    r"| (?:thereby|while|whilst|so that|so as|in order|and thus|such as)\b"
    r"|, (?=\w+(?:ing|ly)\b|\w+s \w|(?:which|where|thus|and|but|so|an?|the|then|i\.e|e\.g|with"
    r"|without|we|it|to|as|for|by|in|followed|based|rather|instead|called|named|namely|our)\b)"
)
_WEAK_JOINT = re.compile(r" (?:to|that|which|by|through|via|based on|during) | and (?=\w+s )")
_NOT_STANDALONE = re.compile(
    r"\b(?:this|these|those|our|we|such|aforementioned|above|former|latter|proposed|termed)\b"
    r"|\bthe (?:two|same|first|second)\b|^(?:\w+ ){1,2}(?:it|them|their|of)\b|[$\\{%]"
    r"|\b(?:two|three|four|several|dual)\b.{0,30}\b(?:component|stage|step|module|phase|strateg"
    r"|technique|innovation|part|type|mechanism|aspect|design|parameter)"
    r"|\b(?:strengths?|advantages?|power|benefits?|potential|performance|capabilities) of\b"
    r"|\b(?:an?|the|of|to|and|or|with|for|in|on|both|is|are|that|only|vs|instead|old|new)$|\bthat,"
    r"|\b(?:between|both)\b(?!.* and )"
)
_PRAISE = re.compile(
    r"\b(?:novel|innovative|powerful|simple yet effective|effectively|seamlessly|efficiently|"
    r"innovatively|successfully|significantly|specifically|carefully|accurately),? "
)
_VAGUE = re.compile(
    r"\b(?:performance|capabilit|abilit|advanced|comprehensive|various|extensive|expansive|diverse"
    r"|state-of-the-art|practical|effective|efficient|strong|robust|superior|high-quality|limitation"
    r"|challenge|framework|approach|technique|strateg|well\b|better|method|balanc|insight|expertise|benchmark)"
)
_SITES = {
    "the training data": r"data(?:set)?s?\b|corp(?:us|ora)|synthe|augment|annotat|labels|replay",
    "the training objective": r"loss|objective|regulariz|penal|contrastive|gradient|divergence",
    "the reward": r"reward|critique|judge|discriminator",
    "the architecture": r"\b(?:layer|module|encoder|decoder|attention|adapter|expert|heads?\b)",
    "what is kept in memory": r"cache|kv\b|evict|offload|quantiz",
    "the model's input": r"prompt|retriev|in-context|demonstration",
    "decoding": r"decoding|inference|test[- ]time|search|rerank|temperature",
}


def mechanism(sentences: Sequence[str], name: str, title: str) -> str:
    """The most concrete clause that stands alone, from the proposal and the sentences after it."""
    subject = set(re.findall(r"\w{5}", title.lower()))
    merits = {}
    for position, sentence in enumerate(sentences):
        plain = re.sub(r" \([^()]*\)", "", sentence)
        for whole in _clauses(plain, name, is_proposal=position == 0):
            if (clause := _trimmed(whole)) and not (name and name in clause):
                on_subject = len(subject & set(re.findall(r"\w{5}", clause.lower())))
                merits[clause] = (
                    0.3 * min(on_subject, 3)
                    + 0.1 * min(len(clause.split()), 12)
                    - 0.8 * len(_VAGUE.findall(clause))
                    - 0.3 * position
                )
    best = max(merits, key=merits.__getitem__, default="")
    return best if best and merits[best] > 0.2 else ""


def site(clause: str) -> str:
    """The part of a learning system that a mechanism changes, if one stands out."""
    counts = {place: len(re.findall(cue, clause.lower())) for place, cue in _SITES.items()}
    first, second, *_ = sorted(counts, key=lambda place: -counts[place])
    return first if counts[first] > counts[second] else ""


def without_praise(text: str) -> str:
    def article(found: re.Match[str]) -> str:
        return f"{'an' if re.match('[aeio]|un[^i]', found[1]) else 'a'} {found[1]}"

    marked = re.sub(rf"\ban? (?:{_PRAISE.pattern})+(\S+)", article, text)
    return _PRAISE.sub("", marked)


def _clauses(sentence: str, name: str, *, is_proposal: bool) -> Iterator[str]:
    subjects = [_SELF, "^It", *([re.escape(name)] if name else [])]
    if is_proposal:
        subjects += ["that", "which"]
    for opener, forms in (
        ("|".join(subjects), FROM_THIRD_PERSON),
        (r"\b(?:[Ww]e|^They|[Tt]he authors)", FROM_BASE),
        (r"\b[Bb]y", FROM_GERUND),
    ):
        for found in re.finditer(f"(?:{opener}){_VERB}", sentence):
            if found["verb"] in forms:
                rest = _agreeing(sentence[found.end() :], forms)
                yield f"{found['adverb']}{forms[found['verb']]} {rest}"


def _agreeing(rest: str, forms: dict[str, str]) -> str:
    """Up to a second verb, which would no longer agree with the first in its new form."""
    if forms is FROM_THIRD_PERSON:
        return rest
    for found in re.finditer(r",? and (?:then |\w+ly )?([a-z-]+)", rest):
        if found[1] in forms or (forms is FROM_GERUND and found[1].endswith("ing")):
            rest = rest[: found.start()]
            break
    return rest.split(", ")[0] if forms is FROM_GERUND else rest


def _trimmed(clause: str) -> str:
    clause = without_praise(_NEXT_CLAUSE.split(clause)[0])
    while len(clause.split()) > MOST_WORDS and (joints := list(_WEAK_JOINT.finditer(clause))):
        clause = clause[: joints[-1].start()]
    clause = clause.rstrip(",")
    is_cut_list = ", " in clause and " and " not in clause.rsplit(", ", 1)[1]
    if is_cut_list or _NOT_STANDALONE.search(clause):
        return ""
    return clause if FEWEST_WORDS <= len(clause.split()) <= MOST_WORDS else ""
