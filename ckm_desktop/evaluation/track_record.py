"""The track record of the user's topics, with live and retrospective hypotheses apart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ckm_desktop.core.hypothesis import Trigger
from ckm_desktop.core.topic import Topic
from ckm_desktop.core.verdict import Trajectory
from ckm_desktop.evaluation import drift
from ckm_desktop.evaluation.charts import best_match_chart, trajectory_chart, trigger_chart
from ckm_desktop.evaluation.report import Report, document, figure, table
from ckm_desktop.evaluation.tally import HypothesisResult, Rate, Tally, on_record, results, tally
from ckm_desktop.evaluation.triggers import PRIOR_NOTICE, TRIAL_DAYS, trigger_rates
from ckm_desktop.hypotheses.shortlist import MatchedPaper, notable_matches, with_papers
from ckm_desktop.text.markdown import escape_markdown
from ckm_desktop.workspace import Workspace

DRIFT_NAMES = {False: "Low drift", True: "High drift", None: "Drift unknown"}
SAME_FAMILY_NOTICE = (
    "A judge is of the same model family as the generator, and may favour its hypotheses."
)


@dataclass(frozen=True, slots=True)
class Cohort:
    later: Tally
    earlier: Tally  # of the hypotheses whose prior art was looked for
    coverage: Rate  # topics with a hit, among those with a hypothesis
    results: list[HypothesisResult]


@dataclass(frozen=True, slots=True)
class TrackRecord:
    topics: list[str]
    live: Cohort
    retrospective: Cohort


_ROWS: dict[str, Callable[[Cohort], object]] = {
    "Hypotheses": lambda c: c.later.hypotheses,
    "Hit rate (95% interval)": lambda c: c.later.hit_rate,
    "Hits by a judge": lambda c: c.later.judge_hits,
    "Hits confirmed by you": lambda c: c.later.user_hits,
    "Judge's verdicts that you overruled": lambda c: c.later.overruled,
    "Later papers waiting for a verdict": lambda c: c.later.waiting,
    "Earlier papers waiting for a verdict": lambda c: c.earlier.waiting,
    "Coverage (topics with a hit)": lambda c: c.coverage.fraction,
    "Lead time in days, mean": lambda c: figure(c.later.mean_lead_days, ".0f"),
    "Lead time in days, median": lambda c: figure(c.later.median_lead_days, ".0f"),
    "Best match by a judge, mean of 10": lambda c: figure(c.later.best_score, ".1f"),
    "Best match by the matcher, mean of 1": lambda c: figure(c.later.best_match),
    "Already published, of those searched": lambda c: c.earlier.hit_rate.fraction,
}


def track_record(workspace: Workspace, topics: Sequence[Topic]) -> TrackRecord:
    notebook = workspace.notebook
    by_topic = [on_record(notebook, topic.id) for topic in topics]

    def column(retrospective: bool) -> Cohort:
        groups = [
            results(notebook, [h for h in hypotheses if h.retrospective is retrospective])
            for hypotheses in by_topic
        ]
        every = [result for group in groups for result in group]
        covered = [any(result.later.hit for result in group) for group in groups if group]
        later = tally(result.later for result in every)
        return Cohort(
            later=later,
            earlier=tally(result.earlier for result in every),
            coverage=Rate(sum(covered), len(covered)) if later.hit_rate.trials else Rate(),
            results=every,
        )

    return TrackRecord([topic.name for topic in topics], column(False), column(True))


def shortlisted(workspace: Workspace, topics: Sequence[Topic]) -> list[MatchedPaper]:
    """The pairs that are worth a look or have a verdict, closest first."""
    hypotheses = (h for topic in topics for h in on_record(workspace.notebook, topic.id))
    return with_papers(workspace, notable_matches(workspace, hypotheses))


def reports(workspace: Workspace, topics: Sequence[Topic], record: TrackRecord) -> list[Report]:
    """The summary, each topic's drift, and the hit rates by trigger for those drifts."""
    known = workspace.notebook.verdicts.trajectories()
    paths = [known.get(topic.id) for topic in topics]
    drifts = list(dict.fromkeys(path.high if path else None for path in paths))
    return [
        record_report(record),
        *(_drift_report(topic.name, path) for topic, path in zip(topics, paths, strict=True)),
        _trigger_report(workspace, drifts),
    ]


def record_report(record: TrackRecord) -> Report:
    columns = {"Live": record.live, "Retrospective": record.retrospective}
    if not record.live.results and not record.retrospective.results:
        told = "Once there are hypotheses, the papers that follow them are checked and scored here."
        return Report(document("# No hypotheses yet", told))
    later = {name: [r.later for r in column.results] for name, column in columns.items()}
    related = any(each.same_family for records in later.values() for each in records)
    markdown = document(
        "# Track record",
        f"###### {escape_markdown(', '.join(record.topics))}",
        table(
            ("", *columns), ((name, *map(cell, columns.values())) for name, cell in _ROWS.items())
        ),
        "Only a judge or you can declare a hit, and a hypothesis without one is pending. "
        "Rates appear with the first verdict. "
        "A retrospective one was made for a past date, so its author may have known what followed.",
        SAME_FAMILY_NOTICE * related,
    )
    return Report(markdown, best_match_chart(later))


def _drift_report(topic_name: str, path: Trajectory | None) -> Report:
    heading = (f"# Drift: {drift.describe(path)}", f"###### {escape_markdown(topic_name)}")
    if path is None:
        return Report(document(*heading, "Drift is measured once two windows have hypotheses."))
    threshold = f"{drift.HIGH_DRIFT:.2f}, the median of the fifty benchmark topics"
    advice = {
        True: f"That is above {threshold}. In the CKM paper such topics seldom had a hit, "
        "so look harder at these hypotheses.",
        False: f"That is within {threshold}. In the CKM paper such topics had most of the hits.",
        None: "Only the default embedder has a calibrated threshold, "
        "so compare this figure with your other topics.",
    }[path.high]
    markdown = document(
        *heading,
        f"The centre of this topic's hypotheses moved by a cosine distance of {path.drift:.2f} "
        f"between {path.dates[0]} and {path.dates[-1]}. {advice}",
    )
    return Report(markdown, [trajectory_chart(path)])


def _trigger_report(workspace: Workspace, drifts: Sequence[bool | None]) -> Report:
    """F3 over all the user's topics, for the given classes of drift."""
    rates = trigger_rates(workspace)
    blocks = []
    for high in drifts:
        cells = sorted((rates[t, high] for t in Trigger), key=lambda cell: -cell.expected)
        rows = (
            (c.trigger.label, f"{c.prior:.1%}", c.live, c.retrospective, f"{c.expected:.1%}")
            for c in cells
        )
        headings = ("Trigger", "Paper's prior", "Live", "Retrospective", "Expected")
        blocks += [f"### {DRIFT_NAMES[high]}", table(headings, rows)]
    markdown = document(
        "# Hit rate by trigger",
        PRIOR_NOTICE,
        *blocks,
        "Counts cover all your topics of that drift in which verdicts are given. A hypothesis "
        f"counts after {TRIAL_DAYS} days or a verdict, unless a paper is waiting for one.",
    )
    own = {
        f"Yours, {DRIFT_NAMES[high].lower()}": {t: rates[t, high].record for t in Trigger}
        for high in drifts
    }
    shared = drifts[0] if len(drifts) == 1 else None
    priors = {trigger: rates[trigger, shared].prior for trigger in Trigger}
    return Report(markdown, [trigger_chart(own, priors)])
