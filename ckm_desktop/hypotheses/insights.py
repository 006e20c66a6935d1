"""The insight that a paper building on two others would have, as in GIANTS.

With no language model, the two papers' key sentences stand side by side for the user's own idea.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from ckm_desktop.core.errors import CkmError, ModelError, NotFoundError
from ckm_desktop.core.hypothesis import BUILT_IN_AUTHOR, Card, Trigger
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import SAMPLE_NOTICE, Paper, sample_id
from ckm_desktop.core.strings import counted
from ckm_desktop.core.topic import Topic, TopicKind
from ckm_desktop.hypotheses.drafts import called, quoted, titled, two_paper_card
from ckm_desktop.hypotheses.insight_writing import (
    NEAR_COPY,
    Candidate,
    Grounding,
    Quotation,
    Rated,
    best_first,
    copied_share,
    write_samples,
)
from ckm_desktop.hypotheses.pairs import Parents, in_order, latest
from ckm_desktop.hypotheses.prior_work import nearest_work
from ckm_desktop.hypotheses.shortlist import ScoredPaper
from ckm_desktop.library.adding import complete_abstracts, fetch_papers
from ckm_desktop.library.search import papers_with_words
from ckm_desktop.llm.language_model import LanguageModel, UnusableAnswerError
from ckm_desktop.notebook.disclosure import PRIVATE_NOTICE
from ckm_desktop.text.abstract import parse
from ckm_desktop.workspace import Workspace

HOSTED_SAMPLES = 4
LOCAL_SAMPLES = 2
MOST_SAMPLES = 16
_PRIOR_WORK = 3
_SPARE = 11  # fewer than for a card, because the user is waiting


@dataclass(frozen=True, slots=True)
class Insight:
    parents: Parents
    as_of: date
    author: str
    samples: int  # how many were asked for
    ranked: tuple[Rated, ...]  # the usable ones, best first
    prior_work: tuple[ScoredPaper, ...]  # of the best

    @property
    def best(self) -> Candidate:
        return self.ranked[0].candidate

    @property
    def is_unwritten(self) -> bool:
        """Whether it only quotes the papers, for want of a language model."""
        return self.author == BUILT_IN_AUTHOR

    @property
    def is_exhausted(self) -> bool:
        return self.samples >= MOST_SAMPLES

    @property
    def remarks(self) -> list[str]:
        """For each parent, where the best candidate's quotation of it comes from."""
        quoted = zip(self.parents, self.best.quotations, strict=True)
        return [SAMPLE_NOTICE if paper.sample else q.grounding.remark for paper, q in quoted]

    @property
    def origin(self) -> str:
        if self.is_unwritten and self.parents[0].sample:
            return SAMPLE_NOTICE
        if self.is_unwritten:
            return "The authors' own sentences, for an idea of yours; no language model wrote it."
        left_out = self.samples - len(self.ranked)
        told = f"Written by {self.author}"
        told += f"; the best of {self.samples} samples." if self.samples > 1 else "."
        if left_out:
            told += f" Left out as unusable, copied or repeated: {counted(left_out, 'sample')}."
        return told


def anticipate(
    workspace: Workspace,
    model: LanguageModel | None,
    papers: Parents,
    job: Job,
    *,
    topic: Topic | None = None,
    as_of: date | None = None,
    samples: int | None = None,
) -> Insight:
    """Without a model, only an open question. The order of the two papers does not matter."""
    today = workspace.today()
    past = as_of if as_of and as_of < today else None
    check_parents(*papers, topic, past)
    if samples is not None and not 1 <= samples <= MOST_SAMPLES:
        raise CkmError(f"Choose between 1 and {MOST_SAMPLES} samples.")
    parents = in_order(*papers)
    if model and not all(map(model.disclosure().allows_paper, parents)):
        job.notice(PRIVATE_NOTICE)
        model = None
    _warn(parents, model, past, job)
    ranked = ranked_candidates(workspace, model, parents, job, samples)
    samples = (samples or next_samples(model)) if model else len(ranked)
    job.report("Looking for prior work")
    prior_work = nearest_work(
        workspace,
        ranked[0].candidate.card,
        past or today,
        job,
        sources=parents,
        sample=parents[0].sample,
        limit=_PRIOR_WORK,
        spare=_SPARE,
    )
    author = model.name if model else BUILT_IN_AUTHOR
    return Insight(parents, past or today, author, samples, tuple(ranked), tuple(prior_work))


def card_of(topic: Topic, insight: Insight, candidate: Candidate) -> Card:
    """One of its candidates, as an unsaved card of the topic."""
    check_parents(*insight.parents, topic, None)
    card = replace(
        candidate.card,
        # With no model the quotations are all there is, and the change is the user's to write.
        method_delta="" if insight.is_unwritten else candidate.text,
        trigger=Trigger.BRIDGE,
        trigger_reason="Two papers were read together.",
    )
    said = (quotation.text for quotation in candidate.quotations)
    return two_paper_card(card, *zip(insight.parents, said, strict=True))


