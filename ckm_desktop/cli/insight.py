"""Insights anticipated from two papers, and pairs to try."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from typing import TYPE_CHECKING

import click

from ckm_desktop.cli.library import paper_json
from ckm_desktop.cli.support import DATE, emit, offer_model, terminal_job
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.hypothesis import Hypothesis
from ckm_desktop.core.job import Job
from ckm_desktop.core.latex import readable
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.settings import Role
from ckm_desktop.core.strings import one_line
from ckm_desktop.core.topic import Topic
from ckm_desktop.core.verdict import Judgement
from ckm_desktop.text.identity import known_date
from ckm_desktop.workspace import Workspace

if TYPE_CHECKING:
    from ckm_desktop.hypotheses.insight_writing import Rated
    from ckm_desktop.hypotheses.insights import Insight


@click.command()
@click.argument("references", metavar="[ID [ID]]", nargs=-1)
@click.option("--topic", "name", help="The topic to suggest pairs from, or to save the card in.")
@click.option("--as-of", type=DATE, help="Read no later paper.  [default: today]")
@click.option("--samples", type=int, help="Of a language model.  [default: 4; 2 on a local server]")
@click.option("--save", is_flag=True, help="Save the insight as a hypothesis card.")
@click.option("--against", metavar="ID", help="Have the final judge compare it with this paper's.")
@click.option(
    "--limit", type=click.IntRange(1, 1_000), default=10, show_default=True, help="Of suggestions."
)
def insight(
    references: tuple[str, ...],
    name: str | None,
    as_of: date | None,
    samples: int | None,
    save: bool,
    against: str | None,
    limit: int,
) -> None:
    """Anticipate the insight of a paper that builds on two others.

    Each ID is an arXiv id, a link or a DOI. With none, suggests pairs of the topic's papers;
    with one, partners for that paper.
    """
    from ckm_desktop.hypotheses.insights import find_papers

    workspace, job = Workspace(), terminal_job()
    topic = None if name is None else workspace.notebook.topics.named(name)
    if len(references) > 2 or (len(references) < 2 and (save or against or samples)):
        raise CkmError("An insight has two parents; give exactly two ids.")
    if len(references) < 2:
        if topic is None:
            raise CkmError("Give two papers' ids, or --topic NAME for suggested pairs.")
        around = find_papers(workspace, references, topic, job)
        _suggest(workspace, topic, around, as_of or workspace.today(), limit, job)
        return
    if save and topic is None:
        raise CkmError("A card belongs to a topic; add --topic NAME.")
    billed = topic.id if topic else None
    model, judge = (workspace.model(role, billed) for role in (Role.GENERATE, Role.JUDGE))
    if against and judge is None:
        raise CkmError("--against needs a final judge; set one with `ckm engine choose`.")

    from ckm_desktop.app.saving import save_insight
    from ckm_desktop.evaluation.judges import judge_against
    from ckm_desktop.hypotheses.insights import anticipate

    first, second = find_papers(workspace, references, topic, job)
    children = find_papers(workspace, [against], topic, job) if against else []
    found = anticipate(
        workspace, model, (first, second), job, topic=topic, as_of=as_of, samples=samples
    )
    verdict = None
    if judge and children:
        verdict = judge_against(judge, found.best.text, found.parents, children[0], job)
    card = save_insight(workspace, topic, found, found.best, job) if topic and save else None
    emit(_insight_json(found, verdict, card), lambda: _text(_lines(found, verdict, card)))
    offer_model(workspace, "write the insight")


def _suggest(
    workspace: Workspace, topic: Topic, around: Sequence[Paper], as_of: date, limit: int, job: Job
) -> None:
    from ckm_desktop.hypotheses.pairs import suggest_pairs

    pairs = suggest_pairs(workspace, topic, as_of, job, limit, around)
    value = [{"papers": list(map(paper_json, p.papers)), "reason": p.reason} for p in pairs]
    blocks = (_text([*map(_paper_line, pair.papers), pair.reason]) for pair in pairs)
    emit(value, "\n\n".join(blocks))
    if not pairs:
        click.echo(f"No pair to suggest among the papers of “{topic.name}”.", err=True)


def _insight_json(
    found: Insight, verdict: Judgement | None, card: Hypothesis | None
) -> dict[str, object]:
    from ckm_desktop.hypotheses.insights import side_by_side

    def candidate(rated: Rated) -> dict[str, object]:
        quoted = zip(found.parents, rated.candidate.quotations, strict=True)
        return {
            "insight": rated.candidate.text,
            "statement": rated.candidate.card.statement,
            "quotations": [
                {"paper": paper.public_id, "text": quotation.text, "grounding": quotation.grounding}
                for paper, quotation in quoted
            ],
            "closeness": round(rated.closeness, 4),
            "copied": round(rated.copied, 4),
        }

    return {
        "parents": list(map(paper_json, found.parents)),
        **candidate(found.ranked[0]),
        "author": found.author,
        "template": found.is_unwritten,
        "key_sentences": side_by_side(found.parents),
        "as_of": found.as_of,
        "samples": found.samples,
        "alternatives": list(map(candidate, found.ranked[1:])),
        "prior_work": [{**paper_json(one.paper), "quote": one.quote} for one in found.prior_work],
        "similarity": verdict,
        "hypothesis": card and card.label,
    }


def _key_sentence_lines(found: Insight) -> Iterator[str]:
    from ckm_desktop.hypotheses.insights import side_by_side

    yield from (
        f"{letter}: {_paper_line(p)}" for letter, p in zip("AB", found.parents, strict=True)
    )
    for heading, sentences in side_by_side(found.parents).items():
        yield from ("", heading)
        yield from (f"{letter}: “{s}”" for letter, s in zip("AB", sentences, strict=True) if s)
    yield from ("", found.origin)


def _insight_lines(found: Insight) -> Iterator[str]:
    if not found.best.text.startswith(found.best.card.statement):
        yield from (found.best.card.statement, "")
    yield from (found.best.text, found.origin)
    quoted = zip(found.parents, found.best.quotations, found.remarks, strict=True)
    for paper, quotation, remark in quoted:
        yield from ("", _paper_line(paper), f"“{quotation.text}”", remark)


def _lines(found: Insight, verdict: Judgement | None, card: Hypothesis | None) -> Iterator[str]:
    yield from _key_sentence_lines(found) if found.is_unwritten else _insight_lines(found)
    yield from ("", f"Nearest prior work in the library:{'' if found.prior_work else ' none.'}")
    yield from (_paper_line(one.paper) for one in found.prior_work)
    if verdict:
        score = "missing" if verdict.score is None else f"{verdict.score:g} of 10"
        yield from ("", f"Similarity, by {verdict.model}: {score}. {verdict.reasoning}")
    if card:
        yield from ("", f"Saved as {card.label}.")


def _paper_line(paper: Paper) -> str:
    return f"{paper.public_id} {paper.title} ({known_date(paper)[:4] or 'undated'})"


def _text(lines: Iterable[str]) -> str:
    return "\n".join(one_line(readable(line)) for line in lines)
