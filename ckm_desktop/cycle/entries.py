"""One entry for each paper. It is a view of the claims, so the user's edits show in it."""

from collections.abc import Iterable, Mapping, Sequence

from ckm_desktop.core.knowledge import (
    Claim,
    ClaimKind,
    Entry,
    Evidence,
    Knowledge,
    PaperNotes,
    Statement,
)
from ckm_desktop.core.latex import readable
from ckm_desktop.core.paper import Paper
from ckm_desktop.text.abstract import coined_name, parse
from ckm_desktop.text.mentions import code_link, dataset_names, sentence_naming
from ckm_desktop.text.sentences import sentences


def entries(knowledge: Knowledge, papers: Mapping[str, Paper]) -> list[Entry]:
    """For those of the papers that a standing claim cites, in the order of reading."""
    claims: dict[str, list[Claim]] = {}
    for claim in knowledge.claims:
        for paper_id in claim.paper_ids:
            claims.setdefault(paper_id, []).append(claim)
    notes = {each.paper_id: each for each in knowledge.notes}
    found = [
        _entry(papers[paper_id], its, notes.get(paper_id))
        for paper_id, its in claims.items()
        if paper_id in papers and not all(claim.retracted for claim in its)
    ]
    return sorted(found, key=lambda entry: entry.window)


def _entry(paper: Paper, claims: Sequence[Claim], notes: PaperNotes | None) -> Entry:
    own = [claim for claim in claims if claim.source == paper.id]
    window = min(e.window for claim in claims for e in claim.evidence if e.paper_id == paper.id)
    parts = {kind: _part(paper, [c for c in claims if c.kind is kind]) for kind in ClaimKind}
    if notes is None:  # a model that read for 0.1.0 made one claim of most papers
        abstract, notes = parse(paper), PaperNotes(paper.id)
        said = {item.quote for claim in claims for item in claim.evidence}
        result = next(iter(abstract.results), "")
        for kind, quote in ((ClaimKind.METHOD, abstract.contribution), (ClaimKind.FINDING, result)):
            if quote and quote not in said and all(claim.kind is not kind for claim in claims):
                parts[kind] = Statement(readable(quote), (Evidence(paper.id, quote, window),))
    lines = [*sentences(paper.abstract), *notes.passages, paper.title]

    def quoted(pairs: Iterable[tuple[str, str]]) -> tuple[Statement, ...]:
        return tuple(
            Statement(text, (Evidence(paper.id, quote, window),))
            for text, quote in pairs
            if text and quote
        )

    def named(names: Iterable[str]) -> tuple[Statement, ...]:
        return quoted((name, sentence_naming(name, lines)) for name in names)

    return Entry(
        paper=paper,
        theme=next(claim.theme for claim in (*own, *claims) if not claim.retracted),
        window=window,
        name=notes.name or coined_name(paper),
        approach=parts[ClaimKind.METHOD],
        result=parts[ClaimKind.FINDING],
        limitation=parts[ClaimKind.GAP],
        datasets=named(notes.datasets or dataset_names(paper.abstract)),
        models=named(notes.models),
        code=next(iter(quoted((code_link(line), line) for line in lines)), None),
    )


def _part(paper: Paper, claims: Sequence[Claim]) -> Statement | None:
    """What was noted from this paper, as it read before other papers joined it.

    Where the paper only supports claims of others, its own sentences speak for it.
    """
    own = [claim for claim in claims if claim.source == paper.id]
    standing = [claim for claim in own or claims[:1] if not claim.retracted]
    if not standing:
        return None
    cited = (item for claim in standing for item in claim.evidence if item.paper_id == paper.id)
    evidence = tuple(dict.fromkeys(cited))
    if own:
        texts = [claim.rewording or claim.first_wording or claim.original for claim in standing]
    else:
        texts = [readable(item.quote) for item in evidence]
    return Statement(" ".join(texts), evidence, standing[0].number)
