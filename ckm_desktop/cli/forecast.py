"""Forecasts of links between concepts, and the concepts themselves."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date
from typing import TYPE_CHECKING, Any

import click

from ckm_desktop.app.saving import save_forecast
from ckm_desktop.cli.support import DATE, F, emit, terminal_job
from ckm_desktop.core.forecast import PER_CONCEPT, DatedSentence, Forecast, Relation, Triple, chance
from ckm_desktop.core.strings import counted
from ckm_desktop.core.topic import Topic
from ckm_desktop.workspace import Workspace

if TYPE_CHECKING:
    from ckm_desktop.forecast.forecaster import FittedForecaster

_BLANKS = ("?", "_", "")

_as_of_option = click.option("--as-of", type=DATE, help="Read no later paper.  [default: today]")
_topic_option = click.option("--topic", "name", help="A topic.  [default: the whole library]")


def _limit_option(default: int) -> Callable[[F], F]:
    most = click.IntRange(1, 1_000_000)
    return click.option("--limit", type=most, default=default, show_default=True)


def _scoped(command: F) -> F:
    return _topic_option(_as_of_option(command))


@click.command()
@click.argument("name", metavar="[TOPIC]", required=False)
@_as_of_option
@_limit_option(20)
@click.option("--surprising", is_flag=True, help="Rank by the gain over popularity alone.")
@click.option(
    "--per-concept",
    type=click.IntRange(1),
    default=PER_CONCEPT,
    show_default=True,
    help="The most forecasts that may name one concept.",
)
@click.option("--horizon", type=click.IntRange(1, 120), help="In months.  [default: 12 or 36]")
@click.option("--fetch-history", is_flag=True, help="First fetch three years of earlier papers.")
def forecast(
    name: str | None,
    as_of: date | None,
    limit: int,
    surprising: bool,
    per_concept: int,
    horizon: int | None,
    fetch_history: bool,
) -> None:
    """List the links that a topic's papers, or the library's, are likely to make next.

    `ckm concept` explains a forecast, turns it into a card and shows how earlier ones fared.
    """
    from ckm_desktop.forecast import questions, record

    workspace = Workspace()
    if fetch_history:
        added = record.fetch_history(workspace, _topic(workspace, name), terminal_job())
        click.echo(f"Added {counted(added, 'earlier paper')}.", err=True)
    forecaster = _forecaster(workspace, name, as_of, horizon)
    listed = questions.surprising if surprising else questions.likeliest
    found = listed(forecaster.model, limit, per_concept) if forecaster.model else []
    click.echo(forecaster.basis, err=True)
    if (
        not forecaster.calibrated
        and record.can_fetch_history(forecaster.topic)
        and not fetch_history
    ):
        click.echo("Add --fetch-history to fetch earlier papers.", err=True)
    _emit_forecasts(found, _link_line)


@click.group()
def concept() -> None:
    """Ask about the links between concepts; merge or ban concepts."""


@concept.command("list")
@_scoped
@_limit_option(100)
def list_concepts(name: str | None, as_of: date | None, limit: int) -> None:
    """List the concepts, commonest first."""
    model = _forecaster(Workspace(), name, as_of).model
    found = model.graph.vocabulary.concepts[:limit] if model else ()
    emit(
        [{"name": one.name, "acronym": one.acronym, "papers": one.papers} for one in found],
        "\n".join(f"{one.papers:6,}  {one.label}" for one in found),
    )


@concept.command()
@click.argument("subject")
@click.argument("relation", type=click.Choice([*map(str, Relation), *_BLANKS[:2]]))
@click.argument("target", metavar="OBJECT")
@_scoped
@_limit_option(20)
def complete(
    subject: str, relation: str, target: str, name: str | None, as_of: date | None, limit: int
) -> None:
    """Fill a triple's blank, written as _ or ?. With no blank, score the triple."""
    from ckm_desktop.forecast import questions

    subject, relation, target = ("" if p in _BLANKS else p for p in (subject, relation, target))
    model = _forecaster(Workspace(), name, as_of).fitted
    asked = Relation(relation) if relation else None
    _emit_forecasts(questions.complete(model, subject, asked, target, limit), _triple_line)


@concept.command()
@click.argument("subject")
@click.argument("target", metavar="OBJECT")
@_scoped
def explain(subject: str, target: str, name: str | None, as_of: date | None) -> None:
    """Show the paths that a pair's score rests on, with a sentence for each edge."""
    from ckm_desktop.forecast import explanations, questions

    workspace = Workspace()
    notebook, model = workspace.notebook, _forecaster(workspace, name, as_of).fitted
    found = questions.between(model, subject, target)
    explanation = explanations.explain(notebook, model, found)
    paths, lines = [], [_link_line(found).strip()]
    for path in explanation.paths:
        lines += ["", f"{path.text}  ({path.influence})"]
        edges = []
        for edge in path.edges:
            quotes = explanations.quotations(notebook, model, edge.subject, edge.object, limit=1)
            evidence = _quotes_json(workspace, quotes)
            edges.append({**_triple_json(edge), "papers": edge.papers, "evidence": evidence})
            lines += [f"  {edge.text}, {counted(edge.papers, 'paper')}"]
            lines += [f"    {_quote_line(quote)}" for quote in evidence]
        names = [one.name for one in path.concepts]
        effects = {"necessity": path.necessity, "sufficiency": path.sufficiency}
        paths.append({"concepts": names, **effects, "edges": edges})
    factors = {"by_paths": explanation.by_paths, "by_text": explanation.by_text}
    value = {**_json(found), **factors, "paths": paths}
    value["joint_necessity"] = explanation.joint_necessity
    emit(value, "\n".join([*lines, "", explanation.summary]))


