"""The user's corrections to concepts: ban one, merge two, or take either back."""

from ckm_desktop.core.edit import Edit
from ckm_desktop.core.errors import CkmError, NotFoundError
from ckm_desktop.core.forecast import ConceptEdit
from ckm_desktop.core.strings import one_line, shorten
from ckm_desktop.text.lexicon import concept_key
from ckm_desktop.workspace import Workspace


def ban(workspace: Workspace, name: str) -> Edit:
    key, name = _known(workspace, name)
    return _change(workspace, key, ConceptEdit(key, name), "Ban Concept")


def merge(workspace: Workspace, name: str, into: str) -> Edit:
    """Papers that name the first count as naming the second."""
    (key, name), (into_key, into) = _known(workspace, name), _known(workspace, into)
    edits = workspace.notebook.concepts.edits()
    if edits.merged.get(key, key) == edits.merged.get(into_key, into_key):
        raise CkmError(f"“{name}” and “{into}” are already one concept; choose two different ones.")
    if into_key in edits.banned:
        raise CkmError(f"“{into}” is banned; restore it before merging anything into it.")
    return _change(workspace, key, ConceptEdit(key, name, into_key, into), "Merge Concepts")


def restore(workspace: Workspace, name: str) -> Edit:
    key = concept_key(name)
    if all(edit.key != key for edit in workspace.notebook.concepts.edited()):
        raise NotFoundError(
            f"“{shorten(name, 80)}” is neither banned nor merged; see `ckm concept edits`."
        )
    return _change(workspace, key, None, "Restore Concept")


def _known(workspace: Workspace, name: str) -> tuple[str, str]:
    name = one_line(name)
    if not workspace.notebook.concepts.is_mentioned(name):
        raise NotFoundError(f"No paper names “{shorten(name, 80)}”; check its spelling.")
    return concept_key(name), name


def _change(workspace: Workspace, key: str, edit: ConceptEdit | None, label: str) -> Edit:
    concepts = workspace.notebook.concepts

    def put(value: ConceptEdit | None) -> None:
        if value:
            concepts.save_edit(value)
        else:
            concepts.remove_edit(key)

    before = next((known for known in concepts.edited() if known.key == key), None)
    put(edit)
    return Edit(label, lambda: put(before))
