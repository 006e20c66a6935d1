"""The papers that a window's ideas may draw on, each read against the rest of its topic."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from ckm_desktop.abstracts.aims import Aim, aims_named
from ckm_desktop.abstracts.mechanism import Site, site
from ckm_desktop.abstracts.names import base_models
from ckm_desktop.abstracts.sketch import Genre, Sketch, sketch
from ckm_desktop.domain.latex import readable
from ckm_desktop.domain.paper import Paper
from ckm_desktop.forecast import lexicon
from ckm_desktop.metabolism.builtin.lessons import lesson
from ckm_desktop.metabolism.builtin.wording import telling_terms
from ckm_desktop.metabolism.engine import Brief
from ckm_desktop.retrieval.words import stemmed, terms

MOST_PAPERS = 600
LONGEST_PURPOSE = 6  # words
LONGEST_SUBTITLE = 14
SITE_WORDS = 8  # later words say what a mechanism is for, not what it changes
ESTABLISHED = 6  # papers that name a method, beyond which it is a baseline and no longer an idea
# A way of seeing the problem, or of measuring it, cannot be added to another method.
_NO_STEP = re.compile(
    r"(?:\w+ly )?(?:frames|(?:re)?formulates|treats|(?:re)?casts|unifies|derives"
    r"|identifies an?|collects an?|scales|expands|extends|turns|aligns language"
    r"|uses (?:LLM|large language|an? LLM|a scheme in))"
)
# A released model, a tool or a corpus has no step to lend and no gain to explain.
_PRODUCT = re.compile(
    r"(?:^(?:an?|the) |: )(?:(?!(?:for|of|to|with|in|on|that|via|\w+ing) )[\w.-]+ ){0,6}"
    r"(?:(?:language|translation|foundation|large|representation) models?|LLMs?"
    r"|toolkit|package|family|series)"
    r"(?:$| (?:for|of|to|with|in|that|[\w-]+ed)\b)|\bplatform\b|shared task|submission|\d[BM]\b"
    r"|^(?:constructs|creates|builds|collects|combines|expands|integrates)"
    r" (?:\S+ ){0,4}(?:corp|dataset)",
    re.IGNORECASE,
)
_PROPER_NOUN = re.compile(r"\b[a-z]+ (?!English|Transformer)([A-Z][a-z]{2,})(?=[,.]| [a-z])")
_MEDIA = re.compile(
    r"image|visual|\bvision|diffusion model|video|speech|audio|music|molecul|protein|robot"
    r"|federated|recommend|multi-?modal|clinical|medical|\bgraph(?=s?\b)"
)
_SAME_MEDIUM = {
    **dict.fromkeys(("visual", "vision", "diffusion model"), "image"),
    "molecul": "molecular",
    "recommend": "recommendation",
    "audio": "speech",
    "multi-modal": "multimodal",
    "medical": "clinical",
}
_TECHNIQUE = re.compile(
    r"(?<![\w-])(?:([\w-]+) (?:loss|regularization|penalty|distillation|augmentation|ensemble|"
    r"sampling|prompting|attention|replay|merging|averaging|pruning|quantization|clustering|"
    r"masking|search|bottleneck|eviction|estimation)|singular value decomposition"
    r"|(?:contrastive|curriculum|active|adversarial|multi-task|meta)[ -](?:learning|training)"
    r"|self-play|self-training|self-distillation|back-translation|causal inference|synthetic data"
    r"|pseudo-label(?:ing)?|(?:prompt|prefix)[ -]tuning|continu(?:ed|al) pre-?training"
    r"|mixture[ -]of[ -]experts|reinforcement learning|knowledge graph|(?:data|example) selection"
    r"|majority voting|self-(?:consistency|reflection|refinement|verification)|optimal transport"
    r"|(?:question|task|low-rank) decomposition|retrieval augmentation|mixup)s?(?![\w-])"
)
_FAMILIES = ("data", "dynamic")  # "data augmentation" names many techniques, not one
_TASK = re.compile(r".*(?:ion|ing|sis|ment|ery|air|val|ogue)$")
_TITLE_PURPOSE = re.compile(
    r" for ((?:(?! (?:in|with|via|using|on|of|through|from|by|and) )[^:,?(])+)"
)


@dataclass(frozen=True, slots=True, eq=False)
class Source:
    sketch: Sketch
    aims: tuple[Aim, ...]  # those that another paper confirms to be an aim, and not a slip
    headline: Aim | None  # the one that it was made for
    purpose: str  # the task in its title, unless that is the topic itself
    has_known_purpose: bool  # whether other papers name that task too
    task: str  # that, or else one that it is tested on and other papers name too
    techniques: tuple[str, ...]  # known ones that its method rests on
    medium: str  # what it works on, if that is not plain text
    site: Site | None
    substance: int  # how many words of its mechanism are particular to it
    can_lend: bool  # whether that mechanism could be a step of another method
    ties: frozenset[str]  # the terms for the languages or places that it is made for
    lesson: str  # what it found, if it is a study and that could hold elsewhere
    centre: str  # its title and mechanism, without case

    @property
    def paper(self) -> Paper:
        return self.sketch.paper

    @property
    def is_method(self) -> bool:
        return self.sketch.genre is Genre.METHOD

    @property
    def vocabulary(self) -> frozenset[str]:
        return _vocabulary(self.paper)

    @property
    def subtitle(self) -> str:
        """What the title says that the paper's name stands for."""
        heading, _, rest = readable(self.paper.title).partition(": ")
        is_named = heading.strip().casefold() == self.sketch.name.casefold()
        return rest if is_named and len(rest.split()) <= LONGEST_SUBTITLE else ""

    @property
    def concern(self) -> str:
        """What the paper is for, in its own words."""
        title, found = self.paper.title, self.sketch
        return " ".join([title, title, found.proposal, *found.problems[-1:]])


