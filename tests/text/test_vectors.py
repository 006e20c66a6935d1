from dataclasses import replace

import huggingface_hub
import numpy as np
import pytest

from ckm_desktop.app.workers import WorkerPool
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.job import InProcess, Job
from ckm_desktop.core.settings import EmbedderChoice, Settings
from ckm_desktop.notebook.embeddings import WORDS_ALONE
from ckm_desktop.text import embedders
from tests.support.builders import paper
from tests.support.embedding import use_model
from tests.support.loopback import LoopbackServer

TEXTS = ["Shrinking neural networks", "Pruning and quantising deep models", "Coral reef bleaching"]


class Counting(InProcess):
    texts = 0

    def run(self, job, function, texts):
        self.texts += len(texts)
        return function(texts)


class Hub(LoopbackServer):
    status, requests = 503, 0

    def respond(self, path, parameters, headers):
        self.requests += 1
        return self.status, b"", {}


def choose(workspace, *choice):
    workspace.notebook.preferences.save_settings(Settings(embedder=EmbedderChoice(*choice)))
    return workspace.vectors


def point_hub_at(monkeypatch, origin):
    monkeypatch.setattr(huggingface_hub, "hf_hub_url", lambda *names, **_: f"{origin}/{names[-1]}")


def test_the_default_model_knows_meaning(workspace):
    vectors = use_model(workspace).of_texts(TEXTS, Job())
    assert vectors.dtype == np.float32
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1)
    assert vectors[0] @ vectors[1] > 0.3 > vectors[0] @ vectors[2]


def test_both_back_ends_agree_but_keep_separate_vectors(workspace):
    pytest.importorskip("sentence_transformers")
    onnx = use_model(workspace).of_texts(TEXTS, Job())
    torch = use_model(workspace, "sentence-transformers").of_texts(TEXTS, Job())
    assert (onnx * torch).sum(axis=1).min() > 0.95
    assert not np.array_equal(onnx, torch)


def test_a_vector_depends_on_neither_its_batch_nor_the_cache_nor_the_process(workspace):
    together = use_model(workspace).of_texts(TEXTS, Job())
    assert np.array_equal(workspace.vectors.of_texts(TEXTS, Job()), together)
    workspace.notebook.database.execute("delete from vectors")
    workspace.compute = WorkerPool()
    alone = workspace.vectors.of_texts(TEXTS[:1], Job())
    workspace.compute.close()
    assert np.array_equal(alone[0], together[0])


def test_only_new_or_changed_text_is_embedded(workspace):
    use_model(workspace)
    workspace.compute = counting = Counting()
    workspace.vectors.of_papers([paper(1), paper(2), paper(2)], Job())
    workspace.vectors.of_papers([paper(1), replace(paper(2), abstract="Found later.")], Job())
    assert counting.texts == 3


def test_words_past_the_first_128_tokens_count(workspace):
    start = "reward " * 150
    first, second = use_model(workspace).of_texts([start, start + "coral reef " * 40], Job())
    assert first @ second < 0.95


def test_no_texts_give_no_rows(workspace):
    assert use_model(workspace).of_texts([], Job()).shape == (0, 384)


def test_without_a_model_there_are_no_vectors(workspace):
    assert workspace.vectors.of_texts(TEXTS, Job()) is None
    assert choose(workspace, "onnx", "nobody/absent").of_papers([paper()], Job()) is None
    assert not choose(workspace, "onnx", "not a / name!").ready


def test_a_failed_download_is_one_request_and_is_not_repeated(workspace, monkeypatch):
    hub = Hub()
    hub._server.RequestHandlerClass.do_HEAD = hub._server.RequestHandlerClass.do_GET
    point_hub_at(monkeypatch, hub.origin)
    jobs = Job(), Job()
    assert [choose(workspace, "onnx", "nobody/absent").ensure(job) for job in jobs] == [False] * 2
    hub.close()
    assert hub.requests == 1
    assert "did not supply" in jobs[0].progress.notices[1]
    assert jobs[1].progress.notices == (WORDS_ALONE,)


def test_the_default_model_is_announced_pinned_and_fetched_without_a_login(workspace, monkeypatch):
    job, asked = Job(), []

    def record(*_, token, revision=None, **__):
        assert "from Hugging Face" in job.progress.announcement
        asked.append((token, revision))

    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", record)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", record)
    choose(workspace, "onnx").download(job)
    assert asked == [(False, None), *[(False, "751bff37182d3f1213fa05d7196b954e230abad9")] * 2]


def test_a_download_without_a_network_names_the_cure(workspace, monkeypatch, refusing_url):
    point_hub_at(monkeypatch, refusing_url)
    with pytest.raises(CkmError, match="check the network"):
        choose(workspace, "onnx", "nobody/absent").download(Job())


def test_the_second_back_end_says_how_to_install_it(workspace, monkeypatch):
    monkeypatch.setattr(embedders, "find_spec", lambda _: None)
    with pytest.raises(CkmError, match="`torch` extra"):
        choose(workspace, "sentence-transformers").download(Job())


def test_a_damaged_model_leaves_words_to_rank_by(workspace, tmp_path):
    (tmp_path / "onnx").mkdir()
    for name in embedders.OnnxEmbedder.files:
        (tmp_path / name).write_text("damaged")
    job = Job()
    assert choose(workspace, "onnx", str(tmp_path)).of_texts(TEXTS, job) is None
    assert "cannot be loaded" in job.progress.notices[0]


def test_only_the_default_model_reads_just_a_papers_opening():
    item = replace(
        paper(), title="On Pruning", abstract="We prune the state-of-the-art nets. " * 50
    )
    default, other = (
        embedders.embedder_for(EmbedderChoice("onnx", model)) for model in ("", "our/own-model")
    )
    assert item.text.startswith(default.paper_text(item))
    assert len(default.paper_text(item).split()) == 2 + embedders.OPENING_WORDS
    assert other.paper_text(item) == item.text
    assert default.name != embedders.OnnxEmbedder(default.model).name  # or their vectors would mix
