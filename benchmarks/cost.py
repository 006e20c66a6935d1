"""What a topic costs in tokens, money and simulated time, against the arXiv stand-in.

Name any of the parts `topics`, `estimates`, `year` and `built_in_year` to run only those.
`docs/methods/cost.md` has the method.
"""

import json
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from functools import cache
from html import escape
from itertools import combinations
from pathlib import Path
from statistics import mean

import pytest
from tokenizers import Tokenizer

from benchmarks.gathering import stand_in
from benchmarks.thresholds import at_most, require
from ckm_desktop.app import update
from ckm_desktop.app.demo import sample_papers
from ckm_desktop.core.dates import DAY, Span
from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import EmbedderChoice, Provider, Settings
from ckm_desktop.core.source import ONLINE_SOURCES, Source
from ckm_desktop.core.topic import CyclePlan, Variant
from ckm_desktop.cycle.estimate import estimate_cycle
from ckm_desktop.cycle.running import run_cycle
from ckm_desktop.evaluation.watch import check_topic
from ckm_desktop.library.topics import add_topic
from ckm_desktop.llm import catalogue, language_model
from ckm_desktop.sources import web
from ckm_desktop.text.query import parse_query
from ckm_desktop.workspace import Workspace
from tests.support import simulated_clock as clock
from tests.support.model_server import ModelServer, common_start
from tests.support.wordy_engine import wordy_engine

SECONDS_PER_CALL, TOKENS_PER_SECOND = 1, 150
MOST_TOPIC_DOLLARS, MOST_DAILY_CENTS = 1, 1
MOST_ESTIMATE_ERROR, MOST_GROWTH = 0.25, 1.25
YEAR = Span(date(2024, 1, 1), date(2024, 12, 31))
BOTH = (Provider.OPENAI, Provider.GEMINI)
JUDGING = ("Screening", "Alignment")
FULL_TOPICS = {"question answering": "onnx", "machine translation": "none"}  # and their embedders
# The estimate's constants come from the full topics and the first four of these.
OTHER_RUNS = [
    ("knowledge editing", YEAR, CyclePlan()),
    ("sign language translation", YEAR, CyclePlan()),
    ("sarcasm detection", Span(date(2024, 7, 1), YEAR.end), CyclePlan()),
    ("summarization", Span(date(2023, 1, 1), date(2023, 4, 30)), CyclePlan(variant=Variant.BATCH)),
    ("protein structure prediction", Span(date(2025, 1, 1), date(2025, 6, 30)), CyclePlan()),
    ("speech recognition", Span(date(2023, 3, 1), date(2023, 4, 30)), CyclePlan()),
    (
        "code generation",
        Span(date(2025, 1, 1), date(2025, 3, 31)),
        CyclePlan(window_months=1, initial_papers=16, window_papers=30, window_hypotheses=5),
    ),
    ("jailbreak", Span(date(2024, 7, 1), YEAR.end), CyclePlan(variant=Variant.FULL)),
    ("grammatical error correction", Span(date(2025, 1, 1), date(2025, 6, 30)), CyclePlan()),
]
DAILY_TOPICS = ["retrieval-augmented generation", "RAG"]  # the second reads the same papers weekly


@cache
def tokenizer():
    return Tokenizer.from_pretrained("openai-community/gpt2")


def count_tokens(text):
    return len(tokenizer().encode(text).ids)


@contextmanager
def metered(today, embedder, providers=BOTH):
    """A new notebook with the default models, and the server that plays them."""
    with (
        tempfile.TemporaryDirectory() as folder,
        ModelServer(wordy_engine, count_tokens) as server,
        pytest.MonkeyPatch.context() as patches,
    ):
        workspace = Workspace(Path(folder), today=today)
        workspace.notebook.preferences.save_settings(Settings(embedder=EmbedderChoice(embedder)))
        for role, choice in (catalogue.default_engines(providers) if providers else {}).items():
            server.use(workspace, patches, choice.provider, [role])
        workspace.vectors.ensure(Job())
        yield workspace, server
        workspace.notebook.database.close()


