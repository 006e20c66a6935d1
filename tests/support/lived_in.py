"""A small notebook in which every feature has been used, mostly through the command line."""

import json
from dataclasses import replace
from datetime import date

from ckm_desktop.app.demo import sample_papers
from ckm_desktop.core.forecast import Concept, ConceptEdit, Forecast, Relation, StatedFact
from ckm_desktop.core.settings import Provider
from ckm_desktop.core.verdict import Finding, IdeaVerdict, Trajectory
from ckm_desktop.cycle.files import set_notes
from ckm_desktop.forecast.record import issue
from ckm_desktop.notebook.calls import Price
from tests.support.arxiv_server import ArxivServer
from tests.support.judging import scripted_judges
from tests.support.model_server import ModelServer
from tests.support.scripted_engine import ANSWERS, coined, known_claims, scripted_engine

TOPIC, QUERY = "human feedback", "all:reward OR all:preference OR all:feedback"
# What the user types. Each must outlive every later version of the app.
WORDS = {
    "paper": "Ask Zoë about the 奖励 ablation.",
    "theme": "Compare these with last year's results.",
    "claim": "Reworded in my own terms.",
    "card": "My own hypothesis holds under a shift of prompts.",
    "triage": "Needs one more baseline.",
    "result": "It held on two of three seeds.",
    "discard": "Done before.",
}
_PROSE = {"description", "problem", "reasoning", "statement", "summary", "text", "trigger_reason"}
_PROSE |= {"question", "reason", "wording"}
_BODY = b"""<article class="ltx_document"><h2>Limitations</h2>
<p>A limitation is that our study covers English summarisation and no other task.</p></article>"""


def serve_with_full_text(papers):
    server = ArxivServer(papers)
    server.files = {f"/html/{paper.arxiv_id}v1": _BODY for paper in papers}
    return server


def live_in(ckm, workspace, monkeypatch, provider=Provider.COMPATIBLE, odd=""):
    """`odd` goes into every title, abstract and model answer. Returns the model's server."""
    papers = [
        replace(
            paper,
            id=paper.arxiv_id,
            title=f"{odd}{paper.title}",
            abstract=f"{odd}{paper.abstract}",
            authors=(f"{odd}Author",),
            sample=False,
            text_version=1,
        )
        for paper in sample_papers()[::3]
    ]
    arxiv = serve_with_full_text(papers)
    arxiv.use(monkeypatch)
    try:
        with ModelServer(lambda call: _with(odd, _answer(call))) as model:
            model.use(workspace, monkeypatch, provider, context_tokens=32_000)
            _use_commands(ckm, workspace, papers, odd)
    finally:
        arxiv.close()
    _add_the_rest(workspace, papers[0], odd)
    return model


def _answer(call):
    if call.schema_name == "Update" and (known := known_claims(call.material, "Known findings")):
        confirmed = {"claim": known[0], "paper": 1, "sentences": [1], "wording": "Both agree."}
        return {**scripted_engine(call), "confirmed": [confirmed]}
    if call.schema_name == "CitedAnswer":
        return {"answered": "yes", "statements": [{"text": "Often, it does.", "cites": [1]}]}
    return (scripted_engine if call.schema_name in ANSWERS else scripted_judges())(call)


def _with(odd, answer, key=""):
    if isinstance(answer, dict):
        return {name: _with(odd, value, name) for name, value in answer.items()}
    if isinstance(answer, list):
        return [_with(odd, value, key) for value in answer]
    if key == "statement":
        # The papers hold `odd` too, so without as many new words an idea would restate them.
        answer = " ".join([answer, *(coined(word + answer) for word in odd.split())])
    return odd + answer if key in (*_PROSE, "name") and isinstance(answer, str) else answer


def _use_commands(ckm, workspace, papers, odd):
    first, second, third = (paper.id for paper in papers[:3])
    ckm.json("settings", "set", "share_own_words", "true")
    ckm.json("topic", "add", TOPIC, "--query", QUERY, "--since", "2024-01-01", "--seed", first)
    ckm.json("topic", "set", TOPIC, "--initial-papers", 6, "--window-months", 3)
    ckm.json("run", TOPIC, "--until", "2024-06-30")
    card = workspace.notebook.folder / "card.json"
    card.write_text(json.dumps({"statement": WORDS["card"], "sources": [first]}), encoding="utf-8")
    for command in (
        ("paper", "save", TOPIC, second),
        ("paper", "dismiss", TOPIC, third),
        ("paper", "read", first),
        ("paper", "note", first, WORDS["paper"]),
        ("claim", "edit", TOPIC, "C1", WORDS["claim"]),
        ("claim", "pin", TOPIC, "C2"),
        ("claim", "retract", TOPIC, "C3"),
        ("hypothesis", "add", TOPIC, "--file", card),
        ("hypothesis", "triage", "H1", "--notes", WORDS["triage"]),
        ("promote", "H1"),
        ("pilot", "set", "H1", "supported", "--result", WORDS["result"]),
        ("discard", "H2", "--reason", WORDS["discard"]),
        ("add", first),
        ("ask", "Does a reward model learn preferences?", "--topic", TOPIC, "--anyway"),
        ("today", "--caught-up"),
        ("run", TOPIC, "--until", "2024-12-31"),
        ("validate", TOPIC, "--until", "2024-12-31"),
        ("judge", "confirm", "H1", papers[-6].id),
        ("judge", "novelty", "H1"),
        ("backtest", "reward", "--variant", "lite", "--until", "2024-04-30", "--yes"),
        ("topic", "add", f"{odd}set aside", "--query", QUERY, "--source", "library"),
        ("topic", "add", "thrown away", "--source", "library"),
        ("topic", "remove", "thrown away"),
    ):
        ckm.json(*command)
    card.unlink()


def _add_the_rest(workspace, paper, odd):
    """What needs an embedder or a large library goes straight into the notebook."""
    notebook = workspace.notebook
    topic, day = notebook.topics.named(TOPIC), date(2024, 12, 31)
    for page in list(notebook.files.of_topic(topic.id))[:2]:  # the index and a sub-theme
        set_notes(notebook, topic, page, WORDS["theme"], was="")
    subject, other = (Concept(name, odd + name, forms=(name,)) for name in ("reward", "preference"))
    relation = Relation.CO_MENTIONED
    forecast = Forecast(subject=subject, relation=relation, object=other, probability=0.25)
    issue(workspace, topic, [forecast], day, 6)
    notebook.concepts.save_edit(ConceptEdit("model", "model"))
    notebook.concepts.add_stated([StatedFact(paper.id, "reward", relation, "policy", paper.title)])
    verdict = IdeaVerdict(Finding.PARTLY_DONE, f"{odd}Long dialogues.", "a judge", 5, paper.id)
    notebook.verdicts.save_idea_verdict(notebook.hypotheses.of_topic(topic.id)[0].id, verdict)
    path = Trajectory(0.1, False, (date(2024, 6, 30), day), ((0.0, 0.0), (0.1, 0.2)))
    notebook.verdicts.save_trajectory(topic.id, path)
    notebook.vectors.add("an embedder", {(b"digest", paper.id): bytes(range(16))})
    notebook.vectors.record_failure("another embedder", 1.5)
    notebook.calls.give_price("a server", "an unlisted model", Price(1.0, 2.0))
