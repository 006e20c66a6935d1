"""The full card, as Markdown with links into the notebook."""

from collections.abc import Iterator
from dataclasses import dataclass

from ckm_desktop.domain.hypothesis import CARD_FIELDS
from ckm_desktop.domain.settings import Provider, Role
from ckm_desktop.domain.text import escape_markdown
from ckm_desktop.domain.verdict import NOVELTY_DIMENSIONS, Novelty, Outcome
from ckm_desktop.triage.cards import provenance
from ckm_desktop.triage.dossier import Dossier, dossier
from ckm_desktop.triage.flags import FlagKind
from ckm_desktop.triage.protocol import TRIGGER_MEANINGS
from ckm_desktop.ui.places import claim_link, hypothesis_link, local_link, paper_link
from ckm_desktop.validation.shortlist import Listed, listed
from ckm_desktop.workspace import Workspace

REVISE, JUDGE = "revise", "judge"  # the card's local links
_PRIOR_ART = 3


@dataclass(frozen=True, slots=True)
class Details:
    dossier: Dossier
    prior_art: list[Listed]
    novelty: Novelty | None
    has_judge: bool

    @property
    def concerns(self) -> list[str]:
        published = any(item.match.outcome is Outcome.HIT for item in self.prior_art)
        return [flag.label for flag in self.dossier.flags] + ["Already published"] * published


def details(workspace: Workspace, hypothesis_id: int) -> Details:
    verdicts = workspace.notebook.verdicts
    earlier = [match for match in verdicts.matches([hypothesis_id]) if match.earlier]
    return Details(
        dossier(workspace, hypothesis_id),
        prior_art=listed(workspace, earlier[:_PRIOR_ART]),
        novelty=verdicts.novelty([hypothesis_id]).get(hypothesis_id),
        has_judge=workspace.settings.engine(Role.JUDGE).provider is not Provider.BUILT_IN,
    )


def card_markdown(shown: Details) -> str:
    found = shown.dossier
    return "\n\n".join([*_claim(found), *_grounds(found), *_scores(shown)])


def _claim(found: Dossier) -> Iterator[str]:
    hypothesis, card = found.hypothesis, found.hypothesis.card
    facts = [hypothesis.label, card.trigger.label, str(hypothesis.generated)]
    if hypothesis.retrospective:
        facts.append("Retrospective")
    yield f"###### {' · '.join(facts)}"
    yield f"## {escape_markdown(card.heading)}"
    yield escape_markdown(card.subheading)
    yield f"###### {escape_markdown(provenance(hypothesis))}"
    yield from (f"> **{flag.label}.** {escape_markdown(flag.text)}" for flag in found.flags)
    if any(flag.kind is FlagKind.CONTRADICTED for flag in found.flags):
        yield local_link("Draft a revised hypothesis (V)", REVISE)
    if found.revisions:
        yield f"Revised as {', '.join(hypothesis_link(f'H{n}', n) for n in found.revisions)}."
    if card.rationale:
        yield from ("### Rationale", escape_markdown(card.rationale))
    for name, heading in CARD_FIELDS.items():
        yield f"### {heading}"
        edited = hypothesis.triage.pilot_edits.get(name)
        yield escape_markdown(getattr(card, name)) or "*Open; fill it in at step 4.*" * (not edited)
        if edited:
            yield f"> In your pilot: {escape_markdown(edited)}"


def _grounds(found: Dossier) -> Iterator[str]:
    card = found.hypothesis.card
    yield f"### Trigger: {card.trigger.label.lower()}"
    yield escape_markdown(card.trigger_reason) or TRIGGER_MEANINGS[card.trigger]
    yield "### Sources"
    sources = (
        f"- {paper_link(paper.title, paper.id)} {escape_markdown(f'({paper.public_id})')}"
        for paper in found.sources
    )
    yield "\n".join(sources) or "None cited."
    if found.claims:
        yield "### Claims that it rests on"
        yield "\n".join(
            f"- {claim_link(claim.label, found.topic.id, claim.number)}"
            f" {escape_markdown(claim.text)}"
            for claim in found.claims
        )


def _scores(shown: Details) -> Iterator[str]:
    hypothesis = shown.dossier.hypothesis
    if hypothesis.scores:
        yield "### Self-assessment, out of 5"
        yield hypothesis.score_line
        yield escape_markdown(hypothesis.card.score_reason)
    if novelty := shown.novelty:
        yield f"### Judged by {escape_markdown(novelty.model)}, out of 10"
        scores = ((title, getattr(novelty, name)) for name, title in NOVELTY_DIMENSIONS.items())
        yield " · ".join(f"{title} {score:g}" for title, score in scores)
        yield escape_markdown(novelty.reasoning)
    elif shown.has_judge:
        yield local_link("Ask the judge to score its novelty", JUDGE)
