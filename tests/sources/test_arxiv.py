import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from itertools import pairwise

import pytest

from ckm_desktop.core.dates import DAY, Span
from ckm_desktop.core.errors import CancelledError, CkmError, SourceError
from ckm_desktop.core.job import Job
from ckm_desktop.sources import Sources, arxiv_api, web
from ckm_desktop.text.query import parse_query
from tests.support.arxiv_server import FAULTS
from tests.support.builders import paper
from tests.support.shared import SHARED, needs_shared

QUERY = parse_query("reward")
YEAR = Span(date(2024, 1, 1), date(2024, 12, 31))


def scanned(job=None):
    return [p for page in Sources().arxiv.scan(QUERY, YEAR, job or Job()) for p in page.papers]


def test_a_record_arrives_whole_with_its_whitespace_collapsed(arxiv_server):
    details = {"authors": ("Author One",), "categories": ("cs.CL", "cs.LG")}
    arxiv_server.papers = [paper(1, "Reward\n  <b>models</b>", " One.\n Two. ", **details)]
    assert scanned() == [paper(1, "Reward <b>models</b>", "One. Two.", **details)]
    assert arxiv_server.requests[0]["headers"]["Accept"] == "application/atom+xml"


@pytest.mark.parametrize("fault", FAULTS)
def test_a_passing_fault_is_retried(arxiv_server, fault):
    arxiv_server.papers = [paper(1), paper(2)]
    arxiv_server.faults.append(fault)
    assert scanned() == arxiv_server.papers
    assert len(arxiv_server.requests) == 2


@pytest.mark.parametrize(
    ("fault", "sentence", "requests"),
    [
        ("429", "limiting requests", 4),
        ("406", "limiting requests", 4),
        ("empty", "incomplete answer", 4),
        ("html", "sign in", 4),
        ("hang", "did not answer in time", 2),
        ("400", r"rejected the request \(bad field\)", 1),
        ("403", "refused", 1),
    ],
)
def test_a_lasting_fault_is_one_sentence(arxiv_server, monkeypatch, fault, sentence, requests):
    if fault == "hang":
        monkeypatch.setattr(web, "SILENCE_SECONDS", 0.2)
    arxiv_server.papers = [paper(1)]
    arxiv_server.faults.extend([fault] * 10)
    with pytest.raises(SourceError, match=sentence):
        scanned()
    assert len(arxiv_server.requests) == requests


def test_no_network_is_neither_retried_nor_paced(offline, monkeypatch):
    monkeypatch.setenv("CKM_ARXIV_PACE", "3")
    monkeypatch.setattr(Job, "sleep", lambda *_: pytest.fail("waited"))
    for _ in range(2):
        with pytest.raises(SourceError, match="arXiv cannot be reached; check your network"):
            scanned()


def test_a_long_retry_after_ends_the_attempts(arxiv_server, monkeypatch):
    replies = [(503, b"", {"Retry-After": 3600})]
    monkeypatch.setattr(arxiv_server, "respond", lambda *_: replies.pop())
    with pytest.raises(SourceError, match="limiting requests"):
        scanned()


def test_cancel_does_not_wait_for_a_silent_server(arxiv_server, monkeypatch):
    job, answered = Job(), threading.Event()

    def cancel_and_hang(*_):
        job.cancel()
        arxiv_server.closing.wait(20)
        answered.set()

    monkeypatch.setattr(arxiv_server, "respond", cancel_and_hang)
    with pytest.raises(CancelledError):
        scanned(job)
    assert not answered.is_set()


def test_threads_and_processes_share_one_pace(arxiv_server, monkeypatch):
    monkeypatch.setenv("CKM_ARXIV_PACE", "0.15")
    ask = (
        "from ckm_desktop.sources import Sources; from ckm_desktop.core.job import Job;"
        "arxiv = Sources().arxiv; print(flush=True);"
        "[arxiv.by_ids(['2401.00001'], Job()) for _ in 'ab']"
    )
    with subprocess.Popen([sys.executable, "-c", ask], stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda _: scanned(), range(3)))
    times = [request["time"] for request in arxiv_server.requests]
    assert len(times) == 5
    assert min(later - earlier for earlier, later in pairwise(times)) > 0.14


