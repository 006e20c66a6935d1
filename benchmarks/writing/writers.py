"""What the app and the chat write from the same papers."""

import json
import math
import random
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from click.testing import CliRunner
from pydantic import BaseModel, create_model

from ckm_desktop.app import update
from ckm_desktop.cli.main import ckm
from ckm_desktop.core.hypothesis import CARD_FIELDS, Card
from ckm_desktop.core.latex import readable
from ckm_desktop.core.source import Source
from ckm_desktop.core.strings import one_line
from ckm_desktop.core.topic import CyclePlan
from ckm_desktop.cycle.pages import Edition
from ckm_desktop.library.topics import add_topic
from ckm_desktop.llm.language_model import Request
from ckm_desktop.text.identity import known_date
from ckm_desktop.text.markdown import reference

FIRST_PAPERS, LATER_PAPERS, CARDS = 20, 30, 6
CHAT_TOKENS = 9000
SAMPLED_ENTRIES = 20
TEXTS = ("title", "statement", "rationale", *CARD_FIELDS, "resources", "stop_criteria")

ChatCard = create_model(
    "Hypothesis", **dict.fromkeys(TEXTS, str), pilot_steps=list[str], sources=list[str]
)


class Chat(BaseModel):
    briefing: str
    hypotheses: list[ChatCard]


@dataclass(frozen=True)
class Writing:
    write_up: str
    cards: list[Card]


@dataclass(frozen=True)
class Statement:
    kind: str
    text: str
    quotations: list[tuple[str, str]]  # each with its paper's title


def instructions(name):
    return Path(__file__).with_name(f"{name}.md").read_text(encoding="utf-8").strip()


def run_app(workspace, options, job):
    """The topic after a first reading and its windows. A second call resumes the first."""
    since, until = options.since, options.until
    months = (until.year - since.year) * 12 + until.month - since.month + 1
    plan = CyclePlan(
        window_months=math.ceil(months / options.windows),
        initial_papers=FIRST_PAPERS,
        window_papers=LATER_PAPERS // options.windows,
        window_hypotheses=CARDS // options.windows,
    )
    topic = next(iter(workspace.notebook.topics.all()), None) or add_topic(
        workspace,
        options.topic,
        job,
        query=options.query,
        since=since,
        source=Source.LIBRARY,
        plan=plan,
    )
    done = workspace.notebook.windows.done(topic.id)
    if not done or done[-1].span.end < until:
        with mock.patch.object(update, "check_topic"):  # matching later papers is not judged here
            update.run_topic(workspace, topic, job)
    return topic


def papers_read(workspace, topic):
    """Oldest first, which tells nothing of how the app ranked them."""
    windows = workspace.notebook.windows
    ids = [key for w in windows.done(topic.id) for key in windows.selection(topic.id, w.number)]
    return sorted(workspace.notebook.papers.many(ids), key=lambda p: (p.published, p.id))


def abstracts(topic, papers):
    shown = (
        f"[{paper.public_id}] {one_line(paper.title)} ({reference(paper)}; {known_date(paper)})\n"
        f"{one_line(paper.abstract)}"
        for paper in papers
    )
    return "\n\n".join([f"Topic: {topic.name}\nToday: {topic.created}", *shown])


def cards_of(workspace, topic):
    return [hypothesis.card for hypothesis in workspace.notebook.hypotheses.of_topic(topic.id)]


def app_writing(workspace, topic):
    """What its user gets: the briefing, the literature table and the cards."""
    briefing = _ckm(workspace, "briefing", topic.name, "--since", str(topic.since))
    table = _ckm(workspace, "table", topic.name)
    return Writing(f"{briefing}\n{table}", cards_of(workspace, topic))


def app_statements(workspace, topic):
    """Every point of the briefing, and each part of some entries, with the quotations cited."""

    def statement(kind, text, quotations):
        found = [(workspace.notebook.papers.resolve(key), quote) for key, quote in quotations]
        return Statement(kind, text, [(f"{p.title} ({reference(p)})", quote) for p, quote in found])

    sections = _ckm(workspace, "briefing", topic.name, "--since", str(topic.since), "--json")
    for section in json.loads(sections):
        for point in section["points"]:
            quotations = [(item["paper"], item["quote"]) for item in point["evidence"]]
            yield statement("briefing", point["text"], quotations)
    entries = list(Edition.load(workspace.notebook, topic.id).entries.values())
    for entry in random.Random(0).sample(entries, min(SAMPLED_ENTRIES, len(entries))):
        for part in filter(None, (entry.approach, entry.result, entry.limitation)):
            yield statement("entry", part.text, [(e.paper_id, e.quote) for e in part.evidence])


def chat_writing(model, topic, papers, job):
    """One message with every abstract whole, and one answer."""
    wanted = f"Say what changed since {topic.since}, and propose {CARDS} hypotheses."
    material = f"{abstracts(topic, papers)}\n\n{wanted}"
    request = Request(instructions("chat"), material, Chat, CHAT_TOKENS, reasoning="high")
    job.report("Asking the chat")
    answer = model.ask(request, job)
    keys = {paper.public_id: paper.id for paper in papers}
    cards = [
        Card(
            **{name: readable(getattr(card, name)) for name in TEXTS},
            pilot_steps=tuple(card.pilot_steps),
            sources=tuple(filter(None, (keys.get(id.strip("[] ")) for id in card.sources))),
        )
        for card in answer.hypotheses[:CARDS]
    ]
    return Writing(answer.briefing, cards)


def _ckm(workspace, *arguments):
    notebook = {"CKM_NOTEBOOK": str(workspace.notebook.folder)}
    return (
        CliRunner()
        .invoke(ckm, arguments, env=notebook, standalone_mode=False, catch_exceptions=False)
        .stdout
    )
