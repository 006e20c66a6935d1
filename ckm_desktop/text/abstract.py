"""An abstract's sentences, sorted by what they tell a reader. None is cut or reworded."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ckm_desktop.core.latex import readable
from ckm_desktop.core.paper import Paper
from ckm_desktop.text.roles import SentenceRole, roles, split_heading
from ckm_desktop.text.sentences import sentences


def _cues(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})", re.IGNORECASE)


# The classifier gives the roles. These cues of plain academic English choose within a role.
_PROPOSES = _cues(
    r"(?:we|authors|paper|work|study|article) (?:\w+ ){0,2}?"
    r"(?:propos|introduc|present|develop|design|devis)(?:e|es|s|ed)?\b"
)
_OWN_WORK = _cues(
    r"we\b|our\b|the authors\b|(?:this|present) (?:paper|work|study|article|review|survey)"
)
_SHORTCOMING = _cues(
    r"suffer|struggl|fail|lack|limit(?:ed|s|ing|ations?)\b|prone|hinder|hamper|difficult|expensive"
    r"|costly|vulnerab|susceptib|overlook|neglect|ignor|bottleneck|unstable|inefficien|unclear"
    r"|unknown|un(?:der)?-?explored|poorly|degrad|cannot|hard to|scarc|insufficient|inadequa"
    r"|falls? short|little is known|not (?:yet )?been|controvers|uncertain\b|suboptimal|impractical"
)
_CONTRAST = _cues(r"however|unfortunately|yet\b|but\b|despite|nevertheless|although|while")
_EARLIER_WORK = _cues(r"existing|current|previous|prior|conventional|traditional|these|they|most")
_LEFT_OPEN = _cues(
    r"(?:future|further|larger) (?:\w+ )?(?:work|research|stud|trial)\w* (?:\w+ ){0,3}"
    r"(?:should|needed|required|necessary)|open (?:question|problem)|future work"
    r"|(?:topic|left|subject) (?:for|of|to) future|in the future, we"
    r"|remains? (?:\w+ )?(?:open|unclear|unsolved|unknown|to be)|still (?:struggle|lag|fall|fail)"
    r"|limitations? of (?:our|this|the (?:work|study))|(?:a|one|main) limitation is|we leave"
    r"|we (?:do|did|have) not (?:yet )?(?:consider|evaluate|explore|study|test)"
)
_BOILERPLATE = _cues(
    r"https?:|www\.|github|we hope|project (?:page|website)|pav(?:es?|ing) the way"
    r"|(?:code|data|dataset|model|implementation)s?\b[^.]{0,60}\b(?:is|are|be) (?:\w+ ){0,2}"
    r"(?:available|released|open-?sourced|found at)|we (?:\w+ ){0,2}(?:release|open-source)"
    r"|(?:inspir|facilitat|foster|encourag|stimulat)\w+ (?:\w+ ){0,2}research|all rights reserved"
)
# Words with which any paper can praise any work, matched by their beginnings.
_EMPTY_WORD = re.compile(
    r"extensiv|comprehensiv|experiment|empiric|result|evaluat|analys|stud|finding|show|demonstrat"
    r"|validat|verif|confirm|indicat|reveal|suggest|highlight|underscor|conduct|effect|effic"
    r"|superior|outperform|surpass|achiev|attain|improv|enhanc|boost|perform|state|sota|signific"
    r"|substanti|consisten|remarkabl|strong|competit|promis|propos|method|approach|framework|model"
    r"|baseline|benchmark|dataset|task|exist|previous|prior|current|various|several|multiple|divers"
    r"|wide|range|across|compar|better|best|novel|potential|valuabl|insight|future|research|work"
    r"|paper|robust|general|both|that|this|these|their|with|over|from|other|also|further|moreover"
    r"|three|four|five|public|real|world|popular|standard|setting|scenario|advan|provid|offer"
    r"|while|which|such|more|than|ablation|author|challeng|address|issue|problem|limitation|remain"
    r"|however|still|large|term|only|capab|abilit|quality|accura|establish|technique|strateg"
)
_FIGURE = re.compile(r"\d ?(?:\\?%|x\b|×|\$?\\times|times|-?fold|points)|(?<![\w-])\d*\.\d")
_FINDS = _cues(r"(?:we|authors) (?:\w+ )?(?:f[io]u?nd|observe|show|prove|conclude)|reveal|suggest")
_COMPARES = _cues(r"than\b|compared|outperform|versus|whereas|superior to")
_SETUP = _cues(r"we (?:\w+ )?(?:evaluate|conduct|test|validate|perform|discuss|compare|apply)\b")
_OUTLINES = _cues(
    r"(?:we|authors|paper|survey|review|work) (?:\w+ )?(?:discuss|describe|outline|summari[sz]e"
    r"|provide|analy[sz]e|explore|offer|point|aim|conclude (?:by|with))s?\b"
    r"|(?:directions|avenues|pathways|insights) (?:for|into)"
)
_PRAISES = _cues(
    r"(?:the|its|their) (?:\w+ ){0,2}(?:effectiveness|efficacy|superiority|potential|promise)\b"
    r"|promising"
)
_CURRENT_METHODS = _cues(r"existing|current\b|state-of-the-art|even the|all (?:tested|evaluated)")
_CURES = _cues(r"our (?:\w+ )?(?:method|approach|framework|model)|proposed|outperform|overcom")
_LEANS_BACK = re.compile(
    r"(?:\w+, )?(?:this|these|those|it|its|they|their|such|both|the (?:former|latter))\b"
    r"(?! (?:paper|work|study|article|survey|review|trial|report))",
    re.IGNORECASE,
)
_SURVEY = _cues(r"(?:survey|overview|tutorial|(?:an?|literature|systematic) review)\b(?!-)")
_COINED = r"[^\W\d_][\w+-]*[A-Z][\w+-]*"  # with an inner capital, as in "LoRA"
_NAMINGS = (
    re.compile(rf"\b(?:called|named|dubbed|termed|coined) ({_COINED})[,. ]"),
    re.compile(r"(?:propose|introduce|present|develop)s? ([A-Z][\w+-]+)(?:[,:] an? | \()"),
    re.compile(
        rf"(?:propose|introduce|present|develop)s? (?:an? novel |the )?[A-Z][\w -]+ \(({_COINED})\)"
    ),
    re.compile(rf"(?:propose|introduce|present)s? ({_COINED}), (?:which|that) "),
    re.compile(rf"proposes? (?:(?!an? |to |for |of |with )[\w-]+ ){{1,5}}\(({_COINED})\)"),
)
_FEWEST_TELLING_WORDS = 4


class LabelledSentence(NamedTuple):
    text: str
    role: SentenceRole


@dataclass(frozen=True, slots=True)
class Abstract:
    """What the abstract does not say is empty."""

    paper: Paper
    sentences: tuple[LabelledSentence, ...]
    name: str  # of its method
    contribution: str  # the sentence that best says what the paper does
    method: tuple[str, ...]  # in order, with the contribution
    results: tuple[str, ...]  # the most informative first
    problems: tuple[str, ...]  # of earlier work, the most specific first
    limitations: tuple[str, ...]  # what the paper itself leaves open

    @property
    def is_survey(self) -> bool:
        return _SURVEY.search(self.paper.title) is not None

    @property
    def own_work(self) -> tuple[str, ...]:
        """Its method and results in order; every sentence if it has neither."""
        every = [sentence.text for sentence in self.sentences]
        own = {*self.method, *self.results}
        return tuple(filter(own.__contains__, every) if own else every)

    def having(self, *wanted: SentenceRole) -> tuple[str, ...]:
        return _having(self.sentences, *wanted)


@lru_cache(maxsize=2048)
def parse(paper: Paper) -> Abstract:
    parts = sentences(paper.abstract)
    every = tuple(map(LabelledSentence, (split_heading(part)[1] for part in parts), roles(parts)))
    name = coined_name(paper)
    telling = [each for each in every if is_informative(each.text)]
    contribution = _contribution(telling, name)
    # A paper's setting ends where it turns to its own work.
    turn = next((n for n, each in enumerate(telling) if _is_own_work(each)), len(telling))
    problems = [each.text for each in telling[:turn] if _SHORTCOMING.search(each.text)]
    own = [each for each in telling[turn:] if each.text != contribution]
    limitations = [each.text for each in own if _is_limitation(each, name)]
    results = [text for text in _having(own, SentenceRole.RESULT) if text not in limitations]
    method = {contribution, *_having(own, SentenceRole.OBJECTIVE, SentenceRole.METHOD)}
    return Abstract(
        paper=paper,
        sentences=every,
        name=name,
        contribution=contribution,
        method=tuple(each.text for each in telling if each.text in method),
        results=tuple(sorted(filter(_reports, results), key=_result_worth, reverse=True)),
        problems=tuple(sorted(problems, key=_problem_worth)[::-1]),
        limitations=tuple(limitations),
    )


def is_boilerplate(sentence: str) -> bool:
    """Whether it is a link, a release notice or a hope."""
    return _BOILERPLATE.search(sentence) is not None


def is_informative(sentence: str) -> bool:
    """Whether it is more than boilerplate or praise that would fit any paper."""
    if is_boilerplate(sentence):
        return False
    return _FIGURE.search(sentence) is not None or _telling(sentence) >= _FEWEST_TELLING_WORDS


def has_figure(sentence: str) -> bool:
    """Whether it gives a percentage, a ratio or a decimal."""
    return _FIGURE.search(sentence) is not None


def leaves_open(sentence: str) -> bool:
    """Whether it states a limit of the paper's own work, or a question that remains."""
    return _LEFT_OPEN.search(sentence) is not None


