"""Cutting a clause out of its sentence so that it stays grammatical and stands alone."""

import re

from ckm_desktop.abstracts.verbs import FROM_BASE, FROM_GERUND, FROM_THIRD_PERSON, third_person

FEWEST_WORDS, MOST_WORDS = 5, 20

ADVERB = r"(?!(?:ap|sup|multi)ply |rely )\w+ly "
OUTCOME = (
    r"(?:improv|enhanc|boost|mitigat|address|reduc|achiev|alleviat|tackl|overcom|ensur|facilitat"
    r"|unleash|unlock|solv|handl|enabl|demonstrat|outperform|reliev|need|ha[sv])(?:e|es|s)?\b"
)
_USE = ("leverage", "utilize", "employ", "harness", "exploit", "deploy", "adopt")
_USES = re.compile(rf"\b(?:{'|'.join(map(third_person, _USE))})\b")
_SECOND_VERB = re.compile(
    rf",? and (?:then |(?:more )?{ADVERB})?(?!(?:the|an?|then|in|on|for|with|to|of|from|at|by)\b)"
    r"(?P<verb>[a-z-]+)(?P<object> (?:the|an?|it|them|their|that|how)\b)?"
)
_THEN = re.compile(r",? (?:and )?then (\w+ing) ")
_BASE_FORM = re.compile(r"\w+(?:ize|[^t]ate|ify)|introduce|propose|develop|design|present")
_INFINITIVE = rf"show|help|\w+(?:ize|ate|ify)|{'|'.join(FROM_BASE)}"
_SUBORDINATE = re.compile(rf" (?:that|which) | to (?:{_INFINITIVE}) ")
_NEXT_CLAUSE = re.compile(
    r"[;:.](?: |$)| (?:--|–) |\s?(?:—|---)"
    rf"| (?:to|and|that|which) (?:\w+ly |further |then )?{OUTCOME}"
    r"| (?:at|in|with|across|from) (?:two|three|four) .*| as a means"
    r"| (?:thereby|while|whilst|so that|so as|in order|and thus|such as|instead$)\b"
    r"|, (?=\w+(?:ing|ly)\b|\w+ed (?:by|on|with|in|to|from|as|for)\b|\w+s \w|(?:called|named"
    r"|which|that|where|thus|and|but|so|an?|the|then|i\.e|e\.g"
    r"|with|without|we|it|to|as|for|by|in|rather|instead|our|one|each|among|much|compatible)\b)"
)
_WEAK_JOINT = re.compile(
    rf" to (?=(?:\w+ly )?(?:{_INFINITIVE}|[a-z]+ (?:the|an?))\b)"
    r"| (?:that|which|by|through|via|based on|during) "
    r"| and (?=\w+s )"
)
_CUT_SHORT = re.compile(
    r"(?:[^e]ed|\b(?:that|which) (?:\w+ly |can )?\w+|\bby (?:\w+ly )?\w+ing|\bthe need"
    rf"|\bto (?:\w+ly )?(?:{_INFINITIVE})|\bto {ADVERB}\w+),?$"
    r"|\b(?:converts|transforms|decomposes)\b(?!.* (?:in)?to )"
    r"|\b(?:replaces|combines)\b(?!.* (?:with|and|by) )"
)
_NOT_STANDALONE = re.compile(
    r"\b(?:this|these|those|our|we|such|aforementioned|above|former|latter|proposed|termed)\b"
    r"|\bthe (?:two|same|first|second)\b|^(?:\w+ ){1,2}(?:it|them|their|of)\b|[$\\{%(“”`\"]|\d\)"
    r"|\b(?:two|three|four|several|dual)\b.{0,30}\b(?:component|stage|step|module|phase|strateg"
    r"|technique|innovation|part|type|mechanism|aspect|design|parameter|perspective|level|task)"
    r"|\b(?:strengths?|advantages?|power|benefits?|potential|performance|concept|wealth"
    r"|ideas?(?: and \w+)?"
    r"|\w*abilit\w+) (?:of|in)\b"
    r"|^(?:(?! an? | and ).)* (?:it|them)\b|\bpromising|\bthat,|^uses .* using "
    r"|\b(?:an?|the|of|to|and|or|with|for|in|on|both|is|are|that|only|vs|instead|old|new|novel)$"
    r"|\b(?:between|both)\b(?!.* and )|^builds (?:up)?on|^models (?!.* (?:as|that|via|using) )"
    r"|^identifies (?:an?|that|.* as) |\bthe issue\b|\w- \w|^measures the"
    r"|\bdecides$|^uses advances|^uses .{0,20}dataset|\?|\w+ly$|^\w+ (?:is|are|can|has|have) "
    r"|\bin which (?:[\w-]+ ){1,5}(?:is|are) |\bthe (?:scope|stages) of|\byears of|as follows"
    r"|\b(?:step|stage) \d|\bmethod of a|\bcompared (?:to|with)"
)
_RESULT = re.compile(
    r"\d\+? ?(?:points|times|[x×]\b|[GM]B)|\b(?:improvements?|gains|speed-?ups?)\b"
)
_PRAISE = re.compile(
    r"\b(?:(?:novel|simpler?|efficient|scalable|effective) (?:and|yet|but) (?:more )?"
    r"(?:novel|simple|effective|efficient|powerful)"
    r"|(?:novel|innovative|pioneering|revolutionary|powerful|comprehensive)(?: and)?|effectively"
    r"|seamlessly|efficiently|innovatively|simply|systematically|strategically|intelligently"
    r"|meticulously|adeptly|successfully|significantly|specifically|additionally|potentially|initially"
    r"|demonstrably|judiciously|carefully|accurately),? "
)
_VOWEL_SOUND = re.compile(r"[AEIOaeio]|[Uu]n[^i]|[FHLMNRSX][B-DF-HJ-NP-TV-Z]|MoE")


