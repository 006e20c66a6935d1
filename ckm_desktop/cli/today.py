"""The daily routine: Today, the history of jobs, and the tray."""

import os
from pathlib import Path

import click

from ckm_desktop.app.today import Digest, digest_markdown, gather_digest, mark_caught_up
from ckm_desktop.cli.support import emit
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.strings import one_line
from ckm_desktop.core.topic import Activity
from ckm_desktop.cycle.briefing.documents import point_json
from ckm_desktop.text.markdown import reference
from ckm_desktop.workspace import Workspace


@click.command()
@click.option("--caught-up", is_flag=True, help="Then mark all of it as seen.")
def today(caught_up: bool) -> None:
    """Print what is new across topics, as a Markdown digest."""
    workspace = Workspace()
    found = gather_digest(workspace)
    emit(_digest_json(found), lambda: digest_markdown(found).rstrip())
    if caught_up:
        mark_caught_up(workspace, found)


@click.command()
@click.option("--limit", type=click.IntRange(1, 100_000), default=20, show_default=True)
def activity(limit: int) -> None:
    """List the latest jobs, with the reason for each failure."""
    recent = Workspace().notebook.activity.recent(limit)
    emit(recent, "\n".join(map(_activity_line, recent)) or "Nothing has run yet.")


@click.command()
@click.option("--notebook", type=click.Path(path_type=Path), help="Instead of CKM_NOTEBOOK.")
@click.pass_context
def tray(context: click.Context, notebook: Path | None) -> None:
    """Start in the tray, with the window hidden, and keep topics up to date."""
    from ckm_desktop.ui.shell.start import run_app

    if notebook:
        os.environ["CKM_NOTEBOOK"] = str(notebook)
    context.exit(run_app(hidden=True))


def _activity_line(item: Activity) -> str:
    when = f"{item.started.astimezone():%Y-%m-%d %H:%M}"
    return f"{when}  {item.outcome:<10}  {one_line(f'{item.title}. {item.reason}')}"


def _digest_json(found: Digest) -> dict[str, object]:
    def topic(topic_id: int) -> dict[str, object]:
        return {"topic": found.topics[topic_id].name}

    def paper(shown: Paper) -> dict[str, object]:
        return {"id": shown.public_id, "title": shown.title, "published": shown.published}

    return {
        "day": found.day,
        "alerts": [
            {"hypothesis": a.hypothesis.label, "paper": paper(a.paper), "quote": a.match.quote}
            | topic(a.hypothesis.topic_id)
            for a in found.alerts
        ],
        "papers": [paper(p.paper) | {"reason": p.reason} | topic(p.topic_id) for p in found.papers],
        "news": [point_json(n.point, found.cited) | topic(n.topic_id) for n in found.news],
        "changes": [
            {"kind": c.change.kind, "claim": c.change.claim.label, "text": c.change.claim.text}
            | {"reference": reference(found.cited[c.change.claim.paper_ids[0]])}
            | topic(c.topic_id)
            for c in found.changes
        ],
        "hypotheses": [
            {"id": h.label, "title": h.card.heading, "statement": h.card.statement}
            | {"trigger": h.card.trigger}
            | topic(h.topic_id)
            for h in found.cards
        ],
        "totals": found.totals,
        "topics": [{"state": s.state, "why": s.why} | topic(s.topic_id) for s in found.statuses],
    }
