"""What of the user's own words may go to one recipient.

Their own words are their hypotheses, their private papers, and whatever was made from such a
paper. They stay on this machine until the user turns on `share_own_words`.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import astuple
from functools import cached_property

from ckm_desktop.core.hypothesis import USER_AUTHOR, Hypothesis
from ckm_desktop.core.knowledge import Knowledge
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.strings import one_line
from ckm_desktop.notebook import Notebook
from ckm_desktop.text.sentences import sentences

PRIVATE_NOTICE = (
    "Your own hypotheses and unpublished PDFs, and what was made from them, are not sent to a "
    "hosted model until you agree to it in Settings."
)
WITHHELD = "[withheld]"

_WORD = re.compile(r"[^\W_]{3,}")
_SHORTEST_PASSAGE = 25  # characters; a shorter title or sentence could be anybody's


class Disclosure:
    """Make one for each step of work: it does not see papers that are imported later."""

    def __init__(self, notebook: Notebook, *, leaves_machine: bool) -> None:
        self._library = notebook.papers
        self.unrestricted = not leaves_machine or notebook.preferences.settings().share_own_words
        self._private = {} if self.unrestricted else {p.id: p for p in notebook.papers.private()}
        self._public_words: dict[str, bool] = {}

    @classmethod
    def to_sources(cls, notebook: Notebook) -> "Disclosure":
        """For the words of a query. For a model, use `LanguageModel.disclosure`."""
        return cls(notebook, leaves_machine=True)

    def allows_paper(self, paper: Paper) -> bool:
        return self.unrestricted or not paper.private

    def papers(self, papers: Iterable[Paper]) -> list[Paper]:
        return list(filter(self.allows_paper, papers))

    def allows_hypothesis(self, hypothesis: Hypothesis) -> bool:
        if self.unrestricted:
            return True
        card = hypothesis.card
        return (
            hypothesis.author != USER_AUTHOR
            and self._private.keys().isdisjoint(card.sources)
            and self.allows_text(" ".join(v for v in astuple(card) if type(v) is str))
        )

    def knowledge(self, knowledge: Knowledge) -> Knowledge:
        """Without whatever rests on a private paper, responds to one or uses its terms."""
        if not self._private:
            return knowledge
        resting = {c.number for c in knowledge.claims if self._private.keys() & set(c.paper_ids)}
        return Knowledge(
            tuple(
                claim
                for claim in knowledge.claims
                if resting.isdisjoint((claim.number, claim.contradicts, claim.answers))
                and self.allows_text(f"{claim.theme} {claim.original} {claim.first_wording or ''}")
            ),
            tuple(notes for notes in knowledge.notes if notes.paper_id not in self._private),
            tuple(
                tension
                for tension in knowledge.standing_tensions
                if self._private.keys().isdisjoint(tension.paper_ids)
                and self.allows_text(f"{tension.question} {tension.reason}")
                and all(self.allows_text(side.text) for side in tension.sides)
            ),
        )

    def allows_text(self, text: str) -> bool:
        """For text that does not name its sources, such as a sub-theme's name or a summary.

        It may not use a key word of a private paper that no public paper in the library uses.
        """
        if not self._private:
            return True
        return all(map(self._is_public, self._key_words.intersection(_WORD.findall(text.lower()))))

    def redacted(self, text: str) -> str:
        """Without the private papers' titles and sentences, in case a caller did not ask first."""
        for paper in self._private.values():
            for passage in (paper.title, *sentences(one_line(paper.abstract))):
                if len(passage) >= _SHORTEST_PASSAGE:
                    text = text.replace(passage, WITHHELD)
        return text

    @cached_property
    def _key_words(self) -> set[str]:
        """Those that a paper has in its title, repeats, or spells as a name such as ResNet."""
        found = set()
        for paper in self._private.values():
            uses = Counter(_WORD.findall(paper.text.lower()))
            found |= {word for word, times in uses.items() if times > 1}
            found |= set(_WORD.findall(paper.title.lower()))
            found |= {w.lower() for w in _WORD.findall(paper.abstract) if w[1:] != w[1:].lower()}
        return {word for word in found if not word.isdecimal()}

    def _is_public(self, word: str) -> bool:
        if word not in self._public_words:
            self._public_words[word] = self._library.used_in_public(word)
        return self._public_words[word]
