"""A fitted forecaster on disk, as plain arrays: unlike a pickle, the file cannot carry code."""

import json
import os
import threading
import zipfile
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter
from scipy import sparse

from ckm_desktop.domain.concept import Concept
from ckm_desktop.domain.forecast import Method
from ckm_desktop.forecast.graph import Graph
from ckm_desktop.forecast.logistic import Calibration
from ckm_desktop.forecast.model import Calibrated, Forecaster
from ckm_desktop.forecast.relations import RelationModel
from ckm_desktop.forecast.snapshot import Snapshot
from ckm_desktop.forecast.vocabulary import Vocabulary

_PARTS = {
    part.__name__: part
    for part in (Forecaster, Graph, Snapshot, Calibrated, Calibration, RelationModel)
}
_CONCEPTS = TypeAdapter(tuple[Concept, ...])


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