@contextmanager
def simulated_services():
    """Models and arXiv take simulated time. The stand-in has no full text, so one is made up."""
    model = clock.Lanes([language_model.CALLS_AT_ONCE, 1])
    arxiv = clock.Lanes(1, rest=ONLINE_SOURCES[Source.ARXIV].pace)
    call, get = language_model.LanguageModel._call, web.Service.get
    body = "".join(f"<p>{escape(paper.abstract)}</p>" for paper in sample_papers())
    full_text = web.HttpResponse(200, {}, f"<article><h2>Results</h2>{body}</article>".encode())

    def slow_call(*arguments):
        outcome = call(*arguments)
        with model.turn(SECONDS_PER_CALL + outcome.receipt.output_tokens / TOKENS_PER_SECOND):
            return outcome

    def paced_get(service, url, *more):
        with arxiv.turn():
            return full_text if "/html/" in url else get(service, url, *more)

    with clock.across_threads(), pytest.MonkeyPatch.context() as patches:
        patches.setattr(language_model.LanguageModel, "_call", slow_call)
        patches.setattr(web.Service, "get", paced_get)
        yield patches


def run_topic(name, span=YEAR, plan=None, embedder="onnx"):
    """A new topic, as `ckm run` estimates and runs it."""
    moments = {}

    def note_first_hypothesis(_progress):
        if "first" not in moments and notebook.hypotheses.of_topic(topic.id):
            moments["first"] = clock.now()

    def judging(*arguments):
        moments["cycle"] = clock.now()
        check_topic(*arguments)

    with (
        metered(lambda: span.end, embedder) as (workspace, server),
        simulated_services() as patches,
    ):
        patches.setattr(update, "check_topic", judging)
        notebook, job = workspace.notebook, Job(note_first_hypothesis)
        topic = add_topic(workspace, name, Job(), since=span.start, plan=plan)
        start, cpu = clock.now(), time.process_time()
        estimate = estimate_cycle(workspace, topic, span.end)
        windows = update.run_topic(workspace, topic, job)
        end, cpu = clock.now(), time.process_time() - cpu
        chosen = [key for w in windows for key in notebook.windows.selection(topic.id, w.number)]
        cited = {key for c in notebook.knowledge.state(topic.id).claims for key in c.paper_ids}
        abstracts = sum(count_tokens(paper.text) for paper in notebook.papers.many(chosen))
        hypotheses = len(notebook.hypotheses.of_topic(topic.id))
    steps = {}
    for step, read, written in server.usage:
        steps.setdefault(step, Counter()).update(calls=1, read=read, written=written)
    judged = sum(read + written for step, read, written in server.usage if step in JUDGING)
    return {
        "papers": [window.papers for window in windows],
        "papers that a claim cites": len(cited.intersection(chosen)),
        "hypotheses": hypotheses,
        "tokens": job.progress.tokens,
        "tokens without judging": job.progress.tokens - judged,
        "tokens of the titles and abstracts alone": abstracts,
        "input tokens that begin as an earlier call did": _cacheable(server.calls),
        "dollars": round(job.progress.cost, 4),
        "estimated tokens / tokens": round(estimate.tokens / job.progress.tokens, 2),
        "estimated dollars / dollars": round(estimate.cost / job.progress.cost, 2),
        "simulated seconds": _seconds(end - start),
        "simulated seconds without judging": _seconds(moments["cycle"] - start),
        "simulated seconds to the first hypothesis": _seconds(moments["first"] - start),
        "CPU seconds, the model server's included": round(cpu),
        "steps": steps,
    }


def _cacheable(calls):
    prompts = [call.text for call in calls]
    return sum(
        count_tokens(max((common_start([prompt, other]) for other in prompts[:n]), key=len))
        for n, prompt in enumerate(prompts)
        if n
    )


def _seconds(elapsed):
    return f"{elapsed[0]:.0f}, or {elapsed[1]:.0f} with one call at a time"


def topics():
    print("The paper: 510,000 tokens and 2,850 seconds, without judging.")
    for name, embedder in FULL_TOPICS.items():
        figures = run_topic(name, embedder=embedder)
        _show(name, figures)
        yield at_most(f"{name}: dollars", figures["dollars"], MOST_TOPIC_DOLLARS)


