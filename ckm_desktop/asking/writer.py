"""A model answers from numbered sentences. Code copies the quotations and checks each statement."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from ckm_desktop.core.answer import Answer, Writing
from ckm_desktop.core.briefing import Part, Point, Sentence
from ckm_desktop.core.bundled import prompt
from ckm_desktop.core.errors import ModelError
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import Evidence
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.search import NOTE, Quote
from ckm_desktop.core.strings import one_line, shorten
from ckm_desktop.llm.language_model import (
    LanguageModel,
    Request,
    UnusableAnswerError,
    estimate_tokens,
)
from ckm_desktop.text.abstract import is_boilerplate
from ckm_desktop.text.grounding import fault
from ckm_desktop.text.identity import known_date
from ckm_desktop.text.point_checks import PointChecker
from ckm_desktop.text.sentences import sentences

_MAX_OUTPUT = 900  # tokens
_MOST_MATERIAL = 8_000
_MOST_STATEMENTS, _MOST_DISAGREEMENTS, _MOST_CITES = 10, 3, 8
_LONGEST_STATEMENT, _LONGEST_HEADING, _LONGEST_RECALLED = 700, 160, 600  # characters
_TOKENS_A_LINE = 4  # its number and brackets
# Models cite in the text too, however they are told.
_INLINE_CITES = re.compile(r" ?\[(\d{1,3}(?:[,;] ?\d{1,3})*)\]")


class AnswerStatement(BaseModel):
    cites: list[int] = Field(description="The numbers of the sentences that it rests on.")
    text: str = Field(description="One sentence.")


class Disagreement(BaseModel):
    about: str = Field(description="What is in dispute, in a few words.")
    sides: list[AnswerStatement]


class CitedAnswer(BaseModel):
    answered: Literal["yes", "partly", "no"] = Field(description="Whether the papers answer it.")
    statements: list[AnswerStatement] = []
    disagreements: list[Disagreement] = []
    missing: str = Field("", description="What the papers leave unanswered, or empty.")


class Restatement(AnswerStatement):
    statement: int = Field(description="The number of the statement that this replaces.")


class Restatements(BaseModel):
    restatements: list[Restatement] = []


class _QuotedLine(NamedTuple):
    paper: Paper
    quote: Quote


def write(
    model: LanguageModel, answer: Answer, papers: Sequence[Paper], earlier: list[Answer], job: Job
) -> Writing:
    """`papers` are those that the model may see, and `earlier` the conversation so far."""
    instructions, own_words = prompt("answer"), model.disclosure().unrestricted
    room = min(_MOST_MATERIAL, model.room(instructions, CitedAnswer, _MAX_OUTPUT))
    recalled = _recalled(earlier, own_words, room // 4)
    tally = f"Tally: {answer.tally}\n" if answer.tally else ""
    question = f"{tally}{recalled}Question: {answer.question}"
    lines = _fitting(answer, papers, own_words, room - estimate_tokens(question))
    if not lines:
        raise ModelError(
            f"No paper fits beside this question in {model.name}'s context; shorten the question."
        )
    job.report("Writing the answer")
    material = f"{_listed(lines)}\n\n{question}"
    reply = model.ask(Request(instructions, material, CitedAnswer, _MAX_OUTPUT, 0.2), job)

    checker = _AnswerChecker(lines)
    points, disputes = [], []
    if reply.answered != "no":
        points = [checker.point(reply.statements)]
        disputes = [checker.point(d.sides, d.about) for d in reply.disagreements]
        checker.repair(model, job)
    inherited = own_words and any(a.writing and a.writing.saw_own_words for a in earlier)
    return Writing(
        author=model.name,
        answered=reply.answered != "no",
        points=checker.sound(Part.SUMMARY, points),
        disagreements=checker.sound(Part.DISAGREEMENTS, disputes[:_MOST_DISAGREEMENTS]),
        missing=checker.uncited(reply.missing, answer.question, _LONGEST_STATEMENT),
        dropped=checker.dropped,
        saw_own_words=inherited or any(p.private or q.place == NOTE for p, q in lines.values()),
    )


def _recalled(earlier: list[Answer], own_words: bool, room: int) -> str:
    """The latest turns that fit."""
    turns: list[str] = []
    for answer in reversed(earlier):
        turn = f"Earlier question: {shorten(answer.question, _LONGEST_RECALLED)}\n"
        if answer.writing and answer.points and (own_words or not answer.writing.saw_own_words):
            said = " ".join(each.text for point in answer.points for each in point.sentences)
            turn += f"Its answer: {shorten(said, 2 * _LONGEST_RECALLED)}\n"
        if (room := room - estimate_tokens(turn)) < 0:
            break
        turns.insert(0, turn)
    return "".join(turns)


def _fitting(
    answer: Answer, papers: Sequence[Paper], own_words: bool, room: int
) -> dict[int, _QuotedLine]:
    """By number. Every paper's quotations come first, and then the rest of the best papers."""
    findings = {finding.paper_id: finding for finding in answer.findings}
    quoted = [
        _QuotedLine(p, quote) for p in papers for quote in findings[p.id].quotes or [Quote(p.title)]
    ]
    rest = [
        _QuotedLine(paper, quote)
        for paper in papers
        for quote in (*findings[paper.id].passages, *map(Quote, sentences(paper.abstract)))
        if not is_boilerplate(quote.text)
    ]
    chosen: dict[Paper, list[Quote]] = {}
    for paper, quote in dict.fromkeys([*quoted, *rest]):
        text = f"{'' if paper in chosen else _heading(paper)} {quote.place} {quote.text}"
        cost = estimate_tokens(text) + _TOKENS_A_LINE
        if cost <= room and (own_words or quote.place != NOTE):
            room -= cost
            chosen.setdefault(paper, []).append(quote)
    in_order = (
        _QuotedLine(paper, quote)
        for paper, quotes in chosen.items()
        for quote in sorted(quotes, key=lambda q: (q.place, paper.abstract.find(q.text)))
    )
    return dict(enumerate(in_order, 1))