def read_sources(brief: Brief) -> list[Source]:
    recent = {paper.id for paper in brief.recent}
    older = [paper for paper in brief.papers.values() if paper.id not in recent][-MOST_PAPERS:]
    led = [paper for lead in brief.leads for paper in lead.papers]
    papers = [p for p in dict.fromkeys([*brief.recent, *older, *led]) if not p.withdrawn]
    sketches = [
        replace(item, name="") if _has_borrowed_name(item, papers) else item
        for item in map(sketch, papers)
        if item.genre is not Genre.SURVEY and not _is_product(item)
    ]
    holders = Counter(aim for item in sketches for aim in item.aims)
    tasks = Counter(task for item in sketches for task in item.tasks)
    wordings = Counter((aim, aim.phrase) for item in sketches for aim in item.aims)
    usual = {aim: replace(aim, phrase=phrase) for (aim, phrase), _ in wordings.most_common()[::-1]}
    topic = set(terms(brief.topic.name))
    usage = Counter(term for item in sketches for term in _vocabulary(item.paper))
    everywhere = topic | {term for term, n in usage.items() if n > max(3, len(sketches) / 4)}

    def source(item: Sketch) -> Source:
        title = readable(item.paper.title)
        aims = tuple(usual[a] for a in item.aims[:4] if holders[a] > 1)
        stated = aims_named(" ".join([title, item.proposal, *item.problems[-1:]]))
        purpose = next((p for p in _purposes(item) if not set(terms(p)) <= everywhere), "")
        known = (t for t in item.tasks if tasks[t] > 2 and not set(terms(t)) <= topic)
        techniques = _techniques(f"{title}. {item.gloss}. {item.mechanism}", everywhere)
        return Source(
            sketch=item,
            aims=aims,
            headline=next((aim for aim in aims if aim in stated), None),
            purpose=purpose,
            has_known_purpose=tasks[purpose] > 2,
            task=_spelled(purpose or next(known, ""), item.paper),
            techniques=tuple(t for t in techniques if t != item.name.lower()),
            medium=_medium(item.paper),
            site=site(" ".join(item.mechanism.split()[:SITE_WORDS])),
            substance=len(set(telling_terms(item.mechanism)) - everywhere),
            can_lend=_can_lend(item, usage),
            ties=_ties(item),
            lesson=lesson(item, usage),
            centre=f"{item.paper.title} {item.mechanism}".casefold(),
        )

    return [source(item) for item in sketches]


