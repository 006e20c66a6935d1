"""Typed relations that one sentence states between two neighbouring concepts."""

import re
from dataclasses import dataclass

import numpy as np

from ckm_desktop.core.forecast import TYPED_RELATIONS, Relation
from ckm_desktop.forecast.scan import Array, Matches, Scan
from ckm_desktop.text.lexicon import Kind

FACT = np.dtype(
    [(name, np.int32) for name in ("paper", "sentence", "subject", "relation", "object")]
)

_LONGEST_GAP = 10
_CONTEXT = 4  # words kept on either side of the pair
# Nouns that may follow a concept and leave it the thing spoken of.
_HEADS = (
    "model system algorithm architecture training benchmark dataset test patient"
    " expression production secretion concentration activity risk"
)
_DOUBT = (
    "not no never neither nor cannot t without fail failed unable lack unclear unknown whether if"
    " may might could would should possibly potentially hypothesize hypothesized hypothesis ?"
)

# The patterns read lower-case words joined by spaces, with these parts abbreviated.
_PARTS = {
    "<be>": r"(?:, )?(?:which |that )?(?:(?:is|are|was|were|(?:has|have) been|can be) )?<adv>",
    "<can>": r"(?:, which |that |which )?(?:can |has |have |to )?<adv>",
    "<adv>": r"(?:(?:\w+ly|also|further|often|still) )?",
    "<the>": r"(?:(?:the|a|an|both|their|its) )?"
    r"(?:(?:standard|traditional|conventional|existing|popular|vanilla|strong|various) )?",
    "<of>": r"(?:(?:the )?(?:performance|accuracy|quality|efficiency) (?:of|in|on) )?",
    "<level>": r"(?:(?:the )?(?:levels?|expression|risk|activity|incidence|production) of )?",
    "<subject>": r"^(?!.*\b(?:for|in|on|to|from) (?:\S+ ){0,2}$)",
    "<unattached>": r"^(?!.*\b(?:of|to|in|on|from|into|with|and) (?:\S+ ){0,2}$)",
    "<use>": r"\b(?:us(?:e|es|ed|ing)|(?:utili[sz]|leverag)(?:e|es|ed|ing)"
    r"|(?:employ|apply|adopt)(?:s|ed|ing)?|applie[sd]|(?:use|application) of) <the>$",
}
_KIND_OF_THING = re.compile(
    r"^(?:\( [\w. -]+ \) )?"
    r"(?:(?:models?|methods?|techniques?|approach(?:es)?|tasks?|systems?|algorithms?|levels?"
    r"|frameworks?|architectures?|treatment|therapy|supplementation|expression) )?"
)


def _compiled(pattern: str) -> re.Pattern[str]:
    for _ in range(2):  # parts refer to parts
        for name, part in _PARTS.items():
            pattern = pattern.replace(name, part)
    return re.compile(pattern)


@dataclass(frozen=True, slots=True)
class _Pattern:
    relation: Relation
    between: re.Pattern[str]
    before: re.Pattern[str]
    after: re.Pattern[str]
    backwards: bool  # the object comes first


def _pattern(
    relation: Relation, between: str, before: str = "", after: str = "", *, backwards: bool = False
) -> _Pattern:
    return _Pattern(relation, _compiled(between), _compiled(before), _compiled(after), backwards)


def _verb(relation: Relation, roots: str, qualifier: str) -> list[_Pattern]:
    return [
        _pattern(
            relation, rf"<can>(?:{roots})(?:e|es|s|ed)? {qualifier}<the>", "<subject>", "(?!to )"
        ),
        _pattern(relation, rf"<be>(?:{roots})ed by <the>", backwards=True),
    ]


