"""The forecaster for a topic or the whole library as of a day, refitted when its papers change."""

import hashlib
import json
import os
import threading
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter
from scipy import sparse

from ckm_desktop.core.dates import Span
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.forecast import LEAST_POSITIVES, Concept, ConceptEdits, Method, StatedFact
from ckm_desktop.core.job import Job
from ckm_desktop.core.strings import counted
from ckm_desktop.core.topic import Topic
from ckm_desktop.forecast import questions
from ckm_desktop.forecast.graph import Graph, read_oldest_first
from ckm_desktop.forecast.logistic import Calibration
from ckm_desktop.forecast.model import Calibrated, Forecaster, fit
from ckm_desktop.forecast.record import issue, paper_ids
from ckm_desktop.forecast.relations import RelationModel
from ckm_desktop.forecast.snapshot import Snapshot
from ckm_desktop.forecast.vocabulary import Vocabulary
from ckm_desktop.notebook.forecasts import StoredPapers
from ckm_desktop.workspace import Workspace

_PARTS = {
    part.__name__: part
    for part in (Forecaster, Graph, Snapshot, Calibrated, Calibration, RelationModel)
}
_CONCEPTS = TypeAdapter(tuple[Concept, ...])

_VERSION = 8  # of what a fit computes; raising it retires every cached model
_ISSUED = 25  # from each list, to be settled later


@dataclass(frozen=True)
class FittedForecaster:
    """A model with the topic, day and papers that it was fitted to."""

    topic: Topic | None
    as_of: date
    papers: int
    digest: str  # of all that the model was fitted to
    model: Forecaster | None  # None if the papers share too few concepts

    @property
    def fitted(self) -> Forecaster:
        if self.model is None:
            raise CkmError(self.basis)
        return self.model

    @property
    def calibrated(self) -> bool:
        return bool(self.model and self.model.calibrated)

    @property
    def basis(self) -> str:
        """What the forecasts rest on, and what their numbers mean."""
        model, papers = self.model, counted(self.papers, "paper")
        if not self.papers:
            return f"There is no paper through {self.as_of} to forecast from; fetch or import some."
        if model is None:
            return f"Too few concepts recur in {papers} through {self.as_of}; add more papers."
        size = f"{papers}, {counted(model.snapshot.size, 'concept')}."
        if not model.calibrated:
            return (
                f"{size} Ranks only: probabilities need more than {model.months} months of papers,"
                f" in which at least {LEAST_POSITIVES} links formed."
            )
        meaning = (
            f"{size} A probability is the chance that a paper here names both concepts within"
            f" {model.months} months, not that a claim is true."
        )
        if model.method is Method.POPULARITY:
            meaning += " Popularity alone did better than the model here, so it is used instead."
        return meaning


def current_forecaster(
    workspace: Workspace, topic: Topic | None, as_of: date, job: Job, months: int | None = None
) -> FittedForecaster:
    saved = saved_forecaster(workspace, topic, as_of, months)
    return saved or fit_forecaster(workspace, topic, as_of, job, months)


def saved_forecaster(
    workspace: Workspace,
    topic: Topic | None,
    as_of: date,
    months: int | None = None,
    held: FittedForecaster | None = None,
) -> FittedForecaster | None:
    """None if it has to be fitted. `held` is returned if it is still current."""
    inputs = _Inputs(workspace, topic, as_of, months)
    if held and held.digest == inputs.digest:
        return inputs.forecaster(held.model)
    model = load(inputs.path, inputs.digest)
    return inputs.forecaster(model) if model or not inputs.ids else None


