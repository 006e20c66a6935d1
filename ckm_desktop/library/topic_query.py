"""Reads a topic's name as a query: "A and B for C without D" wants A or B, and C, and no D."""

import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import dropwhile, pairwise, takewhile

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.strings import one_line
from ckm_desktop.library.topic_terms import (
    CONJUNCTIONS,
    EITHER,
    Clause,
    Phrase,
    Unit,
    clauses_of,
    is_stop_word,
    tokens_of,
)
from ckm_desktop.text.query import Group, Query, Term, for_arxiv, in_titles, joined, parse_query
from ckm_desktop.text.words import stemmed, terms, words

_SYNTAX = re.compile(r"\b(?:all|ti|abs|au|cat):\S|\s(?:AND|OR|ANDNOT)\s")
_MOST_REQUIREMENTS = 5
_EXCLUDING = frozenset(["excluding", "except", "not"])
_LEADING_IN = frozenset(["but", "and", ",", ";"])
# What methods do without, so that "without" before one of these describes the subject.
_DISPENSABLE = frozenset(
    terms(
        """annotation assumption attention backpropagation calibration communication convolution
        data demonstration example feedback forgetting gradient label loss memory model negative
        normalization parameter prior prompt reference regret replacement retraining retrieval
        reward supervision teacher training truth tuning finetuning pretraining verifier"""
    )
)


@dataclass(frozen=True, slots=True)
class NameReading:
    """One way to understand a name."""

    query: Query
    subject: str  # the name without what it excludes
    doubt: str = ""  # words that may exclude or describe, such as "without robotics"
    excludes: bool = False  # how those were taken


@dataclass(frozen=True, slots=True)
class OtherReading:
    """Of a name whose "without" may exclude something or belong to a phrase."""

    taken: str  # a sentence on how the query understands it
    offer: str  # what the other query does instead
    query: str


def build_query(name: str) -> str:
    """A query in arXiv's syntax. A name that already is one stays as it is."""
    if written_as_query(name):
        return one_line(name)
    if query := read_name(name):
        return _written(query)
    if any(character.isalnum() for character in name):
        raise CkmError("The topic's name only says what to leave out; add what to search for.")
    raise CkmError("The topic's name has no letter or digit to search for; type a few words.")


def other_reading(name: str, query: str) -> OtherReading | None:
    """None if the name has one reading, or the query is neither of its two."""
    found = {_written(reading.query): reading for reading in readings(name)}
    if (taken := found.pop(one_line(query), None)) is None or not found:
        return None
    [other] = found
    if taken.excludes:
        said = f"“{taken.doubt}” was read as an exclusion: papers that mention it are left out."
        return OtherReading(said, "Search for the phrase instead", other)
    said = f"“{taken.doubt}” was read as part of a phrase: papers must say so."
    return OtherReading(said, "Exclude it instead", other)


def read_name(name: str) -> Query | None:
    """None when the name has nothing to search for."""
    return next((reading.query for reading in readings(name)), None)


def readings(name: str) -> list[NameReading]:
    """The likelier first. There are two if a "without" or "not" can be taken either way."""
    if query := written_as_query(name):
        return [NameReading(query, "")]
    wanted, unwanted = _exclusions_apart(tokens_of(name))
    subject = " ".join(wanted).replace(" ,", ",") if unwanted else name
    at = next((at for at in range(len(wanted)) if _is_doubtful(wanted, at)), None)
    if at is None:
        query = _wanted(wanted)
        return [NameReading(_without(query, unwanted), subject)] if query else []
    size = 1 + len(_object(wanted[at + 1 :]))
    before, doubt, after = wanted[:at], wanted[at : at + size], wanted[at + size :]
    # A vague word before it belongs to the phrase: "learning without forgetting".
    start = 0 if at == 1 and (Unit((before[0],)).filler or doubt[0].lower() == "not") else at
    others = [*wanted[:start], *after]
    described = _wanted(others) if clauses_of(others) else None
    phrase = _describing(wanted[start:at], doubt)
    query = joined("AND", [described, phrase]) if described else phrase
    found = [NameReading(_without(query, unwanted), subject, " ".join(doubt))]
    if before and (rest := _wanted([*before, *after])):
        query = _without(rest, [*unwanted, doubt[1:]])
        excluding = NameReading(query, " ".join([*before, *after]), " ".join(doubt), excludes=True)
        describes = (
            at == 1
            or before[-1].lower() in ("do", "does")  # "models that do not forget"
            or is_stop_word(doubt[1])
            or stemmed(doubt[-1]) in _DISPENSABLE
        )
        found.insert(len(found) if describes else 0, excluding)
    return found


