"""The library: one row for each paper, however many versions and sources it has."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ckm_desktop.domain import identifiers
from ckm_desktop.domain.errors import NotFoundError
from ckm_desktop.domain.paper import Paper, title_key
from ckm_desktop.domain.span import Span
from ckm_desktop.notebook.database import Store, encode


@dataclass(frozen=True, slots=True)
class Stored:
    id: str
    added: bool  # false when the record merged with a paper already there


class PaperStore(Store):
    def add(self, papers: Iterable[Paper]) -> list[Stored]:
        """Add or merge the records in one transaction, and give each one's id in the notebook."""
        with self._db.transaction():
            return [self._add(paper) for paper in papers]

    def get(self, paper_id: str) -> Paper:
        if found := self.many([paper_id]):
            return found[0]
        raise NotFoundError(f"The library has no paper {paper_id}; add or import it first.")

    def many(self, paper_ids: Iterable[str]) -> list[Paper]:
        """The papers in the order asked for, without unknown ids."""
        return self._db.select(
            Paper,
            "select papers.* from json_each(?) wanted join papers on papers.id = wanted.value"
            " order by wanted.key",
            list(paper_ids),
        )

    def find(self, reference: str) -> Paper | None:
        """The paper that a typed id, URL or DOI names; the real record before the sample's."""
        found = self._db.select(
            Paper,
            "select * from papers where id = ? or arxiv_id = ? or doi = ? order by sample limit 1",
            reference.strip(),
            identifiers.arxiv_id(reference),
            identifiers.doi(reference),
        )
        return found[0] if found else None

    def resolve(self, reference: str) -> Paper:
        return self.find(reference) or self.get(reference)

    def published_in(self, span: Span, *, sample: bool = False) -> list[Paper]:
        return self._db.select(
            Paper,
            "select * from papers where published between ? and ? and sample = ?"
            " order by published, id",
            span.start,
            span.end,
            sample,
        )

    def of_topic(self, topic_id: int, span: Span | None = None) -> list[Paper]:
        """All that a topic has gathered, oldest first."""
        return self._db.select(
            Paper,
            "select papers.* from topic_papers join papers on papers.id = paper_id"
            " where topic_id = ? and published between ? and ? order by published, papers.id",
            topic_id,
            span.start if span else "0",
            span.end if span else "9999-12-31",
        )

    def _add(self, paper: Paper) -> Stored:
        known = self._same_paper(paper)
        if known is None:
            self._db.insert("papers", encode(paper, title_key=title_key(paper.title)))
            return Stored(paper.id, added=True)
        if (merged := _merged(known, paper)) != known:
            self._db.update("papers", {"id": known.id}, encode(merged))
        return Stored(known.id, added=False)

    def _same_paper(self, paper: Paper) -> Paper | None:
        candidates = self._db.select(
            Paper,
            "select * from papers where sample = ?1"
            " and (id = ?2 or arxiv_id = ?3 or doi = ?4 or title_key = ?5)"
            " order by id = ?2 desc, arxiv_id is ?3 desc",
            paper.sample,
            paper.id,
            paper.arxiv_id,
            paper.doi,
            title_key(paper.title),
        )
        return next((known for known in candidates if _may_be_same(known, paper)), None)


def _may_be_same(known: Paper, other: Paper) -> bool:
    if known.arxiv_id and other.arxiv_id:
        return known.arxiv_id == other.arxiv_id
    if known.doi and other.doi:
        return known.doi == other.doi
    return True


def _merged(known: Paper, other: Paper) -> Paper:
    """Fill the gaps. A stored abstract stays, because claims quote it."""
    dated = other if other.published < known.published else known
    return replace(
        known,
        abstract=known.abstract or other.abstract,
        text_version=known.text_version if known.abstract else other.text_version,
        published=dated.published,
        precision=dated.precision,
        authors=known.authors or other.authors,
        categories=known.categories or other.categories,
        arxiv_id=known.arxiv_id or other.arxiv_id,
        doi=known.doi or other.doi,
        venue=known.venue or other.venue,
        withdrawn=known.withdrawn or other.withdrawn,
    )
