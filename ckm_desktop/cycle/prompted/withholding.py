"""A model's reader and generator, shown only what the user lets that model see."""

from collections.abc import Sequence
from dataclasses import replace

from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import Claim, Knowledge
from ckm_desktop.core.topic import Topic
from ckm_desktop.cycle.engine import Brief, Excerpt, Generator, Proposals, Reader, Reading, Signal
from ckm_desktop.llm.language_model import LanguageModel
from ckm_desktop.notebook.disclosure import PRIVATE_NOTICE, Disclosure


class WithholdingReader:
    """The papers that it withholds count as missed, so the built-in engine reads them."""

    def __init__(self, reader: Reader, model: LanguageModel) -> None:
        self.name = reader.name
        self._reader = reader
        self._model = model

    def initialise(self, topic: Topic, excerpts: Sequence[Excerpt], job: Job) -> Reading:
        return self._read(topic, None, excerpts, job)

    def update(
        self, topic: Topic, knowledge: Knowledge, excerpts: Sequence[Excerpt], job: Job
    ) -> Reading:
        known = self._model.disclosure().knowledge(knowledge)
        all_withheld = knowledge.standing and not known.standing
        return self._read(topic, None if all_withheld else known, excerpts, job)

    def divide(self, topic: Topic, claims: Sequence[Claim], job: Job) -> list[str]:
        shown = self._model.disclosure().knowledge(Knowledge(tuple(claims))).claims
        names = self._reader.divide(topic, shown, job) if shown else []
        moved = {claim.number: name for claim, name in zip(shown, names, strict=True)}
        return [moved.get(claim.number, claim.theme) for claim in claims]

    def _read(
        self, topic: Topic, known: Knowledge | None, excerpts: Sequence[Excerpt], job: Job
    ) -> Reading:
        allows = self._model.disclosure().allows_paper
        shown = [excerpt for excerpt in excerpts if allows(excerpt.paper)]
        if withheld := [excerpt for excerpt in excerpts if not allows(excerpt.paper)]:
            job.notice(PRIVATE_NOTICE)
        if not shown:
            reading = Reading()
        elif known is None:
            reading = self._reader.initialise(topic, shown, job)
        else:
            reading = self._reader.update(topic, known, shown, job)
        return replace(reading, missed=(*reading.missed, *withheld))


class WithholdingGenerator:
    def __init__(self, generator: Generator, model: LanguageModel) -> None:
        self.name = generator.name
        self._generator = generator
        self._model = model

    def detect(self, brief: Brief, job: Job) -> list[Signal]:
        shown = self._shown(brief, job)
        return self._generator.detect(shown, job) if shown else []

    def propose(self, brief: Brief, count: int, job: Job) -> Proposals:
        shown = self._shown(brief, job)
        return self._generator.propose(shown, count, job) if shown else Proposals()

    def _shown(self, brief: Brief, job: Job) -> Brief | None:
        if not (shown := shown_brief(brief, self._model.disclosure())):
            job.notice(PRIVATE_NOTICE)
        return shown


def shown_brief(brief: Brief, disclosure: Disclosure) -> Brief | None:
    """The brief without what the recipient may not see. None if that is every paper."""
    papers = {paper.id: paper for paper in disclosure.papers(brief.papers.values())}
    if brief.papers and not papers:
        return None
    knowledge = disclosure.knowledge(brief.knowledge)
    numbers = {claim.number for claim in knowledge.claims}
    periods = filter(disclosure.allows_text, brief.running_summary.splitlines())
    return replace(
        brief,
        knowledge=knowledge,
        changes=[change for change in brief.changes if change.claim.number in numbers],
        recent=disclosure.papers(brief.recent),
        papers=papers,
        running_summary="\n".join(periods),
        earlier=list(filter(disclosure.allows_hypothesis, brief.earlier)),
        elsewhere=list(filter(disclosure.allows_hypothesis, brief.elsewhere)),
        leads=[
            lead
            for lead in brief.leads
            if all(map(disclosure.allows_paper, lead.papers))
            and disclosure.allows_text(lead.reason)
        ],
    )
