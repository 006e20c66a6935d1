"""The names and sentences that an idea's sources offer to its card."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from ckm_desktop.abstracts.aims import Aim, aims_named
from ckm_desktop.abstracts.moves import states_problem
from ckm_desktop.domain.latex import readable
from ckm_desktop.metabolism.builtin.ideas import Idea, Shape
from ckm_desktop.metabolism.builtin.sources import Source
from ckm_desktop.metabolism.builtin.wording import (
    authors,
    capitalised,
    listed,
    plain_claim,
    problem_claims,
)

LONGEST_TITLE = 5  # words; a paper with a longer one goes by its authors or its id
LONGEST_RESULT = 32
_CLOSED = re.compile(r"ChatGPT|GPT-?[34]|Claude|Gemini|PaLM")  # named as judges, seldom as bases
_FIGURE = re.compile(r"\d ?(?:%|[x×](?!\w)|(?:\w+ )?points|times|BLEU)")


def cite(item: Source) -> str:
    """The shortest way to point at a paper: "WARM", "Liu et al.", or its title."""
    paper = item.paper
    title = readable(paper.title)
    heading = re.split(r":|(?<=\?) ", title)[0].strip()
    if known := item.sketch.name or authors(paper):
        return known
    if 1 < len(heading.split()) <= LONGEST_TITLE:
        return f"“{heading}”"
    return f"arXiv:{paper.arxiv_id}" if paper.arxiv_id else f"“{title}”"


def label(item: Source) -> str:
    return item.sketch.name or f"the method of {cite(item)}"


def introduced(item: Source) -> str:
    """The label with what it stands for, up to and including the closing comma."""
    found = item.sketch
    if item.is_method and item.substance >= (3 if found.gloss else 1):
        return f"{label(item)}, which {found.mechanism},".replace("which uses a scheme in ", "in ")
    if found.gloss:
        return f"{label(item)}, {found.gloss},"
    return f"{label(item)} (“{item.subtitle}”)" if item.subtitle else label(item)


def paper_of(item: Source) -> str:
    return f"the {item.sketch.name} paper" if item.sketch.name else cite(item)


def reported_where(item: Source) -> str:
    """A study is better known by its title than by its authors, if that is short enough."""
    title = re.split(r":|(?<=\?) ", readable(item.paper.title))[0].strip()
    is_short = 2 < len(title.split()) <= 2 * LONGEST_TITLE + 2
    return f"in “{title}”" if is_short else f"by {paper_of(item)}"


def from_code(item: Source) -> str:
    return ", starting from its released code" if item.sketch.releases_code else ""


@lru_cache(maxsize=2048)
def stated_problem(item: Source, aim: Aim | None) -> str:
    """The paper's own statement of its problem, if one stands alone; of this aim, if it can."""
    found = item.sketch
    exposed = [] if item.is_method else [s for s in found.findings if states_problem(s)]
    texts = [text for s in exposed if (text := plain_claim(s, found.name))]
    texts += [text for text, _ in problem_claims(found)]
    return min(texts, key=lambda text: aim not in aims_named(text), default="")


def problem(idea: Idea) -> str:
    """That of the paper to be improved on; the other's too, if it names the card's aim."""
    main, other = (stated_problem(item, idea.aim) for item in reversed(idea.pair))
    adds_aim = idea.aim in aims_named(other) and idea.aim not in aims_named(main)
    return f"{other} {main}".strip() if adds_aim or not main else main


def reported(item: Source) -> str:
    """A sentence with the figure that the paper claims, by which to size a gain."""
    name = item.sketch.name
    for sentence in item.sketch.findings:
        text = plain_claim(sentence, name)
        if name and name in text and _FIGURE.search(text) and len(text.split()) <= LONGEST_RESULT:
            return f" For scale, from {paper_of(item)}: {text}"
    return ""


def datasets(idea: Idea) -> list[str]:
    """The second paper's; the first's count only if the two are compared on one task."""
    first, second = idea.pair
    is_alike = idea.shape in (Shape.RIVALS, Shape.OVERLAP) and first.purpose == second.purpose
    lent = first.sketch.datasets if is_alike else ()
    return _pooled([second.sketch.datasets, lent])[:3]


def on_data(idea: Idea, most: int = 3) -> str:
    named = datasets(idea)[:most]
    return f" on {listed(named)}" if named else f" on the tasks of {paper_of(idea.second)}"


def metric(idea: Idea) -> str:
    aim = idea.aim.phrase if idea.aim else ""
    return next((name for name in idea.second.sketch.metrics if name not in aim), "")


def report(idea: Idea) -> str:
    measures = [name for name in (idea.aim.measure if idea.aim else "", metric(idea)) if name]
    return f" Report {listed(measures)}." if measures else ""


def with_baselines(own: str, *items: Source) -> str:
    named = _pooled(item.sketch.baselines for item in items)[:3]
    others = f"; also {listed(named)}, as in the sources" if named else ""
    return f"{capitalised(own)}{others}."


def setting(idea: Idea, topic: str) -> str:
    subject = re.sub(r" \(.*\)$", "", topic)
    users = idea.pair if idea.shape in (Shape.COMMON, Shape.RIVALS) else [idea.second]
    named = _pooled(item.sketch.base_models for item in users)
    models = [m for m in named if not _CLOSED.match(m) and m not in map(cite, idea.pair)][:2]
    task = f": {idea.second.task}" if idea.second.task else ""
    base = f", with {listed(models, 'or')}" if models else ""
    return f"{capitalised(subject)}{task}{base}."


def _pooled(groups: Iterable[Sequence[str]]) -> list[str]:
    """Names from several papers, without those that are versions of an earlier one."""
    kept: dict[str, str] = {}
    for name in (name for group in groups for name in group):
        key = re.sub(r"\W", "", name.casefold())
        if not any(key.startswith(other) or other.startswith(key) for other in kept):
            kept[key] = name
    return list(kept.values())
