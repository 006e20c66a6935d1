"""A model revises the briefing after a window: its news always, and all of it when that is due."""

import math
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from ckm_desktop.core.briefing import BriefingRevision, Part, Parts, Point
from ckm_desktop.core.bundled import prompt
from ckm_desktop.core.job import Job, finishes
from ckm_desktop.core.knowledge import Knowledge, Window
from ckm_desktop.core.paper import title_key
from ckm_desktop.core.settings import Role
from ckm_desktop.core.topic import Topic, TopicKind, Variant
from ckm_desktop.cycle.briefing import dossier as dossiers
from ckm_desktop.cycle.briefing import responses
from ckm_desktop.cycle.briefing.basis import Basis
from ckm_desktop.cycle.briefing.checking import BriefingChecker
from ckm_desktop.cycle.briefing.documents import as_plain_text
from ckm_desktop.cycle.briefing.dossier import Dossier
from ckm_desktop.cycle.windows import SHORTEST_MONTH
from ckm_desktop.llm.language_model import (
    LanguageModel,
    Request,
    TooLargeError,
    UnusableAnswerError,
)
from ckm_desktop.notebook import Notebook
from ckm_desktop.notebook.disclosure import Disclosure
from ckm_desktop.workspace import Workspace

# A rewrite is due after a month, or after so many papers, or once the topic has grown by so much.
PAPERS_BETWEEN_REWRITES, GROWTH_BETWEEN_REWRITES = 48, 0.25

# Tokens of material. The caps keep the cost flat: the first holds about 80 whole abstracts.
MOST_MATERIAL, MOST_FOR_A_SECTION, MOST_FOR_SYNTHESES, MOST_FOR_A_THEME = 26_000, 8000, 12_000, 2000
# A young topic gets more, so that even long medical abstracts are all read whole.
FEW_PAPERS, MOST_FOR_FEW_PAPERS = 64, 38_000
LEAST_FOR_ONE_CALL = 6000  # with less room, each section is asked for alone
BRIEFING_OUTPUT, SECTION_OUTPUT, SYNTHESIS_OUTPUT = 5000, 900, 280
THEMES_PER_CALL = 8

MOST_POINTS = {
    Part.APPROACHES: 8,
    Part.RESULTS: 10,
    Part.DISAGREEMENTS: 6,
    Part.OPEN_PROBLEMS: 7,
    Part.CHANGES: 5,
    Part.SUMMARY: 4,
}


@dataclass(frozen=True, slots=True)
class _Call:
    dossier: Dossier
    request: Request[Any]


@contextmanager
def revising(
    workspace: Workspace,
    topic: Topic,
    windows: Sequence[Window],
    knowledge: Knowledge,
    last: BriefingRevision | None,
    job: Job,
) -> Iterator[Future[BriefingRevision | None]]:
    """Revise the briefing beside the block. A local model, which has one context, goes first."""
    notebook, model = workspace.notebook, workspace.model(Role.EXTRACT, topic.id)

    def work() -> BriefingRevision | None:
        if model is None or topic.plan.variant is Variant.BATCH:
            return None
        with closing(notebook.database):
            basis = Basis.load(notebook, topic, windows, knowledge, model.disclosure())
            return revise(model, basis, last, job)

    with ThreadPoolExecutor(1, "briefing") as thread:
        written = thread.submit(work)
        try:
            if model and not model.hosted and finishes(written, job, math.inf):
                written.result()
            yield written
            finishes(written, job, math.inf)
        except KeyboardInterrupt:
            job.cancel()
            raise


def for_generator(
    notebook: Notebook,
    topic: Topic,
    windows: Sequence[Window],
    knowledge: Knowledge,
    last: BriefingRevision | None,
) -> str:
    """What stands of the last rewrite, without anything that may not leave this machine."""
    if last is None or topic.plan.variant is Variant.BATCH:
        return ""
    basis = Basis.load(notebook, topic, windows, knowledge, Disclosure.to_sources(notebook))
    return as_plain_text(basis.revised(last).parts, basis.papers)


def rewrite_is_due(windows: Sequence[Window], last_written: int | None) -> bool:
    """Whether the last of these windows rewrites the briefing, given the number of the last to."""
    before = [w for w in windows if last_written is not None and w.number <= last_written]
    if not before:
        return True
    papers = sum(window.papers for window in windows[len(before) :])
    enough = min(PAPERS_BETWEEN_REWRITES, GROWTH_BETWEEN_REWRITES * sum(w.papers for w in before))
    return papers >= enough or (windows[-1].span.end - before[-1].span.end).days >= SHORTEST_MONTH


def revise(
    model: LanguageModel,
    basis: Basis,
    last: BriefingRevision | None,
    job: Job,
    *,
    afresh: bool = False,
) -> BriefingRevision | None:
    """`last` is the latest rewrite. None if the model was shown nothing, or said nothing usable."""
    previous = basis.revised(last) if last else BriefingRevision(-1, "")
    rewrite = afresh or rewrite_is_due(basis.windows, last.window if last else None)
    if not (basis.ranked if rewrite else basis.new):
        return None
    if rewrite:
        calls = _briefing_calls(model, basis, previous) + _synthesis_calls(model, basis, previous)
    else:
        calls = [_news_call(model, basis, previous.parts)]
    answered = _ask(model, calls, job)
    whole = calls and calls[0].request.schema is responses.Briefing
    if whole and isinstance(answered[0][1], TooLargeError):
        answered += _ask(model, _section_calls(model, basis, previous.parts), job)
    usable = [(dossier, answer) for dossier, answer in answered if isinstance(answer, BaseModel)]
    if len(usable) < len(answered):
        job.notice(
            f"{model.name} could not write all of the briefing; the next update tries again."
        )
    if not usable:
        return None
    return _checked(model, basis, previous, usable, job)