def without_praise(text: str) -> str:
    # "Flexibly and efficiently" goes as a whole, or its "and" would dangle.
    text = re.sub(
        r"\b\w+ly (?:and|yet|but) \w+ly ",
        lambda pair: "" if _PRAISE.search(pair[0]) else pair[0],
        text,
    )
    marked = re.sub(
        rf"\ban? (?:{_PRAISE.pattern})+(\S+)", lambda found: with_article(found[1]), text
    )
    return _PRAISE.sub("", marked)


def with_article(noun: str) -> str:
    return f"{'an' if _VOWEL_SOUND.match(noun) else 'a'} {noun}"


def agreeing(clause: str, forms: dict[str, str]) -> str:
    """After its first verb has left one of these forms: a second verb follows suit, or goes."""
    if forms is FROM_GERUND:
        clause = _THEN.sub(lambda then: _second_step(then[1]), clause).split(", ")[0]
    for found in _SECOND_VERB.finditer(clause):
        verb, before = found["verb"], clause[: found.start()]
        if verb in FROM_THIRD_PERSON or _SUBORDINATE.search(before):
            continue
        if found["object"] and verb in FROM_BASE:
            return f"{before} and {third_person(verb)}{clause[found.end('verb') :]}"
        is_verb = found["object"] and not (forms is FROM_THIRD_PERSON and verb.endswith("s"))
        is_gerund = verb in FROM_GERUND and (forms is FROM_GERUND or not before.endswith("ing"))
        is_base = verb in forms or verb in _USE or _BASE_FORM.fullmatch(verb)
        if is_verb or is_gerund or is_base:
            return before
    return clause


def _second_step(gerund: str) -> str:
    return f" and {FROM_GERUND[gerund]} " if gerund in FROM_GERUND else ", "


def trimmed(clause: str) -> str:
    """As much as is short and whole; empty if that would lean on the sentences around it."""
    clause = _USES.sub("uses", without_praise(_NEXT_CLAUSE.split(clause)[0]))
    while len(clause.split()) > MOST_WORDS or _CUT_SHORT.search(clause):
        if not (joints := list(_WEAK_JOINT.finditer(clause))):
            return ""
        clause = clause[: joints[-1].start()]
    clause = clause.rstrip(",")
    is_cut_list = ", " in clause and " and " not in clause.rsplit(", ", 1)[1]
    if is_cut_list or _NOT_STANDALONE.search(clause) or _RESULT.search(clause):
        return ""
    return clause if len(re.split("[ -]", clause)) >= FEWEST_WORDS else ""
