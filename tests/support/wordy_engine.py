"""Answers as long as a strong model's, cut from the words of each request. They say nothing new.

The lengths come from a model's answers to the real prompts; `docs/cost.md` gives both.
"""

import re
import zlib
from itertools import cycle, islice

from tests.support import scripted_briefing
from tests.support import scripted_engine as script
from tests.support.judging import scripted_judges

CLAIM_WORDS, NOTE_WORDS, SUMMARY_WORDS = 18, 14, 20
CARD_WORDS = {
    "statement": 30,
    "trigger_reason": 15,
    "problem": 24,
    "method_delta": 22,
    "target_setting": 16,
    "baseline": 13,
    "expected_observable": 17,
    "evaluation_plan": 18,
    "failure_mode": 15,
    "stop_criteria": 14,
}
STEPS, STEP_WORDS = 4, 10
SCREENING_WORDS, VERDICT_WORDS = 28, 85
PASSES_ONE_IN = 8  # of the shortlisted papers, to the final judge
THEMES = [
    "Benchmarks and evaluation",
    "Training objectives",
    "Efficient inference",
    "Robustness and safety",
    "Data selection",
    "Theory and analysis",
    "Domain applications",
    "Model architectures",
]


def _words(text, count, start=0):
    return " ".join(islice(cycle(text.split()), start, start + count))


def notes(material):
    def note(text, sentence):
        return {"text": _words(text, NOTE_WORDS), "sentence": sentence}

    return {
        "papers": [
            {
                "paper": number,
                "method": note(f"{title} {sentences[0]}", 1),
                "findings": [note(sentences[-1], len(sentences))]
                + [note(sentences[len(sentences) // 2], len(sentences) // 2 + 1)] * (number % 2),
                "datasets": title.split()[:1],
                "open_questions": [note(sentences[0], 1)] * (number % 3 == 0),
            }
            for number, title, sentences in script.shown_papers(material)
        ]
    }


def themes(material):
    items = [int(number) for number in re.findall(r"^(\d+) ", material, re.MULTILINE)]
    count = int(re.search(r"wanted: (\d+)", material)[1])
    dividing = re.match(r"Topic: (.*), within ", material)
    names = [f"{dividing[1]} {n}" for n in "AB"] if dividing else THEMES[:count]
    return {"themes": [{"name": name, "items": items[n::count]} for n, name in enumerate(names)]}


def update(material):
    """A claim from every paper; one in ten adds a gap, and one in ten confirms a claim."""
    listed = re.search(r"Sub-themes: (.*)", material)[1].split("; ")
    known = [int(number) for number in re.findall(r"^(\d+):", material, re.MULTILINE)]
    answer = {"contradicted": [], "answered": [], "confirmed": [], "new": [], "off_topic": []}
    papers = script.shown_papers(material)
    for number, title, sentences in papers:
        draw, last = zlib.crc32(title.encode()), f"{number}.{len(sentences)}"
        theme, middle = listed[draw // 10 % len(listed)], len(sentences) // 2
        text = _words(f"{title} {sentences[middle]}", CLAIM_WORDS)
        cites = [f"{number}.{middle + 1}", last]
        answer["new"].append({"theme": theme, "kind": "method", "text": text, "cites": cites})
        if draw % 10 == 0:
            text, cites = _words(sentences[0], CLAIM_WORDS), [f"{number}.1"]
            answer["new"].append({"theme": theme, "kind": "gap", "text": text, "cites": cites})
        if draw % 10 == 1 and known:
            answer["confirmed"].append({"claim": known[draw % len(known)], "cites": [last]})
    return {**answer, "summary": _words(papers[0][1], SUMMARY_WORDS)}


def changes(material):
    return {
        "changes": [
            {"claims": [number], "trigger": "Bridge", "description": _words(text, CLAIM_WORDS)}
            for number, text, _ in script.shown_claims(material)[:8]
        ]
    }


def drafts(material):
    answer = script.drafts(material)
    texts = {ids[0]: text for _, text, ids in script.shown_claims(material)}
    for card in answer["hypotheses"]:
        first, second = (texts.get(paper, card["statement"]) for paper in card["sources"])
        mixed = f"{_words(first, 16)} {second} {first}"
        for position, (name, count) in enumerate(CARD_WORDS.items()):
            card[name] = _words(mixed, count, 7 * position)
        card["pilot_steps"] = [_words(mixed, STEP_WORDS, step) for step in range(STEPS)]
    return answer


def _judged(call):
    def screened(text):
        return 3 if zlib.crc32(text.encode()) % PASSES_ONE_IN else 6

    answer = scripted_judges(screened, final=5)(call)
    if call.schema_name != "Screening":
        return {**answer, "reasoning": _words(call.material, VERDICT_WORDS)}
    reasoning = _words(call.material, SCREENING_WORDS)
    return {paper: {**said, "reasoning": reasoning} for paper, said in answer.items()}


ANSWERS = {
    **scripted_briefing.ANSWERS,
    "Notes": notes,
    "Themes": themes,
    "Update": update,
    "DetectedChanges": changes,
    "Drafts": drafts,
}


def wordy_engine(call):
    answer = ANSWERS.get(call.schema_name)
    return answer(call.material) if answer else _judged(call)
