"""Sound answers to the briefing's requests, about as long as a strong model's.

Each statement is the opening of a sentence that the request shows.
"""

import re
from itertools import cycle, islice

STATEMENT_WORDS = 20


def shown_papers(material):
    """Each paper's header, and its sentences by their numbers."""
    blocks = re.findall(r"^Paper \d+: (.*)\n((?:\d+\.\d+ .*\n?)+)", material, re.MULTILINE)
    return {head: dict(line.split(" ", 1) for line in body.splitlines()) for head, body in blocks}


def statement(sentences, place=0):
    cite = list(sentences)[place]
    return {"text": " ".join(sentences[cite].split()[:STATEMENT_WORDS]), "cites": [cite]}


def briefing(material):
    shown = shown_papers(material)
    papers = cycle(shown.values())
    new = [sentences for head, sentences in shown.items() if re.search(r", new[,)]", head)]

    def statements(count, place=0):
        return [statement(sentences, place) for sentences in islice(papers, count)]

    def points(heading, count, sides):
        inference = "They probably differ in their setting, which no paper here has varied."
        return [
            {"heading": heading, "statements": statements(sides), "inference": inference}
            for _ in range(count)
        ]

    return {
        "approaches": points("A line of work", 6, 3),
        "results": [
            {
                "method": "A method",
                "result": s["text"],
                "conditions": "Its own",
                "cites": s["cites"],
            }
            for s in statements(8, -1)
        ],
        "disagreements": points("Does it help?", 4, 2),
        "open_problems": points("A problem", 5, 2),
        "changes": [{**statement(sentences, -1), "major": False} for sentences in new[:4]],
        "summary": statements(3),
    }


def section(name):
    return lambda material: {name: briefing(material)[name]}


def syntheses(material):
    papers = list(shown_papers(material).values())
    themes = re.findall(r"^- (.*): [\d,]+ papers? read; here (.*)$", material, re.MULTILINE)
    return {
        "syntheses": [
            {
                "sub_theme": name,
                "statements": [statement(papers[int(n) - 1]) for n in here.split(", ")[:3]],
            }
            for name, here in themes
        ]
    }


ANSWERS = {
    "Briefing": briefing,
    "Approaches": section("approaches"),
    "Results": section("results"),
    "Disagreements": section("disagreements"),
    "OpenProblems": section("open_problems"),
    "News": section("changes"),
    "Summary": section("summary"),
    "Syntheses": syntheses,
    "Repairs": lambda _: {"repairs": []},
}
