"""One paper's parts, gathered from its title and abstract."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from ckm_desktop.abstracts import aims, names
from ckm_desktop.abstracts.aims import Aim
from ckm_desktop.abstracts.mechanism import mechanism
from ckm_desktop.abstracts.moves import PROPOSES, RELEASES_CODE, Move, moves
from ckm_desktop.domain.latex import readable
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.text import sentences

_SURVEY = re.compile(r"\b(?:survey|review|overview|tutorial|position)\b(?!-)", re.IGNORECASE)
# An attack exposes the fault that its abstract names, rather than curing it.
_ATTACK = re.compile(r"^(?!.*(?:Defen|[Aa]gainst|Robust|Mitigat)).*(?:Attack|Jailbreak|Poison)")
_CURES = re.compile(r"\b(?:Mitigat|Reduc|Improv|Enhanc|Overcom|Alleviat|Regulariz|Prevent)|\bvia\b")
_RESOURCE = re.compile(r"\b(?:benchmark|dataset|corpus|testbed|suite)\b|Bench\b")


class Genre(Enum):
    METHOD = auto()
    RESOURCE = auto()  # a benchmark or a dataset
    STUDY = auto()
    SURVEY = auto()


@dataclass(frozen=True, slots=True)
class Sketch:
    """Sentences are exact copies from the abstract. What the abstract does not say is empty."""

    paper: Paper
    genre: Genre
    name: str
    problems: tuple[str, ...]
    proposal: str
    findings: tuple[str, ...]
    outlook: tuple[str, ...]
    mechanism: str  # a clause: "averages several reward models in weight space"
    aims: tuple[Aim, ...]  # the most central first
    tasks: tuple[str, ...]
    baselines: tuple[str, ...]
    datasets: tuple[str, ...]
    base_models: tuple[str, ...]
    metrics: tuple[str, ...]
    releases_code: bool


@lru_cache(maxsize=2048)
def sketch(paper: Paper) -> Sketch:
    parts = sentences(paper.abstract)
    labelled = list(zip(parts, moves(parts), strict=True))

    def having(*wanted: Move) -> tuple[str, ...]:
        return tuple(sentence for sentence, move in labelled if move in wanted)

    title = readable(paper.title)
    own_work = [readable(s) for s in having(Move.PROPOSAL, Move.DETAIL, Move.FINDING)]
    reported = " ".join(own_work)
    name = names.own_name(title, [readable(sentence) for sentence in parts])
    proposals = having(Move.PROPOSAL)
    named = [sentence for sentence in proposals if name and name in readable(sentence)]
    proposal = next(iter([*named, *proposals]), "")
    explaining = having(Move.PROPOSAL, Move.DETAIL)
    method = [readable(s) for s in explaining[explaining.index(proposal) :][:5]] if proposal else []
    found_aims = [
        *aims.aims_named(title),
        *(aim for sentence in own_work for aim in aims.aims_tackled(sentence)),
        *(aim for sentence in having(Move.PROBLEM)[-1:] for aim in aims.aims_named(sentence)),
    ]
    return Sketch(
        paper=paper,
        genre=_genre(title, name, readable(proposal)),
        name=name,
        problems=having(Move.PROBLEM),
        proposal=proposal,
        findings=having(Move.FINDING),
        outlook=having(Move.OUTLOOK),
        mechanism=mechanism(method, name, title),
        aims=tuple(dict.fromkeys(found_aims)),
        tasks=aims.tasks(f"{title}. {reported}"),
        baselines=names.baselines(reported, name),
        datasets=names.datasets(readable(paper.abstract), name),
        base_models=names.base_models(reported),
        metrics=names.metrics(reported),
        releases_code=RELEASES_CODE.search(paper.abstract) is not None,
    )


def _genre(title: str, name: str, proposal: str) -> Genre:
    if _SURVEY.search(title):
        return Genre.SURVEY
    if _ATTACK.search(f"{title} {name}"):
        return Genre.STUDY
    if not (proposes := PROPOSES.search(proposal)):
        return Genre.METHOD if _CURES.search(title) and " not " not in title else Genre.STUDY
    offered = re.split(r" (?:that|which|to|for|on|by) ", proposal[proposes.end() :])[0]
    if _RESOURCE.search(offered) or re.search(r"Benchmark|Bench\b", title):
        return Genre.RESOURCE
    is_study = re.search(r"\b(?:study|analysis|evaluation|investigation|comparison)\b", offered)
    return Genre.STUDY if is_study else Genre.METHOD
