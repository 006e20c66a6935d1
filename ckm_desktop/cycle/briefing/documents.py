"""The briefing as JSON, plain text and Markdown."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Protocol

from ckm_desktop.core.briefing import Part, Parts, Point, Sentence, Voice
from ckm_desktop.core.paper import SAMPLE_NOTICE, Paper
from ckm_desktop.cycle.briefing.overview import Overview, PointSection
from ckm_desktop.text.identity import known_date
from ckm_desktop.text.markdown import as_text, cited, escape_markdown, reference

INFERENCE = "Inference:"
COLUMNS = ("Method", "Result", "Conditions")
NO_RANKING = "Conditions differ, so this is not a ranking."

Cite = Callable[[Point, str], str]  # given a point and a paper's id, the reference as Markdown
Link = Callable[[str, Paper], str]  # given a reference and its paper


class Document(Protocol):
    """Sections of cited points: an `Overview`, or the answer to a question."""

    @property
    def title(self) -> str: ...
    @property
    def byline(self) -> str: ...
    @property
    def sections(self) -> Sequence[PointSection]: ...
    @property
    def papers(self) -> Mapping[str, Paper]: ...
    @property
    def references(self) -> Mapping[str, str]: ...


def as_json(overview: Overview) -> list[dict[str, object]]:
    return [
        {
            "heading": section.heading,
            "points": [
                point_json(piece, overview.papers)
                for point in section.points
                for piece in _pieces(point)
            ],
        }
        for section in overview.sections
    ]


def _pieces(point: Point) -> list[Point]:
    """The authors' sentences stand apart, so that each text is one that a paper has."""
    quoted = point.said(Voice.QUOTED)
    return [replace(point, sentences=(sentence,)) for sentence in quoted] or [point]


def point_json(point: Point, papers: Mapping[str, Paper]) -> dict[str, object]:
    return {
        "heading": point.heading,
        "text": point.sentences[0].text if point.said(Voice.QUOTED) else plain(point),
        "evidence": [
            {"paper": papers[item.paper_id].public_id, "quote": item.quote}
            for item in point.evidence
        ],
    }


def plain(point: Point) -> str:
    """Without its references."""
    forms = {Voice.INFERRED: f"{INFERENCE} {{}}", Voice.CONDITIONS: "Conditions: {}"}
    texts = [forms.get(each.voice, "{}").format(closed(each.text)) for each in point.sentences]
    if point.heading:
        texts.insert(0, point.heading if point.heading.endswith("?") else f"{point.heading}:")
    return " ".join(texts)


def as_plain_text(parts: Parts, papers: Mapping[str, Paper]) -> str:
    """For a prompt: a line for each point, with its papers' ids."""
    return "\n".join(
        f"{part.replace('_', ' ').capitalize()}: {plain(point)} "
        f"({', '.join(papers[key].public_id for key in point.paper_ids)})"
        for part, points in parts.items()
        for point in points
    )


def as_markdown(document: Document, *, quotes: bool = False, contents: Sequence[str] = ()) -> str:
    """A document that stands alone. `contents` are blocks to put before the sources."""
    references = document.references

    def cite(_: Point, key: str) -> str:
        return linked(references[key], document.papers[key])

    blocks = [f"# {escape_markdown(document.title)}", f"*{escape_markdown(document.byline)}*"]
    for section in document.sections:
        blocks += section_blocks(section, cite)
    blocks += contents
    if references:
        blocks += ["## Sources", "\n".join(_sources(document, quotes))]
    return "\n\n".join(blocks)


def with_synthesis(page: str, overview: Overview | None, theme: str, link: Link) -> str:
    """A sub-theme's page, with its synthesis under its title."""
    if not (overview and (point := overview.synthesis(theme))):
        return page
    papers = overview.papers
    opening = paragraph(point, lambda _, key: link(reference(papers[key]), papers[key]))
    title, _, rest = page.partition("\n\n")
    return f"{title}\n\n{opening}\n\n{rest}"