def _ask(
    model: LanguageModel, calls: Sequence[_Call], job: Job
) -> list[tuple[Dossier, BaseModel | UnusableAnswerError]]:
    answers = model.ask_all([call.request for call in calls], job, "Writing the briefing")
    return [(call.dossier, answer) for call, answer in zip(calls, answers, strict=True)]


def _checked(
    model: LanguageModel,
    basis: Basis,
    previous: BriefingRevision,
    answers: Sequence[tuple[Dossier, BaseModel]],
    job: Job,
) -> BriefingRevision:
    checker = BriefingChecker(basis)
    drafts: dict[Part, list[Point]] = {}
    paragraphs: dict[str, Point] = {}
    themes = {title_key(theme): theme for theme in basis.themes}
    for dossier, answer in answers:
        for part, most in MOST_POINTS.items():
            if drafted := getattr(answer, part, None):
                drafts[part] = [checker.point(each, dossier) for each in drafted[:most]]
        for each in answer.syntheses if isinstance(answer, responses.Syntheses) else ():
            if theme := themes.get(title_key(each.sub_theme)):
                paragraph = responses.Approach(heading="", statements=each.statements)
                paragraphs[theme] = checker.point(paragraph, dossier)
    checker.repair(model, job)
    parts = {part: kept for part in drafts if (kept := checker.sound(part, drafts[part]))}
    changes = parts.pop(Part.CHANGES, ())
    syntheses = {theme: p for theme, p in previous.syntheses.items() if theme in basis.themes}
    for theme, point in paragraphs.items():
        if sound := checker.sound(Part.SUMMARY, [point]):
            syntheses[theme] = sound[0]
    return BriefingRevision(
        basis.window.number,
        model.name,
        tuple(point for point in changes if set(point.paper_ids) & set(basis.new)),
        parts,
        syntheses if parts else {},
        checker.dropped,
    )


def _instructions(parts: Collection[Part]) -> str:
    """The prompt with only these sections, which it describes under their names."""
    common, *sections = prompt("briefing").split("\n\n## ")
    wanted = (section for section in sections if section.partition("\n")[0] in parts)
    return "\n\n## ".join([common, *wanted])


def _briefing_calls(model: LanguageModel, basis: Basis, previous: BriefingRevision) -> list[_Call]:
    instructions = _instructions(list(Part))
    room = model.room(instructions, responses.Briefing, BRIEFING_OUTPUT)
    if room < LEAST_FOR_ONE_CALL:
        return _section_calls(model, basis, previous.parts)
    tokens = min(room, MOST_FOR_FEW_PAPERS if len(basis.ranked) <= FEW_PAPERS else MOST_MATERIAL)
    dossier = dossiers.for_briefing(basis, previous.parts, previous.window, tokens)
    return [
        _Call(
            dossier,
            Request(
                instructions, str(dossier), responses.Briefing, BRIEFING_OUTPUT, reasoning="low"
            ),
        )
    ]


def _section_calls(model: LanguageModel, basis: Basis, previous: Parts) -> list[_Call]:
    calls = []
    for part, schema in responses.SECTIONS.items():
        instructions = _instructions([part])
        room = min(MOST_FOR_A_SECTION, model.room(instructions, schema, SECTION_OUTPUT))
        dossier = dossiers.for_section(basis, part, previous, room)
        if dossier.papers:
            calls.append(
                _Call(dossier, Request(instructions, str(dossier), schema, SECTION_OUTPUT))
            )
    return calls


def _news_call(model: LanguageModel, basis: Basis, previous: Parts) -> _Call:
    instructions = _instructions([Part.CHANGES])
    room = min(MOST_MATERIAL, model.room(instructions, responses.News, SECTION_OUTPUT))
    dossier = dossiers.for_news(basis, previous, room)
    return _Call(dossier, Request(instructions, str(dossier), responses.News, SECTION_OUTPUT))


def _synthesis_calls(model: LanguageModel, basis: Basis, previous: BriefingRevision) -> list[_Call]:
    """For the sub-themes that have gained a paper. Nobody reads a backtest's pages."""
    unseen = set(basis.read_after(previous.window))
    due = [
        theme
        for theme, papers in basis.themes.items()
        if len(papers) > 1 and (theme not in previous.syntheses or not unseen.isdisjoint(papers))
    ]
    if not due or basis.topic.kind is TopicKind.BACKTEST:
        return []
    instructions = prompt("syntheses")
    each = min(MOST_FOR_A_THEME, MOST_FOR_SYNTHESES // len(due))
    fitting = model.room(instructions, responses.Syntheses, 0) // (each + SYNTHESIS_OUTPUT)
    batches = math.ceil(len(due) / max(1, min(THEMES_PER_CALL, fitting)))
    calls = []
    for themes in (due[start::batches] for start in range(batches)):
        max_output = SYNTHESIS_OUTPUT * (len(themes) + 1)
        room = min(each * len(themes), model.room(instructions, responses.Syntheses, max_output))
        dossier = dossiers.for_themes(basis, themes, room)
        request = Request(instructions, str(dossier), responses.Syntheses, max_output)
        calls.append(_Call(dossier, request))
    return calls
