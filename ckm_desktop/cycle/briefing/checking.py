"""A model's statements get their quotations. One that fails a check is repaired once or dropped."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ckm_desktop.core.briefing import Point, Sentence, Voice
from ckm_desktop.core.bundled import prompt
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import Evidence
from ckm_desktop.core.strings import one_line, shorten
from ckm_desktop.cycle.briefing import responses
from ckm_desktop.cycle.briefing.basis import Basis
from ckm_desktop.cycle.briefing.dossier import Dossier, DossierLead
from ckm_desktop.llm.language_model import LanguageModel, Request, UnusableAnswerError
from ckm_desktop.text.grounding import fault
from ckm_desktop.text.point_checks import PointChecker

MOST_SENTENCES, MOST_QUOTES = 5, 10  # of a point, and of a sentence
LONGEST_SENTENCE, LONGEST_HEADING = 600, 120  # characters
MOST_REPAIRS, TOKENS_PER_REPAIR, MOST_REPAIR_MATERIAL = 12, 90, 8000

# Models cite in the text too, however they are told. "(3.2)" is left alone: it may be a figure.
_INLINE_CITES = re.compile(r" ?\[\d{1,3}\.\d{1,2}(?:[,;] ?\d{1,3}\.\d{1,2})*\]")
_NAME = re.compile(r"\b[^\W_]+[A-Z][\w+-]*")  # with an inner capital, as in "LoRA"

Drafted = responses.CitedStatement | responses.Approach | responses.Result


class BriefingChecker(PointChecker):
    """Make every point with `point`, call `repair` once, then pass them through `sound`."""

    def __init__(self, basis: Basis) -> None:
        super().__init__(LONGEST_SENTENCE)
        self._basis = basis

    def point(self, drafted: Drafted, dossier: Dossier) -> Point:
        match drafted:
            case responses.Result(method=heading, cites=cites):
                sentences = [
                    self._sentence(drafted.result, cites, dossier, named=heading),
                    self._sentence(drafted.conditions, cites, dossier, Voice.CONDITIONS),
                ]
            case responses.Approach(heading=heading, statements=statements):
                stated = statements[:MOST_SENTENCES]
                sentences = [self._sentence(each.text, each.cites, dossier) for each in stated]
            case responses.CitedStatement():
                heading, sentences = "", [self._sentence(drafted.text, drafted.cites, dossier)]
        point = Point(
            tuple(sentence for sentence in sentences if sentence.text),
            shorten(one_line(heading), LONGEST_HEADING).rstrip(".:"),
            major=isinstance(drafted, responses.NewsItem) and drafted.major,
        )
        if isinstance(drafted, responses.Argument) and (text := _prose(drafted.inference)):
            inference = Sentence(text, point.evidence, Voice.INFERRED)
            self._check(inference, dossier.papers)
            point = replace(point, sentences=(*point.sentences, inference))
        if fault(point.heading, (item.quote for item in point.evidence), dossier.papers):
            return replace(point, heading="")
        return point

    def repair(self, model: LanguageModel, job: Job) -> None:
        instructions = prompt("repair_briefing")
        most = min(MOST_REPAIRS, model.context_tokens // 1000)
        failed = self._repairable()[:most]
        if not failed:
            return
        max_output = TOKENS_PER_REPAIR * (len(failed) + 1)
        room = min(MOST_REPAIR_MATERIAL, model.room(instructions, responses.Repairs, max_output))
        leads = [
            DossierLead(
                "Statements to repair",
                (
                    (f"Statement {number}: {shorten(each.text, LONGEST_SENTENCE)}", each.evidence),
                    (f"Fault: {self._faults[each]}", ()),
                ),
            )
            for number, each in enumerate(failed, 1)
        ]
        cited = (key for sentence in failed for key in sentence.paper_ids)
        dossier = Dossier(self._basis, cited, room, leads=leads)
        try:
            answer = model.ask(
                Request(instructions, str(dossier), responses.Repairs, max_output), job
            )
        except UnusableAnswerError:
            return
        numbered = dict(enumerate(failed, 1))
        for repair in answer.repairs:
            if old := numbered.get(repair.statement):
                self._mend(old, self._sentence(repair.text, repair.cites, dossier, old.voice))

    def _sentence(
        self,
        text: str,
        cites: Sequence[str],
        dossier: Dossier,
        voice: Voice = Voice.REPORTED,
        named: str = "",
    ) -> Sentence:
        found = [e for cite in (*cites, *_INLINE_CITES.findall(text)) for e in dossier.cited(cite)]
        evidence = list(dict.fromkeys(filter(None, found)))[:MOST_QUOTES]
        text = _prose(text)
        sentence = Sentence(text, _with_names(f"{named} {text}", evidence, dossier), voice)
        self._check(sentence, dossier.papers, miscited=None in found)
        return sentence


def _prose(text: str) -> str:
    return one_line(_INLINE_CITES.sub("", text))


def _with_names(text: str, evidence: Sequence[Evidence], dossier: Dossier) -> tuple[Evidence, ...]:
    """A sentence on "our method" bears out a statement only beside the one that gives its name."""
    papers = list(dict.fromkeys(item.paper_id for item in evidence))
    shown = [item for key in papers for item in dossier.sentences_of(key)]
    found = list(evidence)
    for name in _NAME.findall(text):
        if not any(name in item.quote for item in found):
            found += [item for item in shown if name in item.quote][:1]
    return tuple(sorted(found, key=shown.index))
