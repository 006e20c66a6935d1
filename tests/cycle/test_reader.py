"""What the built-in reader makes of invented abstracts, and of the bundled sample."""

from ckm_desktop.app.today import gather_digest
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import GENERAL_THEME, ClaimKind, Knowledge
from ckm_desktop.core.latex import readable
from ckm_desktop.cycle.builtin.reader import BuiltInReader
from ckm_desktop.cycle.engine import Excerpt, apply_edits
from ckm_desktop.cycle.files import set_notes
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

    _, knowledge, _ = read(workspace, [source])

    assert [(c.kind, c.text) for c in knowledge.claims] == [
        (ClaimKind.METHOD, METHOD),
        (ClaimKind.FINDING, RESULT),
    ]
    page = theme_page(
        Edition(knowledge, [], {source.id: source}), GENERAL_THEME, claim_with_evidence
    )
    entry, *sentences = page.split("\n\n")[-1].splitlines()
    assert entry.startswith("- **Okoye 2024** · [Second Readers]")
    assert sentences == [f"  - *Approach:* {METHOD} *(C1)*", f"  - *Result:* {RESULT} *(C2)*"]


def test_papers_are_refiled_when_enough_like_them_arrive(workspace):
    salt, rust, storage = map(wheat_papers, SUBJECTS)

    _, knowledge, _ = read(workspace, [*salt, *rust, storage[0]], storage[1:])

    filed = {name: {c.paper_ids[0] for c in claims} for name, claims in knowledge.themes().items()}
    assert filed == {name: {p.id for p in wheat_papers(name)} for name in SUBJECTS}


def test_a_paper_that_does_not_name_a_sub_theme_joins_the_one_that_it_resembles(workspace):
    stray = paper(99, "Pustules on Flag Leaves", "We count fungal spores after fungicide sprays.")

    _, knowledge, _ = read(workspace, [p for name in SUBJECTS for p in wheat_papers(name)], [stray])

    assert knowledge.claims[-1].theme == "Leaf rust"


def test_a_sub_theme_with_the_users_notes_keeps_its_name_and_papers(notebook, topic, run):
    run()
    themes = notebook.knowledge.state(topic.id).themes().items()
    theme, claims = [each for each in themes if each[0] != GENERAL_THEME][-1]
    set_notes(notebook, topic, theme, "Ask Li about these.", was="")

    run(DECEMBER)

    now = notebook.knowledge.state(topic.id).by_number()
    assert {now[claim.number].theme for claim in claims} == {theme}


def test_a_year_of_the_sample_is_quoted_under_a_few_sub_themes(notebook, topic, run):
    run(DECEMBER)

    knowledge = notebook.knowledge.state(topic.id)
    for claim in knowledge.claims:
        source = notebook.papers.many(claim.paper_ids)[0]
        assert claim.text in readable(source.text)
    assert 4 <= len(knowledge.themes()) <= 12
    assert len(knowledge.themes().get(GENERAL_THEME, [])) <= len(knowledge.claims) / 20
    assert knowledge.conflicts() == []


def test_today_shows_a_paper_once_with_its_results(workspace, run):
    run()

    changes = gather_digest(workspace).changes

    assert len({item.change.claim.paper_ids for item in changes}) == len(changes) == 5
    assert any(item.alongside for item in changes)
