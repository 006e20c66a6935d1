"""A language model reads the papers and proposes edits; only those with real citations stand."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from ckm_desktop.core.bundled import prompt
from ckm_desktop.core.forecast import StatedFact
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import (
    ASIDE_THEME,
    GENERAL_THEME,
    Claim,
    ClaimKind,
    Knowledge,
    PaperNotes,
)
from ckm_desktop.core.latex import readable
from ckm_desktop.core.strings import one_line, shorten
from ckm_desktop.core.topic import Topic
from ckm_desktop.cycle.engine import Add, Confirm, Excerpt, Reading, StateEdit, confirmed
from ckm_desktop.cycle.prompted import responses
from ckm_desktop.cycle.prompted.batches import (
    LONGEST_CLAIM,
    BatchTask,
    NumberedPapers,
    require_room,
    within,
)
from ckm_desktop.cycle.prompted.comparing import Neighbours, comparisons
from ckm_desktop.cycle.themes import MOST_THEMES, alike_together, theme_count
from ckm_desktop.llm.language_model import (
    LanguageModel,
    Request,
    UnusableAnswerError,
    estimate_tokens,
)
from ckm_desktop.text.grounding import invented_references
from ckm_desktop.text.mentions import sentence_naming
from ckm_desktop.text.weighting import word_similarity
from ckm_desktop.workspace import Workspace

PAPERS_PER_CALL = 16
TOKENS_PER_ENTRY, TOKENS_PER_RELATIONS = 300, 70  # the most that an answer may take for a paper
FINDINGS_PER_PAPER, MOST_FINDINGS = 4, 24
FEWEST_PROBLEMS, MOST_PROBLEMS = 8, 24
ITEMS_TO_SORT = 60  # the rest join the sub-theme that they most resemble
LONGEST_THEME = LONGEST_NAME = 60
MOST_NAMES = 8

Answer = TypeVar("Answer", bound=responses.Notes | responses.Update)


@dataclass
class _Entries:
    """The model's entries as they are checked, by paper id."""

    passages: Mapping[str, tuple[str, ...]]
    claims: dict[str, dict[ClaimKind, Add]] = field(default_factory=dict)
    themes: dict[str, str] = field(default_factory=dict)
    notes: list[PaperNotes] = field(default_factory=list)
    dropped: int = 0

    def take(self, shown: NumberedPapers, answer: responses.Notes | responses.Update) -> None:
        # A list that names papers which were not shown is only counting.
        aside = answer.off_topic if shown.papers.keys() >= set(answer.off_topic) else []
        for entry in answer.papers:
            if (paper := shown.papers.get(entry.paper)) is None:
                self.dropped += 1
            elif paper.id not in self.claims and (claims := dict(self._claims(shown, entry))):
                self.claims[paper.id] = claims
                self.notes.append(self._notes(shown, entry))
                if entry.paper in aside:
                    self.themes[paper.id] = ASIDE_THEME
                elif isinstance(entry, responses.FiledEntry):
                    self.themes[paper.id] = _theme_name(entry.theme)

    def relate(self, paper_id: str, kind: ClaimKind, **relation: Any) -> bool:
        if claim := self.claims.get(paper_id, {}).get(kind):
            self.claims[paper_id][kind] = replace(claim, **relation)
        return claim is not None

    def _claims(
        self, shown: NumberedPapers, entry: responses.PaperEntry
    ) -> Iterator[tuple[ClaimKind, Add]]:
        """A text that its paper does not bear out gives way to the sentence that it cites."""
        for kind, note in (
            (ClaimKind.METHOD, entry.approach),
            (ClaimKind.FINDING, entry.result),
            (ClaimKind.GAP, entry.limitation),
        ):
            if note is None or not (text := _claim_text(note.text)):
                continue
            cited = shown.citations(entry.paper, note.sentences)
            if citations := shown.support(text, cited):
                yield kind, Add("", kind, text, citations)
                continue
            self.dropped += 1
            if cited:
                yield kind, Add("", kind, readable(cited[0].quote), cited[:1])

    def _notes(self, shown: NumberedPapers, entry: responses.PaperEntry) -> PaperNotes:
        paper = shown.papers[entry.paper]
        passages = self.passages[paper.id]

        def in_paper(names: Sequence[str]) -> tuple[str, ...]:
            short = (name for name in map(one_line, names) if len(name) <= LONGEST_NAME)
            found = (name for name in short if sentence_naming(name, [paper.text, *passages]))
            return tuple(dict.fromkeys(found))[:MOST_NAMES]

        name = "".join(in_paper([entry.name]))
        return PaperNotes(
            paper.id, name, in_paper(entry.datasets), in_paper(entry.models), passages
        )


