"""What a paper can bring to a card: a method, a test for methods, or a measured effect."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ckm_desktop.core.latex import readable
from ckm_desktop.core.paper import Paper
from ckm_desktop.text.abstract import Abstract, is_informative, parse, stands_alone
from ckm_desktop.text.markdown import reference
from ckm_desktop.text.roles import SentenceRole
from ckm_desktop.text.words import terms


def _cues(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})", re.IGNORECASE)


_TEST_BED = r"benchmark|datasets?\b|corpus|test ?(?:bed|set|suite)|evaluation|shared task|new task"
TEST_BED = _cues(_TEST_BED)
_NO_EVIDENCE = _cues(
    r"protocol (?:for|of)|study protocol|rationale|position|perspectives? o[nf]|toolkit|library"
    r"|technical report|meta-analys|open-source|easy-to-use|platform|thesis"
    r"|theor|provabl|bounds?\b|rethinking|interface|review\b|open problems|at \w+-?20\d\d"
)
_STUDY_TITLE = _cues(
    rf"{_TEST_BED}|\w*bench\b|evaluating|assess|investigat|analy[sz]|study|understanding|pitfall"
    r"|revisit|exploring|exposing|(?:is|are|do|does|can|how|why|what|when) .*\?"
)
_PROPOSES = _cues(
    r"(?:propos|introduc)es? |(?:we|authors|paper|work) (?:\w+ ){0,2}?(?:present|develop|design)s? "
)
_BUILDS = r"\b(?:propos|introduc|present|develop|construct|build|creat|curat|releas)e?s? "
_OFFERS_TEST_BED = re.compile(rf"{_BUILDS}(?:\S+ ){{0,9}}?(?:{_TEST_BED})", re.IGNORECASE)
_BENCHMARK = _cues(r"benchmark|test ?(?:bed|set|suite)")
_OFFERS_ANALYSIS = _cues(r"analys[ie]s|study\b|survey|taxonomy|metrics?\b|investigation|insights")
_MEASURES = _cues(r"(?:for|to) (?:\w+ly )?(?:evaluat|assess|benchmark)|\w+(?:bench|eval)\b|task of")
_FINDS = _cues(
    r"f[io]u?nd|reveal|show|demonstrat|observ|indicat|suggest|discover|uncover|results|experiments"
)
_FAILS = _cues(
    r"struggl|fail(?:s|ed)?\b|suffer|degrad|deteriorat|collapse|vulnerab|susceptib|prone"
    r"|(?:performance|accuracy|significant\w*) (?:declin|drop)"
    r"|poor(?:ly)?\b|low performance|falls? short|cannot(?! be)|unable|lags?\b|harms?\b|hurts?\b"
    r"|brittle|fragile|unreliabl|inadequa|insufficient|(?:do|does) not (?:general|transfer|scale)"
    r"|(?:significant|substantial|considerable|great) (?:challenge|limitation|difficult)|worse"
    r"|mislead|mistakes|biased|overfit|inconsistent|(?:highly|very) sensitive|the decline"
)
_CURES = _cues(
    r"mitigat|alleviat|address|overcom|prevent|without|avoid|propos|less\b|robust to"
    r"|we (?:analy[sz]e|examine|discuss)|absence of|lack of"
)
_NAME = r"[A-Z][\w+-]*[A-Z][\w+-]*(?: \d\.\d)?"
_BENCHMARK_NAMES = (
    re.compile(rf"(?:benchmark|dataset),? (?:(?:called|named|dubbed|termed) )?\(?({_NAME})"),
    re.compile(rf"{_BUILDS}(?:the )?({_NAME})(?:[,:] | \(| benchmark| dataset)"),
    re.compile(rf"\(({_NAME})\),? (?:an?|the first|benchmark|dataset)\b"),
)
# A method that causes a fault is a test for those that find or cure it.
_ATTACKS = _cues(r"attack")
_DEFENDS = _cues(r"defen[cds]|mitigat|safeguard(?!s|ed)|protect(?:ing)?\b|securing|shield|detect")
_AIMS = _cues(r"efficien|robust|accelerat|improv|enhanc|fast|better|learn\w* from|lightw|mitigat")
# Methods fit together only if they agree on each of these.
_MEDIA = {
    "pictures": _cues(r"images?\b|vis(?:ion|ual)|multi-?modal"),
    "video": _cues(r"video"),
    "programs": _cues(r"(?:source|generated|of) codes?\b|code (?:generation|completion|models?)"),
    "detection": _cues(r"detect|diagnos"),
    "sound": _cues(r"speech|audio|music"),
}
_SETTING = _cues(r"(?:for|in|under|on) (?:the |an? )?(.+?)(?= (?:with|via|using|through|by)\b|:|$)")
_MEANS = _cues(r"(?:with|via|using|through|leveraging) (.+?)(?= (?:for|in|to|on|against)\b|:|$)")

# A controlled experiment's title usually names its intervention, outcome and population.
_CONTROLLED = _cues(r"randomi[sz]ed|randomly (?:assigned|allocated)|placebo|control group")
_EFFECT_OF = _cues(r"(?:effects?|efficacy|effectiveness|impact|influence) of (.+?) (?:on|for) (.+)")
_EFFECT_CLAIMS = (
    _cues(r"(.+?) (?:improves|reduces|lowers|decreases|prevents|attenuates|enhances) (.+)"),
    _cues(r"(.+?) (?:to (?:improve|reduce|prevent)|(?:for|in) (?:the )?\w+(?:ment|tion) of) (.+)"),
    _cues(r"(?:efficacy|effectiveness)(?: and safety)? of (.+?) in (?:\w+ with )?(.+)"),
    _cues(r"(.+?) for (.+)"),
)
_POPULATION = re.compile(r" (?:in|among|after|during|following) ", re.IGNORECASE)
_COMPARISON = _cues(
    r"versus|vs\b|compar|or\b|and\b|trial|study|baseline|different|two\b|effect|effica|strateg|plus"
)
_ASIDE = re.compile(r" \(.*?\)|, an? [^,]+,")
_NO_OUTCOME = _cues(
    r"patients|subjects|adults|children|women|men\b|people|participants|surgery|and$"
)
_ANIMALS = _cues(r"(?:rats?|mice|dogs|cats|rabbits|pigs|horses)\b")
_PADDING = re.compile(
    r"^(?:(?:an?|the|(?:improv|reduc|prevent|provid|manag|treat)ing|effective) )+", re.IGNORECASE
)
_PLANNED = _cues(r"will (?:be|receive|enrol|assess|provide)|expected to|(?:study|trial) protocol")
_BENEFIT = _cues(r"improv|reduc|lower|decreas|benefi|effective|superior|better|efficacious")
_NO_EFFECT = _cues(r"no\b|not\b|neither|similar|unchanged|fail|non-?significant|ineffective")
_REGISTRATION = _cues(r"regist|clinicaltrials|online version|[A-Z]{3,}\d{6}")
_LONGEST_PHRASE = 9  # words


class Effect(NamedTuple):
    """A controlled experiment's benefit. The first three are its own phrases."""

    intervention: str
    outcome: str
    population: str
    result: str


