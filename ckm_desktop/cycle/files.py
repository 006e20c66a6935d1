"""The knowledge files, which mirror the claims, and the user's edits of both."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from urllib.parse import quote

from ckm_desktop.core.edit import Edit
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.strings import file_stem, one_line
from ckm_desktop.core.topic import Topic
from ckm_desktop.cycle.briefing.documents import as_markdown, linked, with_synthesis
from ckm_desktop.cycle.briefing.overview import Overview
from ckm_desktop.cycle.pages import Edition, claim_with_evidence, theme_page
from ckm_desktop.notebook import Notebook
from ckm_desktop.notebook.files import (
    KnowledgeFile,
    copy_atomically,
    files_lock,
    leads_nowhere,
    write_atomically,
)
from ckm_desktop.text.markdown import escape_markdown
from ckm_desktop.workspace import Workspace

INDEX = ""  # stands for a sub-theme's name in the record of the file that holds the briefing
NOTES_HEADING = "## My notes"
_NOTES_START = re.compile(rf"^{NOTES_HEADING}[ \t]*$", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class _ReadBack:
    notes: str
    digest: str = ""  # of the generated part
    edited: bool = False  # outside its notes


def topic_folder(notebook: Notebook, topic: Topic) -> Path:
    """Stays where it is when the topic is renamed, so that links into it keep working."""
    for file in notebook.files.of_topic(topic.id).values():
        return (notebook.folder / file.path).parent
    return notebook.folder / "knowledge" / f"{file_stem(topic.name)}-{topic.id}"


def conflict_copies(notebook: Notebook, topic: Topic) -> list[Path]:
    return sorted(topic_folder(notebook, topic).glob("*.conflict-*.md"))


def sync_files(notebook: Notebook, topic: Topic) -> None:
    """Read back the user's notes, then bring every file up to date."""
    with _access(notebook, topic):
        _sync(notebook, topic, {})


def set_notes(notebook: Notebook, topic: Topic, theme: str, notes: str, *, was: str) -> Edit:
    """Replace the notes that read `was`. If an editor has changed them since, keep a copy."""
    with _access(notebook, topic):
        _sync(notebook, topic, {theme: (was.strip(), notes.strip())})
    return Edit("Edit Notes", lambda: set_notes(notebook, topic, theme, was, was=notes))


def reword_claim(workspace: Workspace, topic: Topic, number: int, text: str) -> Edit:
    if not (text := one_line(text)):
        raise CkmError("A claim needs some text; to remove it, retract it instead.")
    original = workspace.notebook.knowledge.claim(topic.id, number).original
    rewording = None if text == original else text
    return _set(workspace, topic, number, "rewording", rewording, "Edit Claim")


def pin_claim(workspace: Workspace, topic: Topic, number: int, pinned: bool = True) -> Edit:
    return _set(
        workspace, topic, number, "pinned", pinned, "Pin Claim" if pinned else "Unpin Claim"
    )


def retract_claim(workspace: Workspace, topic: Topic, number: int, retracted: bool = True) -> Edit:
    label = "Retract Claim" if retracted else "Restore Claim"
    return _set(workspace, topic, number, "retracted", retracted, label)


@contextmanager
def _access(notebook: Notebook, topic: Topic) -> Iterator[None]:
    try:
        with files_lock(notebook.folder):
            yield
    except OSError as error:
        raise CkmError(
            f"The knowledge files in {topic_folder(notebook, topic)} could not be updated "
            f"({error.strerror}); the notebook is intact, so make that folder writable, "
            "check its free space and try again."
        ) from error


