"""What a model is shown of a paper: its own sentences, under headings."""

from dataclasses import dataclass, replace
from itertools import groupby

from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.text import one_line, shorten
from ckm_desktop.text.abstract import Abstract, is_boilerplate, parse
from ckm_desktop.text.roles import Role

_LONGEST_ABSTRACT = 3_500  # characters; two of them and an answer fit 4,096 tokens
_LONGEST_TITLE = 300
_HEADINGS = {Role.OBJECTIVE: "Mechanism", Role.METHOD: "Mechanism", Role.RESULT: "Finding"}


@dataclass(frozen=True, slots=True)
class Summary:
    abstract: Abstract

    @property
    def contribution(self) -> tuple[str, ...]:
        return self.abstract.own_work

    @property
    def material(self) -> str:
        """Without the date or the authors, which would help a model recall what came next."""
        abstract = self.abstract
        headings = {text: _HEADINGS.get(role, "Background") for text, role in abstract.sentences}
        headings |= dict.fromkeys(abstract.problems, "Problem")
        headings |= dict.fromkeys(abstract.limitations, "Limitation")
        headings |= dict.fromkeys(abstract.method, "Mechanism")
        # The sentences stay in order, so that "it" and "this" keep their sense.
        runs = groupby((text for text in headings if not is_boilerplate(text)), headings.get)
        lines = [f"Title: {shorten(abstract.paper.title, _LONGEST_TITLE)}"]
        lines += [f"{heading}: {' '.join(run)}" for heading, run in runs]
        return "\n".join(map(one_line, lines))


def summary(paper: Paper) -> Summary:
    return Summary(parse(replace(paper, abstract=paper.abstract[:_LONGEST_ABSTRACT])))
