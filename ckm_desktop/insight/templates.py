"""The built-in engine's insights: each parent's mechanism, turned on the other's problem."""

import re
from dataclasses import dataclass
from functools import cached_property

from ckm_desktop.abstracts.moves import PROPOSES
from ckm_desktop.abstracts.sketch import Genre, Sketch, sketch
from ckm_desktop.domain.hypothesis import Card
from ckm_desktop.domain.latex import readable
from ckm_desktop.domain.text import one_line, sentences, shorten
from ckm_desktop.insight.candidate import Candidate, Grounding, Quotation
from ckm_desktop.insight.pairs import Parents
from ckm_desktop.insight.subjects import shared_subjects
from ckm_desktop.insight.summaries import summary
from ckm_desktop.retrieval.rarity import rarity
from ckm_desktop.retrieval.words import terms

_LONGEST_QUOTATION = 400
_LONGEST_TITLE = 90
_LEANS_ON_CONTEXT = re.compile(r"(?:\w+, )?(?:it|they|this|these|such)\b", re.IGNORECASE)
_SAYS_HOW = re.compile(r"\b(?:by \w+ing|using|uses|via|through|based on|core idea|key idea|then)\b")
_SHORTCOMING = re.compile(r"\b(?:however|yet|but|existing|previous|current|prior)\b", re.IGNORECASE)


def fill_templates(parents: Parents) -> list[Candidate]:
    """Both directions, unless one parent has more of a mechanism to lend."""
    first, second = map(sketch, parents)
    subject = next((phrase for phrase in shared_subjects(*parents, 2) if " " in phrase), "")
    most = max(map(_to_lend, (first, second)))
    loans = [_Loan(first, second, subject), _Loan(second, first, subject)]
    candidates = []
    for number, loan in enumerate(loan for loan in loans if _to_lend(loan.giver) == most):
        lent, need = (Quotation(said, Grounding.QUOTED) for said in (loan.lent, loan.need))
        quotations = (lent, need) if loan.giver is first else (need, lent)
        candidates.append(Candidate(loan.card(), quotations, number))
    return candidates


@dataclass
class _Loan:
    giver: Sketch
    taker: Sketch
    subject: str

    def card(self) -> Card:
        giver, taker = self.giver, self.taker
        aim = next((aim for aim in taker.aims if aim in giver.aims), next(iter(taker.aims), None))
        stated = self.need in (*taker.outlook, *taker.problems)
        datasets = (*taker.datasets, *giver.datasets)[:3]
        return Card(
            statement=self._statement(aim.action if aim else ""),
            problem=_quoted(self.need) if stated else "",
            method_delta=" ".join((self._starting_point(), self._borrowed(), self._step())),
            target_setting=", ".join(dict.fromkeys(filter(None, (self.subject, *datasets)))),
            baseline=" and ".join(_name(one) for one in (taker, giver) if _is_method(one)),
            expected_observable=f"{aim.outcome} than the baseline shows." if aim else "",
            failure_mode="Both remove the same errors, so their gains do not add up."
            if _is_method(giver) and _is_method(taker)
            else "What holds in one paper's setting does not hold in the other's.",
        )

    @cached_property
    def lent(self) -> str:
        return _key_sentence(self.giver)

    @cached_property
    def need(self) -> str:
        """What the taker leaves open, or else finds or sets out from; best if the giver fits it."""
        taker, offered = self.taker, set(terms(self.giver.paper.text))

        def fit(sentence: str) -> tuple[bool, float]:
            shared = sum(map(rarity, sorted(offered.intersection(terms(sentence)))))
            return bool(_SHORTCOMING.search(sentence)), shared

        for said in (taker.outlook, () if _is_method(taker) else taker.findings, taker.problems):
            if standalone := [one for one in said if not _LEANS_ON_CONTEXT.match(one)]:
                return max(standalone, key=fit)
        return _key_sentence(taker)

    def _statement(self, action: str) -> str:
        giver, taker = self.giver, self.taker
        if not _is_method(giver):
            return f"What {_name(giver)} reports will also hold in the setting of {_name(taker)}."
        if not _is_method(taker):
            who = giver.name or _described(giver)
            if taker.genre is Genre.RESOURCE:
                return f"{who} will beat the baselines of {_name(taker)}."
            return f"{who} will {action or 'beat the baselines'} in the setting of {_name(taker)}."
        if not giver.mechanism:
            effect = f"{action} further than" if action else "beat"
            return f"Combining {_name(taker)} with {_name(giver)} will {effect} either alone."
        effect = f"{action} further" if action else "perform better"
        credit = f", as {giver.name} does" if giver.name else ""
        who = taker.name or _described(taker)
        return f"{who} will {effect} if it also {giver.mechanism}{credit}."

    def _starting_point(self) -> str:
        taker, need = self.taker, _quoted(self.need)
        if self.need in taker.outlook:
            says = f"leaves this open: {need}"
        elif self.need in taker.problems:
            says = f"starts from this problem: {need}"
        else:
            return f"{_name(taker)} {self._own_work(taker, self.need)}"
        answer = f" It {taker.mechanism}." if _is_method(taker) and taker.mechanism else ""
        return f"{_name(taker)} {says}{answer}"

    def _borrowed(self) -> str:
        return f"{_name(self.giver)} {self._own_work(self.giver, self.lent)}"

    def _step(self) -> str:
        if not _is_method(self.giver):
            step = "repeat the latter study in the setting of the former"
        elif not _is_method(self.taker):
            step = "try the latter's method in the former's setting"
        else:
            step = "add the latter's mechanism to the former, and compare with each alone"
        return f"Both concern {self.subject}, so {step}." if self.subject else f"So {step}."

    @staticmethod
    def _own_work(item: Sketch, sentence: str) -> str:
        if not _is_method(item):
            return f"reports: {_quoted(sentence)}"
        return f"{item.mechanism}." if item.mechanism else f"works as follows: {_quoted(sentence)}"


def _is_method(item: Sketch) -> bool:
    """A study that names what it built has a method to lend too."""
    return item.genre is Genre.METHOD or (item.genre is Genre.STUDY and bool(item.name))


def _to_lend(item: Sketch) -> tuple[bool, bool]:
    return _is_method(item), _is_method(item) and bool(item.mechanism)


def _key_sentence(item: Sketch) -> str:
    """A method's sentence on how it works, or a study's main finding."""
    own = summary(item.paper).contribution or sentences(item.paper.abstract)
    if not _is_method(item):
        return next(iter(item.findings), own[0])
    if clause := set(item.mechanism.split()):
        return max(own, key=lambda sentence: len(clause & set(readable(sentence).split())))
    explaining = [sentence for sentence in own if sentence not in item.findings] or own
    return max(explaining, key=_explains)


def _explains(sentence: str) -> float:
    return len(set(_SAYS_HOW.findall(sentence))) - 0.5 * bool(PROPOSES.search(sentence))


def _name(item: Sketch) -> str:
    title = one_line(readable(item.paper.title))
    if len(title) > _LONGEST_TITLE:
        title = shorten(title.partition(": ")[0], _LONGEST_TITLE)
    return item.name or f"“{title}”"


def _described(method: Sketch) -> str:
    if method.mechanism:
        return f"A method that {method.mechanism}"
    return f"The method of {_name(method)}"


def _quoted(sentence: str) -> str:
    return f"“{shorten(one_line(readable(sentence)), _LONGEST_QUOTATION)}”"
