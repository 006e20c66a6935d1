"""With no language model, two papers' key sentences side by side, for the user's own idea."""

from ckm_desktop.domain.hypothesis import Card
from ckm_desktop.domain.paper import Paper
from ckm_desktop.insight.candidate import Candidate, Grounding, Quotation
from ckm_desktop.insight.pairs import Parents
from ckm_desktop.text.abstract import parse
from ckm_desktop.triage.drafts import called, quoted, titled


def side_by_side(parents: Parents) -> dict[str, tuple[str, str]]:
    """By heading, a sentence of each paper. It is empty where the abstract has none."""
    first, second = map(_key_sentences, parents)
    rows = {heading: (first[heading], second[heading]) for heading in first}
    return {heading: said for heading, said in rows.items() if any(said)}


def open_question(parents: Parents) -> Candidate:
    """Stands where a model's insight would. It quotes the papers and claims nothing."""
    first, second = parents
    one, other = (_key_sentences(paper)["Approach"] for paper in parents)
    card = Card(
        title=f"{called(first)} with {called(second)}",
        statement=f"What follows from reading {titled(first)} with {titled(second)}?",
        method_delta=f"{quoted(first, one)} {quoted(second, other)}",
    )
    return Candidate(
        card, (Quotation(one, Grounding.CHOSEN), Quotation(other, Grounding.CHOSEN)), 0
    )


def _key_sentences(paper: Paper) -> dict[str, str]:
    abstract = parse(paper)
    return {
        "Problem": next(iter(abstract.problems), ""),
        "Approach": abstract.contribution or next((text for text, _ in abstract.sentences), ""),
        "Detail": next((text for text in abstract.method if text != abstract.contribution), ""),
        "Result": next(iter(abstract.results), ""),
        "Left open": next(iter(abstract.limitations), ""),
    }
