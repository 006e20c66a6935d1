"""The real embedding models, downloaded once into Hugging Face's cache."""

import pytest

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import EmbedderChoice, Settings


def use_model(workspace, backend="onnx"):
    workspace.notebook.preferences.save_settings(Settings(embedder=EmbedderChoice(backend)))
    try:
        if not workspace.vectors.ready:
            workspace.vectors.download(Job())
    except CkmError as error:
        pytest.skip(str(error))
    return workspace.vectors
