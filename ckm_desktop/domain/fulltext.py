"""A paper's body."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

MAX_FILE_BYTES = 50_000_000
MAX_CHARACTERS = 120_000

_END_MATTER = re.compile(r"references|bibliography|acknowledge?ments?|appendi", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Section:
    heading: str
    text: str  # one paragraph a line


FullText = tuple[Section, ...]  # empty when a paper has none


def body_of(sections: Sequence[Section]) -> FullText:
    """From the introduction, or what follows the abstract, to the references."""
    headings = [section.heading.lower() for section in sections]
    after_abstract = headings.index("abstract") + 1 if "abstract" in headings else 0
    start = next((n for n, name in enumerate(headings) if "introduction" in name), after_abstract)
    body, room = [], MAX_CHARACTERS
    for section in sections[start:]:
        if _END_MATTER.match(section.heading) or room <= 0:
            break
        if section.text:
            body.append(Section(section.heading, section.text[:room]))
            room -= len(section.text)
    return tuple(body)
