"""The briefing as it is shown after some window. Loading it calls no model and writes nothing."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from itertools import islice

from ckm_desktop.core.briefing import BriefingRevision, Part, Point
from ckm_desktop.core.dates import DAY, EARLIEST, Span
from ckm_desktop.core.knowledge import GENERAL_THEME, Knowledge, Window
from ckm_desktop.core.paper import Paper, Shelf
from ckm_desktop.core.strings import counted
from ckm_desktop.core.topic import Topic
from ckm_desktop.core.turns import in_turns
from ckm_desktop.cycle.briefing.basis import NEW_AT_FIRST, Basis
from ckm_desktop.cycle.briefing.extracts import extracted, extracted_changes, extracted_synthesis
from ckm_desktop.cycle.engine import apply_edits
from ckm_desktop.cycle.pages import Edition
from ckm_desktop.notebook import Notebook
from ckm_desktop.notebook.disclosure import Disclosure
from ckm_desktop.text.markdown import reference

MOST_CHANGES, MOST_EXTRACTED_CHANGES = 6, 3
MOST_GATHERED_SINCE = 24
RECENT = timedelta(days=30)  # the least that "what changed" covers unless a date is given
# A model that is gone or keeps failing must not leave an old text standing for the field.
OUTDATED_AFTER = timedelta(days=125)

_HEADINGS = {
    Part.SUMMARY: "In short",
    Part.CHANGES: "What changed",
    Part.APPROACHES: "Approaches",
    Part.RESULTS: "Best results",
    Part.DISAGREEMENTS: "Where papers disagree",
    Part.OPEN_PROBLEMS: "Open problems",
}


@dataclass(frozen=True, slots=True)
class PointSection:
    part: Part
    heading: str
    points: tuple[Point, ...]


@dataclass(frozen=True)
class Overview:
    basis: Basis
    written: BriefingRevision | None  # what stands of a model's last rewrite
    since: date
    changes: tuple[Point, ...]

    @classmethod
    def load(
        cls,
        notebook: Notebook,
        topic: Topic,
        window: int | None = None,
        since: date | None = None,
        disclosure: Disclosure | None = None,
    ) -> "Overview | None":
        """By default as it stands now. None until the topic has chosen papers to read."""
        done = [w for w in notebook.windows.done(topic.id) if window is None or w.number <= window]
        knowledge = notebook.knowledge.state(topic.id, done[-1].number if done else -1)
        unread: list[Paper] = []
        if window is None and (pending := notebook.windows.pending(topic.id)):
            unread = _waiting(notebook, topic, pending)
            if unread:
                end = max(pending.span.end, *(paper.earliest for paper in unread))
                done.append(
                    replace(pending, span=Span(pending.span.start, end), papers=len(unread))
                )
                knowledge = _with_quoted(knowledge, unread, pending.number)
        if not done:
            return None
        basis = Basis.load(notebook, topic, done, knowledge, disclosure, [p.id for p in unread])
        return cls.on(notebook, basis, since)

    @classmethod
    def of_edition(cls, notebook: Notebook, topic: Topic, edition: Edition) -> "Overview | None":
        if not edition.windows:
            return None
        return cls.on(notebook, Basis.load(notebook, topic, edition.windows, edition.knowledge))

    @classmethod
    def on(cls, notebook: Notebook, basis: Basis, since: date | None = None) -> "Overview":
        done, last = basis.windows, basis.window
        if since is None:
            end = max(last.span.end, EARLIEST)  # so that going back stays within the calendar
            since = min(last.span.start if last.number else end - NEW_AT_FIRST + DAY, end - RECENT)
        changes = changes_in(notebook, basis, [w for w in done if w.span.end >= since], since)
        written = notebook.briefings.last_rewrite(basis.topic.id, last.number)
        if written and last.span.end - _end_of(done, written.window) > OUTDATED_AFTER:
            written = None
        return cls(basis, written and basis.revised(written), since, changes)

    @property
    def topic(self) -> Topic:
        return self.basis.topic

    @property
    def papers(self) -> Mapping[str, Paper]:
        return self.basis.papers

    @cached_property
    def sections(self) -> list[PointSection]:
        """Those with something to say."""
        headings = _HEADINGS | {Part.CHANGES: f"What changed since {self.since}"}
        if self.written:
            parts = dict(self.written.parts)
            if not parts.get(Part.APPROACHES):
                parts |= extracted(self.basis, [Part.APPROACHES])
        else:
            parts = extracted(self.basis, Part)
            headings[Part.RESULTS] = "Reported results"
        parts[Part.CHANGES] = self.changes
        return [
            PointSection(p, heading, parts[p]) for p, heading in headings.items() if parts.get(p)
        ]

    def synthesis(self, theme: str) -> Point | None:
        written = self.written.syntheses.get(theme) if self.written else None
        return written or extracted_synthesis(self.basis, theme)

    @cached_property
    def references(self) -> dict[str, str]:
        return references_in(self.sections, self.papers)

    @property
    def title(self) -> str:
        return self.topic.name

    @property
    def byline(self) -> str:
        """Who wrote it, and from what."""
        windows, written = self.basis.windows, self.written
        covered = [w for w in windows if written is None or w.number <= written.window]
        papers = f"{counted(sum(w.papers for w in covered), 'paper')} up to {covered[-1].span.end}"
        if written is None:
            return f"The authors' own sentences, chosen from {papers}."
        line = f"Written by {written.author} from {papers}."
        if len(covered) < len(windows):
            line += f" “What changed” goes on to {windows[-1].span.end}."
        if written.dropped:
            line += f" Left out: {counted(written.dropped, 'sentence')} that failed the checks."
        return line


def changes_in(
    notebook: Notebook, basis: Basis, windows: Sequence[Window], since: date = date.min
) -> tuple[Point, ...]:
    """The most notable news of these windows. Where no model told it, the best papers do."""
    if not windows:
        return ()
    recent = {
        key
        for window in windows
        for key in basis.selections.get(window.number, ())
        # A paper that was announced late is news in its window, whatever its date.
        if key in basis.papers
        and ((window.number and window.span.start >= since) or basis.papers[key].published >= since)
    }
    stored = notebook.briefings.changes(basis.topic.id, windows[0].number, windows[-1].number)
    told = {
        number: [p for p in basis.standing(Part.CHANGES, points) if recent & set(p.paper_ids)]
        for number, points in sorted(stored.items(), reverse=True)
    }
    written = sorted(in_turns(told.values()), key=lambda point: not point.major)[:MOST_CHANGES]
    covered = {key for number in told if told[number] for key in basis.selections[number]}
    untold = [key for key in basis.ranked if key in recent and key not in covered]
    room = min(MOST_EXTRACTED_CHANGES, max(1, MOST_CHANGES - len(written)))
    return (*written, *islice(extracted_changes(basis, untold), room))


def references_in(sections: Sequence[PointSection], known: Mapping[str, Paper]) -> dict[str, str]:
    """For each cited paper, in alphabetical order: "Li 2024", or "Li 2024b" among namesakes."""
    cited = {key for section in sections for point in section.points for key in point.paper_ids}
    papers = sorted((known[key] for key in cited), key=lambda p: (p.published, p.id))
    plain = {paper.id: reference(paper) for paper in papers}
    totals, seen, named = Counter(plain.values()), Counter[str](), {}
    for key, name in plain.items():
        named[key] = name + _letters(seen[name]) * (totals[name] > 1)
        seen[name] += 1
    return dict(sorted(named.items(), key=lambda item: item[1].casefold()))


def _waiting(notebook: Notebook, topic: Topic, pending: Window) -> list[Paper]:
    """The papers that a slow or failing model has yet to read, and the best gathered since."""
    chosen = notebook.papers.many(notebook.windows.selection(topic.id, pending.number))
    listed = notebook.reading.shelf(topic.id, Shelf.UNREAD, MOST_GATHERED_SINCE)
    later = [
        i.paper for i in listed if i.paper.abstract and i.paper.days_after(pending.span.end) > 0
    ]
    return in_turns([later, chosen])


def _with_quoted(knowledge: Knowledge, papers: Sequence[Paper], window: int) -> Knowledge:
    """With these papers' own sentences as claims, in memory only."""
    from ckm_desktop.cycle.builtin.reader import quoted_claims  # which loads NumPy

    claims = quoted_claims(papers, {paper.id: GENERAL_THEME for paper in papers})
    return apply_edits(knowledge, claims, window, 1)


def _end_of(windows: Sequence[Window], number: int) -> date:
    return next(window.span.end for window in windows if window.number == number)


def _letters(index: int) -> str:
    repeats, letter = divmod(index, 26)
    return chr(ord("a") + letter) * (repeats + 1)
