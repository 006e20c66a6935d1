"""The proper names in an abstract: its method, baselines, datasets and base models."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from ckm_desktop.abstracts.moves import PROPOSES

# A token with an inner capital or digit (DPO, GSM8K, AlpacaEval), with any version after it.
_COINED = r"(?=[\w+.;-]*[^\W\d])[^\W_][\w+]*(?:(?:-|[.;](?=\d|DR))[\w+]+)*"
_NAME = re.compile(rf"(?<![\w-])(?=[\w-]+?[A-Z\d]){_COINED}(?: v?\d(?:\.\d)?(?![\w%.\\]|\.\d))?")
_BASE_MODEL = re.compile(
    r"(?<![\w-])(?:Chat|Code|Instruct|Ro|De|Distil|m|Flan-)?(?:GPT|L[Ll]a[Mm][Aa]|Mistral|Mixtral|"
    r"Gemma|Gemini|Qwen|BERTa?|T5|BART|Pythia|Claude|Vicuna|Phi-\d|OPT-\d|BLOOM|Falcon|DeepSeek|"
    r"PaLM|Whisper|NLLB|XLM|CLIP|LLaVA|ResNet|ViT|Stable Diffusion|SDXL|Zephyr|StarCoder)"
    r"(?![a-z]{2}|Score)\w*(?:(?:-|\.(?=\d))[\dA-Z]\w*)*(?: \d(?:\.\d)?\b)?"
)
_COMMONPLACE = re.compile(
    r"(?:[MLVSP]{0,2}LM|AI|S[Oo]TA|OpenAI|NVIDIA|HuggingFace|GitHub|non-.*|NLP|NLU|NLG|[GC]PU|RL|"
    r"ML|DL|IR|QA|MT|NMT|API|RM|KL|KV|OOD|ID|FLOP|"
    r"[CDGR]NN|RLHF|MoE|CL|ICL|NER|ASR|ABSA|VQA|KG|[23]D|[AHV]100|I+|\d.*)s?|.*-[a-z]{3,}(?:-.*)?",
    re.ASCII,
)
_METRIC = re.compile(
    r"\b(?:(?:length-controlled )?win[- ]rate|accuracy|perplexity|throughput|latency|BLEU|chrF\+*|"
    r"COMET|ROUGE(?:-\w)?|F1|AUC|AUROC|[Pp]ass@\w+|WER|word error rate|n?DCG|NDCG|MRR|mAP|FID|"
    r"Dice|RMSE|(?:attack )?success rate|exact match)"
)
_DATASET_NAME = re.compile(
    r"Bench|Eval|[a-z]QA\b|Arena|MMLU|GSM|MATH|GLUE|CIFAR|ImageNet|MNIST|WMT\S|FLORES|TL;DR|^HH"
)
_PLAIN_WORDS = re.compile(r"[A-Z]+s|[A-Z]{2}|[A-Z][a-z]+(?:-[A-Za-z][a-z]+)+")
_LIST = (
    r"(?P<list>(?:[^.;:]|[.;](?=\w))*?)"
    r"(?= (?:by|on|in|at|while|with\w*|show\w*|demonstrat\w*)\b|[.;:](?!\w)|$)"
)
_COMPARED = re.compile(
    r"\b(?:outperform\w*|surpass\w*|beat\w*|exceed\w*|than|compared (?:to|with)|versus|"
    rf"(?:improve\w*|gains?|speedups?)[^.,]{{0,30}} (?:over|upon)|as well as|on par with) {_LIST}"
)
# "Outperforms other DIL methods" names a field, not a rival.
_OF_A_FIELD = r"(?:method|approach|baseline|task|model|technique|setting|system|benchmark|dataset)"
_CALLED_DATA = re.compile(
    rf"\b(?:[Oo]n|[Ii]n|[Uu]sing|[Ww]ith) the (?:[a-z-]+ )?({_NAME.pattern}(?: 20\d\d)?)"
    r"(?: [a-z-]+){0,2} (?:data ?set|benchmark|corpus|task)\b"
)
_TESTED_ON = re.compile(rf"\b(?:[Oo]n|[Aa]cross) (?!par){_LIST}")
_RANKS = re.compile(
    rf"(?P<one>{_NAME.pattern})\)? (?:\w+ly |can |still |often |is able to )*"
    r"(?:(?P<wins>outperforms?|surpass(?:es)?|beats?|(?:is|performs) better than|is superior to)"
    r"|underperforms?|lags? behind|falls? short of|(?:is|performs) worse than|is inferior to) "
    rf"(?:both |standard |vanilla )?(?P<others>{_NAME.pattern}(?:(?:,? and|,) {_NAME.pattern})*)"
)
_CALLED = re.compile(r"\b(?:called|named|dubbed|termed|coined|namely|referred to as),? (?:the )?")
_TITLE_CASE = r"[A-Z][\w-]*(?: (?:(?:of|with|from|for|and|via) )?[\w-]*[A-Z][\w-]*){0,6}"
_IN_LOWER_CASE = (
    r"(?!(?:an?|the|two|three|to) )(?:[a-z-]+ ){1,2}[a-z-]+(?:ing|ion)(?=, (?:which|an?) )"
)
_NAME_ENDS = (
    r"(?=[,.:]| (?:that|which|to|for|framework|method|algorithm|approach|as|(?:\w+ )?models?)\b)"
)
_DEFINED = re.compile(
    r"(?:(?! (?:based on|using|that|which|utilizing|leveraging) )[^,.()]){5,70}"
    rf" \(([^\s()]{{3,20}})\){_NAME_ENDS}"
)


def own_name(title: str, sentences: Sequence[str]) -> str:
    """What the paper calls its contribution, by its acronym where it has one."""
    heading, colon, _ = title.partition(":")
    abstract = " ".join(sentences)
    is_short = colon and len(heading.split()) <= 3 and not _is_commonplace(heading.strip())
    spelled = (
        re.search(rf"\b{re.escape(heading.strip())}(?!\w)", abstract, re.IGNORECASE)
        if is_short
        else None
    )
    if spelled and (spelled[0] == heading or not spelled[0][1:].islower()):
        acronym = re.match(r" \(([^\s()]{3,20})\)", abstract[spelled.end() :])
        return acronym[1] if acronym and " " in heading else spelled[0]
    for sentence in sentences:
        if not (proposes := PROPOSES.search(sentence)):
            continue
        rest = sentence[proposes.end() :].strip()
        called = _CALLED.search(rest)
        rest = rest[called.end() :] if called else rest
        if lower := re.match(_IN_LOWER_CASE, rest):
            return lower[0]
        rest = re.sub(r"^(?:the|an?)(?: novel| new)? ", "", rest)
        defined = _DEFINED.match(rest)
        if defined and _NAME.fullmatch(defined[1]) and _is_new(defined[1], sentence, abstract):
            return defined[1]
        named = re.match(f"({_TITLE_CASE}|{_NAME.pattern}){_NAME_ENDS}", rest)
        if named and _is_new(named[1], sentence, abstract):
            return named[1]
    is_coined = is_short and _NAME.fullmatch(heading) and not _BASE_MODEL.match(heading)
    return heading if is_coined else _acronym_introduced(sentences)


def _acronym_introduced(sentences: Sequence[str]) -> str:
    """One that a proposal defines, and that the abstract goes on to use."""
    abstract = " ".join(sentences)
    for sentence in sentences:
        if introduces := re.search(
            r"\b(?:propose|introduce|present)s? ", sentence
        ) or _CALLED.search(sentence):
            offered = re.split(r" (?:based on|using|that|which) ", sentence[introduces.end() :])[0]
            for short in re.findall(rf"\(({_NAME.pattern})\){_NAME_ENDS}", f"{offered}."):
                is_used = abstract.count(short) > 1 and not short.endswith("s")
                if is_used and _is_new(short, sentence, abstract):
                    return str(short)
    return ""


def base_models(text: str) -> tuple[str, ...]:
    """Those that the work builds on, rather than those that it claims to beat."""
    return _distinct(_BASE_MODEL.findall(_COMPARED.sub("", text)))


def metrics(text: str) -> tuple[str, ...]:
    return _distinct(name.replace("win-rate", "win rate") for name in _METRIC.findall(text))


def baselines(text: str, own: str) -> tuple[str, ...]:
    listed = (name for found in _COMPARED.finditer(text) for name in _names(found["list"], own))
    return _distinct(
        name
        for name in listed
        if not (_DATASET_NAME.search(name) or _PLAIN_WORDS.fullmatch(name) or "Score" in name)
        and not re.search(rf"{re.escape(name)} {_OF_A_FIELD}", text)
    )


def datasets(text: str, own: str) -> tuple[str, ...]:
    found = [name for name in _names(text, own) if _DATASET_NAME.search(name)]
    listed = _names(", ".join(_CALLED_DATA.findall(text)), own)
    for tested in _TESTED_ON.finditer(text):
        if re.search(r"\b(?:data ?set|benchmark|corp(?:us|ora))", tested["list"]):
            listed += _names(re.split(r", (?:our|we|the)\b", tested["list"])[0], own)
    # An acronym that the abstract has to define, or that has several datasets, is a task's.
    found += [
        name
        for name in listed
        if not re.search(
            rf"\({re.escape(name)}\)|{re.escape(name)} (?:task|data ?set|benchmark)s", text
        )
        and not _PLAIN_WORDS.fullmatch(name)
    ]
    rivals = baselines(text, own)
    return _distinct(name for name in found if name not in rivals)


@lru_cache(maxsize=8192)  # every window asks about every known claim
def comparisons(sentence: str) -> frozenset[tuple[str, str]]:
    """Each named method that the sentence says beats another, with the one that it beats."""
    pairs = set()
    for found in _RANKS.finditer(sentence):
        for other in re.split(r",? and |, ", found["others"]):
            pairs.add((found["one"], other) if found["wins"] else (other, found["one"]))
    return frozenset(pairs)


def _names(text: str, own: str) -> list[str]:
    return [
        name
        for name in _NAME.findall(text)
        if not (own and (own in name or name in own.split()))
        and not (_is_commonplace(name) or _BASE_MODEL.match(name) or _METRIC.match(name))
    ]


def _is_new(name: str, proposal: str, abstract: str) -> bool:
    """A name that the abstract used before its proposal belongs to earlier work."""
    return name not in abstract[: abstract.index(proposal)] and not _is_commonplace(name)


def _is_commonplace(name: str) -> bool:
    return _COMMONPLACE.fullmatch(name) is not None


def _distinct(names: Iterable[str]) -> tuple[str, ...]:
    return tuple({name.casefold(): name for name in names}.values())
