"""Whether a model's prose keeps to its evidence: no figure or reference of its own invention.

Cards, briefings and answers all pass through here. The check is of presence, not of meaning: a
figure that the evidence holds passes even if the sentence attaches it to the wrong thing.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from ckm_desktop.core.latex import readable
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.strings import shorten
from ckm_desktop.text.identity import arxiv_id, doi
from ckm_desktop.text.words import STOP_WORDS, words

LARGEST_COUNT = 10  # "two papers" and "type 2" are not results
YEARS = range(1900, 2040)

_ONES = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_VALUES = dict(zip([*_ONES, *_TENS], [*range(20), *range(20, 100, 10)], strict=True))
_NUMERAL = "|".join(sorted(_VALUES, key=len, reverse=True))
_IN_WORDS = re.compile(
    rf"\b(?:{_NUMERAL})(?:(?:[ -]|(?<=hundred) and )(?:{_NUMERAL}|hundred))*(?=\b|fold)",
    re.IGNORECASE,
)
# What these words in the evidence allow a sentence to say in digits.
_IMPLIED = {r"\b(?:twice|doubl)": "2x", r"\b(?:thrice|tripl)": "3x", r"\bhal(?:f|v)": "50% 2x"}
_SCALES = {"k": 3, "thousand": 3, "m": 6, "million": 6, "b": 9, "billion": 9, "trillion": 12}

_NUMBER = re.compile(
    r"""(?P<digits>(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|(?<![\w.)])\.\d+)
    (?P<scale>[kKMB]\b|[ ](?:thousand|[mb]illion|trillion))?
    (?:[ -]?(?:
        (?P<times>[xX](?![A-Za-z])|×|times\b|fold\b)
      | (?P<percent>%|per[ ]?cent(?:age[ ]points?)?\b|pp\b)
      | (?P<points>points?\b)
      | (?P<measure>(?:[mµμnk]?(?:g|mol|s)|m[lL]|mmHg|[KMGT]B|bits?|BLEU|dB|IU
            |(?:second|minute|hour|day|week|month|year)s?)\b)
    ))?""",
    re.VERBOSE,
)
_UNITS = ("times", "percent", "points", "measure")
_IDIOM = re.compile(r"(?<![\w-])(?:one (?:point|day|bit)|(?:19|20)\d0s)\b", re.IGNORECASE)
_RANGE = re.compile(r" ?(?:[-–—−~∼]|to|and|or) ?")
_GROUPED_BY_SPACES = re.compile(r"(?<=\d)\s(?=\d{3}\b)")
_ENDS_IN_NAME = re.compile(r"[^\W\d][-@]?$")  # as in GPT-4, HbA1c and pass@1
_ENDS_IN_PRODUCT = re.compile(r"[\w,] [A-Z][a-z]+ $")  # as in "on Llama 3.1"

_SURNAME = r"[A-ZÀ-ÞĀ-Ž][a-zß-ÿĀ-ž]+(?:[-'’]?[A-Z][a-z]+)?"
_YEAR = r"(?P<year>19\d\d|20[0-3]\d)[a-z]?(?![\w%]|[.,]\d)"
_AUTHORS = re.compile(
    rf"\b(?P<name>{_SURNAME}) (?P<others>et\.? al\b\.?|and colleagues)(?:,? [(\[]?{_YEAR}[)\]]?)?"
)
_AUTHOR_AND_YEAR = re.compile(rf"\b(?P<name>{_SURNAME})(?P<others>),? [(\[]?{_YEAR}[)\]]?")
_NOT_SURNAMES = STOP_WORDS | frozenset(
    """january february march april june july august september october november december spring
    summer autumn fall winter early mid late around circa""".split()  # noqa: SIM905
)
_IDENTIFIER = re.compile(
    r"""(?:https?://|www\.|\b(?:[\w-]+\.)+(?:com|org|net|io|co|edu|gov)/)[^\s<>"]+
    | (?:doi:\s*)?\b10\.\d{4,9}/[^\s"]+
    | (?:arxiv:\s*)?(?<![\d.])\d{2}(?:0[1-9]|1[0-2])\.\d{4,5}(?:v\d+)?\b
    | arxiv:\s*\S*\d\S* | \b[a-z][a-z-]+(?:\.[a-z]{2})?/\d{7}\b
    | \b(?:PMID|PMC|NCT|ISRCTN|ISBN):?\s?\d[\d-]{3,} | \blocal:[0-9a-f]{6,}""",
    re.VERBOSE | re.IGNORECASE,
)
# These point into a list that the reader never sees.
_POINTER = re.compile(
    r"""(?<!\b[A-Za-z])\[(?:\^|[CPS]|(?i:ref)\.?[ ]?)?[1-9]\d{0,2}
        (?:[ ]?[-–,;][ ]?[CPS]?[1-9]\d{0,2})*\]
    | \b(?i:claim|paper|idea|ref\.?|claims(?=[ ]\d+(?:,|[ ]and)[ ]\d))[ ]\#?C?\d{1,4}\b
        (?![.,]\d|[ -]?(?:[%×]|times|fold|percent))
    | \\cite[a-z]*\{[^}]*\} | \[@[^\]]+\]""",
    re.VERBOSE,
)
_INTERVAL = re.compile(r"(?:∈|\b(?:range|interval|CI|IQR|[a-z] in))[ :=]*(?:of )?$")
_CLAIM_LABEL = re.compile(r"\bC\d{2,4}\b")  # C3 and C4 name a protein and a corpus


@dataclass(frozen=True, slots=True)
class _Figure:
    written: str
    value: Decimal
    unit: str  # one of `_UNITS`, or nothing
    is_name: bool

    @property
    def is_count(self) -> bool:
        return not self.unit and self.written.isdecimal() and self.value <= LARGEST_COUNT

    @property
    def is_result(self) -> bool:
        is_year = not self.unit and self.written.isdecimal() and int(self.value) in YEARS
        return not (self.is_name or self.is_count or is_year)

    def supports(self, other: "_Figure") -> bool:
        if {self.unit, other.unit} in ({"percent", ""}, {"points", ""}):
            percent, share = (self, other) if self.unit else (other, self)
            if share.value < 1 and percent.value == share.value * 100:
                return True
        if self.value != other.value:
            return False
        if other.unit in ("times", "percent", "points") and not self.unit:
            return not (self.is_count or self.is_name)
        if "points" in (self.unit, other.unit):  # of a percentage, or of a score such as BLEU
            return "times" not in (self.unit, other.unit)
        return self.unit == other.unit or not (self.unit and other.unit)


def fault(text: str, evidence: Iterable[str], papers: Iterable[Paper]) -> str:
    """What is wrong, in words that a model can act on, or nothing.

    `evidence` is what the text cites, and `papers` are all that the model was shown.
    """
    quotes = list(evidence)
    faults = []
    if invented := invented_references(text, papers, " ".join(quotes)):
        faults.append(f"It refers to {quoted_list(invented)}, which a reader cannot trace.")
    if figures := unsupported_figures(text, quotes):
        faults.append(f"It gives {quoted_list(figures)}, which is not in what it cites.")
    return " ".join(faults)


def unsupported_figures(text: str, evidence: Iterable[str]) -> list[str]:
    """The text's figures that the evidence does not hold in any spelling. None is rounded."""
    prose = _IDIOM.sub(" ", _POINTER.sub(" ", _IDENTIFIER.sub(" ", text)))
    if not (stated := [figure for figure in _figures(prose) if figure.is_result]):
        return []
    held = [figure for quote in evidence for figure in _figures(_in_every_spelling(quote))]
    missing = (one.written for one in stated if not any(other.supports(one) for other in held))
    return list(dict.fromkeys(missing))


