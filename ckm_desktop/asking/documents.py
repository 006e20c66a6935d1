"""An answer as a cited document, as plain text, as a note and as the start of a card."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from ckm_desktop.core.answer import NOT_FOUND, Answer
from ckm_desktop.core.briefing import Part, Point, Sentence, Voice
from ckm_desktop.core.edit import Edit
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.knowledge import Evidence
from ckm_desktop.core.latex import readable
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.search import NOTE
from ckm_desktop.core.strings import counted, one_line
from ckm_desktop.cycle.briefing.documents import closed, with_references
from ckm_desktop.cycle.briefing.overview import PointSection, references_in
from ckm_desktop.library.reading_list import write_note
from ckm_desktop.notebook import Notebook
from ckm_desktop.text.query import UNTRANSLATED, seems_foreign
from ckm_desktop.workspace import Workspace

_UNREAD_SOURCES = 3  # for a card, where no model has chosen among the papers


@dataclass(frozen=True, slots=True)
class AnswerDocument:
    """What a briefing's writers of Markdown and LaTeX take."""

    title: str
    byline: str
    sections: list[PointSection]
    papers: dict[str, Paper]
    references: dict[str, str]


def as_document(notebook: Notebook, answer: Answer) -> AnswerDocument:
    found = notebook.papers.many(finding.paper_id for finding in answer.findings)
    papers = {paper.id: paper for paper in found}
    sections = [section for section in _sections(answer, papers) if section.points]
    references = references_in(sections, papers)
    return AnswerDocument(answer.question, _byline(answer), sections, papers, references)


def _byline(answer: Answer) -> str:
    """What was searched, who wrote the text, and whether the papers answer."""
    lines = [NOT_FOUND] if answer.is_not_found else []
    if answer.is_not_found and seems_foreign(answer.question):
        lines.append(UNTRANSLATED)
    lines.append(f"Searched {answer.searched} on {answer.asked}.")
    if writing := answer.writing:
        lines.append(f"{'Written' if answer.points else 'Read'} by {writing.author}.")
        if writing.dropped:
            dropped = counted(writing.dropped, "sentence")
            lines.append(f"Left out: {dropped} that failed the checks.")
    return " ".join(lines)


def as_plain_text(answer: Answer, document: AnswerDocument) -> str:
    """The model's text with its references, or else the papers' own sentences."""

    def paragraph(point: Point) -> Iterator[str]:
        if point.heading:
            yield closed(readable(point.heading))
        for sentence, keys in with_references(point):
            text = one_line(readable(sentence.text))
            cited = f" ({', '.join(document.references[key] for key in keys)})" if keys else ""
            if sentence.voice is Voice.QUOTED:
                yield f"“{text}”{cited}"
            else:
                yield f"{text.removesuffix('.')}{cited}." if cited else closed(text)

    blocks = [NOT_FOUND] if answer.is_not_found else []
    for section in document.sections:
        heading = [] if section.part is Part.SUMMARY else [f"{section.heading}:"]
        blocks.append("\n".join([*heading, *(" ".join(paragraph(p)) for p in section.points)]))
    return "\n\n".join(blocks)


def add_to_note(workspace: Workspace, answer: Answer, paper_id: str | None = None) -> Edit:
    """After what the user has written on this paper; by default, on the first that is cited."""
    notebook = workspace.notebook
    if not (paper_id := paper_id or next(iter(answer.cited), None)):
        raise CkmError(f"{answer.label} found no paper; name one to put the note on.")
    document = as_document(notebook, answer)
    sources = (
        f"{name}: {readable(document.papers[key].title)} ({document.papers[key].public_id})"
        for key, name in document.references.items()
    )
    parts = (answer.question, as_plain_text(answer, document), "\n".join(sources), document.byline)
    addition = "\n\n".join(filter(None, parts))
    with notebook.transaction():
        note = notebook.reading.note(paper_id)
        longer = note if addition in note else f"{note}\n\n{addition}"
        return write_note(workspace, paper_id, longer)


def card_basis(notebook: Notebook, answer: Answer, *, sample: bool) -> tuple[str, list[str]]:
    """A rationale and sources for a hypothesis that the user draws from the answer."""
    document = as_document(notebook, answer)
    cited = answer.cited if answer.points else answer.cited[:_UNREAD_SOURCES]
    papers = [paper for paper in notebook.papers.many(cited) if paper.sample == sample]
    rationale = as_plain_text(answer, document) if answer.points else ""
    return rationale, [paper.public_id for paper in papers]


def _sections(answer: Answer, papers: Mapping[str, Paper]) -> Iterator[PointSection]:
    if writing := answer.writing:
        yield PointSection(Part.SUMMARY, "Answer", _marked(answer, writing.points))
        yield PointSection(
            Part.DISAGREEMENTS, "Where papers disagree", _marked(answer, writing.disagreements)
        )
        left_open = (Point((Sentence(writing.missing, ()),)),) if writing.missing else ()
        yield PointSection(Part.OPEN_PROBLEMS, "Not answered by these papers", left_open)
    if answer.tally:
        yield PointSection(Part.APPROACHES, "Counted", (Point((Sentence(answer.tally, ()),)),))
    if not answer.points:
        heading = "Nearest papers" if answer.is_not_found else "What the papers say"
        yield PointSection(
            Part.APPROACHES, heading, _marked(answer, tuple(_quoted(answer, papers)))
        )


def _quoted(answer: Answer, papers: Mapping[str, Paper]) -> Iterator[Point]:
    for finding in answer.findings:
        if not (paper := papers.get(finding.paper_id)):
            continue
        # The user's note is not what the paper says, and an export is often for others.
        texts = [quote.text for quote in finding.quotes if quote.place != NOTE]
        texts.sort(key=paper.abstract.find)
        evidence = (Evidence(paper.id, text, 0) for text in texts or [paper.title])
        said = tuple(Sentence(item.quote, (item,), Voice.QUOTED) for item in evidence)
        yield Point(said, paper.title if texts else "")


def _marked(answer: Answer, points: tuple[Point, ...]) -> tuple[Point, ...]:
    """A quotation from the user's note must not pass for the authors' words."""

    def marked(item: Evidence) -> Evidence:
        is_note = answer.is_from_note(item.quote)
        return replace(item, quote=f"{NOTE}: {item.quote}") if is_note else item

    def sentence(each: Sentence) -> Sentence:
        return replace(each, evidence=tuple(map(marked, each.evidence)))

    return tuple(replace(p, sentences=tuple(map(sentence, p.sentences))) for p in points)
