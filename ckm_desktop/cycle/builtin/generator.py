"""Draft cards, each a question put to two papers in their authors' own words."""

from collections.abc import Sequence
from dataclasses import replace

from ckm_desktop.core.hypothesis import BUILT_IN_AUTHOR, Card, Trigger
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import ChangeKind, Knowledge
from ckm_desktop.core.paper import Paper, Vote
from ckm_desktop.core.topic import Variant
from ckm_desktop.cycle.builtin.ideas import Idea, Preferences, Shape, Similarity, best_ideas
from ckm_desktop.cycle.builtin.profiles import Effect, Profile, profile
from ckm_desktop.cycle.engine import Brief, Proposals, Signal
from ckm_desktop.hypotheses.cards import fitting_triggers
from ckm_desktop.hypotheses.drafts import called, quoted, titled, two_paper_card
from ckm_desktop.hypotheses.pairs import shared_subjects
from ckm_desktop.text.embedders import Matrix
from ckm_desktop.text.markdown import reference
from ckm_desktop.text.roles import Role
from ckm_desktop.workspace import Workspace

MOST_PAPERS = 300  # every pair of them is weighed
SPARE_CARDS = 2  # in case some repeat earlier ones

_TRIGGER_OF_CHANGE = {
    ChangeKind.CONTRADICTED: Trigger.CONTRADICTION,
    ChangeKind.ANSWERED: Trigger.GAP_EXPLOITATION,
    ChangeKind.CONFIRMED: Trigger.TREND_CONFIRMED,
    ChangeKind.NEW: Trigger.CONVERGENCE,
}


class BuiltInGenerator:
    name = BUILT_IN_AUTHOR

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def detect(self, brief: Brief, job: Job) -> list[Signal]:
        return [
            Signal(_TRIGGER_OF_CHANGE[change.kind], (change.claim.number,), change.claim.original)
            for change in brief.changes
            if change.kind is not ChangeKind.NEW or len(change.claim.paper_ids) > 1
        ]

    def propose(self, brief: Brief, count: int, job: Job) -> Proposals:
        compute, vectors = self._workspace.compute, self._workspace.vectors
        votes = self._workspace.notebook.reading.votes(brief.topic.id)
        saved = {paper for paper, vote in votes.items() if vote is not Vote.DISMISSED}
        kept = [p for p in self._read(brief, saved) if votes.get(p.id) is not Vote.DISMISSED]
        papers = sorted(kept, key=lambda p: (p.id in saved, p.published, p.id))[-MOST_PAPERS:]
        profiles = compute.run(job, _profiles, papers)
        if len(profiles) < 2:
            return Proposals()
        earlier = [frozenset(h.card.sources) for h in (*brief.earlier, *brief.elsewhere)]
        preferences = Preferences({paper.id for paper in brief.recent}, saved, earlier)
        texts = list(dict.fromkeys(text for each in profiles for text in each.texts))
        whole = [paper.text for paper in papers], vectors.of_papers(papers, job)
        parts = texts, vectors.of_texts(texts, job)
        cards = compute.run(job, _draft, profiles, whole, parts, preferences, count + SPARE_CARDS)
        return Proposals(tuple(_with_claims(card, brief.knowledge) for card in cards))

    def _read(self, brief: Brief, saved: set[str]) -> list[Paper]:
        """Also those whose claims have gone stale, since a slow field has few new papers."""
        if brief.topic.plan.variant is Variant.BATCH:
            return list(brief.papers.values())
        notebook, ids = self._workspace.notebook, {*brief.papers, *saved}
        for number in range(brief.window.number, -1, -1):
            if len(ids) < MOST_PAPERS:
                ids.update(notebook.windows.selection(brief.topic.id, number))
        return [p for p in notebook.papers.many(ids) if p.published <= brief.window.span.end]


_Embedded = tuple[Sequence[str], Matrix | None]


def _profiles(papers: Sequence[Paper]) -> list[Profile]:
    return list(filter(None, map(profile, papers)))


def _draft(
    profiles: list[Profile], whole: _Embedded, parts: _Embedded, wanted: Preferences, count: int
) -> list[Card]:
    ideas = best_ideas(profiles, Similarity(*whole), Similarity(*parts), wanted, count)
    return list(map(write_card, ideas))


def _with_claims(card: Card, knowledge: Knowledge) -> Card:
    """The card, resting on its papers' claims, under a trigger that those can carry."""
    claims = [claim for claim in knowledge.standing if set(claim.paper_ids) & set(card.sources)]
    card = replace(card, claims=tuple(claim.number for claim in claims))
    fitting = fitting_triggers(card, knowledge)
    choices = (card.trigger, Trigger.BRIDGE, Trigger.INCREMENTAL)
    return replace(card, trigger=next(trigger for trigger in choices if trigger in fitting))


def write_card(idea: Idea) -> Card:
    first, second = idea.first, idea.second
    if first.effect and second.effect:
        write = _transfer if idea.shape is Shape.TRANSFER else _head_to_head
        card = write(first.paper, first.effect, second.paper, second.effect)
    else:
        card = _WRITERS[idea.shape](first, second)
    return two_paper_card(card, (first.paper, first.evidence), (second.paper, second.evidence))


