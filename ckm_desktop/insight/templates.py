"""The built-in engine's insights: each parent's mechanism, turned on the other's problem."""

from ckm_desktop.abstracts.sketch import Genre, Sketch, sketch
from ckm_desktop.domain.hypothesis import Card
from ckm_desktop.domain.latex import readable
from ckm_desktop.domain.text import one_line, sentences, shorten
from ckm_desktop.insight.candidate import Candidate, Grounding, Quotation
from ckm_desktop.insight.pairs import Parents
from ckm_desktop.insight.subjects import shared_subjects
from ckm_desktop.insight.summaries import summary

_LONGEST_QUOTATION = 400
_LONGEST_TITLE = 120


def fill_templates(parents: Parents) -> list[Candidate]:
    """Both directions, unless only one parent has a mechanism to lend."""
    first, second = map(sketch, parents)
    subjects = shared_subjects(*parents, 2)
    directions = [(first, second), (second, first)]
    lending = [pair for pair in directions if pair[0].genre is Genre.METHOD] or directions
    candidates = []
    for number, (giver, taker) in enumerate(lending):
        lent, need = _lent_sentence(giver), _need_sentence(taker)
        quotations = [Quotation(sentence, Grounding.QUOTED) for sentence in (lent, need)]
        of_first, of_second = quotations if giver is first else quotations[::-1]
        card = _card(giver, taker, lent, need, " and ".join(subjects))
        candidates.append(Candidate(card, (of_first, of_second), number))
    return candidates


def _card(giver: Sketch, taker: Sketch, lent: str, need: str, subjects: str) -> Card:
    source, target = _name(giver), _name(taker)
    aim = next((aim for aim in taker.aims if aim in giver.aims), next(iter(taker.aims), None))
    if taker.genre is Genre.METHOD:
        effect = aim.action if aim else "work better"
        statement = f"Bringing the mechanism of {source} into {target} will {effect}"
        statement += f", beyond what {target if taker.name else 'the latter'} achieves alone."
        step = f"Build this into {target}"
        step += f", which {taker.mechanism}." if taker.mechanism else "."
    else:
        effect = aim.action if aim else "ease the problem"
        statement = f"The approach of {source} will {effect} in the setting of {target}."
        step = f"Carry this into the setting of {target}."
    lends = f"{source} {giver.mechanism}." if giver.mechanism else f"From {source}: {_quoted(lent)}"
    if need in taker.outlook:
        purpose = "Aim it at what that work leaves open"
    elif need in taker.problems:
        purpose = "Aim it at the problem that work sets out from"
    else:
        purpose = "That work states no open problem, so start from what it reports"
    common = f" Both concern {subjects}, so try it there first." if subjects else ""
    return Card(
        statement=statement,
        problem=_quoted(need) if need in (*taker.outlook, *taker.problems) else "",
        method_delta=f"{lends} {step} {purpose}: {_quoted(need)}{common}",
        target_setting=", ".join((*taker.tasks[:1], *taker.datasets[:3])),
        baseline=f"{target} alone" if taker.genre is Genre.METHOD else "",
        expected_observable=f"{aim.outcome}." if aim else "",
        failure_mode="The mechanism depends on conditions that the other setting does not offer.",
    )


def _name(item: Sketch) -> str:
    return item.name or f"“{shorten(one_line(readable(item.paper.title)), _LONGEST_TITLE)}”"


def _quoted(sentence: str) -> str:
    return f"“{shorten(one_line(readable(sentence)), _LONGEST_QUOTATION)}”"


def _lent_sentence(giver: Sketch) -> str:
    """The one that the mechanism's clause was taken from, or else the proposal."""
    own = [*summary(giver.paper).contribution, *sentences(giver.paper.abstract)]
    if clause := set(giver.mechanism.split()):
        return max(own, key=lambda sentence: len(clause & set(readable(sentence).split())))
    return giver.proposal or own[0]


def _need_sentence(taker: Sketch) -> str:
    reported = taker.findings if taker.genre is not Genre.METHOD else ()
    return next(iter((*taker.outlook, *reported, *taker.problems[:1])), _lent_sentence(taker))
