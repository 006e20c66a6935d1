"""A language model reads the papers and proposes edits; only those with real citations stand."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ckm_desktop.core.bundled import prompt
from ckm_desktop.core.forecast import StatedFact
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import Claim, ClaimKind, Knowledge, PaperNotes
from ckm_desktop.core.strings import one_line, shorten
from ckm_desktop.core.topic import Topic
from ckm_desktop.cycle.engine import Add, Confirm, Excerpt, Reading, StateEdit
from ckm_desktop.cycle.prompted import responses
from ckm_desktop.cycle.prompted.batches import BatchTask, NumberedPapers, require_room, within
from ckm_desktop.cycle.themes import (
    MOST_THEMES,
    alike_together,
    joined_duplicates,
    relevant_claims,
    theme_count,
)
from ckm_desktop.llm.language_model import LanguageModel, Request, UnusableAnswerError
from ckm_desktop.text.weighting import word_similarity

PAPERS_PER_NOTES_CALL, TOKENS_PER_NOTES = 12, 260
PAPERS_PER_UPDATE_CALL, TOKENS_PER_UPDATE = 24, 130
TOKENS_PER_RELATIONS = 70
ABSTRACT_FOR_NOTES, ABSTRACT_FOR_UPDATE = 200, 140  # tokens; an update wants one claim of a paper
CLAIMS_PER_PAPER, MOST_CLAIMS = 4, 24
ITEMS_TO_SORT = 60  # the rest join the sub-theme that they most resemble
LONGEST_CLAIM, LONGEST_THEME = 400, 60


class PromptedReader:
    def __init__(self, model: LanguageModel, *, own_words: bool) -> None:
        self.name = model.name
        self._model = model
        self._own_words = own_words

    def initialise(self, topic: Topic, excerpts: Sequence[Excerpt], job: Job) -> Reading:
        task = BatchTask(
            self._model,
            prompt("notes"),
            responses.Notes,
            PAPERS_PER_NOTES_CALL,
            ABSTRACT_FOR_NOTES,
            TOKENS_PER_NOTES,
            lambda _batch, _tokens: f"Topic: {topic.name}",
        )
        claims: dict[str, list[Add]] = {}
        notes, dropped = [], 0
        for shown, answer in task.run(excerpts, "Taking notes", job):
            for entry in answer.papers:
                proposed = list(_noted_claims(shown, entry))
                dropped += proposed.count(None)
                if valid := [claim for claim in proposed if claim]:
                    paper_id = shown.papers[entry.paper].id
                    claims[paper_id] = valid
                    notes.append(_paper_notes(paper_id, valid, entry.datasets))
        noted = [excerpt.paper for excerpt in excerpts if excerpt.paper.id in claims]
        items = [f"{paper.title}: {claims[paper.id][0].text}" for paper in noted]
        themes = self._sort(topic.name, items, theme_count(len(items)), job)
        edits = [
            replace(claim, theme=theme)
            for paper, theme in zip(noted, themes, strict=True)
            for claim in claims[paper.id]
        ]
        return Reading(
            edits=tuple(joined_duplicates(edits)),
            notes=tuple(notes),
            missed=tuple(item for item in excerpts if item.paper.id not in claims),
            dropped=dropped,
        )

    def update(
        self, topic: Topic, knowledge: Knowledge, excerpts: Sequence[Excerpt], job: Job
    ) -> Reading:
        def preamble(batch: Sequence[Excerpt], tokens: int) -> str:
            count = min(MOST_CLAIMS, CLAIMS_PER_PAPER * len(batch))
            claims = relevant_claims(knowledge.standing, [item.paper.text for item in batch], count)
            themes = "; ".join(sorted(knowledge.themes()))  # in an order that seldom changes
            heading = [f"Topic: {topic.name}", f"Sub-themes: {themes}"]
            lines = [*heading, "Known claims:", *map(self._claim_line, claims)]
            return "\n".join(within(lines, tokens))

        relations = topic.plan.use_forecasts
        task: BatchTask[responses.Update] = BatchTask(
            self._model,
            f"{prompt('update')}\n\n{prompt('relations')}" if relations else prompt("update"),
            responses.UpdateWithRelations if relations else responses.Update,
            PAPERS_PER_UPDATE_CALL,
            ABSTRACT_FOR_UPDATE,
            TOKENS_PER_UPDATE + TOKENS_PER_RELATIONS * relations,
            preamble,
        )
        # Papers that agree can be seen to agree only within one call.
        ordered = [excerpts[n] for n in alike_together([item.paper.text for item in excerpts])]
        answers = task.run(ordered, "Updating the knowledge", job)
        proposed = [edit for shown, answer in answers for edit in _edits(shown, answer, knowledge)]
        edits = [edit for edit in proposed if edit]
        covered = {citation.paper_id for edit in edits for citation in edit.citations}
        for shown, answer in answers:
            if shown.papers.keys() >= set(answer.off_topic):  # else the model was only counting
                covered |= {shown.papers[n].id for n in answer.off_topic}
        return Reading(
            edits=tuple(joined_duplicates(_within_theme_limit(edits, knowledge))),
            facts=tuple(fact for shown, answer in answers for fact in _facts(shown, answer)),
            missed=tuple(item for item in excerpts if item.paper.id not in covered),
            summary=one_line(" ".join(answer.summary for _, answer in answers)),
            dropped=len(proposed) - len(edits),
        )

    def divide(self, topic: Topic, claims: Sequence[Claim], job: Job) -> list[str]:
        subject = f"{claims[0].theme}, within {topic.name}"
        names = self._sort(subject, [claim.original for claim in claims], 2, job)
        return [claims[0].theme if name == _theme_name(subject) else name for name in names]

    def _claim_line(self, claim: Claim) -> str:
        gap = " (gap)" if claim.kind is ClaimKind.GAP else ""
        return f"{claim.number}{gap}: {claim.text if self._own_words else claim.original}"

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


def _noted_claims(shown: NumberedPapers, entry: responses.NotesOnPaper) -> Iterator[Add | None]:
    """A claim for each note, or None where the note cites no real sentence."""
    for kind, notes in (
        (ClaimKind.METHOD, [entry.method]),
        (ClaimKind.FINDING, entry.findings),
        (ClaimKind.GAP, entry.open_questions),
    ):
        for note in notes:
            citation, text = shown.citation(entry.paper, note.sentence), _claim_text(note.text)
            yield Add("", kind, text, (citation,)) if citation and text else None


def _paper_notes(paper_id: str, claims: Sequence[Add], datasets: Sequence[str]) -> PaperNotes:
    def texts(kind: ClaimKind) -> tuple[str, ...]:
        return tuple(claim.text for claim in claims if claim.kind is kind)

    method = " ".join(texts(ClaimKind.METHOD))
    return PaperNotes(
        paper_id, method, texts(ClaimKind.FINDING), tuple(datasets), texts(ClaimKind.GAP)
    )


def _edits(
    shown: NumberedPapers, answer: responses.Update, knowledge: Knowledge
) -> Iterator[Add | Confirm | None]:
    """An edit for each entry, or None where it cites a sentence or a claim that does not exist."""
    known = knowledge.by_number()
    for new in answer.new:
        citations, text = shown.citations(new.cites), _claim_text(new.text)
        yield Add(_theme_name(new.theme), new.kind, text, citations) if citations and text else None
    for entry in answer.confirmed:
        citations = shown.citations(entry.cites)
        yield Confirm(entry.claim, citations) if citations and entry.claim in known else None
    for conflicts, entries in ((True, answer.contradicted), (False, answer.answered)):
        for response in entries:
            citations, text = shown.citations(response.cites), _claim_text(response.text)
            if not (citations and text and (earlier := known.get(response.claim))):
                yield None
            elif conflicts:
                yield Add(earlier.theme, ClaimKind.FINDING, text, citations, earlier.number)
            else:
                gap = earlier.number if earlier.kind is ClaimKind.GAP else None
                yield Add(earlier.theme, ClaimKind.METHOD, text, citations, answers=gap)


def _facts(shown: NumberedPapers, answer: responses.Update) -> list[StatedFact]:
    stated = answer.relations if isinstance(answer, responses.UpdateWithRelations) else []
    return [
        StatedFact(cited.paper_id, entry.subject, entry.relation, entry.object, cited.quote)
        for entry in stated
        for cited in shown.citations([entry.cite])
    ]


def _within_theme_limit(edits: Sequence[StateEdit], knowledge: Knowledge) -> list[StateEdit]:
    """Past the limit, a claim meant for a new sub-theme joins the claim that it most resembles."""
    themes = {theme.casefold() for theme in knowledge.themes()}
    limited = []
    for edit in edits:
        if isinstance(edit, Add) and edit.theme.casefold() not in themes:
            if edit.theme and len(themes) < MOST_THEMES:
                themes.add(edit.theme.casefold())
            else:
                nearest = relevant_claims(knowledge.standing, [f"{edit.theme} {edit.text}"], 1)
                edit = replace(edit, theme=nearest[-1].theme)
        limited.append(edit)
    return limited


def _claim_text(text: str) -> str:
    return shorten(one_line(text), LONGEST_CLAIM)


def _theme_name(text: str) -> str:
    name = shorten(one_line(text), LONGEST_THEME)
    return name[:1].upper() + name[1:]
