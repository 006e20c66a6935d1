"""What a paper tries to reduce or improve, and the tasks that it does so on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache

from ckm_desktop.abstracts.verbs import FROM_GERUND

# A bare "bias" or "efficiency" says too little, so those heads count only with a modifier.
_FAULTS = (
    "hallucination overfitting overoptimization forgetting latency instability toxicity verbosity "
    "overconfidence oversmoothing sycophancy redundancy interference memorization"
)
_QUALIFIED_FAULTS = (
    "bias cost overhead gap shift error collapse hacking scarcity imbalance noise consumption "
    "usage complexity footprint leakage drift heterogeneity correlation tax variance "
    "fluctuation dilution propagation contamination conflict mismatch burden exploitation"
)
_VIRTUES = (
    "robustness calibration interpretability generalization fairness faithfulness factuality "
    "safety stability throughput transferability explainability privacy synthesizability "
    "exploration personalization plasticity helpfulness harmlessness truthfulness"
)
_QUALIFIED_VIRTUES = (
    "efficiency diversity correctness consistency quality assignment utilization affinity "
    "extrapolation retention speed"
)
_TASKS = "summarization dialogue"
_QUALIFIED_TASKS = (
    "generation translation reasoning classification answering recognition detection prediction "
    "retrieval extraction segmentation recommendation completion following repair synthesis docking"
)
_NOT_A_MODIFIER = re.compile(
    r".*(?:s'|[^s]s|ed|ly|ant|ent|ble|ous|ive|est|ize|ate|ify|'s)|.{1,2}|\d.*|"
    r"the|and|for|with|from|that|their|its|our|both|such|this|while|without|against|between|into|"
    r"not|but|than|like|over|under|through|via|about|upon|when|where|which|can|may|will|any|all|no|"
    r"more|less|most|much|some|other|same|only|also|even|thus|further|own|each|per|one|two|are|has|"
    r"high|low|large|small|huge|big|key|main|major|new|novel|good|poor|great|strong|severe|extra|"
    r"(?:high|low|bett|great|strong|small|larg|fast|few|wid|broad)er|overall|general|superior|"
    r"substantial|potential|minimal|additional|critical|crucial|optimal|total|common|heavy|similar|"
    r"improve|enhance|reduce|increase|achieve|ensure|boost|address|avoid|cause|introduce|incur|"
    r"maintain|require|show|exhibit|bridge|fill|close|narrow|promote|suffer|face|tackle|balance|"
    r"provide|offer|yield|perform|have|make|use|gain|assess|study|measure|overcome|handle|support|"
    r"usual|typical|theoretical|inferior|systematic|information|research|performance|model|llm|"
    r"complex|diverse|multiple|downstream|specific|target|three|four|five|several|many|across|among|"
    r"novo|these|those|out|off|down|control|counteract|residual|paradigm"
)
_NOUNS_IN_DISGUISE = re.compile(
    r"gradient|agent|sentiment|content|alignment|document|argument|intent|event|client|patient|"
    r"spurious|negative|abstractive|knowledge|state|latent|kv|training|learning|sampling|routing|"
    r"reasoning|decoding|labeling|binding|computing"
)
_OVER = re.compile(r"over-(?<!\wover-)(?=[a-z])")
_EXPENSE = re.compile(r" (?:overhead|consumption|usage|footprint|burden|complexity)$")
_QUANTITY = re.compile(
    r"(?:cost|overhead|latency|usage|consumption|footprint|complexity|burden|variance|error|gap|tax)$"
)
_SPENT = re.compile(r"memory|comput|energy|resource|time|train|infer|communic|stor|param|sampl|run")
# "Vulnerability detection" is a task, and does not set out to reduce vulnerability.
_STUDIED = (
    r"(?! (?:detect|analys|evaluat|estimat|bench|identif|predict|classif|metric|score|data|rate))"
)
# A method is given these, and can only suffer less from them.
_CIRCUMSTANCE = re.compile(r"(?:scarcity|imbalance|heterogeneity|noise|shift|mismatch)$")
_COUNTED = re.compile(r"(?<!ation) error$")
_ANY_SAVING = re.compile(r"^(?:computation|time|training|resource)\w* (?:cost|efficiency)")
_TACKLES = re.compile(
    r"\b(?:mitigat|reduc|alleviat|address|prevent|avoid|overcom|combat|tackl|eliminat|curb|counter|"
    r"minimiz|lower|cuts?\b|improv|enhanc|boost|increas|promot|better|higher|less\b|limit)",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Aim:
    key: str  # equal for different wordings of one aim
    phrase: str = field(compare=False)
    is_fault: bool = field(compare=False)

    @property
    def measure(self) -> str:
        """The quantity that an experiment would report."""
        if _CIRCUMSTANCE.search(self.phrase):
            return f"harm from {self.phrase}"
        return f"{self.phrase}s" if _COUNTED.search(self.phrase) else self.phrase

    @property
    def action(self) -> str:
        return f"{'reduce' if self.is_fault else 'improve'} {self.measure}"

    @property
    def outcome(self) -> str:
        if _COUNTED.search(self.phrase):
            return f"Fewer {self.measure}"
        direction = "Lower" if _QUANTITY.search(self.phrase) else "Less"
        return f"{direction if self.is_fault else 'Better'} {self.measure}"

    @property
    def is_expense(self) -> bool:
        return self.key == "latency" or self.key.endswith(" cost")

    @property
    def is_specific(self) -> bool:
        """Nearly any paper claims to be cheaper, or more robust."""
        return self.key not in _VIRTUES.split() and not _ANY_SAVING.search(self.key)


@lru_cache(maxsize=8192)  # drafting asks about one abstract for each pair that it is in
def aims_named(text: str) -> tuple[Aim, ...]:
    return tuple(dict.fromkeys(aim for _, aim in _aims(text)))


def aims_tackled(sentence: str) -> list[Aim]:
    """The aims that closely follow a verb such as "mitigates" or "improves"."""
    reach = 45
    return [aim for at, aim in _aims(sentence) if _TACKLES.search(sentence, max(0, at - reach), at)]


def tasks(text: str) -> tuple[str, ...]:
    phrases = _phrases(text, _TASKS, _QUALIFIED_TASKS)
    return tuple(dict.fromkeys(f"{modifier} {head}".strip() for _, modifier, head in phrases))


def _aims(text: str) -> Iterator[tuple[int, Aim]]:
    for bare, qualified, is_fault in (
        (_FAULTS, _QUALIFIED_FAULTS, True),
        (_VIRTUES, _QUALIFIED_VIRTUES, False),
    ):
        for at, modifier, head in _phrases(text, bare, qualified):
            phrase = f"{modifier} {head}".strip()
            if _EXPENSE.search(phrase) and not _SPENT.search(modifier):
                continue
            key = head if is_fault and head in bare.split() else _EXPENSE.sub(" cost", phrase)
            yield at, Aim(key, phrase, is_fault)


def _phrases(text: str, bare: str, qualified: str) -> Iterator[tuple[int, str, str]]:
    """Where each head noun stands, its modifier if it has one, and the head in the singular."""
    lowered = _OVER.sub("over", text.lower()).replace("isation", "ization")
    heads, pattern = _phrase_pattern(bare, qualified)
    if not any(map(lowered.__contains__, heads)):  # far quicker than the pattern
        return
    for found in pattern.finditer(lowered):
        modifier = found[1] if found[1] and _is_modifier(found[1]) else ""
        if modifier or found[2] in bare.split():
            yield found.start(2), modifier, found[2]


@cache
def _phrase_pattern(bare: str, qualified: str) -> tuple[list[str], re.Pattern[str]]:
    heads = f"{bare} {qualified}".split()
    pattern = rf"(?<![\w-])(?:([\w'-]++) )?({'|'.join(heads)})(?:e?s)?(?![\w-]){_STUDIED}"
    return heads, re.compile(pattern)


def _is_modifier(word: str) -> bool:
    if _NOUNS_IN_DISGUISE.fullmatch(word):
        return True
    return not (word in FROM_GERUND or word.endswith("ing") or _NOT_A_MODIFIER.fullmatch(word))
