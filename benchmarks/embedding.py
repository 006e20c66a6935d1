"""The ONNX embedder against the same model in sentence-transformers on PyTorch.

Each embeds up to 25 papers of each public reading list, and ranks them all by each list's name. The
default reads each paper's opening; the other two read the whole text, to show what that saves.
"""

import os
import time

import numpy as np

from benchmarks.ranking import average_precision, corpus_records, reading_lists
from benchmarks.thresholds import at_least, require
from ckm_desktop.core.settings import EmbedderChoice
from ckm_desktop.text.embedders import OnnxEmbedder, embedder_for
from tests.support.builders import paper

PAPERS_PER_LIST = 25
LEAST_SPEED_UP = 3


def unit_vectors(embedder, texts):
    rows = embedder.embed(texts)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def main():
    import torch

    torch.set_num_threads(os.cpu_count())
    lists = reading_lists()
    wanted = {key for item in lists for key in item["relevant"][:PAPERS_PER_LIST]}
    records = [record for record in corpus_records("2025") if record["id"] in wanted]
    ids = np.array([record["id"] for record in records])
    papers = [paper(title=each["title"], abstract=each["abstract"]) for each in records]
    default = embedder_for(EmbedderChoice())
    embedders = {
        "sentence-transformers": embedder_for(EmbedderChoice("sentence-transformers")),
        "ONNX, whole text": OnnxEmbedder(default.model),
        "ONNX, opening": default,
    }
    print(f"{f'{len(papers)} papers':22} {'Papers/s':>9} {'Times':>6} {'Precision':>10}")
    speeds = []
    for label, embedder in embedders.items():
        if not embedder.ready:
            embedder.download()
        names = unit_vectors(embedder, [item["topic"] for item in lists])  # also loads the model
        start = time.perf_counter()
        vectors = unit_vectors(embedder, list(map(embedder.paper_text, papers)))
        speeds.append(len(papers) / (time.perf_counter() - start))
        precision = np.mean(
            [
                average_precision(ids[np.argsort(-cosines)], wanted.intersection(item["relevant"]))
                for item, cosines in zip(lists, names @ vectors.T, strict=True)
            ]
        )
        print(f"{label:22} {speeds[-1]:9.1f} {speeds[-1] / speeds[0]:6.1f} {precision:10.3f}")
    require(
        [at_least("The default's speed, times PyTorch", speeds[-1] / speeds[0], LEAST_SPEED_UP)]
    )


if __name__ == "__main__":
    main()
