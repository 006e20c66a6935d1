"""The entries of the Track record tab, and the page that each opens."""

from collections.abc import Iterator

from ckm_desktop.domain.identity import known_date
from ckm_desktop.domain.paper import SAMPLE_NOTICE
from ckm_desktop.domain.text import counted, escape_markdown
from ckm_desktop.domain.topic import Topic
from ckm_desktop.domain.verdict import Outcome
from ckm_desktop.ui.places import hypothesis_link, paper_link
from ckm_desktop.ui.theme import Tone
from ckm_desktop.ui.widgets.card_list import Row, Tag
from ckm_desktop.validation import drift, record
from ckm_desktop.validation.report import Report, document
from ckm_desktop.validation.shortlist import Listed
from ckm_desktop.workspace import Workspace

_GROUPS = {
    (False, Outcome.HIT): "Hits",
    (False, Outcome.WAITING): "Later papers to confirm or reject",
    (True, Outcome.WAITING): "Earlier papers to confirm or reject",
    (True, Outcome.HIT): "Already published",
    (False, Outcome.REJECTED): "Later papers rejected",
    (True, Outcome.REJECTED): "Earlier papers rejected",
}


def record_rows(workspace: Workspace, topic: Topic) -> list[Row]:
    """A row's value is a Report, a Backtest or a Listed match."""
    rows = [*_figures(workspace, topic), *_backtests(workspace, topic)]
    shortlisted = record.shortlisted(workspace, [topic])
    for group, title in _GROUPS.items():
        if items := [i for i in shortlisted if (i.match.earlier, i.match.outcome) == group]:
            rows += [Row(title, f"{title} ({len(items)})", heading=True), *map(_match_row, items)]
    return rows


def match_report(item: Listed) -> Report:
    match, paper, card = item.match, item.paper, item.hypothesis.card
    said = {"Final judge": match.final, "Pre-filter": match.prefilter}
    judgements = (
        f"### {role}: {escape_markdown(each.model)}, "
        f"{'no answer' if each.score is None else f'{each.score:g}/10'}\n\n"
        f"{escape_markdown(each.reasoning)}"
        for role, each in said.items()
        if each
    )
    markdown = document(
        f"# {escape_markdown(paper.title)}",
        f"###### {paper_link(paper.public_id, paper.id)} · {match.timing} · "
        f"Matcher {match.score:.2f} · {escape_markdown(match.verdict)}",
        f"### Hypothesis {hypothesis_link(item.hypothesis.label, item.hypothesis.id)}",
        escape_markdown(card.statement),
        escape_markdown(card.method_delta),
        "### Where the paper overlaps",
        f"> {escape_markdown(match.quote)}",
        "Confirm it if the problem, the central mechanism and the kind of outcome all agree."
        * (match.outcome is Outcome.WAITING),
        *judgements,
        "### Abstract",
        SAMPLE_NOTICE * paper.sample,
        escape_markdown(paper.abstract),
    )
    return Report(markdown)


def _figures(workspace: Workspace, topic: Topic) -> Iterator[Row]:
    found = record.track_record(workspace, [topic])
    tallies = {"live": found.live.later, "retrospective": found.retrospective.later}
    counts = [
        f"{tally.hypotheses} {name}"
        + f" ({counted(tally.hit_rate.hits, 'hit')})" * bool(tally.hit_rate.trials)
        for name, tally in tallies.items()
        if tally.hypotheses
    ]
    meta = " · ".join(counts) or "No hypotheses yet"
    yield Row("record", "Summary", meta=meta, value=record.record_report(found))
    path = workspace.notebook.verdicts.trajectories().get(topic.id)
    report = record.drift_report(topic.name, path)
    yield Row("drift", "Drift", meta=drift.describe(path).capitalize(), value=report)
    report = record.trigger_report(workspace, [path.high if path else None])
    yield Row("triggers", "Hit rate by trigger", meta="What orders the cards", value=report)


def _backtests(workspace: Workspace, topic: Topic) -> Iterator[Row]:
    for each in workspace.notebook.backtests.all():
        if topic.name in each.design.topics or len(each.design.topics) > 1:
            title = f"Backtest of {each.design.title}"
            yield Row(("backtest", each.id), title, meta=each.status, value=each)


def _match_row(item: Listed) -> Row:
    match = item.match
    tags: tuple[Tag, ...] = ()
    if match.outcome is not Outcome.WAITING:
        tone = Tone.GOOD if match.outcome is Outcome.HIT and not match.earlier else Tone.NEUTRAL
        tags = (Tag("By a judge" if match.confirmed is None else "By you", tone),)
    return Row(
        (match.hypothesis_id, match.paper_id),
        item.paper.title,
        meta=f"{item.hypothesis.label} · {known_date(item.paper)} · Matcher {match.score:.2f}",
        tags=tags,
        dimmed=match.outcome is Outcome.REJECTED,
        value=item,
    )
