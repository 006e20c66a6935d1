from ckm_desktop.text.roles import SentenceRole, roles, split_heading
from ckm_desktop.text.sentences import sentences


def test_a_trial_without_headings_is_read_in_order():
    abstract = (
        "Night cramps are common among older adults. The aim of this study was to assess whether "
        "stretching prevents them. Eighty residents were randomly assigned to stretching or usual "
        "care for six weeks. Cramps were less frequent with stretching (p < 0.01)."
    )

    assert roles(sentences(abstract)) == [
        SentenceRole.BACKGROUND,
        SentenceRole.OBJECTIVE,
        SentenceRole.METHOD,
        SentenceRole.RESULT,
    ]


def test_a_heading_holds_until_the_next():
    abstract = "MATERIALS AND METHODS: Two wards. Cramps fell. Results: Beds were counted. Twice."

    assert roles(sentences(abstract)) == [
        SentenceRole.METHOD,
        SentenceRole.METHOD,
        SentenceRole.RESULT,
        SentenceRole.RESULT,
    ]


def test_prose_before_a_colon_is_no_heading():
    sentence = "We report three findings: cramps fell, sleep improved and nobody left."

    assert split_heading(sentence) == (None, sentence)


def test_text_without_known_words_has_a_role():
    assert roles([]) == []
    assert len(roles(["夜间抽筋", "..."])) == 2