@dataclass(frozen=True)
class Profile:
    """Each text but the name is a whole sentence of the abstract, or empty."""

    abstract: Abstract
    name: str = ""  # of its method or its benchmark
    method: str = ""  # what it proposes
    target: str = ""  # the shortcoming of earlier work that it answers
    weakness: str = ""  # a failure that it found in the methods that it studied
    test_bed: str = ""  # the benchmark or dataset that it offers
    effect: Effect | None = None

    @property
    def paper(self) -> Paper:
        return self.abstract.paper

    @cached_property
    def terms(self) -> set[str]:
        return set(terms(self.paper.text))

    @cached_property
    def side(self) -> str:
        """In a field that has attacks: "attack" or "defence"."""
        if not self.method or len(_ATTACKS.findall(self.paper.text)) < 2:
            return ""
        return "defence" if _DEFENDS.search(f"{self.paper.title} {self.method}") else "attack"

    @property
    def label(self) -> str:
        if self.effect:
            return self.effect.intervention
        return self.name or f"{reference(self.paper)}'s {self.side or 'method'}"

    @property
    def evidence(self) -> str:
        return self.effect.result if self.effect else self.method

    @cached_property
    def media(self) -> set[str]:
        headline = f"{self.paper.title} {self.abstract.contribution}"
        return {name for name, cue in _MEDIA.items() if cue.search(headline)}

    @cached_property
    def setting(self) -> str:
        """What its title says that it is for."""
        return _part_of_title(self.paper, _SETTING)

    @cached_property
    def means(self) -> str:
        """What its title says that it relies on."""
        return _part_of_title(self.paper, _MEANS)

    @property
    def aim(self) -> str:
        return f"{self.paper.title}. {self.weakness or self.target or self.method or self.test_bed}"

    @property
    def texts(self) -> Sequence[str]:
        """Those that are compared with other papers'."""
        return self.effect[:3] if self.effect else [self.aim]


def profile(paper: Paper) -> Profile | None:
    """None for a survey, a plan, a proof, or a paper with nothing to bring."""
    abstract = parse(paper)
    if paper.withdrawn or abstract.is_survey or _NO_EVIDENCE.search(paper.title):
        return None
    if _CONTROLLED.search(paper.text) and not _method(abstract):
        effect = _effect(abstract)
        return effect and Profile(abstract, effect=effect)
    offers = (text for text, _ in abstract.sentences if _OFFERS_TEST_BED.search(text))
    test_bed, method = next(offers, ""), _method(abstract)
    if abstract.name and _BENCHMARK.search(paper.title) and abstract.name in paper.title:
        test_bed = test_bed or abstract.contribution
    is_study = _STUDY_TITLE.search(paper.title) or _MEASURES.search(method)
    target = next(iter(abstract.problems), "")
    if not method or test_bed == abstract.contribution or is_study:
        return _study(abstract, test_bed, target)
    return Profile(abstract, abstract.name, method, target)


