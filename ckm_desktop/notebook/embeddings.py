"""Embeddings of papers and texts, made on demand and cached in the notebook."""

import hashlib
import time
from collections.abc import Iterable

import numpy as np

from ckm_desktop.core.errors import CancelledError, CkmError
from ckm_desktop.core.job import Compute, Job
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.settings import EmbedderChoice
from ckm_desktop.notebook.vectors import Key, VectorStore
from ckm_desktop.text.embedders import Matrix, UnusableModelError, embedder_for

WORDS_ALONE = "No embedding model is downloaded, so ranking uses words alone."

_BATCH = 32
_RETRY_SECONDS = 3600


class Vectors:
    def __init__(self, store: VectorStore, choice: EmbedderChoice, compute: Compute) -> None:
        self._store = store
        self._embedder = embedder_for(choice)
        self._compute = compute

    @property
    def model(self) -> str:
        """The name that the stored vectors carry; empty when embeddings are off."""
        return self._embedder.name if self._embedder else ""

    @property
    def ready(self) -> bool:
        """Whether the model is on disk."""
        return self._embedder is not None and self._embedder.ready

    def download(self, job: Job) -> None:
        if self._embedder is None:
            raise CkmError("Embeddings are turned off; choose a back end in Settings first.")
        job.announce(
            f"Downloading the embedding model {self._embedder.model} from Hugging Face, once. "
            "None of your text is sent."
        )
        job.report("Downloading the embedding model")
        self._compute.run(job, self._embedder.download)

    def ensure(self, job: Job) -> bool:
        """Download the model on first need. After a failure, wait an hour to try again."""
        if self._embedder is None or self.ready:
            return self.ready
        if abs(time.time() - self._store.last_failure(self.model)) > _RETRY_SECONDS:
            try:
                self.download(job)
            except CancelledError:
                raise
            except CkmError as error:
                self._store.record_failure(self.model, time.time())
                job.notice(str(error))
        if not (ready := self.ready):
            job.notice(WORDS_ALONE)
        return ready

    def of_papers(self, papers: Iterable[Paper], job: Job) -> Matrix | None:
        """A unit row for each paper, or None without a model."""
        return self._of(list(papers), job)

    def of_texts(self, texts: Iterable[str], job: Job) -> Matrix | None:
        """A unit row for each text, or None without a model."""
        return self._of(list(texts), job)

    def _of(self, items: list[Paper | str], job: Job) -> Matrix | None:
        if (embedder := self._embedder) is None or not self.ready:
            return None
        if not items:
            blank = self.of_texts([""], job)  # shows the model's width
            return None if blank is None else blank[:0]
        keys = list(map(key_of, items))
        known = self._store.known(self.model, {key[0] for key in keys})
        texts = {
            key: item if isinstance(item, str) else embedder.paper_text(item)
            for key, item in zip(keys, items, strict=True)
            if key not in known
        }
        missing = list(texts)
        for start in range(0, len(missing), _BATCH):
            if len(missing) > _BATCH:
                job.report("Embedding", start, len(missing))
            batch = missing[start : start + _BATCH]
            try:
                rows = self._compute.run(job, embedder.embed, [texts[key] for key in batch])
            except UnusableModelError as error:
                job.notice(str(error))
                return None
            fresh = dict(zip(batch, map(bytes, rows.astype("<f2")), strict=True))
            self._store.add(self.model, fresh)
            known |= fresh
        # Fresh vectors take the cached ones' path, so no result depends on what was cached.
        return unpack([known[key] for key in keys])


def unpack(stored: list[bytes]) -> Matrix:
    """Stored vectors as unit rows."""
    rows = np.frombuffer(b"".join(stored), "<f2").reshape(len(stored), -1).astype(np.float32)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return rows


def key_of(item: Paper | str) -> Key:
    """Under which its vector is cached."""
    return (digest(item), "") if isinstance(item, str) else (digest(item.text), item.id)


def digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()
