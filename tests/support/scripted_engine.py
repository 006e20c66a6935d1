"""Sound answers to the cycle's requests, made from nothing but what each request shows."""

import re

from ckm_desktop.core.hypothesis import CARD_FIELDS
from tests.support import scripted_briefing


def shown_papers(material):
    """Each paper's number, title and sentences."""
    blocks = re.findall(r"^Paper (\d+): (.*)\n((?:\d+ .*\n?)+)", material, re.MULTILINE)
    return [
        (int(number), title, [line.split(" ", 1)[1] for line in lines.splitlines()])
        for number, title, lines in blocks
    ]


def shown_claims(material):
    """Each claim's number, text and paper ids, as generation sees them."""
    lines = re.findall(r"^(\d+) \[.*?\] (.*) \(([^()]*)\)$", material, re.MULTILINE)
    return [(int(number), text, ids.split(", ")) for number, text, ids in lines]


def entry(number, approach, result=None, limitation=None, **fields):
    """Each part is a text with the numbers of its sentences."""
    parts = {"approach": approach, "result": result, "limitation": limitation}
    said = {key: part and {"text": part[0], "sentences": part[1:]} for key, part in parts.items()}
    return {"paper": number, "name": "", **said, "datasets": [], "models": [], **fields}


def known_claims(material, heading):
    """The numbers that a reading call lists under "Open problems" or "Known findings"."""
    listed = re.search(rf"^{heading}:\n((?:\d+: .*\n)*)", material, re.MULTILINE)[1]
    return [int(line.partition(":")[0]) for line in listed.splitlines()]


def notes(material):
    papers = [
        entry(number, (f"Noted: {title}.", 1), (sentences[-1], len(sentences)))
        for number, title, sentences in shown_papers(material)
    ]
    return {"papers": papers, "off_topic": []}


def themes(material):
    items = [int(number) for number in re.findall(r"^(\d+) ", material, re.MULTILINE)]
    names = ["Reward models", "Policy training"]
    return {"themes": [{"name": name, "items": items[n::2]} for n, name in enumerate(names)]}


def update(material):
    theme = re.search(r"Sub-themes: ([^;\n]*)", material)[1]
    papers = [
        entry(number, (f"Read: {title}.", 1), theme=theme)
        for number, title, _ in shown_papers(material)
    ]
    empty = {"contradicted": [], "answered": [], "confirmed": [], "off_topic": [], "relations": []}
    return {**empty, "papers": papers, "summary": "The field moved on."}


def position(text, *cites):
    """Each citation is a paper's number and a sentence's."""
    return {"text": text, "cites": [{"paper": paper, "sentences": [n]} for paper, n in cites]}


def tension(question, one, other, reason="Their settings may differ.", revises=None):
    return {"question": question, "one": one, "other": other, "reason": reason, "revises": revises}


def comparison(material):
    """The first paper shown is at odds with the last."""
    papers = shown_papers(material)
    (first, title, _), (last, *_) = papers[0], papers[-1]
    question = f"Is “{' '.join(re.findall(r'[A-Za-z]+', title)[:6])}” right?"
    found = tension(question, position("It holds.", (first, 1)), position("It fails.", (last, 1)))
    return {"tensions": [found], "agreements": []}


def changes(material):
    numbers = [number for number, *_ in shown_claims(material)[:2]]
    return {"changes": [{"claims": numbers, "trigger": "Bridge", "description": "Two lines meet."}]}


def draft(statement, sources, claims=(), **fields):
    return {
        **{name: f"The {title.lower()}." for name, title in CARD_FIELDS.items()},
        "statement": statement,
        "sources": list(sources),
        "claims": list(claims),
        "trigger": "Convergence",
        "trigger_reason": "They agree.",
        "pilot_steps": ["Train it.", "Measure it."],
        "stop_criteria": "No gain.",
        "novelty": 3,
        "feasibility": 4,
        "impact": 3,
        **fields,
    }


def drafts(material):
    wanted = int(re.search(r"Hypotheses wanted: (\d+)", material)[1])
    abstracts = re.findall(r"^(\d{4}\.\d{4,5}): (.*?)\. ", material, re.MULTILINE)
    items = shown_claims(material) or [(0, title, [paper]) for paper, title in abstracts]
    earlier = "".join(re.findall(r"^# Earlier hypotheses.*\n((?:.+\n)*)", material, re.MULTILINE))
    items = [item for item in items if item[1][:40] not in earlier]
    pairs = list(zip(items[::2], items[1::2], strict=False))[:wanted]
    return {
        "hypotheses": [
            draft(f"{a[1][:80]} + {b[1][:80]}", [a[2][0], b[2][0]], [a[0], b[0]]) for a, b in pairs
        ]
    }


ANSWERS = {
    **scripted_briefing.ANSWERS,
    "Notes": notes,
    "Comparison": comparison,
    "Themes": themes,
    "Update": update,
    "UpdateWithRelations": update,
    "DetectedChanges": changes,
    "Drafts": drafts,
}


def scripted_engine(call):
    return ANSWERS[call.schema_name](call.material)
