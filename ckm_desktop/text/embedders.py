"""The two embedding back ends. Only `download` touches the network."""

import os
from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.settings import EmbedderChoice

Matrix = NDArray[np.float32]

MAX_TOKENS = 256
OPENING_WORDS = 90  # of an abstract
_DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_DEFAULT_TORCH_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
# Stored vectors and the matcher's weights hold for these commits, whatever is pushed later.
_REVISIONS = {
    _DEFAULT_MODEL: "751bff37182d3f1213fa05d7196b954e230abad9",
    _DEFAULT_TORCH_MODEL: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}
_PROBE_SECONDS = 4
THREADS = min(os.cpu_count() or 1, 4)


class UnusableModelError(CkmError):
    """The model is on disk, but damaged or of another kind."""


@dataclass(frozen=True, slots=True)
class Embedder(ABC):
    """`model` is a name on Hugging Face, or a folder."""

    model: str

    backend: ClassVar[str]
    files: ClassVar[tuple[str, ...]]  # downloaded last, so they show that the model is whole

    @property
    def name(self) -> str:
        return f"{self.backend}:{self.model}"

    @property
    def ready(self) -> bool:
        return all(map(self._path, self.files))

    @property
    def revision(self) -> str | None:
        return _REVISIONS.get(self.model)

    @property
    def token(self) -> Literal[False] | None:
        """The app's own models are public, so the user's Hugging Face login is not sent."""
        return False if self.model in _REVISIONS else None

    def download(self) -> None:
        import httpx2
        import huggingface_hub as hub
        from huggingface_hub.errors import HfHubHTTPError

        try:
            # The hub's own download retries for half a minute before it gives up.
            address = hub.hf_hub_url(self.model, self.files[0], revision=self.revision)
            hub.get_hf_file_metadata(address, token=self.token, timeout=_PROBE_SECONDS)
            with hub.utils.disable_progress_bars():  # type: ignore[attr-defined]
                self._fetch()
        except (HfHubHTTPError, ValueError) as error:
            raise CkmError(
                f"Hugging Face did not supply the embedding model {self.model}; "
                "check its name in Settings, or try again later."
            ) from error
        except (OSError, httpx2.HTTPError) as error:
            raise CkmError(
                f"The embedding model {self.model} could not be downloaded; "
                "check the network and the free disk space."
            ) from error

    def paper_text(self, paper: Paper) -> str:
        """What is embedded for it."""
        return paper.text

    @abstractmethod
    def embed(self, texts: list[str]) -> Matrix: ...

    @abstractmethod
    def load(self) -> Any: ...

    def _fetch(self) -> None:
        from huggingface_hub import hf_hub_download

        for file in self.files:
            hf_hub_download(self.model, file, revision=self.revision, token=self.token)

    def _path(self, file: str) -> str | None:
        if os.path.isfile(local := Path(self.model, file)):  # noqa: PTH113 (never raises)
            return str(local)
        from huggingface_hub import try_to_load_from_cache

        try:
            cached = try_to_load_from_cache(self.model, file, revision=self.revision)
        except ValueError:
            return None
        return cached if isinstance(cached, str) else None


class OnnxEmbedder(Embedder):
    backend = "onnx"
    files = ("tokenizer.json", "onnx/model_quantized.onnx")

    def load(self) -> Any:
        import onnxruntime
        from tokenizers import Tokenizer

        tokenizer_file, model_file = map(self._path, self.files)
        tokenizer = Tokenizer.from_file(str(tokenizer_file))
        tokenizer.enable_truncation(MAX_TOKENS)
        tokenizer.no_padding()
        onnxruntime.disable_telemetry_events()  # some Windows builds ignore the environment
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # whole texts in parallel beat one text in pieces
        session = onnxruntime.InferenceSession(model_file, options, ["CPUExecutionProvider"])
        return tokenizer, session

    def embed(self, texts: list[str]) -> Matrix:
        _loaded(self)  # once, not once in each thread
        with ThreadPoolExecutor(THREADS) as threads:
            return np.array([rows.mean(axis=0) for _, rows in threads.map(self.tokens, texts)])

    def tokens(self, text: str) -> tuple[Any, Matrix]:
        """The text's encoding, and a row for each token. In a batch, int8 rows would differ."""
        tokenizer, session = _loaded(self)
        encoding = tokenizer.encode(text)
        ids = np.array([encoding.ids], dtype=np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        wanted = {node.name: inputs[node.name] for node in session.get_inputs()}
        return encoding, session.run(None, wanted)[0][0]


class DefaultEmbedder(OnnxEmbedder):
    """This model ranks papers as well by their openings, in little over half the time."""

    @property
    def name(self) -> str:
        return f"{super().name}:{OPENING_WORDS}"

    def paper_text(self, paper: Paper) -> str:
        return f"{paper.title}. {' '.join(paper.abstract.split()[:OPENING_WORDS])}"


class TorchEmbedder(Embedder):
    backend = "sentence-transformers"
    files = ("modules.json",)

    @property
    def ready(self) -> bool:
        has_weights = any(map(self._path, ("model.safetensors", "pytorch_model.bin")))
        return self._installed and has_weights and super().ready

    def download(self) -> None:
        if not self._installed:
            raise CkmError(
                "The sentence-transformers package is not installed; "
                "install the app's `torch` extra, or choose the ONNX back end in Settings."
            )
        super().download()

    def load(self) -> Any:
        from sentence_transformers import SentenceTransformer
        from transformers.utils.logging import disable_progress_bar

        disable_progress_bar()
        return SentenceTransformer(self.model, revision=self.revision, local_files_only=True)

    @property
    def _installed(self) -> bool:
        return find_spec("sentence_transformers") is not None

    def embed(self, texts: list[str]) -> Matrix:
        return np.asarray(_loaded(self).encode(texts, show_progress_bar=False), dtype=np.float32)

    def _fetch(self) -> None:
        from sentence_transformers import SentenceTransformer

        SentenceTransformer(self.model, revision=self.revision, token=self.token)


def embedder_for(choice: EmbedderChoice) -> Embedder | None:
    match choice.backend:
        case "onnx" if choice.model in ("", _DEFAULT_MODEL):
            return DefaultEmbedder(_DEFAULT_MODEL)
        case "onnx":
            return OnnxEmbedder(choice.model)
        case "sentence-transformers":
            return TorchEmbedder(choice.model or _DEFAULT_TORCH_MODEL)
        case "none":
            return None


@lru_cache(maxsize=1)
def _loaded(embedder: Embedder) -> Any:
    try:
        return embedder.load()
    except Exception as error:  # the libraries share no narrower class
        raise UnusableModelError(
            f"The embedding model {embedder.model} cannot be loaded, so words alone are used; "
            "delete it from Hugging Face's cache to download it again, or choose another."
        ) from error
