"""The names and sentences that an idea's sources offer to its card."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from ckm_desktop.abstracts.aims import aims_named
from ckm_desktop.abstracts.sketch import Genre, Sketch
from ckm_desktop.domain.latex import readable
from ckm_desktop.metabolism.builtin.ideas import Idea
from ckm_desktop.metabolism.builtin.wording import capitalised, listed, plain_claim

LONGEST_TITLE = 5  # words; a paper with a longer one goes by its id
_POINTS_BACK = re.compile(r"\b(?:this|these|such|their|they|it)\b")


class Materials:
    def __init__(self, idea: Idea, subject: str) -> None:
        self._idea = idea
        self._subject = re.sub(r" \(.*\)$", "", subject)

    @cached_property
    def sources(self) -> list[Sketch]:
        """The pair; and, if neither names a dataset, a close paper with the same aim that does."""
        pair = list(self._idea.pair)
        if any(item.datasets for item in pair):
            return pair
        return pair + [peer for peer in self._idea.peers if peer.datasets][:1]

    @cached_property
    def datasets(self) -> list[str]:
        return _pooled(item.datasets for item in reversed(self.sources))[:3]

    @cached_property
    def baselines(self) -> list[str]:
        return _pooled(item.baselines for item in self._idea.pair)[:3]

    @cached_property
    def metric(self) -> str:
        aims = " ".join(aim.phrase for aim in (self._idea.aim, self._idea.second_aim) if aim)
        metrics = _pooled(item.metrics for item in reversed(self._idea.pair))
        return next((metric for metric in metrics if metric not in aims), "")

    @property
    def shared_task(self) -> str:
        first, second = self._idea.pair
        shared = [task for task in first.tasks if task in second.tasks]
        return next((task for task in shared if task not in self._subject.casefold()), "")

    def on_data(self, most: int = 3) -> str:
        return f" on {listed(self.datasets[:most])}" if self.datasets else ""

    def arena(self) -> str:
        """Where a method with no stated aim should win."""
        task = f" at {self.shared_task}" if self.shared_task else ""
        metric = f" in {self.metric}" if self.metric else ""
        return f"{task or metric}{self.on_data(1)}" or f" at {self._subject}"

    def baseline(self, own: str) -> str:
        others = f"; also {listed(self.baselines)}, as in the sources" if self.baselines else ""
        return f"{capitalised(own)}{others}."

    def problem(self) -> str:
        """The sources' own statements of the problem, where they stand alone."""
        idea, found = self._idea, []
        for item, aim in zip(idea.pair, (idea.aim, idea.second_aim or idea.aim), strict=True):
            stated = [
                *item.problems[::-1],
                *(item.findings if item.genre is not Genre.METHOD else ()),
            ]
            texts = [text for sentence in stated if (text := plain_claim(sentence))]
            texts.sort(
                key=lambda text: (aim not in aims_named(text), bool(_POINTS_BACK.search(text)))
            )
            found += texts[:1]
        if not found and idea.aim:
            return f"Neither source claims a complete way to {idea.aim.action}."
        return " ".join(found)

    def setting(self) -> str:
        pair = self._idea.pair
        tasks = [t for t in _pooled(s.tasks for s in pair) if t not in self._subject.casefold()]
        models = _pooled(item.base_models for item in pair)
        tasks_part = f", for {listed(tasks[:2])}" if tasks else ""
        models_part = f", with models such as {listed(models[:2])}" if models else ""
        return f"{capitalised(self._subject)}{tasks_part}{models_part}."


def label(item: Sketch) -> str:
    return item.name or f"the method of {short_title(item)}"


def short_title(item: Sketch) -> str:
    title = readable(item.paper.title)
    heading = re.split(r":|(?<=\?) ", title)[0].strip()
    if 1 < len(heading.split()) <= LONGEST_TITLE:
        return f"“{heading}”"
    return f"arXiv:{item.paper.arxiv_id}" if item.paper.arxiv_id else f"“{title}”"


def from_code(item: Sketch) -> str:
    return ", starting from its released code" if item.releases_code else ""


def _pooled(groups: Iterable[Sequence[str]]) -> list[str]:
    """Names from several papers, those that they share first."""
    spelling: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for name in (name for group in groups for name in group):
        key = re.sub(r"\W|\.0$", "", name.casefold())
        spelling.setdefault(key, name)
        counts[key] += 1
    return [spelling[key] for key, _ in counts.most_common()]