def written_as_query(name: str) -> Query | None:
    """The name's own query, if it is in arXiv's syntax."""
    with suppress(CkmError):
        return parse_query(name) if _SYNTAX.search(name) else None
    return None


def _exclusions_apart(tokens: list[str]) -> tuple[list[str], list[list[str]]]:
    """The name without what it plainly excludes, and each of those exclusions."""
    wanted: list[str] = []
    unwanted: list[list[str]] = []
    while tokens:
        first, *tokens = tokens
        if first.lower() in ("other", "rather") and [t.lower() for t in tokens[:1]] == ["than"]:
            first = "except"
        led_in = bool(wanted) and wanted[-1].lower() in _LEADING_IN
        plain = first == "NOT" or first.lower() in _EXCLUDING - {"not"}
        if first == "-":
            excluded = tokens[:1]
        elif plain or (led_in and first.lower() in ("not", "no", "without")):
            excluded = _object(tokens)
        else:
            excluded = []
        if excluded:
            unwanted.append(excluded)
            tokens = tokens[len(excluded) :]
            wanted = wanted[:-1] if led_in else wanted
        elif first != "-":
            wanted.append(first)
    return wanted, unwanted


def _object(tokens: list[str]) -> list[str]:
    """What a negation applies to: the tokens up to the next preposition or negation."""

    def continues(token: str) -> bool:
        negates = token == "-" or token.lower() in _EXCLUDING
        return not negates and (not is_stop_word(token) or token.lower() in CONJUNCTIONS)

    rest = list(dropwhile(is_stop_word, tokens))
    named = list(takewhile(continues, rest))
    while named and named[-1].lower() in CONJUNCTIONS:
        named.pop()
    return tokens[: len(tokens) - len(rest) + len(named)] if named else []


def _is_doubtful(tokens: list[str], at: int) -> bool:
    return tokens[at].lower() in ("without", "not") and bool(_object(tokens[at + 1 :]))


def _describing(head: list[str], doubt: list[str]) -> Query:
    ways: list[Query] = []
    negation, *named = doubt
    for part in re.split(r"(?i) (?:and|or|[,;/&])(?= )", " ".join(named)):
        if words(part := part.strip()):
            ways.append(Term("all", " ".join([*head, negation, part])))
            if not head and negation.lower() == "without":
                ways.append(Term("all", f"{part}-free"))
    return joined("OR", ways)


def _without(query: Query, unwanted: list[list[str]]) -> Query:
    """Each excluded phrase is taken whole, so that no more is left out than was named."""
    phrases = [p for tokens in unwanted for clause in clauses_of(tokens) for p in clause]
    excluded = [
        _any_spelling(phrase[0], detail=1) if len(phrase) == 1 else _as_typed(phrase)
        for phrase in phrases
    ]
    return Group("NOT", (query, joined("OR", excluded))) if excluded else query


def _wanted(tokens: list[str]) -> Query | None:
    if not (clauses := clauses_of(tokens)):
        said = " ".join(token for token in tokens if words(token))
        return Term("all", said) if said else None
    if len(clauses) == 1 and not EITHER.intersection(map(str.lower, tokens)):
        clauses = _fields_apart(clauses[0])
    telling = [c for c in clauses if not all(u.filler for phrase in c for u in phrase)] or clauses
    detail = sum(sum(not unit.filler for unit in clause[0]) for clause in telling)
    needs = [need for clause in telling for need in _needs(clause, detail)]
    return joined("AND", needs[:_MOST_REQUIREMENTS])