def estimates():
    for name, span, plan in OTHER_RUNS:
        figures = run_topic(name, span, plan, embedder="none").items()
        kept = {k: value for k, value in figures if k in ("papers", "tokens") or "estimated" in k}
        _show(f"{name}, {plan.variant}", kept)
        error = abs(kept["estimated dollars / dollars"] - 1)
        yield at_most(f"{name}: the estimate's error", error, MOST_ESTIMATE_ERROR)


def daily_papers(workspace):
    """Real papers in their real order, dated anew: a full initial reading, then two a day."""
    query, period = parse_query(f'ti:"{DAILY_TOPICS[0]}"'), Span(YEAR.start, date(2026, 12, 31))
    found = [p for page in workspace.sources.arxiv.scan(query, period, Job()) for p in page.papers]
    initial = CyclePlan().initial_papers
    dated = [
        replace(paper, published=YEAR.start + DAY * ((number - initial) // 2))
        for number, paper in enumerate(found)
    ]
    return dated[:initial], dated[initial:]


def run_year(providers):
    """One topic's daily costs and estimates, its calls on empty days, and two topics' cards."""
    today, days = YEAR.start, []
    with metered(lambda: today, "none", providers) as (workspace, server):
        notebook = workspace.notebook
        earlier, later = daily_papers(workspace)
        notebook.papers.add(earlier)
        query = f'all:"{DAILY_TOPICS[0]}"'
        first, second = (
            add_topic(workspace, name, Job(), query=query, since=today, source=Source.LIBRARY)
            for name in DAILY_TOPICS
        )

        def update(topic, until):
            job = Job()
            run_cycle(workspace, topic, until, job)
            check_topic(workspace, topic, until, job)
            return job.progress

        update(first, today - DAY)
        for number in range(365):
            today = YEAR.start + DAY * number
            notebook.papers.add(later[2 * number : 2 * number + 2])
            expected = estimate_cycle(workspace, first, today)
            days.append((update(first, today), expected.tokens))
            if number % 7 == 0:
                run_cycle(workspace, second, today, Job())
        calls = len(server.calls)
        for _ in range(3):  # into a new month, when hypotheses fall due for their check
            today += DAY
            update.run_topic(workspace, first, Job())
        cards = [[h.card for h in notebook.hypotheses.of_topic(t.id)] for t in (first, second)]
        return days, len(server.calls) - calls, cards


def year():
    days, idle_calls, cards = run_year(BOTH)
    tokens, cents = [day.tokens for day, _ in days], [round(100 * day.cost, 3) for day, _ in days]
    figures = {
        "tokens on days 30 and 365": [tokens[29], tokens[364]],
        "cents on days 30 and 365": [cents[29], cents[364]],
        "mean tokens of days 2 to 61 and 306 to 365": [
            round(mean(tokens[1:61])),
            round(mean(tokens[305:])),
        ],
        "most tokens and cents on any day": [max(tokens), max(cents)],
        "cents in the year": round(sum(cents), 1),
        "days estimated within 25%": sum(abs(e - day.tokens) <= day.tokens / 4 for day, e in days),
        "calls on three days without papers": idle_calls,
    }
    _show("A year of daily cycles", figures | _repeats(cards))
    growth = mean(tokens[305:]) / mean(tokens[1:61])
    yield at_most("Cents a day", mean(cents), MOST_DAILY_CENTS)
    yield at_most("The last 60 days' tokens over the first 60 days'", growth, MOST_GROWTH)
    yield at_most("Calls on days without papers", idle_calls, 0)


def built_in_year():
    figures = _repeats(run_year(())[2])
    _show("The same year on the built-in engine", figures)
    yield at_most("Built-in cards with one statement", figures["pairs with one statement"], 0)


def _repeats(cards):
    pairs = list(combinations([card for topic in cards for card in topic], 2))
    return {
        "hypotheses of each topic": [len(topic) for topic in cards],
        "pairs with one statement": sum(a.statement == b.statement for a, b in pairs),
        "pairs with the same sources": sum(set(a.sources) == set(b.sources) for a, b in pairs),
    }


def _show(title, figures):
    lines = (f"  {name}: {json.dumps(value)}" for name, value in figures.items())
    print(title, *lines, sep="\n", flush=True)


def main():
    parts = {part.__name__: part for part in (topics, estimates, year, built_in_year)}
    with stand_in():
        require(figure for name in sys.argv[1:] or parts for figure in parts[name]())


if __name__ == "__main__":
    main()
