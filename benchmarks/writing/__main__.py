"""The app against a chat window with the same model and papers, judged blind.

python -m benchmarks.writing run FOLDER TOPIC --since DATE --until DATE
    --writer ADDRESS MODEL --judge ADDRESS MODEL
python -m benchmarks.writing report FOLDER...

An address is any server that speaks OpenAI's Chat Completions, and CKM_WRITER_KEY and
CKM_JUDGE_KEY hold their keys. FOLDER keeps every answer, so the same command resumes a run.
`docs/methods/writing.md` has the method.
"""

import argparse
import json
import os
import sys
from contextlib import closing, contextmanager
from datetime import date
from pathlib import Path
from statistics import mean
from unittest import mock

from benchmarks.thresholds import at_least, at_most, require
from benchmarks.writing import writers
from benchmarks.writing.judge import QUESTIONS, card_text, judge_blind, judge_support
from benchmarks.writing.library import stock_library
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import EngineChoice, Provider, Role, Settings
from ckm_desktop.llm import language_model
from ckm_desktop.llm.provider import server_address
from ckm_desktop.workspace import Workspace

APP, CHAT, BUILT_IN = "app", "chat", "built-in"
LEAST_WORTH, LEAST_LEAD, LEAST_LEAD_IN_SUM, MOST_UNSUPPORTED = 4.1, 0.4, 2, 2
SCORES_FILE = "scores.json"


@contextmanager
def notebook_with(options, name, server=None, key_variable=""):
    """One of the folder's notebooks, with that server's model in every role."""
    engines, environment = {}, {}
    if server:
        address, model = server_address(server[0]), server[1]
        choice = EngineChoice(Provider.COMPATIBLE, model, address, options.context)
        engines = dict.fromkeys(Role, choice)
        key = os.environ.get(key_variable, "")
        environment = {"CKM_COMPATIBLE_URL": address, "CKM_COMPATIBLE_API_KEY": key}
    workspace = Workspace(options.folder / name, today=lambda: options.until)
    workspace.notebook.preferences.save_settings(Settings(engines, monthly_budget=options.budget))
    seconds = options.patience * 60
    with (
        closing(workspace.notebook),
        mock.patch.dict(os.environ, environment),
        mock.patch.multiple(language_model, HOSTED_SECONDS=seconds, LOCAL_SECONDS=seconds),
    ):
        yield workspace


def narrated():
    """A job that prints each stage and notice once."""
    said = set()

    def tell(progress):
        for line in {progress.stage, *progress.notices} - said:
            said.add(line)
            print(line, file=sys.stderr, flush=True)

    return Job(tell)


def run(options):
    job, cards = narrated(), []

    def tracked(workspace):
        stock_library(workspace, options.topic, options.source, options.until)
        return writers.run_app(workspace, options, job)

    if options.built_in:
        with notebook_with(options, BUILT_IN) as workspace:
            drafts = writers.cards_of(workspace, tracked(workspace))
            cards += [(BUILT_IN, card_text(card, workspace.notebook.papers)) for card in drafts]
    with notebook_with(options, APP, options.writer, "CKM_WRITER_KEY") as workspace:
        topic = tracked(workspace)
        papers = writers.papers_read(workspace, topic)
        if not papers:
            raise CkmError("No paper matches the topic; give another name, dates or --query.")
        chat = writers.chat_writing(workspace.model(Role.GENERATE), topic, papers, job)
        written = {APP: writers.app_writing(workspace, topic), CHAT: chat}
        statements = list(writers.app_statements(workspace, topic))
        for name, writing in written.items():
            texts = [card_text(card, workspace.notebook.papers) for card in writing.cards]
            cards += [(name, text) for text in texts]
            page = "\n\n".join([writing.write_up, "# Hypotheses", *texts])
            (options.folder / f"{name}.md").write_text(page, encoding="utf-8")
    with notebook_with(options, "judge", options.judge, "CKM_JUDGE_KEY") as workspace:
        judge, abstracts = workspace.model(Role.JUDGE), writers.abstracts(topic, papers)
        write_ups = [(name, writing.write_up) for name, writing in written.items()]
        cards, write_ups = judge_blind(judge, abstracts, cards, write_ups, job)
        statements = judge_support(judge, statements, job)
    scores = {
        "topic": topic.name,
        "papers": len(papers),
        "cards": cards,
        "write_ups": write_ups,
        "statements": statements,
    }
    (options.folder / SCORES_FILE).write_text(json.dumps(scores, indent=1), encoding="utf-8")


