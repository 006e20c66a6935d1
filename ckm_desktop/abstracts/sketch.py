"""One paper's parts, gathered from its title and abstract."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from ckm_desktop.abstracts import aims, names
from ckm_desktop.abstracts.aims import Aim
from ckm_desktop.abstracts.mechanism import gloss, mechanism
from ckm_desktop.abstracts.moves import PROPOSES, RELEASES_CODE, Move, moves
from ckm_desktop.domain.latex import readable
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.text import sentences

_SURVEY = re.compile(
    r"\b(?:survey|overview|tutorial|(?:an?|literature|systematic|comprehensive) review)\b(?!-)"
    r"|^position\b:| position paper",
    re.IGNORECASE,
)
_EXAMINES = re.compile(
    r"^(?:Evaluating|Assessing|Investigating|Understanding|Analy[sz]ing|Measuring)\b"
    r"|\b(?:Evaluation|Analysis|Assessment|Comparison) of\b|\bStudy\b|Technical Report"
)
_BOASTS = re.compile(r"\b(?:open(?:s|ing)|pav|inspir|facilitat|foundation|insights|guid|advanc)")
# In "we study X and find that it overfits", the problem comes after the work is announced.
_TURNS_TO_CURE = re.compile(r"To (?:address|tackle|overcome|mitigate|solve|alleviate|remedy) th")
# An attack exposes the fault that its abstract names, rather than curing it.
_ATTACK = re.compile(
    r"^(?!.*(?:Defen|(?<!ttack )(?<!ttacks )[Aa]gainst|Robust|Mitigat))"
    r".*(?:[Aa]ttack|Jailbreak|Poison|Backdoor|Trojan)"
)
_CURES = re.compile(r"\b(?:Mitigat|Reduc|Improv|Enhanc|Overcom|Alleviat|Regulariz|Prevent)|\bvia\b")
_ERASES = re.compile(r"[Uu]nlearn|to be forgotten")  # so that forgetting is the goal
_RESOURCE = re.compile(
    r"\b(?:benchmark|dataset|corpus|testbed|suite|metric|new task|setting|simulator|library"
    r"|toolkit)\b|Bench\b"
)
_RESOURCE_TITLE = re.compile(
    r"Benchmark|Bench\b|Eval\b|Evaluat(?:e|ing)\b|Data ?[Ss]et(?! [DC])|Corpus"
    r"|: [Aa]n? (?:[\w-]+ ){0,4}(?:dataset|benchmark|corpus)"
)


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
    gloss: str  # a noun phrase: "a benchmark for long-context retrieval"
    own_work: str  # what the abstract says of its method, without background or results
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
    method = [readable(s) for s in explaining[explaining.index(proposal) if proposal else 0 :][:5]]
    problems = tuple(
        sentence
        for (sentence, move), following in zip(labelled, [*parts[1:], ""], strict=False)
        if _is_problem(sentence, move, following)
    )
    found_aims = [
        *aims.aims_named(title),
        *(aim for sentence in own_work for aim in aims.aims_tackled(sentence)),
        *(aim for sentence in problems[-1:] for aim in aims.aims_named(sentence) if aim.is_fault),
    ]
    if _ERASES.search(paper.text):
        found_aims = [aim for aim in found_aims if aim.phrase != "forgetting"]
    return Sketch(
        paper=paper,
        genre=_genre(title, name, readable(proposal)),
        name=name,
        problems=problems,
        proposal=proposal,
        findings=having(Move.FINDING),
        outlook=tuple(s for s in having(Move.OUTLOOK) if not _BOASTS.search(s)),
        gloss=gloss(readable(proposal), name),
        own_work=" ".join(method),
        mechanism=mechanism(method, name, title),
        aims=tuple(dict.fromkeys(found_aims)),
        tasks=aims.tasks(f"{title}. {reported}"),
        baselines=names.baselines(reported, name),
        datasets=names.datasets(readable(paper.abstract), name),
        base_models=names.base_models(reported),
        metrics=names.metrics(reported),
        releases_code=RELEASES_CODE.search(paper.abstract) is not None,
    )


def _is_problem(sentence: str, move: Move, following: str) -> bool:
    if move is Move.BACKGROUND and any(aim.is_fault for aim in aims.aims_named(sentence)):
        return not aims.aims_tackled(sentence)
    is_cured = move is not Move.PROPOSAL and _TURNS_TO_CURE.match(following) is not None
    return move is Move.PROBLEM or is_cured


def _genre(title: str, name: str, proposal: str) -> Genre:
    described = " ".join(gloss(proposal, name).split()[:5])
    if _SURVEY.search(title):
        return Genre.SURVEY
    if _ATTACK.search(f"{title} {name} {described}") or (_EXAMINES.search(title) and not name):
        return Genre.STUDY
    if not (proposes := PROPOSES.search(proposal)):
        is_method = (name or _CURES.search(title)) and not re.search(
            r" not |\?", title, re.IGNORECASE
        )
        if _RESOURCE_TITLE.search(title):
            return Genre.RESOURCE
        return Genre.METHOD if is_method else Genre.STUDY
    offered = re.split(r" (?:that|which|to|for|on|by|in|with) ", proposal[proposes.end() :])[0]
    if _RESOURCE.search(offered) or _RESOURCE_TITLE.search(title):
        return Genre.RESOURCE
    is_study = re.search(r"\b(?:study|analysis|evaluation|investigation|comparison)\b", offered)
    return Genre.STUDY if is_study else Genre.METHOD
