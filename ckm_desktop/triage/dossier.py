"""A hypothesis with everything that it points to, read once for a view or an export."""

from dataclasses import dataclass

from ckm_desktop.domain.hypothesis import Hypothesis
from ckm_desktop.domain.knowledge import Claim
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.topic import Topic
from ckm_desktop.triage.flags import Flag, flags
from ckm_desktop.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Dossier:
    hypothesis: Hypothesis
    topic: Topic
    sources: list[Paper]
    claims: tuple[Claim, ...]
    flags: list[Flag]
    revisions: list[int]  # the ids of the hypotheses that revise this one
    compute: str

    def quotations(self, paper: Paper) -> list[str]:
        """The paper's sentences that the card's claims rest on."""
        evidence = (item for claim in self.claims for item in claim.evidence)
        return list(dict.fromkeys(item.quote for item in evidence if item.paper_id == paper.id))


def dossier(workspace: Workspace, hypothesis_id: int) -> Dossier:
    notebook = workspace.notebook
    hypothesis = notebook.hypotheses.get(hypothesis_id)
    return Dossier(
        hypothesis,
        topic=notebook.topics.get(hypothesis.topic_id),
        sources=notebook.papers.many(hypothesis.card.sources),
        claims=notebook.knowledge.numbered(hypothesis.topic_id, hypothesis.card.claims),
        flags=flags(workspace, [hypothesis])[hypothesis.id],
        revisions=notebook.hypotheses.revisions(hypothesis),
        compute=workspace.settings.compute,
    )
