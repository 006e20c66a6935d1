"""How a method works, as a clause that can follow "which"."""

import re
from collections.abc import Iterator, Sequence

from ckm_desktop.abstracts.verbs import FROM_BASE, FROM_GERUND, says_how

FEWEST_WORDS, MOST_WORDS = 6, 20

_VERB = r" (?:(?:first|also|then|further) )?(?P<adverb>\w+ly |)(?P<verb>[a-z-]+) "
_SELF = r"(?:[Oo]ur|[Tt]he|[Tt]his)(?: proposed)? (?:method|approach|framework|algorithm|technique)"
_NEXT_CLAUSE = re.compile(
    r"[;:.](?: |$)|\s?(?:--|—|–)\s?| (?:thereby|while|whilst|so that|so as|in order|and thus|such as)\b"
    r"|, (?=\w+(?:ing|ly)\b|(?:which|where|thus|and|but|so|an?|the|then|i\.e|e\.g|with|without|we|it"
    r"|to|as|for|by|in|followed|based|rather|instead|called|named|termed|namely|our)\b|\w+s \w)"
)
_WEAK_JOINT = re.compile(r" (?:to|and|that|which|for|by|through|via|based on|with|during) ")
_NOT_STANDALONE = re.compile(
    r"\b(?:this|these|those|our|we|such|them|aforementioned|above|former|latter|proposed)\b"
    r"|\b(?:two|three|four|several)\b.{0,30}\b(?:component|stage|step|module|phase|strateg|"
    r"technique|innovation|part|type|mechanism|aspect|design)"
    r"|\b(?:strengths?|advantages?|power|benefits?|potential|performance) of\b|[$\\{]|^\w+ (?:it|of)\b"
    r"|\b(?:an?|the|of|to|and|or|with|for|in|on|both|is|are|that|only|vs)$|\b(?:that|which),"
)
_PRAISE = re.compile(
    r"\b(?:novel|innovative|new|powerful|simple yet effective|effectively|seamlessly|efficiently|"
    r"innovatively|successfully|significantly|specifically|carefully),? "
)


def mechanism(sentences: Sequence[str], name: str) -> str:
    """The first clause that stands on its own, from the proposal and the sentences after it."""
    for position, sentence in enumerate(sentences):
        plain = re.sub(r" \([^()]*\)", "", sentence)
        for _, clause in sorted(_clauses(plain, name, is_proposal=position == 0)):
            if trimmed := _trimmed(clause):
                return trimmed
    return ""


def without_praise(text: str) -> str:
    def article(found: re.Match[str]) -> str:
        return f"{'an' if re.match('[aeio]|un[^i]', found[1]) else 'a'} {found[1]}"

    marked = re.sub(rf"\ban? (?:{_PRAISE.pattern})+(\S+)", article, text)
    return _PRAISE.sub("", marked)


def _clauses(sentence: str, name: str, *, is_proposal: bool) -> Iterator[tuple[int, str]]:
    subjects = [_SELF, "^It", *([re.escape(name)] if name else [])]
    if is_proposal:
        subjects += ["that", "which"]
    for found in re.finditer(f"(?:{'|'.join(subjects)}){_VERB}", sentence):
        if says_how(found["verb"]):
            yield found.start(), f"{found['adverb']}{found['verb']} {sentence[found.end() :]}"
    for opener, forms in (
        (r"\b(?:[Ww]e|^They|[Tt]he authors)", FROM_BASE),
        (r"\b[Bb]y", FROM_GERUND),
    ):
        for found in re.finditer(opener + _VERB, sentence):
            if found["verb"] in forms:
                rest = _before_second_verb(sentence[found.end() :], forms)
                yield found.start(), f"{found['adverb']}{forms[found['verb']]} {rest}"


def _before_second_verb(rest: str, forms: dict[str, str]) -> str:
    """A second verb would no longer agree with the first, which has changed its form."""
    for found in re.finditer(r",? and (?:then |\w+ly )?([a-z-]+)", rest):
        if found[1] in forms or (forms is FROM_GERUND and found[1].endswith("ing")):
            return rest[: found.start()]
    return re.split(", ", rest)[0] if forms is FROM_GERUND else rest


def _trimmed(clause: str) -> str:
    clause = without_praise(_NEXT_CLAUSE.split(clause)[0])
    while len(clause.split()) > MOST_WORDS and (joints := list(_WEAK_JOINT.finditer(clause))):
        clause = clause[: joints[-1].start()]
    clause = clause.rstrip(",")
    cut_list = ", " in clause and " and " not in clause.rsplit(", ", 1)[1]
    half_pair = re.search(r"\b(?:between|both)\b(?!.* and )", clause)
    if cut_list or half_pair or _NOT_STANDALONE.search(clause):
        return ""
    return clause if FEWEST_WORDS <= len(clause.split()) <= MOST_WORDS else ""
