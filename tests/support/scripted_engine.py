"""Sound answers to the cycle's requests, made from nothing but what each request shows."""

import re
import zlib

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


def idea(statement, sources, **fields):
    return {
        "sources": list(sources),
        "observation": "They agree.",
        "rationale": "A cost is overlooked.",
        "statement": statement,
        "test": "Measure it.",
        "search_terms": [],
        **fields,
    }


def ideas(material):
    """Each joins two claims, or else two titles, and adds words that no paper uses."""
    wanted = int(re.search(r"Ideas wanted: (\d+)", material)[1])
    titles = re.findall(r"^(\S+): (.*?)\. \(", material, re.MULTILINE)
    new = shown_claims(material.partition("# New claims")[2] or material)
    items = [(text, ids[0]) for _, text, ids in new] or [(text, key) for key, text in titles]
    earlier = "".join(re.findall(r"^# Earlier hypotheses.*\n((?:.+\n)*)", material, re.MULTILINE))
    items = [item for item in items if item[0][:40] not in earlier]
    pairs = [*zip(items[::2], items[1::2], strict=False), *zip(items, items[3:], strict=False)]
    angle = next(
        n
        for n, start in enumerate(("overlooked", "unused", "wrong"))
        if f" {start} " in material.partition("# Your task")[2]
    )
    return {
        "obvious": [],
        "ideas": [
            idea(f"{a[:80]} + {b[:80]} by {coined(a)} {coined(b)} {coined(a + b)}", [one, other])
            for (a, one), (b, other) in (pairs[angle::3] or pairs)[:wanted]
        ],
    }


def coined(text):
    return "".join("bcdfghjklm"[int(digit)] for digit in str(zlib.crc32(text.encode())))


def reviews(material):
    numbers = [int(number) for number in re.findall(r"^# Idea (\d+)$", material, re.MULTILINE)]
    said = {"objection": "It may be small.", "improvement": "Add a control.", "verdict": "sound"}
    scores = {"novelty": 3, "feasibility": 4, "impact": 3}
    return {"reviews": [{"idea": n, **said, **scores} for n in numbers], "ranking": numbers}


def card(material):
    """The idea as it was drafted, or the card to refine, on the papers listed as its sources."""
    listed = "".join(re.findall(r"^# Sources\n((?:.+\n)*)", material, re.MULTILINE))
    sources = re.findall(r"^(\S+): ", listed, re.MULTILINE)
    statement = re.search(r"^[Ss]tatement: (.*)", material, re.MULTILINE)[1]
    asked = re.findall(r"^# The researcher asks\n(.*)", material, re.MULTILINE)
    return {
        **{name: f"The {title.lower()}." for name, title in CARD_FIELDS.items()},
        "statement": " ".join([statement, *asked]),
        "sources": sources,
        "claims": [number for number, *_ in shown_claims(material)],
        "trigger": "Convergence",
        "trigger_reason": "They agree.",
        "pilot_steps": ["Train it.", "Measure it."],
        "resources": "A small model, for an hour.",
        "stop_criteria": "No gain.",
    }


ANSWERS = {
    **scripted_briefing.ANSWERS,
    "Notes": notes,
    "Comparison": comparison,
    "Themes": themes,
    "Update": update,
    "UpdateWithRelations": update,
    "DetectedChanges": changes,
    "Ideas": ideas,
    "Reviews": reviews,
    "WrittenCard": card,
}


def scripted_engine(call):
    return ANSWERS[call.schema_name](call.material)