def stands_alone(sentence: str) -> bool:
    """Whether it can be read without the sentence before it."""
    return _LEANS_BACK.match(sentence) is None


def _having(labelled: Iterable[LabelledSentence], *wanted: SentenceRole) -> tuple[str, ...]:
    return tuple(text for text, role in labelled if role in wanted)


def _telling(sentence: str) -> int:
    words = set(re.findall(r"[^\W\d_]{4,}", sentence.lower()))
    return sum(not _EMPTY_WORD.match(word) for word in words)


def _is_own_work(sentence: LabelledSentence) -> bool:
    if _OWN_WORK.search(sentence.text):
        return True
    return sentence.role is not SentenceRole.BACKGROUND and not _SHORTCOMING.search(sentence.text)


def _contribution(telling: Sequence[LabelledSentence], name: str) -> str:
    def worth(sentence: LabelledSentence) -> float:
        text, role = sentence
        return (
            2 * bool(_PROPOSES.search(text))
            + 2 * bool(name and name in readable(text))
            + 2 * bool(_OWN_WORK.search(text))
            + {SentenceRole.OBJECTIVE: 1.5, SentenceRole.METHOD: 1, SentenceRole.RESULT: -2}.get(
                role, 0
            )
            + min(_telling(text), 10) / 10
            - 0.5 * telling.index(sentence)
        )

    own = [
        s
        for s in telling
        if _is_own_work(s) and s.role not in (SentenceRole.RESULT, SentenceRole.OTHER)
    ]
    own = own or [each for each in telling if _PROPOSES.search(each.text)]
    return max(own, key=worth).text if own else ""