def _heading(paper: Paper) -> str:
    facts = filter(None, (known_date(paper)[:4], "withdrawn by its authors" * paper.withdrawn))
    return f"Paper: {one_line(paper.title)} ({', '.join(facts) or 'undated'})"


def _listed(lines: dict[int, _QuotedLine]) -> str:
    """Each sentence is one line, so that none can pass for a heading or for the question."""
    blocks: dict[Paper, list[str]] = {}
    for number, (paper, quote) in lines.items():
        place = "the researcher's own note" if quote.place == NOTE else one_line(quote.place)
        line = f"[{number}] {f'({place}) ' if place else ''}{one_line(quote.text)}"
        blocks.setdefault(paper, [_heading(paper)]).append(line)
    return "\n\n".join("\n".join(block) for block in blocks.values())


class _AnswerChecker(PointChecker):
    """Make every point with `point`, call `repair` once, then pass them through `sound`."""

    def __init__(self, lines: dict[int, _QuotedLine]) -> None:
        super().__init__(_LONGEST_STATEMENT)
        self._lines = lines
        self._papers = list(dict.fromkeys(line.paper for line in lines.values()))
        self._cites: dict[Sentence, list[int]] = {}

    def point(self, statements: Iterable[AnswerStatement], heading: str = "") -> Point:
        stated = [sentence for sentence in map(self._sentence, statements) if sentence.text]
        kept = tuple(dict.fromkeys(stated))[:_MOST_STATEMENTS]
        return Point(kept, self.uncited(heading, "", _LONGEST_HEADING))

    def uncited(self, text: str, question: str, longest: int) -> str:
        """Nothing, unless its figures and references stand in what the model was shown."""
        text = shorten(one_line(_INLINE_CITES.sub("", text)), longest)
        shown = [question, *(line.quote.text for line in self._lines.values())]
        return "" if fault(text, shown, self._papers) else text

    def repair(self, model: LanguageModel, job: Job) -> None:
        instructions = prompt("repair_answer")
        room = model.room(instructions, Restatements, _MAX_OUTPUT)
        failed, blocks = dict[int, Sentence](), []
        for number, sentence in enumerate(self._repairable(), 1):
            cited = {cite: self._lines[cite] for cite in self._cites[sentence]}
            block = (
                f"Statement {number}: {shorten(sentence.text, _LONGEST_STATEMENT)}\n"
                f"Fault: {self._faults[sentence]}\n{_listed(cited)}"
            )
            if (room := room - estimate_tokens(block)) >= 0:
                failed[number] = sentence
                blocks.append(block)
        if not failed:
            return
        try:
            request = Request(instructions, "\n\n".join(blocks), Restatements, _MAX_OUTPUT)
            reply = model.ask(request, job)
        except UnusableAnswerError:
            return
        for each in reply.restatements:
            if old := failed.get(each.statement):
                self._mend(old, self._sentence(each))

    def _sentence(self, statement: AnswerStatement) -> Sentence:
        inline = re.findall(r"\d+", " ".join(_INLINE_CITES.findall(statement.text)))
        named = dict.fromkeys([*statement.cites, *map(int, inline)])
        cites = sorted([number for number in named if number in self._lines][:_MOST_CITES])
        lines = [self._lines[number] for number in cites]
        text = one_line(_INLINE_CITES.sub("", statement.text))
        sentence = Sentence(text, tuple(Evidence(p.id, quote.text, 0) for p, quote in lines))
        self._cites[sentence] = cites
        self._check(sentence, self._papers, miscited=not named.keys() <= self._lines.keys())
        return sentence