@concept.command()
@click.argument("subject")
@click.argument("target", metavar="[OBJECT]", required=False)
@_scoped
@_limit_option(8)
def evidence(
    subject: str, target: str | None, name: str | None, as_of: date | None, limit: int
) -> None:
    """Quote the papers that name a concept, or two together."""
    from ckm_desktop.forecast import explanations, questions

    workspace = Workspace()
    model = _forecaster(workspace, name, as_of).fitted
    concepts = [
        model.concepts[questions.row_of(model, c)] for c in (subject, target) if c is not None
    ]
    quotes = explanations.quotations(workspace.notebook, model, *concepts, limit=limit)
    found = _quotes_json(workspace, quotes)
    emit(found, "\n".join(map(_quote_line, found)) or "No paper names both.")


@concept.command()
@click.argument("subject")
@click.argument("target", metavar="OBJECT")
@click.option("--relation", type=click.Choice(list(map(str, Relation))), help="[default: forecast]")
@click.option("--topic", "name", required=True)
@_as_of_option
def card(subject: str, target: str, relation: str | None, name: str, as_of: date | None) -> None:
    """Turn a forecast into a hypothesis card of a topic."""
    from ckm_desktop.cli.hypotheses import card_json, card_text
    from ckm_desktop.forecast import questions

    workspace = Workspace()
    forecaster = _forecaster(workspace, name, as_of)
    if relation:
        (found,) = questions.complete(forecaster.fitted, subject, Relation(relation), target, 1)
    else:
        found = questions.between(forecaster.fitted, subject, target)
    made = save_forecast(workspace, forecaster, found, terminal_job())
    emit(card_json(workspace.notebook, made), lambda: card_text(workspace.notebook, made))


@concept.command("record")
@_topic_option
def show_record(name: str | None) -> None:
    """Settle earlier forecasts against later papers, and show how they fared."""
    from ckm_desktop.forecast import record

    workspace = Workspace()
    topic = _topic(workspace, name)
    record.settle(workspace, topic, workspace.today(), terminal_job())
    found = workspace.notebook.forecasts.of(topic.id if topic else None)
    value = [
        _json(one.forecast)
        | {"as_of": one.as_of, "due": one.due, "retrospective": one.retrospective}
        | {"outcome": one.outcome, "evidence": _quotes_json(workspace, list(one.evidence))}
        for one in found
    ]
    lines = [f"{one.as_of}  {one.outcome:6}  {_link_line(one.forecast)}" for one in found]
    emit(value, "\n".join([*lines, record.score(found)]))


@concept.command()
@click.argument("name")
def ban(name: str) -> None:
    """Stop treating a phrase as a concept."""
    from ckm_desktop.forecast import concept_edits

    concept_edits.ban(Workspace(), name)
    emit({"banned": name}, f"Banned “{name}”.")


@concept.command()
@click.argument("name")
@click.argument("into")
def merge(name: str, into: str) -> None:
    """Treat NAME as another way of writing INTO."""
    from ckm_desktop.forecast import concept_edits

    concept_edits.merge(Workspace(), name, into)
    emit({"merged": name, "into": into}, f"Merged “{name}” into “{into}”.")


@concept.command()
@click.argument("name")
def restore(name: str) -> None:
    """Undo a ban or a merge."""
    from ckm_desktop.forecast import concept_edits

    concept_edits.restore(Workspace(), name)
    emit({"restored": name}, f"Restored “{name}”.")


@concept.command()
def edits() -> None:
    """List the banned and merged concepts."""
    found = Workspace().notebook.concepts.edited()
    emit(
        [{"name": edit.name, "merged_into": edit.into_name} for edit in found],
        "\n".join(map(str, found)) or "No concept is banned or merged.",
    )


def _topic(workspace: Workspace, name: str | None) -> Topic | None:
    return None if name is None else workspace.notebook.topics.named(name)


def _forecaster(
    workspace: Workspace, name: str | None, as_of: date | None, months: int | None = None
) -> FittedForecaster:
    from ckm_desktop.forecast.forecaster import current_forecaster

    topic = _topic(workspace, name)
    return current_forecaster(workspace, topic, as_of or workspace.today(), terminal_job(), months)


def _emit_forecasts(found: list[Forecast], line: Callable[[Forecast], str]) -> None:
    emit(
        [{**_json(one), "rank": rank} for rank, one in enumerate(found, 1)],
        lambda: "\n".join(f"{rank:3}. {line(one)}" for rank, one in enumerate(found, 1)),
    )


def _triple_json(triple: Triple) -> dict[str, Any]:
    names = triple.subject.name, triple.relation, triple.object.name
    return dict(zip(("subject", "relation", "object"), names, strict=True))


def _json(found: Forecast) -> dict[str, Any]:
    return {
        **_triple_json(found),
        "probability": found.probability,
        "by_popularity": found.by_popularity,
        "relations": found.relations,
        "linked_papers": found.linked,
        "reported": found.reported,
    }


def _link_line(found: Forecast) -> str:
    likelihood = "" if found.probability is None else f"{chance(found.probability):>4}  "
    return likelihood + " · ".join(filter(None, (found.pair_text, found.remark)))


def _triple_line(found: Forecast) -> str:
    if found.reported:
        return f"{found.text} · already reported"
    return found.text + ("" if found.probability is None else f" · {chance(found.probability)}")


def _quotes_json(workspace: Workspace, quotes: list[DatedSentence]) -> list[dict[str, Any]]:
    papers = workspace.notebook.papers
    return [
        {"paper": papers.get(q.paper_id).public_id, "published": q.published, "quote": q.sentence}
        for q in quotes
    ]


def _quote_line(quote: dict[str, Any]) -> str:
    return f"{quote['published']}  {quote['paper']}  “{quote['quote']}”"
