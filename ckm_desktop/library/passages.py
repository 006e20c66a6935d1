"""The few sentences of a paper's body that add most to its abstract."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ckm_desktop.core.errors import SourceError
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import FullText, Paper
from ckm_desktop.core.topic import Topic
from ckm_desktop.llm.request import estimate_tokens
from ckm_desktop.text.abstract import is_informative, leaves_open
from ckm_desktop.text.mentions import code_link
from ckm_desktop.text.roles import SentenceRole, role_alone
from ckm_desktop.text.sentences import sentences
from ckm_desktop.text.words import terms
from ckm_desktop.workspace import Workspace

MAX_TOKENS = 800
OPENING_CHARACTERS = 2000
MISSES = 2  # papers in a row without full text, after which none is asked for that day
REPEATS_AT = 0.6  # the share of a sentence's terms that were already said
ABSTRACTS_ALONE = "arXiv is giving no full text, so this run reads abstracts alone."

# After the limitations, which an abstract tends to leave out, each of these takes its turn.
_ROLES = (SentenceRole.RESULT, SentenceRole.METHOD, SentenceRole.OBJECTIVE)
_TELLING_SECTION = re.compile(r"limitation|conclu|discussion|result|experiment", re.IGNORECASE)
_OTHERS_WORK = re.compile(r"related|background|preliminar|prior work", re.IGNORECASE)
_OWN_CODE = re.compile(
    r"^Codes? |\b[Oo]ur (?:\w+ )?(?:code|implementation)|\b[Ww]e (?:\w+ )?release"
)
# Pointers to what the reader cannot see, and the scraps of a figure that a PDF's text mixes in.
_UNFIT = re.compile(
    r"\b(Fig|Figure|Table|Tab|Eq|Equation|Sec|Section|Appendix|panel)\b|§|http|[a-z]{3}\. [a-z\[]"
)


@dataclass(slots=True)
class _Downloads:
    """After one failure, a job asks for no more full text."""

    failed: bool = False


def chosen_passages(
    workspace: Workspace, topic: Topic, papers: Sequence[Paper], job: Job
) -> dict[str, list[str]]:
    """By paper id, for those with full text. Each download waits its turn at arXiv."""
    chosen = {}
    for done, paper in enumerate(papers):
        if topic.online and _worth_asking(workspace, job):
            job.report("Fetching full text", done, len(papers))
        body = _full_text(workspace, paper, job, fetch=topic.online)
        if passages := choose_passages(body, paper, topic.name):
            chosen[paper.id] = passages
    return chosen


def body_opening(workspace: Workspace, paper: Paper, job: Job, *, fetch: bool) -> str:
    body = _full_text(workspace, paper, job, fetch=fetch)
    return "\n".join(section.text for section in body)[:OPENING_CHARACTERS]


def choose_passages(body: FullText, paper: Paper, subject: str) -> list[str]:
    """Whole sentences, in the paper's order."""
    focus, in_abstract = set(terms(f"{subject} {paper.title}")), set(terms(paper.abstract))
    sections = dict(_candidates(body))

    def worth(sentence: str) -> float:
        own_work = bool(re.search(r"\b(we|our)\b", sentence, re.IGNORECASE))
        telling = bool(_TELLING_SECTION.search(sections[sentence]))
        specific = bool(re.search(r"\d[.%]|[A-Z]{2}", sentence))
        return own_work + telling + specific / 2 + min(len(focus & set(terms(sentence))), 3) / 3

    ranked = sorted(sections, key=worth, reverse=True)
    roles = {sentence: role_alone(sentence) for sentence in filter(is_informative, ranked)}
    queues = [list(filter(leaves_open, ranked))]
    queues += [[sentence for sentence in roles if roles[sentence] is role] for role in _ROLES]
    said, chosen, room = [in_abstract], set(), MAX_TOKENS
    while queues := [queue for queue in queues if queue]:
        for sentence in [queue.pop(0) for queue in queues]:
            own, cost = set(terms(sentence)), estimate_tokens(sentence)
            if cost <= room and all(len(own & other) < REPEATS_AT * len(own) for other in said):
                said.append(own)
                chosen.add(sentence)
                room -= cost
    return [*(sentence for sentence in sections if sentence in chosen), *_code_offer(body, paper)]


def _code_offer(body: FullText, paper: Paper) -> list[str]:
    """The sentence with the authors' own code. A body also links to the code of many others."""
    if code_link(paper.abstract):
        return []
    lines = (line for section in body for line in section.text.split("\n") if "git" in line)
    offers = (s for line in lines for s in sentences(line) if _OWN_CODE.search(s) and code_link(s))
    return [sentence for sentence in offers if len(sentence) <= 400][:1]


def _candidates(body: FullText) -> Iterator[tuple[str, str]]:
    """Each sentence of prose that can be read alone, with its section's heading."""
    for section in body:
        if _OTHERS_WORK.search(section.heading):
            continue
        for paragraph in section.text.split("\n"):
            for sentence in sentences(paragraph):
                whole = 50 <= len(sentence) <= 400 and sentence[0].isupper() and sentence[-1] == "."
                prose = sum(map(str.isalpha, sentence)) > 0.65 * len(sentence)
                if whole and prose and not _UNFIT.search(sentence):
                    yield sentence, section.heading


def _full_text(workspace: Workspace, paper: Paper, job: Job, *, fetch: bool) -> FullText:
    cache, today = workspace.notebook.fulltexts, workspace.today()
    if (known := cache.get(paper.id, today)) is not None:
        return known
    if not fetch or paper.sample or not paper.arxiv_id:
        return ()
    if not _worth_asking(workspace, job):
        job.notice(ABSTRACTS_ALONE)
        return ()
    try:
        body = workspace.sources.full_text.fetch(paper.arxiv_id, workspace.compute, job)
    except SourceError:
        job.state(_Downloads).failed = True
        job.notice(ABSTRACTS_ALONE)
        return ()
    cache.save(paper.id, body, today)
    return body


def _worth_asking(workspace: Workspace, job: Job) -> bool:
    """Misses are counted in the notebook, so that a resumed run stops where a whole one would."""
    fulltexts = workspace.notebook.fulltexts
    return not (job.state(_Downloads).failed or fulltexts.ran_dry(workspace.today(), MISSES))