@lru_cache(maxsize=2048)
def _vocabulary(paper: Paper) -> frozenset[str]:
    return frozenset(terms(paper.text))


@lru_cache(maxsize=2048)
def _ties(item: Sketch) -> frozenset[str]:
    proper = (word for word in _PROPER_NOUN.findall(item.paper.abstract) if not base_models(word))
    titled = (word for word in proper if word in item.paper.title and word not in item.name.split())
    return frozenset(terms(" ".join(w for w in titled if w.lower() not in item.paper.abstract)))


@lru_cache(maxsize=2048)
def _is_product(item: Sketch) -> bool:
    described = (item.paper.title, item.gloss, item.mechanism)
    return item.genre is Genre.METHOD and any(map(_PRODUCT.search, described))


def _can_lend(item: Sketch, usage: Counter[str]) -> bool:
    has_jargon = any(
        lexicon.is_name(word) and word != item.name and usage[stemmed(word.strip("-"))] == 1
        for word in lexicon.words(item.mechanism)
    )
    is_established = usage[stemmed(item.name)] > ESTABLISHED and item.name.isupper()
    is_bound = has_jargon or base_models(item.mechanism)
    return not (is_bound or is_established or _NO_STEP.match(item.mechanism))


def _has_borrowed_name(item: Sketch, papers: Sequence[Paper]) -> bool:
    """A name that an earlier paper already used is not this paper's own."""
    if not item.name or item.name in item.paper.title.partition(":")[0].split():
        return False
    pattern = rf"(?<![\w-]){re.escape(item.name)}(?![\w-])"
    return any(
        item.name in other.abstract and re.search(pattern, other.abstract)
        for other in papers
        if other.published < item.paper.published
    )


def _purposes(item: Sketch) -> Iterator[str]:
    """Tasks that the title names, in the abstract's spelling."""
    title, abstract = readable(item.paper.title), readable(item.paper.abstract)
    titled = [task for task in item.tasks if task in title.lower()]
    for phrase in (*_TITLE_PURPOSE.findall(title), *titled):
        parts = phrase.split()
        spelled = re.findall(rf"\b{re.escape(phrase.strip())}\b", abstract, re.IGNORECASE)
        is_task = 1 < len(parts) <= LONGEST_PURPOSE and _TASK.match(phrase.strip())
        if spelled and is_task and _is_content(parts[0]) and not parts[0].endswith("ing"):
            yield " ".join(w if lexicon.is_name(w.split("-")[0]) else w.lower() for w in parts)


@lru_cache(maxsize=2048)
def _spelled(task: str, paper: Paper) -> str:
    """With the abbreviations in capitals again."""
    written = set(lexicon.words(paper.abstract)) if task else set()
    return " ".join(word.upper() if word.upper() in written else word for word in task.split())


def _techniques(text: str, common: set[str]) -> tuple[str, ...]:
    found = (m for m in _TECHNIQUE.finditer(text.lower()) if not m[1] or _is_telling(m[1]))
    return tuple({stemmed(m[0]): m[0] for m in found if not set(terms(m[0])) <= common}.values())


def names_technique(concept: str) -> bool:
    return bool(_TECHNIQUE.search(concept.lower())) or concept.endswith(("network", "adapters"))


def _is_content(word: str) -> bool:
    return lexicon.kind(lexicon.stem(word.lower())) > lexicon.Kind.STOP


def _is_telling(modifier: str) -> bool:
    return _is_content(modifier) and not modifier.endswith("s") and modifier not in _FAMILIES


@lru_cache(maxsize=2048)
def _medium(paper: Paper) -> str:
    text = f"{paper.title} {paper.text}".lower()
    named = Counter(_SAME_MEDIUM.get(word, word) for word in _MEDIA.findall(text))
    return next((medium for medium, times in named.most_common(1) if times > 1), "")
