"""The ONNX embedder against the same model in sentence-transformers on PyTorch.

Both embed ten papers of each public reading list, and rank them all by each list's name.
"""

import os
import time

import numpy as np

from ckm_desktop.domain.settings import EmbedderChoice
from ckm_desktop.retrieval.embedders import embedder_for
from tests.benchmarks.ranking import average_precision, corpus_records, reading_lists

PAPERS_PER_LIST = 10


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
    texts = [f"{record['title']}. {record['abstract']}" for record in records]
    print(f"{f'{len(texts)} papers':22} {'Papers/s':>9} {'CPU ms each':>12} {'Precision':>10}")
    vectors, costs = [], []
    for backend in ("onnx", "sentence-transformers"):
        embedder = embedder_for(EmbedderChoice(backend))
        if not embedder.ready:
            embedder.download()
        names = unit_vectors(embedder, [item["topic"] for item in lists])  # also loads the model
        clock, processor = time.perf_counter(), time.process_time()
        vectors.append(unit_vectors(embedder, texts))
        clock, processor = time.perf_counter() - clock, time.process_time() - processor
        costs.append(np.array([clock, processor]))
        precision = np.mean(
            [
                average_precision(ids[np.argsort(-cosines)], wanted.intersection(item["relevant"]))
                for item, cosines in zip(lists, names @ vectors[-1].T, strict=True)
            ]
        )
        speed, cost = len(texts) / clock, 1000 * processor / len(texts)
        print(f"{backend:22} {speed:9.1f} {cost:12.1f} {precision:10.3f}", flush=True)
    by_clock, by_processor = costs[1] / costs[0]
    print(f"ONNX is {by_clock:.1f} times as fast, and {by_processor:.1f} times by processor time.")
    print(f"Mean cosine of a paper's two vectors: {np.prod(vectors, axis=0).sum(1).mean():.3f}")


if __name__ == "__main__":
    main()
