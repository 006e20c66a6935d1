"""What a topic costs in tokens, money and simulated time, against the arXiv stand-in.

Name any of the parts `topics`, `estimates`, `year` and `built_in_year` to run only those.
`docs/methods/cost.md` has the method.
"""

import json
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from functools import cache
from html import escape
from itertools import combinations
from pathlib import Path
from statistics import mean
from typing import NamedTuple
from unittest import mock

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
from ckm_desktop.llm.provider import Ending, Reply, hosted_providers, provider_name
from ckm_desktop.llm.request import strict_schema
from ckm_desktop.sources import web
from ckm_desktop.text.query import parse_query
from ckm_desktop.workspace import Workspace
from tests.support import simulated_clock as clock
from tests.support.model_server import Call
from tests.support.wordy_engine import REASONING, wordy_engine

SECONDS_PER_CALL, TOKENS_PER_SECOND = 1, 150
FEWER_AT_ONCE = 4  # a second clock is kept for a provider that allows no more
MOST_TOPIC_DOLLARS, MOST_DAILY_CENTS = 1, 1
MOST_TOPIC_SECONDS, MOST_BRIEFING_SECONDS = 480, 90
MOST_ESTIMATE_ERROR, MOST_GROWTH = 0.25, 1.25
YEAR = Span(date(2024, 1, 1), date(2024, 12, 31))
PLAYED = (Provider.GEMINI,)  # whose models always reason a little, and so write the most
CHOICES = (*([each] for each in hosted_providers()), [Provider.OPENAI, Provider.GEMINI])
FULL_TOPIC = "question answering"
# The estimate's constants come from the full topic and the first four of these.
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


class Usage(NamedTuple):
    step: str
    read: int
    written: int  # reasoning included


class ScriptedAdapter:
    """Stands in for any provider, and reasons for as many tokens as the effort suggests."""

    def __init__(self):
        self.usage = []

    def complete(self, prompt):
        name, schema = prompt.schema.__name__, strict_schema(prompt.schema)
        call = Call(prompt.instructions, prompt.material, schema, name, "", {}, {})
        text = json.dumps(wordy_engine(call), default=str, ensure_ascii=False)
        read, written = count_tokens(call.text), count_tokens(text)
        written += REASONING.get(prompt.reasoning, 0)
        self.usage.append(Usage(name, read, written))
        return Reply(text, Ending.COMPLETE, read, written)


@contextmanager
def metered(today, embedder, providers=PLAYED):
    """A new notebook with the providers' default models, and the list of their calls."""
    adapter = ScriptedAdapter()
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(language_model, "open_adapter", return_value=adapter),
    ):
        workspace = Workspace(Path(folder), today=today)
        engines = catalogue.default_engines(providers) if providers else {}
        workspace.notebook.preferences.save_settings(Settings(engines, EmbedderChoice(embedder)))
        workspace.vectors.ensure(Job())
        yield workspace, adapter.usage
        workspace.notebook.database.close()


def dollars_by_provider(notebook, topic):
    """The topic's calls at the list prices of each provider's default models."""
    sql = "select role, input_tokens, output_tokens from calls where usable and topic_id = ?"
    calls = [tuple(call.values()) for call in notebook.database.rows(sql, topic.id)]

    def dollars(engines):
        return sum(catalogue.price(engines[role], read, written) for role, read, written in calls)

    return {
        " and ".join(map(provider_name, each)): round(dollars(catalogue.default_engines(each)), 3)
        for each in CHOICES
    }


@contextmanager
def simulated_services():
    """Models and arXiv take simulated time. The stand-in has no full text, so one is made up."""
    model = clock.Lanes([language_model.CALLS_AT_ONCE, FEWER_AT_ONCE])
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

    def note_firsts(_progress):
        if "briefing" not in moments and notebook.briefings.last_rewrite(topic.id):
            moments["briefing"] = clock.now()
        if "hypothesis" not in moments and notebook.hypotheses.of_topic(topic.id):
            moments["hypothesis"] = clock.now()

    with metered(lambda: span.end, embedder) as (workspace, usage), simulated_services():
        notebook, job = workspace.notebook, Job(note_firsts)
        topic = add_topic(workspace, name, Job(), since=span.start, plan=plan)
        start = clock.now()
        estimate = estimate_cycle(workspace, topic, span.end)
        windows = update.run_topic(workspace, topic, job)
        moments["end"] = clock.now()
        hypotheses = len(notebook.hypotheses.of_topic(topic.id))
        dollars = dollars_by_provider(notebook, topic)
    steps = {}
    for step, read, written in usage:
        steps.setdefault(step, Counter()).update(calls=1, read=read, written=written)
    return {
        "papers": [window.papers for window in windows],
        "hypotheses": hypotheses,
        "tokens": job.progress.tokens,
        "dollars": dollars,
        "estimated tokens / tokens": round(estimate.tokens / job.progress.tokens, 2),
        "estimated dollars / dollars": round(estimate.cost / job.progress.cost, 2),
        "simulated seconds, and with fewer calls at once": {
            event: [round(seconds) for seconds in moment - start]
            for event, moment in moments.items()
        },
        "steps": steps,
    }


def topics():
    print("The paper: 510,000 tokens and 2,850 seconds, without judging.")
    figures = run_topic(FULL_TOPIC)
    _show(FULL_TOPIC, figures)
    for name, dollars in figures["dollars"].items():
        yield at_most(f"Dollars with {name}", dollars, MOST_TOPIC_DOLLARS)
    seconds = figures["simulated seconds, and with fewer calls at once"]
    yield at_most("Simulated seconds", seconds["end"][0], MOST_TOPIC_SECONDS)
    yield at_most("Seconds to the first briefing", seconds["briefing"][0], MOST_BRIEFING_SECONDS)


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
    """One topic's daily costs and estimates, its calls on empty days, two topics' cards, and what
    its year would cost with each provider."""
    today, days = YEAR.start, []
    with metered(lambda: today, "none", providers) as (workspace, usage):
        notebook = workspace.notebook
        earlier, later = daily_papers(workspace)
        notebook.papers.add(earlier)
        query = f'all:"{DAILY_TOPICS[0]}"'
        first, second = (
            add_topic(workspace, name, Job(), query=query, since=today, source=Source.LIBRARY)
            for name in DAILY_TOPICS
        )

        def cycle(topic, until):
            job = Job()
            run_cycle(workspace, topic, until, job)
            check_topic(workspace, topic, until, job)
            return job.progress

        cycle(first, today - DAY)
        for number in range(365):
            today = YEAR.start + DAY * number
            notebook.papers.add(later[2 * number : 2 * number + 2])
            expected = estimate_cycle(workspace, first, today)
            days.append((cycle(first, today), expected.tokens))
            if number % 7 == 0:
                run_cycle(workspace, second, today, Job())
        calls = len(usage)
        for _ in range(3):  # into a new month, when hypotheses fall due for their check
            today += DAY
            update.run_topic(workspace, first, Job())
        cards = [[h.card for h in notebook.hypotheses.of_topic(t.id)] for t in (first, second)]
        return days, len(usage) - calls, cards, dollars_by_provider(notebook, first)


def year():
    days, idle_calls, cards, dollars = run_year(PLAYED)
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
    for name, spent in dollars.items():
        yield at_most(f"Cents a day with {name}", 100 * spent / len(days), MOST_DAILY_CENTS)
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
