"""Answers as long as a strong model's, cut from the words of each request. They say nothing new.

The lengths come from a model's answers to the real prompts; `docs/cost.md` gives both.
"""

import re
import zlib
from itertools import cycle, islice

from tests.support import scripted_briefing
from tests.support import scripted_engine as script
from tests.support.judging import scripted_judges

APPROACH_WORDS, RESULT_WORDS, CLAIM_WORDS, SUMMARY_WORDS = 24, 22, 18, 20
IDEA_WORDS, REVIEW_WORDS = {"observation": 24, "rationale": 26, "test": 14}, 22
CARD_WORDS = {
    "title": 8,
    "rationale": 55,
    "trigger_reason": 14,
    "problem": 48,
    "method_delta": 42,
    "target_setting": 18,
    "baseline": 15,
    "expected_observable": 25,
    "evaluation_plan": 20,
    "failure_mode": 18,
    "resources": 20,
    "stop_criteria": 10,
}
# Tokens by effort. They are assumed, since no provider was measured.
REASONING = {"minimal": 100, "low": 600, "medium": 2000}
STEPS, STEP_WORDS = 4, 12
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


def _entry(number, title, sentences):
    """Five papers in six have a result, and one in five a limitation."""
    draw, middle, last = zlib.crc32(title.encode()), len(sentences) // 2, len(sentences)
    approach = _words(f"{title} {sentences[middle]}", APPROACH_WORDS), middle + 1
    result = (_words(sentences[-1], RESULT_WORDS), last) if draw % 6 else None
    limitation = None if draw % 5 else (_words(sentences[0], CLAIM_WORDS), 1)
    words = title.split()
    names = {"name": words[0], "datasets": words[1 : 1 + draw % 3], "models": words[: draw % 2]}
    return script.entry(number, approach, result, limitation, **names)


def notes(material):
    return {"papers": [_entry(*paper) for paper in script.shown_papers(material)], "off_topic": []}


def comparison(material):
    """A tension for every ten new papers, and an agreement for every twenty."""
    papers = script.shown_papers(material)
    new = len(script.shown_papers(material.partition("# Earlier papers")[0]))
    wanted = int(re.search(r"wanted: at most (\d+)", material)[1])

    def said(paper, count):
        return _words(re.sub(r"\S*\d\S*", "some", paper[2][0]), count)

    def side(*cited):
        return script.position(said(cited[0], RESULT_WORDS), *((paper[0], 1) for paper in cited))

    count = (new + zlib.crc32(material.encode()) % 10) // 10
    pairs = list(zip(papers, papers[::-1], strict=True))[: min(wanted, count)]
    return {
        "tensions": [
            script.tension(said(a, 9), side(a), side(b), said(b, SUMMARY_WORDS)) for a, b in pairs
        ],
        "agreements": [side(*pair) for pair in pairs[1::2]],
    }


def themes(material):
    items = [int(number) for number in re.findall(r"^(\d+) ", material, re.MULTILINE)]
    count = int(re.search(r"wanted: (\d+)", material)[1])
    dividing = re.match(r"Topic: (.*), within ", material)
    names = [f"{dividing[1]} {n}" for n in "AB"] if dividing else THEMES[:count]
    return {"themes": [{"name": name, "items": items[n::count]} for n, name in enumerate(names)]}


def update(material):
    """An entry for every paper; one in ten confirms a claim."""
    listed = re.search(r"Sub-themes: (.*)", material)[1].split("; ")
    known = script.known_claims(material, "Known findings")
    answer = {"papers": [], "off_topic": [], "answered": [], "contradicted": [], "confirmed": []}
    papers = script.shown_papers(material)
    for number, title, sentences in papers:
        draw = zlib.crc32(title.encode())
        theme = listed[draw // 10 % len(listed)]
        answer["papers"].append({**_entry(number, title, sentences), "theme": theme})
        if draw % 10 == 1 and known:
            cited = {"claim": known[draw % len(known)], "paper": number, "sentences": [1]}
            answer["confirmed"].append({**cited, "wording": _words(title, CLAIM_WORDS)})
    return {**answer, "summary": _words(papers[0][1], SUMMARY_WORDS)}


def changes(material):
    return {
        "changes": [
            {"claims": [number], "trigger": "Bridge", "description": _words(text, CLAIM_WORDS)}
            for number, text, _ in script.shown_claims(material)[:8]
        ]
    }


def ideas(material):
    answer = script.ideas(material)
    for idea in answer["ideas"]:
        idea |= {name: _prose(idea["statement"], count) for name, count in IDEA_WORDS.items()}
        idea["search_terms"] = _prose(idea["statement"], 3).split()[1:]
    return answer


def reviews(material):
    answer, text = script.reviews(material), _prose(material, REVIEW_WORDS)
    for review in answer["reviews"]:
        review |= {"objection": text, "improvement": text}
    return answer


def card(material):
    answer = script.card(material)
    text = answer["statement"]
    answer |= {name: _prose(text, count) for name, count in CARD_WORDS.items()}
    return {**answer, "pilot_steps": [_prose(text, STEP_WORDS)] * STEPS}


def _prose(text, count):
    """Without figures or names, which the checks might not find in the card's sources."""
    return _words(" ".join(re.findall(r"[a-z]+", text.lower())), count)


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
    "Comparison": comparison,
    "Themes": themes,
    "Update": update,
    "DetectedChanges": changes,
    "Ideas": ideas,
    "Reviews": reviews,
    "WrittenCard": card,
}


def wordy_engine(call):
    answer = ANSWERS.get(call.schema_name)
    return answer(call.material) if answer else _judged(call)