def _sync(notebook: Notebook, topic: Topic, rewrites: dict[str, tuple[str, str]]) -> None:
    edition = Edition.load(notebook, topic.id)
    stored = notebook.files.of_topic(topic.id)
    overview = Overview.of_edition(notebook, topic, edition)
    folder, themes = topic_folder(notebook, topic), [INDEX] * bool(overview) + edition.themes()
    paths = {theme: notebook.folder / file.path for theme, file in stored.items()}
    for theme in (*themes, *rewrites):
        if theme not in paths:
            paths[theme] = _free_path(folder, theme or "index", set(paths.values()))
    for theme, path in paths.items():
        old = stored.get(theme)
        if leads_nowhere(path):
            if theme not in rewrites:
                continue  # it is brought up to date once its folder is back
            raise CkmError(
                f"{path} is a link into {path.resolve().parent}, which is missing; "
                "bring that folder back, or delete the link."
            )
        page = _page(edition, overview, theme, paths)
        found = _read_back(path, old, page)
        notes, in_conflict = found.notes, found.edited
        if theme in rewrites:
            expected, wanted = rewrites[theme]
            in_conflict |= notes not in (expected, wanted)
            notes = wanted
        if in_conflict:
            _keep_as_conflict(path)
        if theme not in themes and not notes:
            path.unlink(missing_ok=True)
            notebook.files.forget(topic.id, theme)
            continue
        new = KnowledgeFile(
            theme, path.relative_to(notebook.folder).as_posix(), _digest(page), notes
        )
        if new != old or in_conflict or not path.exists():
            # Both digests are stored first, so that after a crash neither version looks edited.
            both = f"{found.digest} {new.digest}"
            notebook.files.save(topic.id, replace(new, digest=both, notes=found.notes))
            write_atomically(path, f"{page}\n\n{NOTES_HEADING}\n\n{notes}".rstrip() + "\n")
            notebook.files.save(topic.id, new)


def _page(
    edition: Edition, overview: Overview | None, theme: str, paths: Mapping[str, Path]
) -> str:
    if theme != INDEX or overview is None:
        page = theme_page(edition, theme, claim_with_evidence)
        return with_synthesis(page, overview, theme, linked)
    links = [f"- [{escape_markdown(t)}]({quote(paths[t].name)})" for t in edition.themes()]
    contents = ["## Sub-themes", "\n".join(links)] if links else []
    return as_markdown(overview, quotes=True, contents=contents)


def _read_back(path: Path, stored: KnowledgeFile | None, page: str) -> _ReadBack:
    kept = stored.notes if stored else ""
    try:
        generated, *notes = _NOTES_START.split(path.read_text(encoding="utf-8-sig"), maxsplit=1)
    except FileNotFoundError:
        return _ReadBack(kept)
    except UnicodeDecodeError:
        return _ReadBack(kept, edited=True)
    own = (_digest(page), *(stored.digest.split() if stored else ()))
    digest = _digest(generated)
    return _ReadBack(notes[0].strip() if notes else kept, digest, edited=digest not in own)


def _keep_as_conflict(path: Path) -> None:
    if path.exists():
        copies = (path.with_suffix(f".conflict-{number}.md") for number in count(1))
        copy = next(copy for copy in copies if not os.path.lexists(copy))
        if path.is_symlink():
            copy_atomically(path, copy)  # moving it would take the link along
        else:
            path.rename(copy)


def _free_path(folder: Path, theme: str, taken: set[Path]) -> Path:
    stem = file_stem(theme)
    paths = (folder / (f"{stem}-{n}.md" if n > 1 else f"{stem}.md") for n in count(1))
    return next(path for path in paths if path not in taken)


def _digest(generated: str) -> str:
    return hashlib.sha256(generated.strip().encode()).hexdigest()


def _set(
    workspace: Workspace, topic: Topic, number: int, field: str, value: object, label: str
) -> Edit:
    notebook = workspace.notebook
    with notebook.transaction():
        before = getattr(notebook.knowledge.claim(topic.id, number), field)
        notebook.knowledge.update_claim(topic.id, number, **{field: value})
    sync_files(notebook, topic)
    return Edit(label, lambda: _set(workspace, topic, number, field, before, label))
