"""The rows of the Ask page's list, and the pages of the results that are not papers."""

from dataclasses import replace

from ckm_desktop.core.answer import Answer
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.search import Hit, HitKind, Quote
from ckm_desktop.hypotheses.details import claim_reference
from ckm_desktop.notebook import Notebook
from ckm_desktop.text.markdown import escape_markdown, typed_lines
from ckm_desktop.text.query import search_words
from ckm_desktop.text.words import stemmed
from ckm_desktop.ui.base.actions import claim_link, hypothesis_link, local_link, paper_link
from ckm_desktop.ui.base.theme import Tone
from ckm_desktop.ui.library.page import paper_row
from ckm_desktop.ui.widgets.card_list import Row, Tag
from ckm_desktop.workspace import Workspace


def hit_row(hit: Hit, marks: frozenset[str]) -> Row:
    if hit.paper:
        return _quoted_row(hit.paper, hit.quotes, marks)
    status = (Tag(hit.status.capitalize()),) if hit.status not in ("", "new") else ()
    return Row(
        (hit.kind, hit.row),
        hit.text,
        meta=hit.topic if hit.kind is HitKind.CLAIM else f"{hit.label} · {hit.topic}",
        tags=(Tag(hit.kind.capitalize(), Tone.ACCENT), *status),
        marks=marks,
        value=replace(hit, score=0),
    )


def answer_row(answer: Answer) -> Row:
    said = (sentence.text for point in answer.points for sentence in point.sentences)
    kind = Tag("Not found here") if answer.is_not_found else Tag("Answer", Tone.ACCENT)
    return Row(
        ("answer", answer.id),
        answer.question,
        body=next(said, ""),
        meta=" · ".join([str(answer.asked), *["Follow-up"] * bool(answer.follows)]),
        tags=(kind,),
        value=answer,
    )


def rows_of_answer(notebook: Notebook, answer_id: int) -> list[Row]:
    """The answer, and then its papers. Empty if it has been deleted."""
    if (answer := notebook.answers.find(answer_id)) is None:
        return []
    marks = frozenset(map(stemmed, search_words(answer.question)))
    quotes = {finding.paper_id: finding.quotes for finding in answer.findings}
    papers = notebook.papers.many(quotes)
    return [answer_row(answer), *(_quoted_row(paper, quotes[paper.id], marks) for paper in papers)]


def hit_page(workspace: Workspace, hit: Hit) -> str:
    """A claim, a hypothesis or a note, with a link to its place in the topic."""
    from ckm_desktop.ui.hypotheses.cards import card_markdown, card_page

    notebook = workspace.notebook
    if hit.kind is HitKind.NOTE:
        link = local_link(f"Your note on {hit.theme}, in {hit.topic}", "note")
        return f"###### {link}\n\n{typed_lines(hit.text)}"
    if hit.kind is HitKind.HYPOTHESIS:
        card = card_markdown(card_page(workspace, hit.number))
        link = hypothesis_link(f"{hit.label} in {hit.topic}", hit.number)
        return f"###### {link}\n\n{card}"
    claim = notebook.knowledge.claim(hit.topic_id, hit.number)
    link = claim_link(
        f"{claim_reference(notebook, claim)} in {hit.topic}", hit.topic_id, hit.number
    )
    blocks = [f"## {escape_markdown(hit.text)}", f"###### {link}", "### Evidence"]
    for evidence in claim.evidence:
        paper = notebook.papers.get(evidence.paper_id)
        blocks += [f"> {escape_markdown(evidence.quote)}", paper_link(paper.title, paper.id)]
    return "\n\n".join(blocks)


def _quoted_row(paper: Paper, quotes: tuple[Quote, ...], marks: frozenset[str]) -> Row:
    row = replace(paper_row(paper), marks=marks)
    if not quotes:
        return row
    place = (Tag(quotes[0].place),) if quotes[0].place else ()
    return replace(row, body=quotes[0].text, tags=(*row.tags, *place))
