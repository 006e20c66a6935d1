"""What the built-in reader makes of invented abstracts, and of the bundled sample."""

from dataclasses import replace

from ckm_desktop.app.today import briefing
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import GENERAL_THEME, ClaimKind, Knowledge
from ckm_desktop.core.latex import readable
from ckm_desktop.cycle.builtin.reader import BuiltInReader
from ckm_desktop.cycle.builtin.themes import WAITING
from ckm_desktop.cycle.engine import Excerpt, apply_edits
from ckm_desktop.cycle.pages import Edition, claim_with_evidence, theme_page
from tests.cycle.conftest import DECEMBER
from tests.support.builders import add_topic, paper

METHOD = "We propose to monitor the chains of thought of tutoring agents with a second reader."
RESULT = "We find that the second reader catches 61% of planted arithmetic slips."
SUBJECTS = {
    "Soil salinity": "gypsum, drainage and brackish irrigation",
    "Leaf rust": "fungal spores, pustules and fungicide sprays",
    "Grain storage": "silos, weevils and moisture",
}
PLACES = ("Kenya", "Peru", "Nepal", "Spain")


def wheat_papers(subject, count=4):
    first = 10 * list(SUBJECTS).index(subject)
    abstract = f"In this paper we study {subject.lower()} through {SUBJECTS[subject]}"
    return [
        paper(first + n, f"{subject} in {place}", f"{abstract} on farms in {place}.")
        for n, place in enumerate(PLACES[:count])
    ]


def read(workspace, *windows):
    topic = add_topic(workspace.notebook, "wheat", [p for papers in windows for p in papers])
    knowledge, reader = Knowledge(), BuiltInReader(workspace)
    for number, papers in enumerate(windows):
        reading = reader.update(topic, knowledge, [Excerpt(p) for p in papers], Job())
        knowledge = apply_edits(knowledge, reading.edits, number, 1)
    return topic, knowledge, reading


def test_claims_are_the_authors_sentences_together_under_their_name(workspace):
    abstract = f"Tutoring agents are now widely used in schools and at home. {METHOD} {RESULT}"
    source = paper(1, "Second Readers", abstract, authors=("Ada Okoye", "Li Wen"))

    _, knowledge, reading = read(workspace, [source])

    assert [(c.kind, c.text) for c in knowledge.claims] == [
        (ClaimKind.METHOD, METHOD),
        (ClaimKind.FINDING, RESULT),
    ]
    assert (reading.notes[0].method, reading.notes[0].findings) == (METHOD, (RESULT,))
    page = theme_page(
        Edition(knowledge, [], {source.id: source}), GENERAL_THEME, claim_with_evidence
    )
    entry, *sentences = page.split("\n\n")[-1].splitlines()
    assert entry.startswith("- **Okoye 2024** · [Second Readers]")
    assert sentences == [f"  - {METHOD} *(C1)*", f"  - {RESULT} *(C2)*"]


def test_a_paper_waits_until_enough_like_it_arrive(workspace):
    salt, rust, storage = map(wheat_papers, SUBJECTS)

    _, knowledge, _ = read(workspace, [*salt, *rust, storage[0]], storage[1:])

    filed = {name: {c.paper_ids[0] for c in claims} for name, claims in knowledge.themes().items()}
    assert filed == {name: {p.id for p in wheat_papers(name)} for name in SUBJECTS}


def test_an_overgrown_sub_theme_gives_up_two_subjects(workspace):
    topic, knowledge, _ = read(workspace, [p for name in SUBJECTS for p in wheat_papers(name)])
    claims = [replace(claim, theme="Farming") for claim in knowledge.claims]

    names = BuiltInReader(workspace).divide(topic, claims, Job())

    assert len(set(names)) == 3
    assert all(
        name in ("Farming", c.theme) for name, c in zip(names, knowledge.claims, strict=True)
    )


def test_a_year_of_the_sample_is_quoted_and_stays_where_it_was_filed(notebook, topic, run):
    run(DECEMBER)

    knowledge = notebook.knowledge.state(topic.id)
    for claim in knowledge.claims:
        source = notebook.papers.many(claim.paper_ids)[0]
        assert claim.text in readable(source.text)
    subjects = [c for c in notebook.knowledge.state(topic.id, 1).claims if c.theme not in WAITING]
    assert subjects
    assert all(knowledge.by_number()[c.number].theme == c.theme for c in subjects)
    assert knowledge.conflicts() == []


def test_today_shows_a_paper_once_with_its_results(workspace, run):
    run()

    changes = briefing(workspace).changes

    assert len({item.change.claim.paper_ids for item in changes}) == len(changes) == 5
    assert any(item.alongside for item in changes)
