"""Cached embeddings. Each records the model that made it."""

from collections.abc import Iterable, Mapping

from ckm_desktop.notebook.database import Store

Key = tuple[bytes, str]  # the text's digest, and its paper's id or ""

_KEYS_PER_QUERY = 500
_STALE_PER_ADDITION = 1000  # so that clearing a large cache keeps no edit waiting


class VectorStore(Store):
    def known(self, model: str, digests: Iterable[bytes]) -> dict[Key, bytes]:
        wanted = list(digests)
        found = {}
        for start in range(0, len(wanted), _KEYS_PER_QUERY):
            part = wanted[start : start + _KEYS_PER_QUERY]
            for row in self._db.rows(
                "select digest, paper_id, vector from vectors"
                f" where model = ? and digest in ({', '.join('?' * len(part))})",
                model,
                *part,
            ):
                found[row["digest"], row["paper_id"]] = row["vector"]
        return found

    def add(self, model: str, vectors: Mapping[Key, bytes]) -> None:
        """Those of any other model give way, a part at a time, and their space is used again."""
        rows = (
            {"model": model, "digest": digest, "paper_id": paper_id, "vector": vector}
            for (digest, paper_id), vector in vectors.items()
        )
        with self._db.transaction():
            self._db.execute(
                "delete from vectors where row in (select row from vectors where model < ?1"
                " union all select row from vectors where model > ?1 limit ?2)",
                model,
                _STALE_PER_ADDITION,
            )
            self._db.insert_all("vectors", rows, conflict="ignore")

    def last_failure(self, model: str) -> float:
        """When the model's download last failed, in seconds since the epoch."""
        sql = "select failed from failed_downloads where model = ?"
        return float(self._db.value(sql, model) or 0)

    def record_failure(self, model: str, when: float) -> None:
        self._db.insert("failed_downloads", {"model": model, "failed": when}, conflict="replace")