def _fields_apart(clause: Clause) -> list[Clause]:
    """A whole field is no alternative to a subject: "AI and law" wants both."""
    fields = [phrase for phrase in clause if all(unit.field for unit in phrase)]
    subjects = [phrase for phrase in clause if phrase not in fields]
    return [part for part in (fields, subjects) if part]


def _needs(clause: Clause, detail: int) -> list[Query]:
    """`detail` counts the whole name's telling units. The more it has, the less each must do."""
    first, *others = clause
    if not others:
        return _phrase(first, detail)
    lone = [len(phrase) == 1 and phrase[0].single_word for phrase in clause]
    if len(first) > 1 and not first[-1].filler and all(lone[1:]):
        # "graph completion and reasoning": both are about graphs.
        heads = [first[-1], *(phrase[0] for phrase in others)]
        either = joined("OR", [_any_spelling(head, detail) for head in heads])
        shared = [_any_spelling(unit, detail) for unit in first[:-1] if not unit.filler]
        # "LLM jailbreak" is a subject without "attacks and defenses"; "efficient LLM" is not.
        return shared if len(shared) > 1 and not first[-2].field else [*shared, either]
    if all(lone[:-1]) and len(clause[-1]) == 2 and clause[-1][1].filler:
        # "online and offline learning": both are kinds of learning.
        clause = [[phrase[0], clause[-1][1]] for phrase in clause]
    return [joined("OR", [joined("AND", _phrase(phrase, detail)) for phrase in clause])]


def _phrase(phrase: Phrase, detail: int) -> list[Query]:
    telling = [unit for unit in phrase if not unit.filler]
    as_typed = _as_typed(phrase)
    if not telling:
        return [as_typed]
    anywhere = [_any_spelling(unit, detail) for unit in telling]
    if len(phrase) > 2 and telling == phrase and all(unit.single_word for unit in phrase):
        # Three common words meet by chance in many abstracts; two of them must be neighbours.
        texts = [unit.spellings[0] for unit in phrase]
        beside = joined("OR", [Term("all", " ".join(pair)) for pair in pairwise(texts)])
        whole = joined("AND", [anywhere[-1], beside])
        return [*anywhere[:-1], joined("OR", [whole, Term("ti", " ".join(texts[:-1]))])]
    if len(telling) > 2 and telling[-1].single_word:
        # A title with the leading words needs no last one: "KV cache" for "KV cache eviction".
        titled = in_titles(joined("AND", anywhere[:-1]))
        return [*anywhere[:-1], joined("OR", [anywhere[-1], titled])]
    if len(phrase) > 1 and detail <= len(telling) + 1 and all(u.single_word for u in telling):
        # Scattered words say little ("active", "code is available"), unless the title has one.
        titled = in_titles(joined("OR", anywhere))
        if len(telling) > 1:
            return [*anywhere, joined("OR", [as_typed, titled])]
        return [joined("OR", [as_typed, titled])]
    return anywhere


def _any_spelling(unit: Unit, detail: int) -> Query:
    texts = (*unit.spellings, *unit.looser) if detail > 1 else unit.spellings
    texts = tuple({stemmed(text): text for text in texts}.values())
    keys = {text: f" {stemmed(text)} " for text in texts}
    # "language model" already finds every "large language model".
    needed = [t for t in texts if not any(k in keys[t] and k != keys[t] for k in keys.values())]
    ways: list[Query] = [Term("all", text) for text in needed]
    if unit.titled:
        ways.append(joined("AND", [Term("ti", word) for word in unit.titled]))
    return joined("OR", ways)


def _as_typed(phrase: Phrase) -> Term:
    return Term("all", " ".join(unit.spellings[0] for unit in phrase))


def _written(query: Query) -> str:
    return for_arxiv(query)[1:-1] if isinstance(query, Group) else for_arxiv(query)