def find_papers(
    workspace: Workspace, references: Sequence[str], topic: Topic | None, job: Job
) -> list[Paper]:
    """From the library or else the source; all from the sample, or none."""
    store = workspace.notebook.papers
    known = [store.find(reference) for reference in references]
    samples = store.many(sample_id(paper.public_id) for paper in known if paper)
    all_sampled = len(samples) == len(references)
    if topic and topic.kind is TopicKind.SAMPLE and not all_sampled:
        raise NotFoundError("The sample topic holds only its own papers; choose among those.")
    only_sampled = any(paper and paper.sample for paper in known)
    if all_sampled and (topic.kind is TopicKind.SAMPLE if topic else only_sampled):
        return samples
    papers = fetch_papers(workspace, references, job)
    if lacking := [paper.id for paper in papers if not paper.abstract]:
        complete_abstracts(workspace, lacking, job)
    return store.many(paper.id for paper in papers)


def possible_parents(
    workspace: Workspace, topic: Topic, text: str, limit: int, job: Job
) -> list[Paper]:
    """The library's papers that match the text, or without one the topic's newest."""
    if not text.strip():
        found = latest(workspace, topic, workspace.today())[::-1]
    else:
        notebook = workspace.notebook
        found = list(papers_with_words(notebook.papers, notebook.search, text, 4 * limit))
    if topic.kind is TopicKind.SAMPLE:
        twins = dict.fromkeys(sample_id(paper.public_id) for paper in found)
        return workspace.notebook.papers.many(twins)[:limit]
    return [paper for paper in found if paper.abstract and not paper.sample][:limit]


def check_parents(first: Paper, second: Paper, topic: Topic | None, as_of: date | None) -> None:
    """`as_of` is a day in the past, if the insight is to be made as of one."""
    if first.public_id == second.public_id:
        raise CkmError(f"Both parents are {first.public_id}; choose two different papers.")
    for_sample = topic.kind is TopicKind.SAMPLE if topic else first.sample
    for paper in (first, second):
        if paper.sample != for_sample:
            raise CkmError(
                "The sample's papers combine only with each other, in the sample topic; "
                "choose other papers or another topic."
            )
        if not paper.abstract.strip():
            raise CkmError(f"{paper.public_id} has no abstract to build on; choose another paper.")
        if as_of and paper.published > as_of:
            raise CkmError(
                f"{paper.public_id} appeared on {paper.published}, after {as_of}; "
                "choose a later date or an earlier paper."
            )


def next_samples(model: LanguageModel, written: int = 0) -> int:
    """How many to ask for in all. Saved answers are reused, so only the new ones cost."""
    return min(written + (HOSTED_SAMPLES if model.hosted else LOCAL_SAMPLES), MOST_SAMPLES)


def ranked_candidates(
    workspace: Workspace,
    model: LanguageModel | None,
    parents: Parents,
    job: Job,
    samples: int | None = None,
) -> list[Rated]:
    """Best first. Nothing but the two parents is read."""
    if model:
        candidates = _usable_samples(model, parents, samples or next_samples(model), job)
    else:
        candidates = [open_question(parents)]
    return best_first(workspace, parents, candidates, job)


def side_by_side(parents: Parents) -> dict[str, tuple[str, str]]:
    """By heading, a sentence of each paper. It is empty where the abstract has none."""
    first, second = map(_key_sentences, parents)
    rows = {heading: (first[heading], second[heading]) for heading in first}
    return {heading: said for heading, said in rows.items() if any(said)}


def open_question(parents: Parents) -> Candidate:
    """Stands where a model's insight would. It quotes the papers and claims nothing."""
    first, second = parents
    one, other = (_key_sentences(paper)["Approach"] for paper in parents)
    card = Card(
        title=f"{called(first)} with {called(second)}",
        statement=f"What follows from reading {titled(first)} with {titled(second)}?",
        method_delta=f"{quoted(first, one)} {quoted(second, other)}",
    )
    return Candidate(
        card, (Quotation(one, Grounding.CHOSEN), Quotation(other, Grounding.CHOSEN)), 0
    )


def _key_sentences(paper: Paper) -> dict[str, str]:
    abstract = parse(paper)
    return {
        "Problem": next(iter(abstract.problems), ""),
        "Approach": abstract.contribution or next((text for text, _ in abstract.sentences), ""),
        "Detail": next((text for text in abstract.method if text != abstract.contribution), ""),
        "Result": next(iter(abstract.results), ""),
        "Left open": next(iter(abstract.limitations), ""),
    }


def _usable_samples(
    model: LanguageModel, parents: Parents, samples: int, job: Job
) -> list[Candidate]:
    answers = write_samples(model, parents, samples, job)
    written = [answer for answer in answers if isinstance(answer, Candidate)]
    if not written:
        raise next(answer for answer in answers if isinstance(answer, ModelError))
    if original := [one for one in written if copied_share(one.text, parents) < NEAR_COPY]:
        return original
    raise UnusableAnswerError(
        f"{model.name} only copied from the two papers; "
        "ask for more samples, or choose a stronger model in Settings."
    )


def _warn(parents: Parents, model: LanguageModel | None, past: date | None, job: Job) -> None:
    for paper in parents:
        if paper.withdrawn:
            job.notice(f"{paper.public_id} has been withdrawn.")
        if past and (paper.text_version or 1) > 1:
            job.notice(
                f"The abstract of {paper.public_id} is a revision, perhaps from after {past}."
            )
    if past and model:
        job.notice(f"{model.name} may remember papers from after {past}.")