def _remedy(method: Profile, study: Profile) -> Card:
    name, finder = called(method.paper), reference(study.paper)
    return Card(
        title=f"{name} for the failure in {called(study.paper)}",
        statement=f"{titled(method.paper)} will lessen the failure found in {titled(study.paper)}.",
        rationale="The method aims at a problem like the one that the study found.",
        problem=quoted(study.paper, study.weakness),
        method_delta=f"Repeat the study with {name} added. {_how(method)}",
        target_setting=f"The tasks and data on which {finder} saw the failure.",
        baseline=f"The best of the methods that {finder} tested, at the same budget.",
        expected_observable=f"On the study's own measure, the failure is smaller with {name}.",
        evaluation_plan=(
            "Reproduce the failure, then change only the method. Check that results hold up "
            "on the cases where the baseline did not fail."
        ),
        failure_mode=f"The failure has another cause than the one that {name} treats.",
        trigger=Trigger.GAP,
        trigger_reason="One paper reports a failure that the other's method may address.",
    )


def _stress_test(method: Profile, benchmark: Profile) -> Card:
    name, test = called(method.paper), benchmark.name
    return Card(
        title=f"Does {name} hold up on {test}?",
        statement=(
            f"{titled(method.paper)} will lose much of its lead on {titled(benchmark.paper, test)}."
        ),
        rationale="The benchmark is for the method's task, and neither abstract names the other.",
        problem=quoted(benchmark.paper, benchmark.weakness or benchmark.target),
        method_delta=f"Run {name} unchanged on the benchmark. {_how(method)}",
        target_setting=quoted(benchmark.paper, benchmark.test_bed),
        baseline=f"The baselines of {name}, and the best method reported on {test}.",
        expected_observable=f"Its lead over the baselines is smaller on {test} than in its paper.",
        evaluation_plan=(
            "Reproduce one of its published results, then run the benchmark with the same "
            "settings. Break the errors down by kind of case, to see which assumption fails."
        ),
        failure_mode="The lead holds, or the method needs inputs that the benchmark lacks.",
        trigger=Trigger.GAP,
        trigger_reason="One paper supplies a setting in which the other reports no test.",
    )


def _rivals(later: Profile, earlier: Profile) -> Card:
    one, other = called(earlier.paper), called(later.paper)
    subject = "".join(
        f" for {s}" for s in shared_subjects(earlier.paper, later.paper, 1) if " " in s
    )
    problems = (quoted(each.paper, each.target) for each in (earlier, later))
    return Card(
        title=f"{one} plus {other}",
        statement=(
            f"{titled(earlier.paper)} and {titled(later.paper)} will succeed on different cases, "
            "so that using both beats either."
        ),
        rationale=(
            f"The two methods{subject} appeared within months of each other, "
            "and neither abstract names the other."
        ),
        problem=" ".join(filter(None, problems)),
        method_delta=(
            "Run both in one set-up. Then apply them together or, if they exclude each other, "
            f"choose between them case by case. {_how(earlier)} {_how(later)}"
        ),
        target_setting="The main experiment of each paper, run with both methods.",
        baseline=f"The better of {one} and {other} alone, at the same total budget.",
        expected_observable="Each wins on a kind of case that can be told in advance.",
        evaluation_plan=(
            "Score both on every case. Build the combination only if the better score per case "
            "clearly beats each method, by more than a second run of the same method does."
        ),
        failure_mode="They succeed on the same cases, and then the cheaper one is enough.",
        trigger=Trigger.CONVERGENCE,
        trigger_reason="Two papers take on the same problem at about the same time.",
    )


def _head_to_head(paper: Paper, effect: Effect, rival: Paper, other: Effect) -> Card:
    one, two = f"“{effect.intervention}”", f"“{other.intervention}”"
    population = effect.population or other.population
    return Card(
        title=f"{one} plus {two}",
        statement=f"{one} plus {two} will do more for “{effect.outcome}” than either alone.",
        rationale="Each helped in a trial of its own, and neither abstract mentions the other.",
        problem="Separate trials cannot show which is better, or whether their benefits add up.",
        method_delta=f"Randomise to {one}, {two}, both or neither, as the two trials gave them.",
        target_setting=population and f"“{population}”",
        baseline="Each intervention alone, and the control of the two trials.",
        expected_observable=f"The arm with both does best on “{effect.outcome}”.",
        evaluation_plan=(
            f"A factorial trial, sized from the effects in {reference(paper)} and "
            f"{reference(rival)}, with one outcome measure and follow-up for all arms."
        ),
        failure_mode="Both act through one pathway, or together they do more harm.",
        trigger=Trigger.CONVERGENCE,
        trigger_reason="Two trials report a benefit on one outcome in like populations.",
    )


def _transfer(paper: Paper, effect: Effect, host: Paper, other: Effect) -> Card:
    one, population = f"“{effect.intervention}”", f"“{other.population}”"
    return Card(
        title=f"{one} in {population}",
        statement=f"The benefit of {one} for “{effect.outcome}” will hold in {population}.",
        rationale="A like outcome responded to another intervention in that population.",
        problem=f"{reference(paper)} tested it only in “{effect.population}”.",
        method_delta=f"Repeat the trial of {reference(host)} with an arm that gets {one}.",
        target_setting=population,
        baseline=f"“{other.intervention}”, and that trial's control.",
        expected_observable=f"A benefit over the control on “{other.outcome}”.",
        evaluation_plan="A randomised pilot, sized from the first trial's effect.",
        failure_mode="The outcome has other causes in the second population.",
        trigger=Trigger.BRIDGE,
        trigger_reason="One trial supplies a population in which the other's finding is untested.",
    )


def _how(method: Profile) -> str:
    """The sentence after its proposal, which usually says how it works."""
    said = method.abstract.method
    later = said[said.index(method.method) + 1 :] if method.method in said else ()
    steps = [text for text in later if text in method.abstract.having(Role.METHOD)]
    return quoted(method.paper, *steps[:1])


_WRITERS = {
    Shape.REMEDY: _remedy,
    Shape.STRESS_TEST: _stress_test,
    Shape.RIVALS: _rivals,
}