def fit_forecaster(
    workspace: Workspace, topic: Topic | None, as_of: date, job: Job, months: int | None = None
) -> FittedForecaster:
    """Fit afresh, and put the leading forecasts on record."""
    inputs = _Inputs(workspace, topic, as_of, months)
    job.report(f"Forecasting from {counted(len(inputs.ids), 'paper')}")
    papers = StoredPapers(workspace.notebook.database.path, inputs.ids, inputs.as_of)
    retrospective = inputs.as_of < workspace.today()
    if retrospective and (revised := workspace.notebook.forecasts.revised(inputs.ids)):
        job.notice(
            f"The text of {counted(revised, 'paper')} is from a later version,"
            f" which may postdate {inputs.as_of}."
        )
    model = workspace.compute.run(
        job, _fit_and_save, papers, inputs.edits, inputs.stated, months, inputs.path, inputs.digest
    )
    if model:
        leading = questions.likeliest(model, _ISSUED) + questions.surprising(model, _ISSUED)
        issue(workspace, topic, leading, inputs.as_of, model.months)
    return inputs.forecaster(model)


class _Inputs:
    def __init__(
        self, workspace: Workspace, topic: Topic | None, as_of: date, months: int | None
    ) -> None:
        notebook, today = workspace.notebook, workspace.today()
        self.topic, self.as_of = topic, min(as_of, today)
        self.ids = paper_ids(workspace, topic, Span(date.min, self.as_of))
        self.edits = notebook.concepts.edits()
        self.stated = notebook.concepts.stated(self.ids)
        versions = notebook.forecasts.versions(self.ids)
        described = (_VERSION, months, versions, notebook.concepts.edited(), self.stated)
        self.digest = hashlib.sha256(repr(described).encode()).hexdigest()
        # A look at the past does not displace today's model.
        name = f"forecast-{topic.id if topic else 'library'}{'-past' if as_of < today else ''}.npz"
        self.path = notebook.folder / "cache" / name

    def forecaster(self, model: Forecaster | None) -> FittedForecaster:
        return FittedForecaster(self.topic, self.as_of, len(self.ids), self.digest, model)


def _fit_and_save(
    papers: StoredPapers,
    edits: ConceptEdits,
    stated: Sequence[StatedFact],
    months: int | None,
    path: Path,
    digest: str,
) -> Forecaster | None:
    if model := fit(*read_oldest_first(papers, edits, stated), months):
        save(path, digest, model)
    return model


def save(path: Path, digest: str, model: Forecaster) -> None:
    """A cache that cannot be written only costs the next caller a fit."""
    arrays: dict[str, Any] = {}
    layout = json.dumps(_packed(model, arrays)).encode()
    draft = path.with_suffix(f".{os.getpid()}-{threading.get_ident()}.npz")
    with suppress(OSError):
        path.parent.mkdir(exist_ok=True)
        try:
            np.savez(draft, digest=digest, layout=np.frombuffer(layout, np.uint8), **arrays)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def load(path: Path, digest: str) -> Forecaster | None:
    """None if the file is missing, damaged, or was fitted to other papers."""
    with (
        suppress(OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile),
        path.open("rb") as file,
        np.load(file) as arrays,
    ):
        if arrays["digest"] == digest:
            model: Forecaster = _unpacked(json.loads(arrays["layout"].tobytes()), arrays)
            return model
    return None


def _packed(value: Any, arrays: dict[str, Any]) -> tuple[str, Any]:
    if (name := type(value).__name__) in _PARTS:
        return name, [_packed(getattr(value, field.name), arrays) for field in fields(value)]
    if isinstance(value, np.ndarray):
        arrays[key := str(len(arrays))] = value
        return "array", key
    if sparse.issparse(value):
        parts = [_packed(part, arrays) for part in (value.data, value.indices, value.indptr)]
        return "sparse", (parts, list(map(int, value.shape)))
    if isinstance(value, Vocabulary):
        return "vocabulary", _CONCEPTS.dump_python(value.concepts, mode="json")
    return "method" if isinstance(value, Method) else "plain", value


def _unpacked(packed: tuple[str, Any], arrays: Any) -> Any:
    kind, value = packed
    match kind:
        case "array":
            return arrays[value]
        case "sparse":
            parts = tuple(_unpacked(part, arrays) for part in value[0])
            return sparse.csr_array(parts, shape=tuple(value[1]))
        case "vocabulary":
            return Vocabulary(_CONCEPTS.validate_python(value))
        case "method":
            return Method(value)
        case "plain":
            return value
    return _PARTS[kind](*(_unpacked(field, arrays) for field in value))
