import json
import lzma
from datetime import date

import pytest

from ckm_desktop.core.errors import CancelledError, CkmError
from ckm_desktop.core.job import Job
from ckm_desktop.library import importing
from ckm_desktop.library.formats.files import CHUNK, LARGEST_BIBLIOGRAPHY
from tests.support.builders import paper
from tests.support.pdfs import pdf


def corpus(count=2, **fields):
    records = (
        {
            "id": f"2401.{number:05}",
            "title": f"Rewards, part {number}",
            "abstract": r"We bound $\alpha$.",
            "authors": "Author One, Writer Two",
            "categories": "cs.CL cs.LG",
            "published": "2024-01-15",
            "date_precision": "day",
            "text_version": 1,
            **fields,
        }
        for number in range(count)
    )
    return "".join(json.dumps(record) + "\n" for record in records).encode()


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.xz", "a.json"])
def test_the_corpus_imports_once_and_unchanged(ckm, write, name):
    path = write(name, lzma.compress(corpus()) if name.endswith("xz") else corpus())
    assert ckm.json("import", path) == {"added": 2, "merged": 0, "skipped": []}
    assert ckm.json("import", path) == {"added": 0, "merged": 2, "skipped": []}
    first = min(ckm.json("papers"), key=lambda paper: paper["id"])
    assert (first["id"], first["published"]) == ("2401.00000", "2024-01-15")
    assert (first["abstract"], first["text_version"]) == (r"We bound $\alpha$.", 1)
    assert first["authors"] == ["Author One", "Writer Two"]


def test_a_month_is_dated_by_its_last_day(bring):
    _, [found] = bring("a.jsonl", corpus(1, date_precision="month"))
    assert (found.published, found.precision) == (date(2024, 1, 31), "month")


def test_bad_lines_are_named(bring):
    lines = b"\xef\xbb\xbf" + corpus(1) + b'\r\n{"id": "cut\n' + corpus(1, title=" ")
    report, _ = bring("a.jsonl", lines + corpus(1, title=[1]) + corpus(1, abstract="x" * 50_001))
    assert report.added == 1
    assert report.skipped == [
        "a.jsonl, line 3: it is not a JSON object in UTF-8",
        "a.jsonl, line 4: it has no title",
        "a.jsonl, line 5: its “title” has the wrong kind of value",
        "a.jsonl, line 6: its abstract is longer than 50,000 characters",
    ]


def doubling_strings():
    strings = "".join(f"@string{{s{n + 1} = s{n} # s{n}}}\n" for n in range(60))
    return f'@string{{s0 = "ha"}}\n{strings}@misc{{a, title = s60}}'


REFUSED = {
    "empty.bib": (lambda: "", "is not a list of papers"),
    "notes.txt": (lambda: "Buy milk.\n", "is not a list of papers"),
    "prices.csv": (lambda: "title,price\nChair,20\n", "is not a list of papers"),
    "picture.ris": (lambda: b"\x89PNG\r\n\x1a\n\xff", "is not UTF-8"),
    "latin.bib": (lambda: "@misc{a, title={Naïve}}".encode("latin-1"), "is not UTF-8"),
    "package.json": (lambda: '{"name": "x"}', "holds no papers"),
    "cut.json": (lambda: '[\n{"id": "a", "title": "T', "not valid JSON at line 2"),
    "log.jsonl": (lambda: '{"level": 1}\n' * 20_000, "unreadable entries"),
    "deep.json": (lambda: "[" * 100_000, "nested too deeply"),
    "deep.jsonl": (lambda: corpus() + b'{"a":' * 10_000, "nested too deeply"),
    "deep.bib": (lambda: "@misc{a, title=" + "{" * 10_000, "nested too deeply"),
    "laughs.bib": (doubling_strings, "expands"),
    "plain.xz": (corpus, "not an xz file"),
    "cut.xz": (lambda: lzma.compress(corpus(2000))[:-40], "is damaged"),
    "line.xz": (lambda: lzma.compress(corpus() + b"0" * 2**21, preset=0), "over 1 MB on line 3"),
    "blank.xz": (lambda: lzma.compress(b"\n" * 2**21, preset=0), "expands"),
    "bomb.xz": (lambda: lzma.compress(corpus(1, abstract="x" * 40_000) * 50) * 500, "expands"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_wrong_file_is_refused_and_nothing_changes(ckm, write, name):
    content, cause = REFUSED[name]
    message = ckm.error("import", write("good.jsonl", corpus()), write(name, content()))
    assert name in message
    assert cause in message
    assert ckm.json("papers") == []


def test_oversized_and_missing_files_and_folders_are_refused(ckm, tmp_path):
    with (tmp_path / "huge.bib").open("wb") as file:
        file.truncate(LARGEST_BIBLIOGRAPHY + 1)
    assert "larger than 100 MB" in ckm.error("import", tmp_path / "huge.bib")
    assert "There is no file" in ckm.error("import", tmp_path / "gone.bib")
    assert "is not a file" in ckm.error("import", tmp_path)


def test_a_cancelled_import_is_finished_by_the_next(bring, notebook):
    job = Job(lambda progress: progress.done and job.cancel())
    with pytest.raises(CancelledError):
        bring("a.jsonl", corpus(3 * CHUNK), job)
    assert notebook.papers.count() == 2 * CHUNK
    assert notebook.database.value("pragma synchronous") == 2
    report, _ = bring("a.jsonl", corpus(3 * CHUNK))
    assert (report.added, report.merged) == (CHUNK, 2 * CHUNK)
    assert len(set(report.seeds)) == importing.MOST_SEEDS


def test_only_missing_abstracts_are_looked_up(bring, looked_up):
    bring("a.bib", "@misc{a, title={A}, eprint={2401.00001}}\n@misc{b, title={B}, abstract={Yes.}}")
    assert looked_up == ["2401.00001"]


def test_an_abstract_is_found_online_and_not_missed_offline(
    ckm, write, monkeypatch, arxiv_server, refusing_url
):
    path = write("a.bib", "@misc{a, title={A}, eprint={2401.00001}}")
    with monkeypatch.context() as offline:
        offline.setenv("CKM_ARXIV_URL", refusing_url)
        assert ckm.json("import", path) == {"added": 1, "merged": 0, "skipped": []}
    arxiv_server.papers = [paper(1)]
    ckm.json("import", path)
    [found] = ckm.json("papers")
    assert (found["abstract"], found["published"]) == (paper(1).abstract, "2024-01-15")


def test_a_pdf_is_added_once(ckm, write, arxiv_server):
    path = write("a.pdf", pdf("Reward ensembles", "Abstract", "We ensemble five models. " * 30))
    assert ckm.json("import", path, path) == {"added": 1, "merged": 1, "skipped": []}


def test_a_bad_pdf_is_refused_alone_and_skipped_in_company(workspace, write):
    bad = write("a.pdf", b"not a PDF")
    with pytest.raises(CkmError, match=r"a\.pdf"):
        importing.import_files(workspace, [bad], Job())
    report = importing.import_files(workspace, [bad, write("a.jsonl", corpus())], Job())
    assert (report.added, len(report.skipped)) == (2, 1)


def test_an_import_seeds_a_new_or_existing_topic(ckm, write, notebook):
    for count in (2, 3):
        ckm.json("import", write("a.jsonl", corpus(count)), "--topic", "reward models")
        [topic] = notebook.topics.visible()
        assert len(notebook.reading.votes(topic.id)) == count
