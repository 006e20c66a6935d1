"""Topics side by side, for choosing where a quarter goes."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta

from ckm_desktop.core.dates import DAY, Span
from ckm_desktop.core.hypothesis import PilotStage, Status
from ckm_desktop.core.knowledge import ClaimKind
from ckm_desktop.core.topic import Topic, TopicKind
from ckm_desktop.core.verdict import Trajectory
from ckm_desktop.evaluation import drift
from ckm_desktop.evaluation.report import document, figure, table
from ckm_desktop.evaluation.tally import MISSING, Rate, on_record, results, tally
from ckm_desktop.text.query import parse_query
from ckm_desktop.workspace import Workspace

GROWTH_DAYS = 90
_MOST_COLUMNS = 5  # more topics take a row each
_FEWEST_DAYS = 14  # in each of the two periods that growth compares
LEGEND = (
    f"Growth compares a topic's last {GROWTH_DAYS} days of matches with the {GROWTH_DAYS} "
    "before, or the two halves of a shorter history. A hypothesis survives unless it is "
    "discarded, already published, refuted or abandoned. “Already published” counts verdicts "
    "among the hypotheses whose prior art was looked for, and like the hits it is blank "
    "until there is a verdict. High drift is harder to predict."
)


@dataclass(frozen=True, slots=True)
class TopicFigures:
    topic: str
    papers_per_month: float | None
    growth: float | None  # of the latest period's papers over the one before
    open_gaps: int
    contradictions: int
    drift: Trajectory | None
    promoted: int
    surviving: Rate  # neither discarded, already published nor refuted
    already_published: Rate  # among those searched
    live_hits: Rate
    retrospective_hits: Rate
    pilots: dict[str, int]


CELLS: dict[str, Callable[[TopicFigures], object]] = {
    "Papers a month": lambda p: figure(p.papers_per_month, ".0f"),
    "Growth": lambda p: figure(p.growth, "+.0%"),
    "Open gaps": lambda p: p.open_gaps,
    "Contradictions": lambda p: p.contradictions,
    "Drift": lambda p: drift.describe(p.drift) if p.drift else MISSING,
    "Surviving hypotheses": lambda p: p.surviving.fraction,
    "Promoted": lambda p: p.promoted,
    "Already published": lambda p: p.already_published.fraction,
    "Live hits": lambda p: p.live_hits.fraction,
    "Retrospective hits": lambda p: p.retrospective_hits.fraction,
    "Pilots": lambda p: ", ".join(f"{n} {stage}" for stage, n in p.pilots.items()) or MISSING,
}


def topic_figures(workspace: Workspace, topic: Topic) -> TopicFigures:
    notebook = workspace.notebook
    knowledge = notebook.knowledge.state(topic.id)
    answered = {claim.answers for claim in knowledge.standing}
    hypotheses = on_record(notebook, topic.id)
    fared = list(zip(hypotheses, results(notebook, hypotheses), strict=True))
    current = [(h, result) for h, result in fared if h.status is not Status.SUPERSEDED]
    surviving = sum(
        hypothesis.status is not Status.DISCARDED
        and hypothesis.triage.pilot_stage not in (PilotStage.REFUTED, PilotStage.ABANDONED)
        and not (result.earlier and result.earlier.hit)
        for hypothesis, result in current
    )
    promoted = [h for h in hypotheses if h.status is Status.PROMOTED]
    papers_per_month, growth = _growth(workspace, topic)
    return TopicFigures(
        topic=topic.name,
        papers_per_month=papers_per_month,
        growth=growth,
        open_gaps=sum(
            c.kind is ClaimKind.GAP and c.number not in answered for c in knowledge.standing
        ),
        contradictions=len(knowledge.conflicts()),
        drift=notebook.verdicts.trajectories().get(topic.id),
        promoted=len(promoted),
        surviving=Rate(surviving, len(current)),
        already_published=tally(result.earlier for _, result in fared).hit_rate,
        live_hits=tally(r.later for h, r in fared if not h.retrospective).hit_rate,
        retrospective_hits=tally(r.later for h, r in fared if h.retrospective).hit_rate,
        pilots=dict(Counter(str(h.triage.pilot_stage) for h in promoted if h.triage.pilot_stage)),
    )


def comparison_markdown(compared: Sequence[TopicFigures]) -> str:
    lines = [("Topic", *CELLS)]
    lines += [(each.topic, *(str(cell(each)) for cell in CELLS.values())) for each in compared]
    headings, *rows = zip(*lines, strict=True) if len(compared) <= _MOST_COLUMNS else lines
    return document("# Topics compared", table(headings, rows), LEGEND)


def _growth(workspace: Workspace, topic: Topic) -> tuple[float | None, float | None]:
    """Counts the query's matches since the topic's start: only those are gathered in full."""
    notebook = workspace.notebook
    windows = notebook.windows.done(topic.id)
    if not windows or topic.kind is TopicKind.SAMPLE:
        return None, None
    end = windows[-1].span.end
    days = min(GROWTH_DAYS, Span(topic.since, end).days // 2)
    if days < _FEWEST_DAYS:
        return None, None
    period = timedelta(days=days)
    query = parse_query(topic.query)
    spans = (Span(last - period + DAY, last) for last in (end, end - period))
    latest, before = (
        len(notebook.reading.gathered_ids(topic.id, span) & set(notebook.queries.ids(query, span)))
        for span in spans
    )
    return latest * 30 / days, latest / before - 1 if before else None
