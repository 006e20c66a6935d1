"""A topic's include and exclude rules."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ckm_desktop.core.edit import Edit
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.strings import counted, one_line, shorten
from ckm_desktop.core.topic import Rule, Topic
from ckm_desktop.text.words import stemmed, words
from ckm_desktop.workspace import Workspace

MOST_ENTRIES = 200
PREVIEW_PAPERS = 1000

_LONGEST_ENTRY = 100
_CATEGORY = re.compile(r"[A-Za-z-]+(\.([A-Za-z-]+|\*))?")


@dataclass(frozen=True, slots=True)
class RulesPreview:
    papers: int  # the topic's latest, on which the rules were tried
    hidden: list[tuple[Paper, str]]  # each with its reason

    @property
    def summary(self) -> str:
        latest = counted(self.papers, "latest paper")
        return f"The rules hide {len(self.hidden):,} of the topic’s {latest}."


def make_rule(words: Iterable[str], authors: Iterable[str], categories: Iterable[str]) -> Rule:
    """From entries as typed; commas separate several."""
    rule = Rule(_entries(words), _entries(authors), _entries(categories))
    for category in rule.categories:
        if not _CATEGORY.fullmatch(category):
            raise CkmError(
                f"“{shorten(category, 40)}” is not an arXiv category; write one such as cs.CL."
            )
    return rule


def set_rules(workspace: Workspace, topic: Topic, include: Rule, exclude: Rule) -> Edit:
    notebook = workspace.notebook
    with notebook.transaction():
        old = notebook.topics.get(topic.id)
        notebook.topics.update(topic.id, include=include, exclude=exclude)
        if (old.include, old.exclude) != (Rule(), Rule()):
            notebook.windows.reconsider_unlisted(topic.id)  # what the old rules hid may now be read
    return Edit("Edit Rules", lambda: set_rules(workspace, topic, old.include, old.exclude))


def preview_rules(
    workspace: Workspace, topic: Topic, include: Rule, exclude: Rule, job: Job
) -> RulesPreview:
    notebook = workspace.notebook
    papers = notebook.papers.many(notebook.reading.arrivals(topic.id, PREVIEW_PAPERS))
    reasons = hidden_by_rules(workspace, topic.id, papers, include, exclude, job)
    return RulesPreview(len(papers), [(p, reasons[p.id]) for p in papers if p.id in reasons])


def hidden_by_rules(
    workspace: Workspace,
    topic_id: int,
    papers: Sequence[Paper],
    include: Rule,
    exclude: Rule,
    job: Job,
) -> dict[str, str]:
    """Why each hidden paper is hidden. A paper that the user voted on never is."""
    if include == exclude == Rule():
        return {}
    votes = workspace.notebook.reading.votes(topic_id)
    unvoted = [paper for paper in papers if paper.id not in votes]
    return workspace.compute.run(job, _objections, unvoted, include, exclude)


def _entries(typed: Iterable[str]) -> tuple[str, ...]:
    parts = (one_line(part).strip('"“”') for text in typed for part in re.split("[,;\n]", text))
    entries = tuple(dict.fromkeys(filter(None, parts)))
    if len(entries) > MOST_ENTRIES:
        raise CkmError(f"A rule holds at most {MOST_ENTRIES} entries of a kind; remove some.")
    for entry in entries:
        if len(entry) > _LONGEST_ENTRY:
            raise CkmError(f"“{shorten(entry, 40)}” is too long; separate entries with commas.")
        if not any(map(str.isalnum, entry)):
            raise CkmError(f"“{shorten(entry, 40)}” has no letter or digit to match; remove it.")
    return entries


def _objections(papers: list[Paper], include: Rule, exclude: Rule) -> dict[str, str]:
    return {p.id: reason for p in papers if (reason := _objection(p, include, exclude))}


def _objection(paper: Paper, include: Rule, exclude: Rule) -> str:
    text = f" {stemmed(paper.text)} " if include.words or exclude.words else ""

    def mentions(phrase: str) -> bool:
        if phrase.isascii() and not phrase.endswith(("+", "#")):
            return f" {stemmed(phrase)} " in text
        # Stems lose the signs of "C++", and Chinese has no spaces to find words by.
        return phrase.casefold() in paper.text.casefold() or (
            not phrase.isascii() and f" {stemmed(phrase)} " in text
        )

    def is_by(name: str) -> bool:
        return any(_is_named(author, name) for author in paper.authors)

    def is_in(category: str) -> bool:
        prefix = category.lower().removesuffix(".*") + "."
        return any(f"{own.lower()}.".startswith(prefix) for own in paper.categories)

    for unwanted, holds, reason in (
        (exclude.words, mentions, "Mentions “{}”"),
        (exclude.authors, is_by, "By {}"),
        (exclude.categories, is_in, "In {}"),
    ):
        if entry := next(filter(holds, unwanted), None):
            return reason.format(entry)
    # A record that lacks its authors or categories is not held against the paper.
    for wanted, holds, reason in (
        (include.words, mentions, "Has none of the required words"),
        (paper.authors and include.authors, is_by, "By none of the required authors"),
        (paper.categories and include.categories, is_in, "In none of the required categories"),
    ):
        if wanted and not any(map(holds, wanted)):
            return reason
    return ""


def _is_named(author: str, name: str) -> bool:
    """Every typed part is a part of the author's name, or the initial of a given name."""
    parts = words(author)
    return {*parts, *(part[0] for part in parts[:-1])}.issuperset(words(name))
