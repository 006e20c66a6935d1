from urllib.parse import quote

from hypothesis import given, settings
from hypothesis import strategies as st

from ckm_desktop.text.identity import arxiv_id, doi

quick = settings(max_examples=50, deadline=None)
ARXIV_IDS = st.builds(
    "{:02}{:02}.{:05}".format, st.integers(15, 40), st.integers(1, 12), st.integers(1, 99999)
) | st.builds("{}/{:07}".format, st.sampled_from(["hep-th", "cs"]), st.integers(101001, 9912999))
DOIS = st.builds(
    "10.{}/{}{}".format,
    st.integers(1000, 40000),
    st.text("abc012.-_/;()", max_size=12),
    st.sampled_from("x7"),
)
ARXIV_FORMS = [
    "{}",
    " {}v3\n",
    "arXiv:{}v1 [cs.CL]",
    "arXiv preprint arXiv:{}, 2024",
    "https://arxiv.org/abs/{}v2?context=cs",
    "http://export.arxiv.org/pdf/{}.pdf",
    "arxiv.org/html/{}v1#S2",
    "https://doi.org/10.48550/arXiv.{}",
]


@quick
@given(ARXIV_IDS, st.sampled_from(ARXIV_FORMS))
def test_every_spelling_gives_the_same_arxiv_id_and_no_doi(key, form):
    assert arxiv_id(form.format(key)) == key
    assert doi(form.format(key)) is None


@quick
@given(DOIS, st.sampled_from(["{}", "doi:{}", "See https://doi.org/{}.", "DOI {}, 2020"]))
def test_every_spelling_gives_the_same_doi_and_no_arxiv_id(key, form):
    assert doi(form.format(key.upper())) == doi(quote(key, safe="")) == key
    assert arxiv_id(form.format(key)) is None


@quick
@given(st.text() | st.text("arXiv:/.0123456789v "))
def test_an_id_found_in_any_text_is_already_in_its_final_form(text):
    for read in (arxiv_id, doi):
        found = read(text)
        assert found is None or read(found) == found
