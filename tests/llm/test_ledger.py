"""Nothing is paid for twice, and the budget holds."""

import os
import subprocess
import sys
import threading
from datetime import date

import pytest

from ckm_desktop.app.settings import change_setting
from ckm_desktop.core.errors import CancelledError, ModelError
from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import Provider, Role
from ckm_desktop.llm import catalogue
from ckm_desktop.llm.failures import BudgetError, UnusableAnswerError
from ckm_desktop.notebook.calls import Call
from tests.llm.asking import in_turn, request
from tests.support.builders import add_topic
from tests.support.model_server import Fault

REQUESTS = [request(f"Paper {number}.") for number in range(12)]


def test_topics_share_answers_and_spending_outlives_them(connect, server, notebook):
    first, second = add_topic(notebook, "first"), add_topic(notebook, "second")
    connect(topic_id=first.id).ask(request(), Job())
    connect(topic_id=second.id).ask(request(), Job())
    assert [(row.topic, row.calls) for row in notebook.calls.spending()] == [("first", 1)]
    notebook.topics.delete(first.id)
    assert [(row.topic, row.calls) for row in notebook.calls.spending()] == [(None, 1)]
    connect().ask(request(sample=1), Job())
    connect(model="gpt-5.4-mini").ask(request(), Job())
    assert len(server.calls) == 3


def test_a_corrected_answer_is_reused(connect, server):
    server.answer = in_turn({"text": 3}, {"text": "three"})
    assert [connect().ask(request(), Job()).text for _ in range(2)] == ["three"] * 2
    assert len(server.calls) == 2
    assert "text: Input should be a valid string" in server.calls[1].material


def test_four_calls_at_once_and_answers_in_order(connect, server):
    together = threading.Barrier(4, timeout=20)

    def answer(call):
        together.wait()
        return Fault.refusal() if call.material == "Paper 5." else {"text": call.material}

    server.answer = answer
    job = Job()
    answers = connect().ask_all(REQUESTS, job, "Reading")
    assert isinstance(answers.pop(5), UnusableAnswerError)
    assert [a.text for a in answers] == [f"Paper {n}." for n in range(12) if n != 5]
    assert (job.progress.stage, job.progress.done) == ("Reading", 12)


def test_equal_requests_at_once_make_one_call(connect, server):
    assert len(connect().ask_all([request()] * 4, Job(), "Reading")) == 4
    assert len(server.calls) == 1


def test_no_requests_report_nothing(connect):
    job = Job()
    assert (connect().ask_all([], job, "Reading"), job.progress.stage) == ([], "")


def test_one_failure_keeps_the_other_answers(connect, server):
    healthy = server.answer
    server.answer = lambda c: Fault.spent_quota() if c.material == "Paper 2." else healthy(c)
    with pytest.raises(ModelError, match="credit"):
        connect().ask_all(REQUESTS, Job(), "Reading")
    server.answer = healthy
    connect().ask_all(REQUESTS, Job(), "Reading")
    assert len(server.calls) == len(REQUESTS) + 1


def test_cancel_leaves_a_hung_call_and_a_resumed_run_takes_its_answer(connect, server, provider):
    job, released = Job(), threading.Event()

    def answer(_):
        job.cancel()
        released.wait(20)
        return {"text": "late"}

    server.answer = answer
    with pytest.raises(CancelledError):
        connect(provider).ask_all([request()], job, "Reading")
    threading.Timer(0.1, released.set).start()
    assert connect(provider).ask(request(), Job()).text == "late"
    assert len(server.calls) == 1


def test_cancel_interrupts_the_wait_for_a_retry(connect, server):
    job = Job()

    def answer(_):
        threading.Timer(0.1, job.cancel).start()
        return Fault.http(429, headers={"Retry-After": "100"})

    server.answer = answer
    with pytest.raises(CancelledError):
        connect().ask(request(), job)
    assert len(server.calls) == 1


def test_a_killed_process_repeats_only_the_unanswered_call(connect, server):
    script = (
        "from ckm_desktop.workspace import Role, Workspace\n"
        "from ckm_desktop.core.job import Job\n"
        "from tests.llm.asking import request\n"
        "for n in range(3): Workspace().model(Role.EXTRACT).ask(request(f'Paper {n}.'), Job())"
    )
    healthy, model = server.answer, connect()
    server.answer = lambda c: (c.material == "Paper 2." and child.kill()) or healthy(c)
    child = subprocess.Popen([sys.executable, "-c", script], env=os.environ)
    assert child.wait(120) != 0
    server.answer = healthy
    model.ask_all(REQUESTS[:3], Job(), "Reading")
    assert [call.material[-2] for call in server.calls] == ["0", "1", "2", "2"]