def test_the_pace_of_arxiv_itself_cannot_be_changed(monkeypatch):
    monkeypatch.delenv("CKM_ARXIV_URL")
    monkeypatch.setenv("CKM_ARXIV_PACE", "0")
    assert Sources().arxiv._service._pace.seconds == 3


def test_a_malformed_address_is_explained(monkeypatch):
    monkeypatch.setenv("CKM_ARXIV_URL", "localhost/api")
    with pytest.raises(CkmError, match="not a web address"):
        Sources().arxiv.by_ids([], Job())


def test_paging_by_date_stays_under_the_limit_and_repeats_nothing(arxiv_server, monkeypatch):
    monkeypatch.setattr(arxiv_api, "PAGE_SIZE", 4)
    monkeypatch.setattr(arxiv_api, "PAGING_LIMIT", 12)
    days = [0, 1, 1, *[2] * 9, *range(3, 20)]
    arxiv_server.papers = [paper(n, published=YEAR.start + DAY * day) for n, day in enumerate(days)]
    arxiv_server.faults.extend(["ok", "zero"])
    assert scanned() == arxiv_server.papers


def test_a_day_beyond_the_paging_limit_is_refused(arxiv_server, monkeypatch):
    monkeypatch.setattr(arxiv_api, "PAGE_SIZE", 2)
    monkeypatch.setattr(arxiv_api, "PAGING_LIMIT", 4)
    arxiv_server.papers = [paper(n) for n in range(9)]
    with pytest.raises(SourceError, match="narrow the query"):
        scanned()


def test_an_id_that_arxiv_would_reject_does_not_spoil_the_others(arxiv_server):
    arxiv_server.papers = [paper(1)]
    assert Sources().arxiv.by_ids(["2401.0001", "2401.00001", "2401.00002"], Job()) == [paper(1)]
    assert arxiv_server.requests[0]["id_list"] == "2401.00001,2401.00002"


@pytest.mark.parametrize(
    ("comment", "withdrawn"),
    [
        ("This paper has been withdrawn by the author due to an error in Lemma 2", True),
        ("arXiv admin note: This version has been removed and this submission is withdrawn", True),
        ("Withdrawn: the results do not replicate", True),
        ("We would like to withdraw this paper from arXiv", True),
        ("The authors have decided to retract it", True),
        ("Withdrawn from ICLR 2024; 12 pages", False),
        ("This paper was withdrawn from the conference and extended", False),
        ("Supersedes the withdrawn arXiv:2301.00001", False),
        ("We study withdrawal symptoms; 9 pages", False),
    ],
)
def test_a_withdrawal_is_read_from_the_comment(comment, withdrawn):
    assert arxiv_api.says_withdrawn(comment, "We study reward models.") is withdrawn


@needs_shared
@pytest.mark.parametrize(
    ("name", "key", "categories"),
    [
        ("old_style_id", "quant-ph/0201082", ("quant-ph", "cs.PL")),
        ("title_is_zero", "2104.12255", ("cs.CR",)),
        ("collaboration_author", "1207.7214", ("hep-ex",)),
    ],
)
def test_recorded_feeds_are_read(arxiv_server, monkeypatch, name, key, categories):
    body = (SHARED / "services" / "arxiv" / f"{name}.xml").read_bytes()
    monkeypatch.setattr(arxiv_server, "respond", lambda *_: (200, body, {}))
    [found] = Sources().arxiv.by_ids([key], Job())
    assert (found.id, found.categories, found.withdrawn) == (key, categories, False)
    assert "\n" not in found.abstract