def quotations(
    point: Point,
    papers: Mapping[str, Paper],
    link: Callable[[Paper], str],
    references: Mapping[str, str] | None = None,
) -> Iterator[str]:
    """Blocks for each of the point's papers: its linked title, and the sentences cited."""
    for key in point.paper_ids:
        paper = papers[key]
        name = references[key] if references else reference(paper)
        facts = [name, known_date(paper), SAMPLE_NOTICE * paper.sample]
        yield link(paper)
        yield f"###### {escape_markdown(' · '.join(filter(None, facts)))}"
        quotes = (item.quote for item in point.evidence if item.paper_id == key)
        yield "\n>\n".join(f"> {as_text(quote)}" for quote in quotes)


def section_blocks(section: PointSection, cite: Cite) -> list[str]:
    heading, points = f"## {section.heading}", section.points
    if section.part is Part.SUMMARY:
        return [heading, " ".join(paragraph(point, cite) for point in points)]
    if is_table(section):
        rows = [COLUMNS, ("---",) * len(COLUMNS), *(_row(point, cite) for point in points)]
        return [heading, "\n".join(f"| {' | '.join(row)} |" for row in rows), f"*{NO_RANKING}*"]
    return [heading, "\n".join(f"- {paragraph(point, cite)}" for point in points)]


def is_table(section: PointSection) -> bool:
    return section.part is Part.RESULTS and not any(p.said(Voice.QUOTED) for p in section.points)


def paragraph(point: Point, cite: Cite) -> str:
    texts = [f"**{as_text(closed(point.heading))}**"] if point.heading else []
    for sentence, papers in with_references(point):
        text, sources = as_text(sentence.text), ", ".join(cite(point, key) for key in papers)
        sources = f" ({sources})" if sources else ""
        if sentence.voice is Voice.INFERRED:
            texts.append(f"*{INFERENCE} {as_text(closed(sentence.text))}*")
        elif sentence.voice is Voice.QUOTED:
            texts.append(f"“{text}”{sources}")
        else:
            texts.append(f"{text.removesuffix('.')}{sources}.")
    return " ".join(texts)


def with_references(point: Point) -> Iterator[tuple[Sentence, tuple[str, ...]]]:
    """Each sentence with the papers to name after it. A run on the same papers names them once."""
    for sentence, following in zip(point.sentences, [*point.sentences[1:], None], strict=True):
        goes_on = following and following.voice is sentence.voice
        same = following and following.paper_ids == sentence.paper_ids
        yield sentence, () if goes_on and same else sentence.paper_ids


def cells(point: Point) -> tuple[str, str]:
    """A result and its conditions."""

    def joined(sentences: Iterable[Sentence]) -> str:
        return "; ".join(sentence.text.removesuffix(".") for sentence in sentences)

    return joined(point.said(Voice.REPORTED)), joined(point.said(Voice.CONDITIONS))


def closed(text: str) -> str:
    return text if text.endswith((".", "?", "!", "…")) else f"{text}."


def linked(name: str, paper: Paper) -> str:
    return f"[{escape_markdown(name)}]({paper.url})" if paper.url else escape_markdown(name)


def _row(point: Point, cite: Cite) -> tuple[str, ...]:
    sources = ", ".join(cite(point, key) for key in point.paper_ids)
    method = f"{as_text(point.heading)} ({sources})" if point.heading else sources
    return method, *map(as_text, cells(point))


def _sources(document: Document, with_quotes: bool) -> Iterator[str]:
    quotes: dict[str, dict[str, None]] = {}
    for item in (e for s in document.sections for point in s.points for e in point.evidence):
        quotes.setdefault(item.paper_id, {})[item.quote] = None
    for key, name in document.references.items():
        paper = document.papers[key]
        notice = f" {SAMPLE_NOTICE}" if paper.sample and with_quotes else ""
        yield f"- **{escape_markdown(name)}** {cited(paper)}.{notice}"
        if with_quotes:
            yield from (f"  - “{as_text(quote)}”" for quote in quotes[key])