def figures(runs):
    """Print the table of these topics together, and return its figures with their thresholds."""

    def given(part, origin, score):
        return [item[score] for run in runs for item in run[part] if item["of"] == origin]

    def row(label, cells):
        print(f"| {label:28} | {' | '.join(f'{cell:>10}' for cell in cells)} |")

    print("\n" + "; ".join(f"{run['topic']} ({run['papers']} papers)" for run in runs))
    worth = {name: given("cards", name, "worth") for name in (APP, CHAT, BUILT_IN)}
    worth = {name: scores for name, scores in worth.items() if scores or name != BUILT_IN}
    means = {name: mean(scores or [0]) for name, scores in worth.items()}
    row("", worth)
    row("Cards", map(len, worth.values()))
    row("Cards' mean worth", (f"{value:.2f}" for value in means.values()))
    leads = {}
    for question, label in QUESTIONS.items():
        app, chat = (mean(given("write_ups", name, question)) for name in (APP, CHAT))
        leads[label] = app - chat
        row(label, (f"{app:.2f}", f"{chat:.2f}"))
    supported = {kind: given("statements", kind, "supported") for kind in ("briefing", "entry")}
    for kind, verdicts in supported.items():
        row(f"Unsupported: {kind}", [f"{verdicts.count(False)} of {len(verdicts)}"])
    unsupported = [not verdict for verdicts in supported.values() for verdict in verdicts]
    return [
        at_least("Cards' mean worth", means[APP], LEAST_WORTH),
        at_least("Cards above the chat's", round(means[APP] - means[CHAT], 6), LEAST_LEAD),
        *(at_least(f"{label}, above the chat", lead, 0) for label, lead in leads.items()),
        at_least("The four in sum, above the chat", sum(leads.values()), LEAST_LEAD_IN_SUM),
        at_most("Unsupported statements of 100", 100 * mean(unsupported), MOST_UNSUPPORTED),
    ]


def report(folders):
    runs = [json.loads((folder / SCORES_FILE).read_text(encoding="utf-8")) for folder in folders]
    for one in runs if len(runs) > 1 else ():
        figures([one])
    require(figures(runs))


def parse(arguments):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    steps = parser.add_subparsers(dest="step", required=True)
    steps.add_parser("report").add_argument("folders", type=Path, nargs="+")
    add = steps.add_parser("run").add_argument
    add("folder", type=Path)
    add("topic")
    add("--since", type=date.fromisoformat, required=True, help="the first window's first day")
    add("--until", type=date.fromisoformat, required=True, help="the last window's last day")
    add("--writer", nargs=2, metavar=("ADDRESS", "MODEL"), required=True)
    add("--judge", nargs=2, metavar=("ADDRESS", "MODEL"), required=True)
    add("--source", choices=("arxiv", "trials"), default="arxiv")
    add("--query", help="in place of the one built from the topic's name")
    add("--windows", type=int, choices=(1, 2), default=2)
    add("--context", type=int, default=128_000, help="of both models, in tokens")
    add("--budget", type=float, help="the most US dollars for the writer, and for the judge")
    add("--patience", type=float, default=60, help="minutes to wait for one answer")
    add("--built-in", action="store_true", help="shuffle in the built-in engine's cards")
    return parser.parse_args(arguments)


def main(arguments=None):
    options = parse(arguments)
    if options.step == "report":
        return report(options.folders)
    try:
        run(options)
    except CkmError as error:
        sys.exit(str(error))
    return report([options.folder])


if __name__ == "__main__":
    main()