def invented_references(text: str, papers: Iterable[Paper], material: str = "") -> list[str]:
    """The ids, links, authors and numbered citations that lead to none of the papers.

    One that stands in a paper's own text, or in other `material` that the model saw, is allowed.
    """
    shown = list(papers)
    seen = " ".join([material, *(paper.text for paper in shown)]).casefold()
    identifiers = (found.rstrip(".,;:)]}'’”") for found in _IDENTIFIER.findall(text))
    invented = [name for name in identifiers if not _identifies(name, shown, seen)]
    for pattern in (_AUTHORS, _AUTHOR_AND_YEAR):
        invented += [m[0] for m in pattern.finditer(text) if not _attributes(m, shown, seen)]
    invented += [m[0] for m in _POINTER.finditer(text) if not _is_interval(m, seen)]
    invented += [label for label in _CLAIM_LABEL.findall(text) if label.casefold() not in seen]
    return list(dict.fromkeys(invented))


def quoted_list(items: Sequence[str]) -> str:
    """The first few of what a check found, for a message."""
    return ", ".join(f"“{shorten(item, 40)}”" for item in items[:4])


def _figures(text: str) -> Iterator[_Figure]:
    plain = readable(text.replace("{,}", ",")).replace("\\%", "%")
    plain = re.sub(r"\{([\d.,]+)\}", r"\1", plain)
    plain = re.sub(r"(?<=\d)·(?=\d)", ".", re.sub(r"\s+", " ", plain))
    plain = _IN_WORDS.sub(_in_digits, plain)
    numbers = list(_NUMBER.finditer(plain))
    for number, following in zip(numbers, [*numbers[1:], None], strict=False):
        # In "2-3x" and "7 to 13B", the second number's unit is also the first's.
        ranged = following and _RANGE.fullmatch(plain, number.end(), following.start())
        marked = following if following and ranged and number.lastgroup == "digits" else number
        unit = next((name for name in _UNITS if marked[name]), "")
        before = plain[max(0, number.start() - 24) : number.start()]
        if not unit and before.endswith("×"):
            unit = "times"
        scale = _SCALES.get((marked["scale"] or "").strip().lower(), 0)
        is_version = not unit and re.fullmatch(r"\d\.\d", number[0])
        is_name = bool(is_version and _ENDS_IN_PRODUCT.search(before)) or (
            unit in ("", "measure") and bool(_ENDS_IN_NAME.search(before))
        )
        yield _Figure(
            number[0], Decimal(number["digits"].replace(",", "")).scaleb(scale), unit, is_name
        )