def test_parallel_calls_never_exceed_the_budget(connect, server, workspace, notebook):
    server.answer = lambda call: {"text": "word " * (call.body["max_completion_tokens"] - 20)}
    change_setting(workspace, "monthly_budget", 0.002)
    with pytest.raises(BudgetError, match=r"budget of \$0.0020"):
        connect().ask_all(REQUESTS, Job(), "Reading")
    assert 0.001 < notebook.calls.spent(workspace.today()) <= 0.002
    change_setting(workspace, "monthly_budget", None)
    connect().ask_all(REQUESTS, Job(), "Reading")
    assert len(server.calls) == len(REQUESTS)


def test_a_spent_budget_still_allows_saved_and_local_answers(connect, server, workspace):
    connect().ask(request(), Job())
    change_setting(workspace, "monthly_budget", 0)
    connect().ask(request(), Job())
    connect("compatible").ask(request(), Job())
    with pytest.raises(BudgetError):
        connect().ask(request("New."), Job())
    assert len(server.calls) == 2


def test_a_hold_ends_with_its_time_or_its_month(notebook):
    def reserve(day, seconds):
        return notebook.calls.reserve(Call("", None, Role.JUDGE, "m", day), 0.6, 1.0, seconds)

    assert reserve(date(2025, 1, 1), -1)
    assert reserve(date(2025, 1, 31), 100)
    assert not reserve(date(2025, 1, 1), 100)
    assert reserve(date(2025, 2, 1), 100)
    assert notebook.calls.spending() == []


def test_cached_input_is_billed_at_its_own_prices(connect, server):
    choice = {"finish_reason": "stop", "message": {"content": '{"text": ""}'}}
    details = {"cached_tokens": 6000, "cache_write_tokens": 2000}
    usage = {"prompt_tokens": 10_000, "completion_tokens": 1000, "prompt_tokens_details": details}
    server.answer = lambda _: Fault.http(200, {"choices": [choice], "usage": usage})
    job = Job()
    connect(model="gpt-6-luna").ask(request(), job)
    millionths = 2000 * 0.10 + 6000 * 0.01 + 2000 * 0.125 + 1000 * 0.50
    assert job.progress.cost == pytest.approx(millionths / 1e6)


def test_an_unknown_model_counts_at_the_assumed_price_until_one_is_given(connect, ckm, workspace):
    job, model = Job(), connect(model="unheard-of")
    assert model.price(1_000_000, 100_000) == 7.5
    model.ask(request(), job)
    assert "counts at $5.00 in and $25.00 out" in job.progress.notices[0]
    (row,) = workspace.notebook.calls.spending()
    assumed = (5 * row.input_tokens + 25 * row.output_tokens) / 1e6
    assert (row.cost, job.progress.cost) == pytest.approx((assumed, assumed))
    assert "1 call at an assumed price" in ckm.run("spending").stdout
    change_setting(workspace, "monthly_budget", 0.05)
    with pytest.raises(BudgetError, match="ckm engine price"):
        model.ask(request("Another."), job)

    given = ckm.json("engine", "price", "unheard-of", "--input", "0.5", "--output", "2.5")
    assert given == [{"model": "unheard-of", "input": 0.5, "output": 2.5, "source": "given"}]
    assert workspace.notebook.calls.spent(workspace.today()) == pytest.approx(assumed / 10)
    assert model.ask(request("Another."), job).text == "Another."
    assert ckm.json("engine", "price", "unheard-of", "--remove")[0]["source"] == "assumed"


@pytest.mark.parametrize(
    "arguments",
    [
        ("m", "--input", "1"),
        ("m", "--input", "-1", "--output", "1"),
        ("m", "--input", "nan", "--output", "1"),
        ("other", "--input", "1", "--output", "1"),
        ("--input", "1", "--output", "1"),
    ],
)
def test_a_bad_price_changes_nothing(connect, ckm, arguments):
    connect(model="m")
    ckm.error("engine", "price", *arguments)
    assert ckm.json("engine", "price")[0]["source"] == "assumed"


def test_a_listed_model_keeps_its_price_behind_a_proxy(connect):
    direct = connect(model="gpt-6-luna").price(1000, 1000)
    assert connect("compatible", model="gpt-6-luna").price(1000, 1000) == direct > 0


def test_default_models_are_priced_current_and_judged_by_another_family():
    both = catalogue.default_engines([Provider.OPENAI, Provider.GEMINI])
    families = {role: catalogue.family(choice.model) for role, choice in both.items()}
    assert families[Role.GENERATE] not in (families[Role.PREFILTER], families[Role.JUDGE])
    for provider in (Provider.OPENAI, Provider.GEMINI):
        for choice in catalogue.default_engines([provider]).values():
            assert choice.provider is provider
            assert not catalogue.facts(choice).retires
            assert catalogue.price(choice, 1000, 10, 900) < catalogue.price(choice, 1000, 10)