def _is_limitation(sentence: LabelledSentence, name: str) -> bool:
    """Of its own work, or one that it finds in current methods and does not claim to cure."""
    text, role = sentence
    if _OUTLINES.search(text) or not _reports(text):
        return False
    if role is SentenceRole.RESULT and _CURRENT_METHODS.search(text) and _SHORTCOMING.search(text):
        return not (_CURES.search(text) or (name and f"{name} " in text))
    return leaves_open(text)


def _reports(sentence: str) -> bool:
    """Whether it gives an outcome, and not only praise or what was done."""
    if _FIGURE.search(sentence) or _COMPARES.search(sentence):
        return True
    if _PRAISES.search(sentence):
        return False
    return " that " in sentence or not (_SETUP.search(sentence) or _OUTLINES.search(sentence))


def _result_worth(sentence: str) -> float:
    cues = (_FIGURE, _FINDS, _COMPARES)
    signs = sum(cue.search(sentence) is not None for cue in cues)
    return signs + stands_alone(sentence) + min(_telling(sentence), 12) / 6


def _problem_worth(sentence: str) -> float:
    cues = (_CONTRAST, _EARLIER_WORK)
    signs = sum(cue.search(sentence) is not None for cue in cues)
    return signs + stands_alone(sentence) + min(_telling(sentence), 12) / 6


def coined_name(paper: Paper) -> str:
    """What the paper calls its method, or nothing."""
    title, abstract = readable(paper.title), readable(paper.abstract)
    heading, colon, _ = title.partition(":")
    is_used = re.search(rf"(?<!\w){re.escape(heading)}(?!\w)", abstract)
    if colon and len(heading.split()) <= 3 and is_used:
        return heading
    name = next((found[1] for naming in _NAMINGS if (found := naming.search(abstract))), "")
    # Abstracts often have a hyphen where the author typed a dash.
    return re.sub(r"-+(?:which|that|an?)$", "", name)
