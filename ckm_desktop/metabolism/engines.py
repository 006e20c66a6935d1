"""The engine that the user has chosen for each of the cycle's roles."""

from ckm_desktop.domain.settings import Role
from ckm_desktop.domain.topic import Topic
from ckm_desktop.metabolism.builtin.generator import BuiltInGenerator
from ckm_desktop.metabolism.builtin.reader import BuiltInReader
from ckm_desktop.metabolism.engine import Generator, Reader
from ckm_desktop.metabolism.prompted.generator import PromptedGenerator
from ckm_desktop.metabolism.prompted.reader import PromptedReader
from ckm_desktop.models.language_model import may_share_own_words
from ckm_desktop.workspace import Workspace


def reader_for(workspace: Workspace, topic: Topic) -> Reader:
    if model := workspace.model(Role.EXTRACT, topic.id):
        return PromptedReader(model, own_words=may_share_own_words(model, workspace.settings))
    return BuiltInReader(workspace.compute)


def generator_for(workspace: Workspace, topic: Topic) -> Generator:
    if model := workspace.model(Role.GENERATE, topic.id):
        return PromptedGenerator(model, own_words=may_share_own_words(model, workspace.settings))
    return BuiltInGenerator(workspace.compute)
