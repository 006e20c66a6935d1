"""What the user may do to a claim. Cycles never undo any of it."""

from ckm_desktop.domain.edit import Edit
from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.text import one_line
from ckm_desktop.domain.topic import Topic
from ckm_desktop.metabolism.files import sync_files
from ckm_desktop.workspace import Workspace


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


def _set(
    workspace: Workspace, topic: Topic, number: int, field: str, value: object, label: str
) -> Edit:
    notebook = workspace.notebook
    with notebook.transaction():
        before = getattr(notebook.knowledge.claim(topic.id, number), field)
        notebook.knowledge.update_claim(topic.id, number, **{field: value})
    sync_files(notebook, topic)
    return Edit(label, lambda: _set(workspace, topic, number, field, before, label))
