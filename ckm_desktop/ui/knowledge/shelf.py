"""What the Knowledge tab shows, read and written out away from the UI thread."""

import re
from dataclasses import dataclass
from pathlib import Path

from ckm_desktop.domain.identity import known_date
from ckm_desktop.domain.knowledge import Claim, Window
from ckm_desktop.domain.latex import readable
from ckm_desktop.domain.paper import SAMPLE_NOTICE, Paper
from ckm_desktop.domain.text import counted, escape_markdown
from ckm_desktop.domain.topic import Topic
from ckm_desktop.metabolism.files import conflict_copies, topic_folder
from ckm_desktop.metabolism.pages import Edition, changes_page, theme_page
from ckm_desktop.notebook import Notebook
from ckm_desktop.ui.places import claim_link, local_link, paper_link
from ckm_desktop.ui.theme import Tone
from ckm_desktop.ui.widgets.card_list import Row, Tag

CHANGES = 0  # the id of the first row; a sub-theme's is its name and a conflict copy's its path
SHOW_ALL = "all"
CLAIMS_PER_SECTION = 15  # laying out hundreds at once would stall the window

_CLAIM_LINK = re.compile(r"\]\(ckm:local/(\d+)\)")


@dataclass(frozen=True)
class Shelf:
    topic: Topic
    edition: Edition
    windows: list[Window]  # all of them, for the timeline
    notes: dict[str, str]
    conflicts: list[Path]
    folder: Path

    @classmethod
    def load(cls, notebook: Notebook, topic: Topic, window: int | None) -> "Shelf":
        return cls(
            topic,
            Edition.load(notebook, topic.id, window),
            notebook.windows.done(topic.id),
            {theme: file.notes for theme, file in notebook.files.of_topic(topic.id).items()},
            conflict_copies(notebook, topic),
            topic_folder(notebook, topic),
        )

    def claim(self, number: int | None) -> Claim | None:
        return next((c for c in self.edition.knowledge.claims if c.number == number), None)

    def rows(self) -> list[Row]:
        if not self.edition.windows:
            return []
        window, knowledge = self.edition.windows[-1], self.edition.knowledge
        changed = [change.claim.theme for change in knowledge.changes(window.number)]
        standing = knowledge.themes()
        rows = [Row(CHANGES, "What changed", meta=str(window.span))]
        for theme in dict.fromkeys([*self.edition.themes(), *filter(self.notes.get, self.notes)]):
            meta = counted(len(standing.get(theme, ())), "claim")
            news = (
                f" · {changed.count(theme)} changed" if window.number and theme in changed else ""
            )
            rows.append(Row(theme, theme, meta=meta + news))
        outside = (Tag("Edited outside", Tone.WARNING),)
        return rows + [Row(path, path.name, tags=outside) for path in self.conflicts]

    def page(self, key: object, *, whole: bool) -> str:
        if isinstance(key, Path):
            return (
                f"# {escape_markdown(key.name)}\n\n"
                "This file was edited outside its “My notes” section, so it was kept under this "
                "name and written afresh. Take what you need from it, then delete it.\n\n"
                + local_link("Open the folder", "folder")
            )

        def write(most: int | None) -> str:
            if isinstance(key, str):
                return theme_page(self.edition, key, _linked_claim, most, _linked_paper)
            return changes_page(self.edition, _linked_claim, most, _linked_paper)

        page = write(None)
        if not whole and (brief := write(CLAIMS_PER_SECTION)) != page:
            page = f"{brief}\n\n{local_link('Show every claim', SHOW_ALL)}"
        if isinstance(key, str) and (notes := self.notes.get(key)):
            title, _, rest = page.partition("\n\n")
            page = f"{title}\n\n## My notes\n\n{notes}\n\n{rest}"
        return page

    def evidence(self, claim: Claim) -> str:
        edition = self.edition
        facts = [edition.reference(claim), claim.kind, claim.label, *edition.marks(claim)]
        facts += ["retracted"] * claim.retracted
        blocks = [f"###### {escape_markdown(' · '.join(facts))}"]
        if readable(claim.text) not in [readable(item.quote) for item in claim.evidence[:1]]:
            blocks.append(escape_markdown(claim.text))
        if claim.rewording:
            blocks += ["### Before your edit", escape_markdown(claim.original)]
        for item in claim.evidence:
            paper = edition.papers[item.paper_id]
            notice = f" · {SAMPLE_NOTICE}" if paper.sample else ""
            blocks += [
                f"> {escape_markdown(item.quote)}",
                paper_link(paper.title, paper.id),
                f"###### {known_date(paper)}{' · withdrawn' * paper.withdrawn}{notice}",
            ]
        for other in edition.knowledge.standing:
            relations = {
                "Contradicts": other.number == claim.contradicts,
                "Contradicted by": other.contradicts == claim.number,
                "Addresses": other.number == claim.answers,
                "Addressed by": other.answers == claim.number,
            }
            link = claim_link(edition.reference(other), self.topic.id, other.number)
            for relation in filter(relations.get, relations):
                blocks += [f"### {relation}", f"{link} {escape_markdown(other.text)}"]
        return "\n\n".join(blocks)


def claims_on(page: str) -> list[int]:
    return list(dict.fromkeys(map(int, _CLAIM_LINK.findall(page))))


def _linked_paper(paper: Paper) -> str:
    return paper_link(paper.title, paper.id)


def _linked_claim(edition: Edition, claim: Claim) -> str:
    unbroken = (mark.replace(" ", "\N{NO-BREAK SPACE}") for mark in edition.marks(claim))
    marks = "".join(f" `{mark}`" for mark in unbroken)
    return f"{escape_markdown(claim.text)} {local_link(claim.label, str(claim.number))}{marks}"