class PromptedReader:
    def __init__(self, workspace: Workspace, model: LanguageModel, *, own_words: bool) -> None:
        self.name = model.name
        self._workspace = workspace
        self._model = model
        self._own_words = own_words

    def initialise(self, topic: Topic, excerpts: Sequence[Excerpt], job: Job) -> Reading:
        task = BatchTask(
            self._model,
            prompt("read"),
            responses.Notes,
            PAPERS_PER_CALL // 2,  # the user is waiting, and shorter answers come sooner
            TOKENS_PER_ENTRY,
            lambda _batch, _tokens: f"Topic: {topic.name}",
        )
        neighbours = Neighbours(self._workspace, Knowledge(), [e.paper for e in excerpts], job)
        entries, _, compared = self._read(task, topic, Knowledge(), excerpts, neighbours, job)
        papers = [e.paper for e in excerpts if e.paper.id in entries.claims.keys() - entries.themes]
        items = [f"{p.title}: {next(iter(entries.claims[p.id].values())).text}" for p in papers]
        themes = self._sort(topic.name, items, theme_count(len(items)), job)
        entries.themes |= {paper.id: theme for paper, theme in zip(papers, themes, strict=True)}
        return _reading(excerpts, entries, compared)

    def update(
        self, topic: Topic, knowledge: Knowledge, excerpts: Sequence[Excerpt], job: Job
    ) -> Reading:
        neighbours = Neighbours(self._workspace, knowledge, [e.paper for e in excerpts], job)
        in_view: dict[int, Claim] = {}
        relations = topic.plan.use_forecasts
        task: BatchTask[responses.Update] = BatchTask(
            self._model,
            "\n\n".join(map(prompt, ["read", "update", *["relations"] * relations])),
            responses.UpdateWithRelations if relations else responses.Update,
            PAPERS_PER_CALL,
            TOKENS_PER_ENTRY + TOKENS_PER_RELATIONS * relations,
            self._preamble(topic, knowledge, neighbours, in_view),
        )
        entries, answers, compared = self._read(task, topic, knowledge, excerpts, neighbours, job)
        contrasted = [e for pair in answers for e in _contrasted(*pair, in_view, entries)]
        entries.themes = _within_theme_limit(entries, knowledge)
        summaries = (
            answer.summary
            for shown, answer in answers
            if not invented_references(answer.summary, shown.papers.values())
        )
        return replace(
            _reading(excerpts, entries, [*contrasted, *compared]),
            facts=tuple(fact for shown, answer in answers for fact in _facts(shown, answer)),
            summary=one_line(" ".join(summaries)),
        )

    def divide(self, topic: Topic, claims: Sequence[Claim], job: Job) -> list[str]:
        subject = f"{claims[0].theme}, within {topic.name}"
        names = self._sort(subject, [claim.original for claim in claims], 2, job)
        return [claims[0].theme if name == _theme_name(subject) else name for name in names]

    def _read(
        self,
        task: BatchTask[Answer],
        topic: Topic,
        knowledge: Knowledge,
        excerpts: Sequence[Excerpt],
        neighbours: Neighbours,
        job: Job,
    ) -> tuple[_Entries, list[tuple[NumberedPapers, Answer]], list[StateEdit | None]]:
        """The entries, the answers that they came from, and what comparing the papers found."""
        # Similar papers share a call, and so share the known claims that bear on them.
        ordered = [excerpts[n] for n in alike_together([item.paper.text for item in excerpts])]
        calls = comparisons(self._model, topic, knowledge, ordered, neighbours)
        answers, compared = task.run(ordered, [c.request for c in calls], "Reading papers", job)
        entries = _Entries({item.paper.id: item.passages for item in excerpts})
        for shown, answer in answers:
            entries.take(shown, answer)
        found: list[StateEdit | None] = []
        for call, comparison in zip(calls, compared, strict=True):
            if isinstance(comparison, UnusableAnswerError):
                job.notice(f"{self.name} could not compare some papers for disagreements.")
            else:
                found += [*call.tensions(comparison), *call.agreements(comparison)]
        return entries, answers, found

    def _preamble(
        self, topic: Topic, knowledge: Knowledge, neighbours: Neighbours, in_view: dict[int, Claim]
    ) -> Callable[[Sequence[Excerpt], int], str]:
        """What precedes a batch. Each claim that it shows is added to `in_view`."""
        themes = "; ".join(sorted(knowledge.themes().keys() - {ASIDE_THEME}))
        heading = f"Topic: {topic.name}\nSub-themes: {themes}"
        problems = knowledge.open_problems
        findings = [claim for claim in knowledge.standing if claim.kind is ClaimKind.FINDING]

        def preamble(batch: Sequence[Excerpt], tokens: int) -> str:
            papers = [item.paper for item in batch]
            wanted = FINDINGS_PER_PAPER * len(batch)
            lists = {
                "Open problems:": (problems, min(MOST_PROBLEMS, max(FEWEST_PROBLEMS, wanted))),
                "Known findings:": (findings, min(MOST_FINDINGS, wanted)),
            }
            lines = [heading]
            for title, (claims, count) in lists.items():
                nearest = neighbours.claims(claims, papers, count)
                texts = map(self._claim_line, nearest)
                listed = within(texts, (tokens - estimate_tokens(heading)) // 2 - 5)
                in_view.update((claim.number, claim) for claim in nearest[: len(listed)])
                lines += [title, *(listed or ["(none)"])]
            return "\n".join(lines)

        return preamble

    def _claim_line(self, claim: Claim) -> str:
        return f"{claim.number}: {claim.text if self._own_words else claim.original}"

    def _sort(self, subject: str, items: Sequence[str], count: int, job: Job) -> list[str]:
        """Each item's sub-theme. If the model cannot sort them, the subject is the only one."""
        instructions, max_output = prompt("themes"), 100 + 5 * ITEMS_TO_SORT + 20 * count
        room = require_room(
            self._model, self._model.room(instructions, responses.Themes, max_output)
        )
        heading = f"Topic: {subject}\nSub-themes wanted: {count}"
        lines = [f"{n} {shorten(item, 160)}" for n, item in enumerate(items[:ITEMS_TO_SORT])]
        placed: dict[int, str] = {}
        if count > 1:
            job.report("Finding sub-themes")
            material = "\n".join(within([heading, *lines], room))
            request = Request(instructions, material, responses.Themes, max_output)
            try:
                themes = self._model.ask(request, job).themes[:MOST_THEMES]
            except UnusableAnswerError:
                themes = []
            named = [theme for theme in themes if theme.name.strip()]
            placed = {n: _theme_name(t.name) for t in named for n in t.items if 0 <= n < len(lines)}
        if not placed:
            return [_theme_name(subject)] * len(items)
        nearest = word_similarity(items, [items[n] for n in placed]).argmax(axis=1)
        names = list(placed.values())
        return [placed.get(n, names[nearest[n]]) for n in range(len(items))]


def _reading(
    excerpts: Sequence[Excerpt], entries: _Entries, others: Sequence[StateEdit | None]
) -> Reading:
    """Every new claim goes under the sub-theme of its first paper that has one."""
    own = [claim for e in excerpts for claim in entries.claims.get(e.paper.id, {}).values()]
    edits: list[StateEdit] = []
    for edit in filter(None, [*own, *others]):
        if isinstance(edit, Add):
            themes = (entries.themes.get(citation.paper_id) for citation in edit.citations)
            edit = replace(edit, theme=next(filter(None, themes), GENERAL_THEME))
        edits.append(edit)
    return Reading(
        edits=tuple(edits),
        notes=tuple(entries.notes),
        missed=tuple(item for item in excerpts if item.paper.id not in entries.claims),
        dropped=entries.dropped + others.count(None),
    )


def _contrasted(
    shown: NumberedPapers, answer: responses.Update, known: Mapping[int, Claim], entries: _Entries
) -> Iterator[Confirm | None]:
    """Marks the entries that answer or contradict a claim, and yields each confirmation.

    None stands for anything that names a claim, paper or sentence that was not shown.
    """
    for responded, earlier_kind, kind, relation in (
        (answer.answered, ClaimKind.GAP, ClaimKind.METHOD, "answers"),
        (answer.contradicted, ClaimKind.FINDING, ClaimKind.FINDING, "contradicts"),
    ):
        for each in responded:
            earlier, paper = known.get(each.claim), shown.papers.get(each.paper)
            fits = earlier is not None and earlier.kind is earlier_kind
            if not (fits and paper and entries.relate(paper.id, kind, **{relation: each.claim})):
                yield None
    for entry in answer.confirmed:
        citations = shown.citations(entry.paper, entry.sentences)
        wording = _claim_text(entry.wording)
        if invented_references(wording, shown.papers.values()):
            wording = ""
        edit, claim = Confirm(entry.claim, citations, wording), known.get(entry.claim)
        yield edit if citations and claim and confirmed(claim, edit, claim.window) else None


def _facts(shown: NumberedPapers, answer: responses.Update) -> list[StatedFact]:
    stated = answer.relations if isinstance(answer, responses.UpdateWithRelations) else []
    return [
        StatedFact(cited.paper_id, entry.subject, entry.relation, entry.object, cited.quote)
        for entry in stated
        for cited in shown.citations(entry.paper, [entry.sentence])
    ]


def _within_theme_limit(entries: _Entries, knowledge: Knowledge) -> dict[str, str]:
    """Past the limit, a paper meant for a new sub-theme joins the one that it most resembles."""
    known = knowledge.themes()
    known.pop(ASIDE_THEME, None)
    names = {theme.casefold() for theme in known}
    limited = dict(entries.themes)
    for paper_id, theme in entries.themes.items():
        if theme == ASIDE_THEME or theme.casefold() in names:
            continue
        if theme and len(names) < MOST_THEMES:
            names.add(theme.casefold())
        elif known:
            said = " ".join([theme, *(claim.text for claim in entries.claims[paper_id].values())])
            texts = [" ".join(claim.original for claim in claims) for claims in known.values()]
            limited[paper_id] = list(known)[int(word_similarity([said], texts).argmax())]
    return limited


def _claim_text(text: str) -> str:
    return shorten(one_line(text), LONGEST_CLAIM)


def _theme_name(text: str) -> str:
    name = shorten(one_line(text), LONGEST_THEME)
    return name[:1].upper() + name[1:]