def _in_digits(numeral: re.Match[str]) -> str:
    total = 0
    for word in words(numeral[0]):
        total = total * 100 if word == "hundred" else total + _VALUES.get(word, 0)
    return str(total)


def _in_every_spelling(quote: str) -> str:
    implied = [digits for cue, digits in _IMPLIED.items() if re.search(cue, quote, re.IGNORECASE)]
    return "; ".join(dict.fromkeys([quote, _GROUPED_BY_SPACES.sub("", quote), *implied]))


def _identifies(name: str, papers: Sequence[Paper], seen: str) -> bool:
    known = {key.casefold() for p in papers for key in (p.id, p.arxiv_id, p.doi) if key}
    if not known.isdisjoint((name.casefold(), arxiv_id(name), doi(name))):
        return True
    address = re.sub(r"^https?://", "", name.casefold()).rstrip("/")
    return bool(re.search(rf"{re.escape(address)}(?![\w-])", seen))


def _attributes(citation: re.Match[str], papers: Sequence[Paper], seen: str) -> bool:
    """Whether it names an author of one of the papers, or is no citation at all."""
    name, year = citation["name"].casefold(), citation["year"]
    if citation["others"]:
        if re.search(rf"\b{re.escape(name)} (?:et al|and colleagues)", seen):
            return True
    elif name in _NOT_SURNAMES or re.search(rf"\b{re.escape(name)}\b", seen):
        return True  # a date, or a method or benchmark with its year
    parts = set(words(name))
    return any(
        # A journal's copy often appears in the year after the preprint.
        (not year or int(year) - paper.published.year in (0, 1))
        and any(parts <= set(words(readable(author))) for author in paper.authors)
        for paper in papers
    )


def _is_interval(pointer: re.Match[str], seen: str) -> bool:
    if not re.fullmatch(r"\[\d+ ?[-–,;] ?\d+\]", pointer[0]):
        return False
    return pointer[0] in seen or bool(_INTERVAL.search(pointer.string[: pointer.start()][-24:]))
