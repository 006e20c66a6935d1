"""A new source or provider is one new module and one edited file, tried on a copy of the app."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.model_server import ModelServer

ROOT = Path(__file__).parents[1]

SOURCE = """
from datetime import date

from ckm_desktop.core.paper import Paper
from ckm_desktop.sources.catalogue import ResultPage

PAPERS = [
    Paper("doi:10.1/1", "Glacier melt", "We measure the ice.", date(2024, 3, 1), doi="10.1/1"),
    Paper("doi:10.1/2", "Rivers", "A glacier feeds them.", date(2024, 3, 2), doi="10.1/2"),
]


class Archive:
    name = "Archive"

    def top(self, query, span, order, limit, job):
        return next(self.scan(query, span, job))

    def scan(self, query, span, job):
        papers = [paper for paper in PAPERS if paper.published in span]
        yield ResultPage(papers, [paper.published for paper in papers], 0)


def connect(service, all_fields):
    return Archive()
"""

PROVIDER = """
from dataclasses import replace

from ckm_desktop.core.settings import Role
from ckm_desktop.llm.dialect import COMMON
from ckm_desktop.llm.openai import ChatCompletions
from ckm_desktop.llm.provider import Descriptor

DESCRIPTOR = Descriptor(
    name="Acme",
    adapter=lambda choice, key: ChatCompletions(replace(choice, base_url="{url}/v1"), key),
    key_variables=("ACME_API_KEY",),
    context=32_000,
    concessions=COMMON,
    default_models=dict.fromkeys(Role, "acme-1"),
)
"""


@pytest.fixture
def package(tmp_path, workspace):
    copy = shutil.copytree(ROOT / "ckm_desktop", tmp_path / "copy" / "ckm_desktop")
    for data in ("prompts", "resources"):
        shutil.copytree(ROOT / data, copy / data, dirs_exist_ok=True)
    return copy


def add_after(path, anchor, line):
    text = path.read_text(encoding="utf-8")
    assert text.count(anchor) == 1
    path.write_text(text.replace(anchor, f"{anchor}\n    {line}"), encoding="utf-8")


def run(package, *arguments):
    command = [sys.executable, "-m", "ckm_desktop", *arguments, "--json"]
    result = subprocess.run(
        command, cwd=package.parent, input=b"", capture_output=True, check=False
    )
    assert result.returncode == 0, result.stderr.decode()
    return json.loads(result.stdout)


def test_a_source_takes_two_files(package, notebook, monkeypatch, refusing_url):
    registry = package / "core" / "source.py"
    add_after(registry, "class Source(StrEnum):", 'ARCHIVE = "archive"')
    descriptor = f'Source.ARCHIVE: OnlineSource("Archive", "archive", "{refusing_url}", 0),'
    add_after(registry, "ONLINE_SOURCES = {", descriptor)
    (package / "sources" / "archive.py").write_text(SOURCE, encoding="utf-8")
    monkeypatch.setenv("CKM_ARCHIVE_URL", refusing_url)

    options = ["--source", "archive", "--query", "ti:glacier", "--since", "2024-02-01"]
    run(package, "topic", "add", "Glaciers", *options)
    run(package, "run", "Glaciers", "--until", "2024-03-31")

    assert [paper.title for paper in notebook.papers.of_topic(1)] == ["Glacier melt"]


def test_a_provider_takes_two_files(package, monkeypatch):
    add_after(package / "core" / "settings.py", "class Provider(StrEnum):", 'ACME = "acme"')
    monkeypatch.setenv("ACME_API_KEY", "planted")
    with ModelServer(lambda _: {"ready": True}) as server:
        (package / "llm" / "acme.py").write_text(PROVIDER.format(url=server.url), encoding="utf-8")
        engines = run(package, "engine", "use", "recommended")
        assert run(package, "engine", "choose", "acme") == engines

    assert {(engine["provider"], engine["model"]) for engine in engines} == {("acme", "acme-1")}
    assert {call.headers["authorization"] for call in server.calls} == {"Bearer planted"}
