"""What a briefing may draw on after a window, and which papers matter most to it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property

from ckm_desktop.core.briefing import BriefingRevision, Part, Point, Sentence, standing_points
from ckm_desktop.core.knowledge import (
    ASIDE_THEME,
    Claim,
    ClaimKind,
    Evidence,
    Knowledge,
    Statement,
    Tension,
    Window,
)
from ckm_desktop.core.paper import Paper, Vote
from ckm_desktop.core.topic import Topic
from ckm_desktop.cycle.windows import current_knowledge
from ckm_desktop.notebook import Notebook
from ckm_desktop.notebook.disclosure import Disclosure

NEW_AT_FIRST = timedelta(days=60)  # of the initial reading, which has no earlier state


@dataclass(frozen=True)
class Basis:
    """It holds no later paper, none that is dismissed or withdrawn, and no retracted claim."""

    topic: Topic
    windows: Sequence[Window]
    knowledge: Knowledge
    papers: Mapping[str, Paper]
    selections: Mapping[int, Sequence[str]]  # each window's papers, best first
    saved: Sequence[str]  # the latest first
    retracted: frozenset[tuple[str, str]]  # the papers and quotations of retracted claims
    disclosure: Disclosure | None = None

    @classmethod
    def load(
        cls,
        notebook: Notebook,
        topic: Topic,
        windows: Sequence[Window],
        knowledge: Knowledge,
        disclosure: Disclosure | None = None,
        unread: Sequence[str] = (),
    ) -> "Basis":
        """Give a `disclosure` if what is made of it may leave this machine.

        `unread` are the papers of a last window that is not stored as it is given here.
        """
        last = windows[-1]
        selections = {
            w.number: list(notebook.windows.selection(topic.id, w.number)) for w in windows
        }
        if unread:
            selections[last.number] = list(unread)
        votes = notebook.reading.votes(topic.id)
        saved = [key for key in reversed(votes) if votes[key] is not Vote.DISMISSED]
        read = {key for chosen in selections.values() for key in chosen}
        # A saved paper that no window has read counts only from its own date.
        papers = {
            paper.id: paper
            for paper in notebook.papers.many(sorted({*read, *saved}))
            if votes.get(paper.id) is not Vote.DISMISSED
            and not paper.withdrawn
            and (paper.id in read or paper.published <= last.span.end)
            and (disclosure is None or disclosure.allows_paper(paper))
        }
        retracted = [claim for claim in knowledge.claims if claim.retracted]
        current = current_knowledge(knowledge, windows)
        return cls(
            topic,
            windows,
            disclosure.knowledge(current) if disclosure else current,
            papers,
            selections,
            [key for key in saved if key in papers],
            frozenset(
                (item.paper_id, item.quote) for claim in retracted for item in claim.evidence
            ),
            disclosure,
        )

    @property
    def window(self) -> Window:
        return self.windows[-1]

    def allows(self, item: Evidence) -> bool:
        return item.paper_id in self.papers and (item.paper_id, item.quote) not in self.retracted

    def standing(self, part: Part, points: Iterable[Point]) -> tuple[Point, ...]:
        """Without the sentences that cite what is no longer allowed."""

        def stands(sentence: Sentence) -> bool:
            return all(map(self.allows, sentence.evidence)) and self._discloses(sentence.text)

        return standing_points(part, (p for p in points if self._discloses(p.heading)), stands)

    def revised(self, revision: BriefingRevision) -> BriefingRevision:
        """What still stands of it."""
        return replace(
            revision,
            changes=self.standing(Part.CHANGES, revision.changes),
            parts={part: self.standing(part, points) for part, points in revision.parts.items()},
            syntheses={
                theme: point
                for theme, written in revision.syntheses.items()
                for point in self.standing(Part.SUMMARY, [written])
            },
        )

    def _discloses(self, text: str) -> bool:
        return self.disclosure is None or self.disclosure.allows_text(text)

    @cached_property
    def claims(self) -> list[Claim]:
        """The standing claims on the topic, each with only its allowed evidence."""
        return [
            replace(claim, evidence=evidence)
            for claim in self.knowledge.standing
            if claim.theme != ASIDE_THEME
            and (evidence := tuple(filter(self.allows, claim.evidence)))
        ]

    @cached_property
    def claims_of(self) -> dict[str, list[Claim]]:
        """By paper."""
        grouped: dict[str, list[Claim]] = {}
        for claim in self.claims:
            for paper_id in claim.paper_ids:
                grouped.setdefault(paper_id, []).append(claim)
        return grouped

    @cached_property
    def ranked(self) -> list[str]:
        """The papers behind claims: the saved and pinned ones, then the best of each window."""
        pinned = [key for claim in self.claims if claim.pinned for key in claim.paper_ids]
        places = {
            key: ((place + 0.5) / len(chosen), -number)
            for number, chosen in self.selections.items()
            for place, key in enumerate(chosen)
        }
        ordered = dict.fromkeys([*self.saved, *pinned, *sorted(places, key=places.__getitem__)])
        return [key for key in ordered if key in self.claims_of]

    @cached_property
    def themes(self) -> dict[str, list[str]]:
        """Each sub-theme's papers, best first. The largest sub-theme is first."""
        grouped: dict[str, list[str]] = {}
        for key in self.ranked:
            for theme in dict.fromkeys(claim.theme for claim in self.claims_of[key]):
                grouped.setdefault(theme, []).append(key)
        return dict(sorted(grouped.items(), key=lambda item: -len(item[1])))

    def read_after(self, number: int) -> list[str]:
        """The papers of later windows, best first."""
        later = {key for n, chosen in self.selections.items() if n > number for key in chosen}
        return [key for key in self.ranked if key in later]

    @cached_property
    def new(self) -> list[str]:
        """The papers whose news the last window tells, best first."""
        if self.window.number:
            return self.read_after(self.window.number - 1)
        start = self.window.span.end - NEW_AT_FIRST
        return [key for key in self.ranked if self.papers[key].days_after(start) > 0]

    @cached_property
    def disputes(self) -> list[Tension]:
        """The tensions and the contradicted claims that reading found, the newest first."""
        conflicts = [
            Tension(0, new.window, "", _side(old), _side(new))
            for old, new in self.knowledge.conflicts()
        ]
        found = sorted([*self.knowledge.standing_tensions, *conflicts], key=lambda t: -t.window)
        return [tension for tension in found if all(map(self.allows, tension.evidence))]

    @cached_property
    def gaps(self) -> list[tuple[Claim, list[Claim]]]:
        """Each problem with the claims that answer it, the best supported and newest first."""
        answers: dict[int | None, list[Claim]] = {}
        for claim in self.claims:
            answers.setdefault(claim.answers, []).append(claim)
        gaps = [claim for claim in self.claims if claim.kind is ClaimKind.GAP]
        saved = set(self.saved)
        gaps.sort(
            key=lambda c: (
                not c.pinned,
                saved.isdisjoint(c.paper_ids),
                -len(c.paper_ids),
                -c.window,
            )
        )
        return [(gap, answers.get(gap.number, [])) for gap in gaps]


def _side(claim: Claim) -> Statement:
    return Statement(claim.original, claim.evidence)
