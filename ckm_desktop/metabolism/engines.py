"""The engine that the user has chosen for each of the cycle's roles."""

from ckm_desktop.domain.settings import Role
from ckm_desktop.domain.topic import Topic
from ckm_desktop.metabolism.builtin.generator import BuiltInGenerator
from ckm_desktop.metabolism.builtin.reader import BuiltInReader
from ckm_desktop.metabolism.engine import Generator, Reader
from ckm_desktop.metabolism.prompted.generator import PromptedGenerator
from ckm_desktop.metabolism.prompted.reader import PromptedReader
from ckm_desktop.metabolism.withholding import WithholdingGenerator, WithholdingReader
from ckm_desktop.workspace import Workspace


def reader_for(workspace: Workspace, topic: Topic) -> Reader:
    if model := workspace.model(Role.EXTRACT, topic.id):
        reader = PromptedReader(model, own_words=model.disclosure().unrestricted)
        return WithholdingReader(reader, model)
    return BuiltInReader(workspace)


def generator_for(workspace: Workspace, topic: Topic) -> Generator:
    if model := workspace.model(Role.GENERATE, topic.id):
        generator = PromptedGenerator(model, own_words=model.disclosure().unrestricted)
        return WithholdingGenerator(generator, model)
    return BuiltInGenerator(workspace)