def as_in_prose(phrase: str, paper: Paper) -> str:
    """A title's words, without the capitals that the abstract does not give them."""
    names = set(re.findall(r"\b[a-z]+ ([A-Z][a-z]+)(?= [a-z]|[,.])", paper.abstract))
    kept = {name for name in names if name.lower() not in paper.abstract}
    return re.sub(r"\b[A-Z][a-z]+\b", lambda w: w[0] if w[0] in kept else w[0].lower(), phrase)


def _part_of_title(paper: Paper, form: re.Pattern[str]) -> str:
    found = form.search(readable(paper.title))
    return found[1] if found and not _AIMS.search(found[1]) else ""


def _study(abstract: Abstract, test_bed: str, target: str) -> Profile | None:
    weakness = _weakness(abstract)
    # A dataset on which nothing was seen to fail may be for training.
    tests = weakness or _BENCHMARK.search(f"{abstract.paper.title} {test_bed}")
    if test_bed and tests and (name := _benchmark_name(abstract, readable(test_bed))):
        return Profile(abstract, name, target=target, weakness=weakness, test_bed=test_bed)
    has_own_cure = abstract.name or re.search(r"\bproposes?\b|is proposed", abstract.paper.abstract)
    return Profile(abstract, weakness=weakness) if weakness and not has_own_cure else None


def _benchmark_name(abstract: Abstract, offer: str) -> str:
    names = (found[1] for form in _BENCHMARK_NAMES if (found := form.search(offer)))
    is_titled = abstract.name in abstract.paper.title and abstract.name in offer
    return next(names, abstract.name if is_titled else "")


def _method(abstract: Abstract) -> str:
    for sentence in (abstract.contribution, *abstract.method):
        if (verb := _PROPOSES.search(sentence)) and not _OFFERS_TEST_BED.search(sentence):
            offered = " ".join(sentence[verb.end() :].split()[:6])
            return "" if _OFFERS_ANALYSIS.search(offered) else sentence
    return ""


def _weakness(abstract: Abstract) -> str:
    """From its own results, since the failures in its opening are common knowledge."""
    half = len(abstract.sentences) // 2
    late = [text for text, role in abstract.sentences[half:] if role is SentenceRole.RESULT]

    def reports_failure(text: str) -> bool:
        finds = _FINDS.search(text)
        fails = _FAILS.search(text, finds.end()) if finds else text in late and _FAILS.search(text)
        return bool(fails) and not _CURES.search(text)

    own = [text for text, role in abstract.sentences if role is not SentenceRole.BACKGROUND]
    whole = [text for text in own if text[:1].isalpha() and stands_alone(text)]
    found = [text for text in whole if reports_failure(text) and is_informative(text)]
    return max(found, key=abstract.results.__contains__, default="")


def _effect(abstract: Abstract) -> Effect | None:
    # A trial's verdict is in its closing sentences, after the figures.
    told = [text for text, _ in abstract.sentences if is_informative(text)]
    closing = [text for text in told if not _REGISTRATION.search(text)][-2:]
    if _ANIMALS.search(abstract.paper.text) or _PLANNED.search(abstract.paper.text):
        return None
    if not (phrases := next(_claimed(abstract), None)):
        return None
    named = set(terms(phrases[0]))
    verdicts = [text for text in closing if _BENEFIT.search(text) and named & set(terms(text))]
    if not verdicts or any(map(_NO_EFFECT.search, verdicts)):
        return None
    # What the results do not speak of is no outcome.
    outcome = set(terms(phrases[1])) - named
    measured = outcome.intersection(terms(" ".join((*abstract.results, *closing))))
    verdict = max(verdicts, key=lambda text: len(outcome.intersection(terms(text))))
    is_measured = 2 * len(measured) >= len(outcome) > 0
    return Effect(*phrases, result=verdict) if is_measured else None


def _claimed(abstract: Abstract) -> Iterator[tuple[str, str, str]]:
    """The intervention, outcome and population, as the title or the stated aim has them."""
    clauses = re.split(r": | [-–—] |\? ", readable(abstract.paper.title))
    matches = [form.search(clause) for clause in clauses for form in (_EFFECT_OF, *_EFFECT_CLAIMS)]
    matches += [_EFFECT_OF.search(readable(aim)) for aim in abstract.having(SentenceRole.OBJECTIVE)]
    for match in filter(None, matches):
        intervention, rest = (
            _PADDING.sub("", as_in_prose(_ASIDE.sub("", part).strip(" .?"), abstract.paper))
            for part in match.groups()
        )
        outcome, *where = _POPULATION.split(rest, maxsplit=1)
        phrases = intervention, outcome, "".join(where)
        is_short = all(len(phrase.split()) <= _LONGEST_PHRASE for phrase in phrases)
        if is_short and not (_COMPARISON.search(intervention) or _NO_OUTCOME.search(outcome)):
            yield phrases