_PATTERNS = [
    _pattern(
        Relation.TREATS, r"<be>(?:used |effective )?(?:for|in) (?:the )?treat(?:ment of|ing) "
    ),
    _pattern(Relation.TREATS, r"(?:<be>(?:an? )?(?:effective )?)?(?:treatment|therapy) for "),
    _pattern(Relation.TREATS, r"<be>used to treat "),
    _pattern(Relation.TREATS, r"(?:patients )?<be>treated with ", backwards=True),
    _pattern(Relation.TREATS, r"with ", r"\btreat(?:ment of|ing) $", backwards=True),
    *_verb(Relation.TREATS, "treat|cur|reliev", ""),
    _pattern(Relation.INCREASES, r"-?(?:induced|stimulated) "),
    *_verb(Relation.INCREASES, "increas|rais|elevat|up-?regulat|induc|stimulat|activat", "<level>"),
    *_verb(
        Relation.DECREASES,
        "decreas|reduc|lower|inhibit|suppress|down-?regulat|attenuat|mitigat|alleviat|prevent",
        "<level>",
    ),
    *_verb(Relation.IMPROVES, "improv|enhanc|boost|accelerat|strengthen|ameliorat", "<of>"),
    _pattern(
        Relation.IMPROVES,
        r"(?:with|via|through|using|by) <the>",
        r"\b(?:improv|enhanc|boost|accelerat)(?:e|es|s|ing)? <the>$",
        backwards=True,
    ),
    *_verb(Relation.WORSENS, "worsen|degrad|harm|hurt|impair|exacerbat|aggravat|undermin", "<of>"),
    _pattern(
        Relation.COMPARED_WITH,
        r"(?:<be>compar(?:ed|able) (?:to|with|against)|<can>(?:outperform|surpass)(?:s|es|ed)?"
        r"|versus|vs(?: \.)?|<be>superior to|(?:<be>|performs )better than) <the>",
    ),
    _pattern(
        Relation.COMPARED_WITH,
        r"(?:and|with|to|against) <the>",
        r"\b(?:compar(?:e|es|ing)|comparison (?:of|between)) <the>$",
    ),
    _pattern(Relation.EVALUATED_ON, r"<be>(?:evaluated|tested|validated|benchmarked) on <the>"),
    _pattern(
        Relation.EVALUATED_ON,
        r"on <the>",
        r"\b(?:(?:evaluat|test|validat|benchmark)(?:e|es|s|ed|ing)?|(?:performance|evaluation) of"
        r"|outperform(?:s|ing)?|surpass(?:es|ing)?) <the>$",
    ),
    _pattern(Relation.EVALUATED_ON, r"on the ", after=r"(?:benchmark|dataset|test set)"),
    _pattern(
        Relation.PART_OF,
        r"(?:is|are|as|,) (?:an?|the|one) (?:\w+ )?(?:part|component|step|stage|sub-?task|module)"
        r" (?:of|in) <the>",
    ),
    _pattern(Relation.PART_OF, r"<be>(?:integrated|incorporated) into <the>"),
    _pattern(Relation.PART_OF, r"into <the>", r"\b(?:integrat|incorporat)(?:e|es|ed|ing) <the>$"),
    _pattern(Relation.PART_OF, r"<can>(?:consists? of|comprises?) <the>", backwards=True),
    _pattern(
        Relation.USED_FOR, r"<be>(?:(?:used|employed|utilized) (?:for|in)|applied (?:to|in)) "
    ),
    _pattern(Relation.USED_FOR, r"(?:for|to perform) <the>", "<use>"),
    _pattern(Relation.USED_FOR, r"to <the>", r"\b(?:appl(?:y|ies|ied|ying)|application of) <the>$"),
    _pattern(Relation.USED_FOR, r"(?:tailored |designed )?for ", "<unattached>"),
    _pattern(Relation.USED_FOR, r"-?(?:based|driven|assisted|aided|enabled|powered|guided) "),
    _pattern(
        Relation.USED_FOR,
        r"(?:using|via|through|by (?:means of|using|leveraging)|<be>(?:based on|powered by)) <the>",
        "<unattached>",
        backwards=True,
    ),
]
_LIST_GAPS = (", ", "and ", ", and ")
_ANY_GAP = re.compile("|".join(f"(?:{pattern.between.pattern})" for pattern in _PATTERNS))


def stated_facts(scan: Scan, mentions: Matches) -> Array:
    """A FACT for each match. Negated, hedged and questioning sentences give none."""
    named = mentions.outermost()
    # An acronym in brackets would otherwise stand between its concept and the verb.
    named = named[~scan.bracketed(named)]
    first, second = named[np.arange(len(named.start) - 1)], named[np.arange(1, len(named.start))]
    sentence = scan.sentence_at(first.start)
    if not len(sentence):
        return np.empty(0, FACT)
    start, end = scan.breaks[[sentence[0], sentence[-1] + 1]]
    doubted = scan.sentence_at(start + np.flatnonzero(scan.among(_DOUBT)[scan.lemmas[start:end]]))
    gap = second.start - first.end
    near = np.flatnonzero(
        (sentence == scan.sentence_at(second.start))
        & (gap > 0)
        & (gap <= _LONGEST_GAP)
        & (first.phrase != second.phrase)
        & ~np.isin(sentence, doubted)
        # The second concept must end its noun phrase, or it only modifies the real argument.
        & ~scan.tied[first.start]
        & ~scan.tied[second.end]
        & ((scan.kinds[second.end] <= Kind.STOP) | scan.among(_HEADS)[scan.lemmas[second.end]])
    )
    matched: dict[int, tuple[_Pattern, int]] = {}  # with the concept that the pattern follows
    for at in near.tolist():
        between = _KIND_OF_THING.sub("", _text(scan, first.end[at], second.start[at]))
        if between in _LIST_GAPS:
            # "A for B and C." also relates A to C, unless C begins a clause of its own.
            if at - 1 in matched and scan.kinds[second.end[at]] == Kind.MARK:
                matched[at] = matched[at - 1]
        elif _ANY_GAP.fullmatch(between):
            opening = max(first.start[at] - _CONTEXT, scan.breaks[sentence[at]] + 1)
            before = _text(scan, opening, first.start[at])
            after = _text(scan, second.end[at], second.end[at] + _CONTEXT)
            if pattern := _matching(before, between, after):
                matched[at] = pattern, first.phrase[at]
    facts = []
    for at, (pattern, leading) in matched.items():
        pair = [leading, second.phrase[at]]
        subject, target = pair[::-1] if pattern.backwards else pair
        paper = scan.sentence_document[sentence[at]]
        number = sentence[at] - scan.first_sentence[paper]
        if subject != target:
            facts.append((paper, number, subject, TYPED_RELATIONS.index(pattern.relation), target))
    return np.array(facts, FACT)


def _matching(before: str, between: str, after: str) -> _Pattern | None:
    for pattern in _PATTERNS:
        if (
            pattern.between.fullmatch(between)
            and pattern.before.search(before)
            and pattern.after.match(after)
        ):
            return pattern
    return None


def _text(scan: Scan, start: int, end: int) -> str:
    return "".join(f"{word} " for word in scan.spelled(start, end)).replace(" -", "-").lower()
