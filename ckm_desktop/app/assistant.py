"""What an assistant, such as Claude or Codex, may add to the notebook, and how it is connected."""

import json
import shlex
import subprocess
import sys
from dataclasses import dataclass, replace

from ckm_desktop.app.desktop import start_command
from ckm_desktop.core.bundled import prompt
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.hypothesis import ASSISTANT_AUTHOR, Card, Hypothesis
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Paper, sample_id
from ckm_desktop.core.settings import Role
from ckm_desktop.core.topic import Topic, TopicKind
from ckm_desktop.hypotheses.cards import add_card, select_cards
from ckm_desktop.library.reading_list import write_note
from ckm_desktop.notebook.disclosure import PRIVATE_NOTICE, Disclosure
from ckm_desktop.workspace import Workspace, notebook_folder

SERVER_NAME = "ckm"
VIEW_TOKENS = 12_000  # clients refuse a tool's result of more than about twice this


class AssistantWorkspace(Workspace):
    """It has no language model, so nothing that an assistant asks can spend the user's."""

    def model(self, role: Role, topic_id: int | None = None) -> None:
        return None

    def disclosure(self) -> Disclosure:
        """The assistant's own model is taken to be hosted."""
        return Disclosure(self.notebook, leaves_machine=True)

    def paper(self, reference: str, topic: Topic | None = None) -> Paper:
        """A private paper is as good as absent. The sample has its own record of each paper."""
        papers = self.notebook.papers
        found = papers.find(reference)
        if found and topic and topic.kind is TopicKind.SAMPLE:
            found = papers.find(sample_id(found.public_id))
        if found is None or not self.disclosure().allows_paper(found):
            raise CkmError(f"The library has no paper {reference}; use an id that `search` gave.")
        return found


def proposal_prompt(workspace: AssistantWorkspace, topic: Topic, job: Job) -> str:
    """The advice and the view of the topic that the app's own generator gets."""
    from ckm_desktop.cycle.prompted.view import notebook_view
    from ckm_desktop.cycle.prompted.withholding import shown_brief
    from ckm_desktop.cycle.requests import current_brief

    disclosure = workspace.disclosure()
    if not (brief := shown_brief(current_brief(workspace, topic, job), disclosure)):
        raise CkmError(PRIVATE_NOTICE)
    if not brief.papers:
        raise CkmError(f"“{topic.name}” has read no papers yet; run it in the app first.")
    view = notebook_view(brief, VIEW_TOKENS, own_words=disclosure.unrestricted)
    parts = (prompt("draft_ideas"), prompt("assistant_proposing"), disclosure.redacted(view.text))
    return "\n\n".join(parts)


def add_proposed(workspace: AssistantWorkspace, topic: Topic, card: Card, job: Job) -> Hypothesis:
    """Store a card, whose sources are any references, if it passes a generated card's checks."""
    from ckm_desktop.hypotheses.checks import card_fault

    notebook = workspace.notebook
    sources = {p.id: p for p in (workspace.paper(source, topic) for source in card.sources)}
    if not sources:
        raise CkmError("The card has no source; cite a paper that `search` finds.")
    if notebook.reading.dismissed(topic.id) & sources.keys():
        raise CkmError("The card rests on a paper that the researcher dismissed; drop it.")
    card = replace(card, sources=tuple(sources))
    listed = workspace.disclosure().papers(notebook.papers.of_topic(topic.id))
    bodies = (notebook.fulltexts.get(key, workspace.today()) or () for key in sources)
    passages = [section.text for body in bodies for section in body]
    if fault := card_fault(card, {paper.id: paper for paper in listed} | sources, passages):
        raise CkmError(f"The card was not added. {fault}")
    earlier = [hypothesis.card for hypothesis in notebook.hypotheses.of_topic(topic.id)]
    knowledge = notebook.knowledge.state(topic.id)
    if not (kept := select_cards(workspace, topic, [card], knowledge, earlier, 1, job)):
        raise CkmError("The card was not added, because it repeats a hypothesis of the topic.")
    return add_card(workspace, topic, kept[0], author=ASSISTANT_AUTHOR)


def append_note(workspace: AssistantWorkspace, paper: Paper, text: str) -> None:
    """Below whatever the user wrote, signed and dated. A retry adds nothing."""
    if not text.strip():
        raise CkmError("The note is empty; say what to remember about the paper.")
    entry = f"From an assistant, {workspace.today()}: {text.strip()}"
    with workspace.notebook.transaction():
        before = workspace.notebook.reading.note(paper.id)
        if not before.endswith(entry):
            write_note(workspace, paper.id, f"{before}\n\n{entry}")


@dataclass(frozen=True, slots=True)
class ClientSetup:
    client: str
    where: str  # the lines go
    lines: str


def client_setups() -> list[ClientSetup]:
    """With full paths, since a client has neither the shell's path nor its variables."""
    words = [*start_command(console=True), "mcp", "--notebook", str(notebook_folder())]
    command = subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
    servers = {"mcpServers": {SERVER_NAME: {"command": words[0], "args": words[1:]}}}
    entry = json.dumps(servers, indent=2, ensure_ascii=False)
    return [
        ClientSetup(
            "Claude Desktop",
            "Add this to claude_desktop_config.json (Settings › Developer), and restart.",
            entry,
        ),
        ClientSetup(
            "Claude Code",
            "Run this in a terminal.",
            f"claude mcp add --scope user {SERVER_NAME} -- {command}",
        ),
        ClientSetup(
            "Codex", "Run this in a terminal.", f"codex mcp add {SERVER_NAME} -- {command}"
        ),
        ClientSetup("Cursor", "Add this to ~/.cursor/mcp.json.", entry),
    ]
