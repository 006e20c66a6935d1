"""The job that each sentence of an abstract does."""

import re
from collections.abc import Sequence
from enum import Enum, auto


class Move(Enum):
    BACKGROUND = auto()
    PROBLEM = auto()
    PROPOSAL = auto()
    DETAIL = auto()
    FINDING = auto()
    OUTLOOK = auto()  # a limitation or an open question that the work leaves
    ASIDE = auto()  # links, releases and hopes


def _cues(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})", re.IGNORECASE)


AUTHORS = r"(?:we|the authors|they|(?:this|the) (?:paper|work|study|article|survey|report))"
PROPOSES = _cues(
    rf"{AUTHORS} (?:\w+ ){{0,2}}?(?:propos|introduc|present|develop|design|devis)(?:e|es|s|ed)?\b"
)
RELEASES_CODE = _cues(
    r"github\.|(?:code|implementation)s?\b[^.]{0,60}\b(?:available|released|open-?sourced?)"
    r"|(?:release|open-source) (?:\w+ ){0,3}code"
)
_OWN_WORK = _cues(r"we\b|our\b|the authors\b|this (?:paper|work|study|article|survey|report)\b")
_ASIDE = _cues(r"https?:|we hope|(?:publicly|freely) available|project (?:page|website)")
_FINDING = _cues(
    r"(?:we|the authors|they) (?:\w+ )?(?:find|found|show|demonstrate|observe|prove|reveal)"
    r"|(?:results?|experiments?|evaluations?|analys[ie]s|findings|studies)\b.{0,120}?"
    r"\b(?:show|demonstrat|reveal|indicat|suggest|confirm|validat|verif|support)"
    r"|outperform|surpass|achiev(?:es|ed)|beats?\b|attains|better than|state-of-the-art res"
    r"|\d(?:\\?%|x\b)"
)
_PROBLEM = _cues(
    r"however|unfortunately|yet\b|but\b|despite|suffer|struggl|fail|lack|limit|prone|hinder|"
    r"challeng|difficult|expensive|costly|vulnerab|susceptib|overlook|neglect|ignor|bottleneck|"
    r"unstable|inefficien|unclear|unknown|un(?:der)?-?explored|poorly|degrad|cannot|hard to|scarc"
)
_OUTLOOK = _cues(
    r"future (?:work|research)|open (?:question|problem|challenge)|room for improvement|"
    r"remains? (?:\w+ )?(?:open|unclear|unsolved|challeng)|still (?:struggle|lag|fall|fail)"
)


def moves(sentences: Sequence[str]) -> list[Move]:
    """An abstract sets the scene, turns to its own work, then reports; cues count accordingly."""
    turn = next((n for n, text in enumerate(sentences) if _OWN_WORK.search(text)), None)
    if turn is None:
        turn = min(1, len(sentences) - 1)
    return [
        _opening_move(text) if position < turn else _own_move(text)
        for position, text in enumerate(sentences)
    ]


def states_problem(sentence: str) -> bool:
    return _PROBLEM.search(sentence) is not None


def _opening_move(sentence: str) -> Move:
    return Move.PROBLEM if states_problem(sentence) else Move.BACKGROUND


def _own_move(sentence: str) -> Move:
    if PROPOSES.search(sentence):
        return Move.PROPOSAL
    if _FINDING.search(sentence):
        return Move.FINDING
    if _ASIDE.search(sentence) or RELEASES_CODE.search(sentence):
        return Move.ASIDE
    return Move.OUTLOOK if _OUTLOOK.search(sentence) else Move.DETAIL
