"""Model calls and tokens for a written answer, beside paper-qa's on the same papers and server.

python -m benchmarks.answering PYTHON [--url ADDRESS --model NAME] [--blind FOLDER] [--questions N]

PYTHON is the interpreter of an environment that has paper-qa. Both programs call one loopback
server, which counts. With --url it passes their requests to that OpenAI-compatible server, with
any key in CKM_COMPATIBLE_API_KEY. Without, it plays a model that writes 200 words and leads
paper-qa's agent along its shortest path. Embeddings are the app's own model for both, uncounted.
"""

import argparse
import csv
import json
import os
import random
import re
import subprocess
import urllib.request
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.asking import LIBRARY, imported
from benchmarks.large_notebook import corpus_file
from benchmarks.thresholds import at_most, require
from ckm_desktop.asking.documents import as_document
from ckm_desktop.asking.questions import ask, write_answer
from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import EngineChoice, Provider, Role, Settings
from ckm_desktop.core.strings import file_stem
from ckm_desktop.cycle.briefing.documents import as_markdown
from ckm_desktop.llm.request import estimate_tokens
from ckm_desktop.text.alignment import default_embedder
from ckm_desktop.text.markdown import reference
from tests.support.loopback import LoopbackServer

PAPERS_A_SUBJECT, CONTEXT = 50, 128_000
# Model-written. Each subject's papers are the latest with its phrase in their title or abstract.
QUESTIONS = {
    "speculative decoding": (
        "How much faster does speculative decoding make inference, and under what conditions?",
        "How are draft models chosen or trained?",
        "Can speculative decoding work without a separate draft model?",
        "Does speculative decoding still help at large batch sizes or long contexts?",
    ),
    "reward hacking": (
        "How can reward hacking be detected?",
        "Which changes to reward models reduce reward hacking?",
        "Does reward hacking occur with verifiable rewards?",
        "How does reward hacking show itself in image generation?",
    ),
    "unlearning": (
        "Can knowledge that a language model has unlearned be recovered?",
        "How is unlearning evaluated, and where do people disagree?",
        "What does unlearning cost a model in general ability?",
        "Which unlearning methods need no data to retain?",
    ),
    "sparse autoencoder": (
        "Do sparse autoencoders find features that can steer a model?",
        "What are the known weaknesses of sparse autoencoders?",
        "Do sparse autoencoders beat simple baselines such as linear probes?",
        "Have sparse autoencoders been used outside language models?",
    ),
    "prompt injection": (
        "Which defences against prompt injection work, and at what cost?",
        "How often do indirect prompt injections succeed against agents?",
        "Which benchmarks measure prompt injection?",
        "What do insurers charge to cover losses from prompt injection?",
    ),
}
FILLER = "The papers report that the method works well in most settings. "  # eleven words
SHORTEST_PATH = ("paper_search", "gather_evidence", "gen_answer", "complete")


class CountingServer(LoopbackServer):
    def __init__(self, embedder, url, model):
        self.embedder, self.url, self.model, self.used = embedder, url, model, Counter()
        super().__init__()

    def serve(self, target, headers, sent):
        if target.endswith("/embeddings"):
            rows = enumerate(self.embedder.embed(json.loads(sent)["input"]).tolist())
            data = [{"object": "embedding", "index": n, "embedding": row} for n, row in rows]
            reply = {"data": data, "usage": {"prompt_tokens": 0, "total_tokens": 0}}
        elif target.endswith("/chat/completions"):
            reply = self._complete(json.loads(sent))
        else:
            return 404, b"{}", {}
        return 200, json.dumps(reply).encode(), {"Content-Type": "application/json"}

    def _complete(self, request):
        message = self._forwarded(request) if self.url else scripted(request)
        read = [request["messages"], request.get("tools"), request.get("response_format")]
        tokens = [estimate_tokens(" ".join(texts_in(part))) for part in (read, message)]
        self.used.update(calls=1, tokens=sum(tokens))
        ending = "tool_calls" if message.get("tool_calls") else "stop"
        return {
            "id": "counted",
            "model": request["model"],
            "choices": [{"index": 0, "finish_reason": ending, "message": message}],
            "usage": dict(zip(("prompt_tokens", "completion_tokens"), tokens, strict=True)),
        }

    def _forwarded(self, request):
        key = os.environ.get("CKM_COMPATIBLE_API_KEY", "none")
        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {key}"}
        body = json.dumps(request | {"model": self.model}).encode()
        address = f"{self.url.rstrip('/')}/chat/completions"
        with urllib.request.urlopen(urllib.request.Request(address, body, headers)) as response:
            return json.load(response)["choices"][0]["message"]


def texts_in(value):
    """The keys and texts of some JSON, without the punctuation that an estimate would overcount."""
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return [text for item in value for text in texts_in(item)]
    return [value] if isinstance(value, str) else []


def scripted(request):
    text = " ".join(texts_in(request["messages"]))
    if request.get("tools"):
        question = re.search(r"answer the question: (.*\?)", text)[1]
        name = SHORTEST_PATH[sum(message["role"] == "tool" for message in request["messages"])]
        arguments = {
            "paper_search": {"query": question, "min_year": None, "max_year": None},
            "gather_evidence": {"question": question},
            "complete": {"has_successful_answer": True},
        }
        function = {"name": name, "arguments": json.dumps(arguments.get(name, {}))}
        calls = [{"id": name, "type": "function", "function": function}]
        return {"role": "assistant", "content": None, "tool_calls": calls}
    if "CitedAnswer" in json.dumps(request):
        statements = [{"cites": [n], "text": FILLER * 3} for n in range(1, 7)]
        content = json.dumps({"answered": "yes", "statements": statements})
    elif "relevance_score" in text:  # its prompt asks for a hundred words; an abstract needs half
        content = json.dumps({"summary": FILLER * 5, "relevance_score": 8})
    else:
        content = FILLER * 18
    return {"role": "assistant", "content": content}


def write_library(path):
    lines = corpus_file(LIBRARY).read_text(encoding="utf-8").splitlines()
    chosen = ([x for x in lines if name in x.lower()][-PAPERS_A_SUBJECT:] for name in QUESTIONS)
    path.write_text("\n".join(line for some in chosen for line in some), encoding="utf-8")
    return path


def our_answers(workspace, server, questions):
    engine = EngineChoice(Provider.COMPATIBLE, "counted", f"{server.origin}/v1", CONTEXT)
    workspace.notebook.preferences.save_settings(Settings(engines={Role.GENERATE: engine}))
    for question in questions:
        answer = ask(workspace, question, Job())
        if answer.is_worth_writing:
            answer = write_answer(workspace, answer, Job())
        yield as_markdown(as_document(workspace.notebook, answer))


def their_answers(python, papers, server, questions, folder):
    (folder / "papers").mkdir()
    with (folder / "manifest.csv").open("w", encoding="utf-8", newline="") as file:
        manifest = csv.writer(file)
        manifest.writerow(["file_location", "title", "citation", "docname"])
        for paper in papers:
            name, cited = f"{file_stem(paper.id)}.txt", reference(paper)
            (folder / "papers" / name).write_text(paper.text, encoding="utf-8")
            manifest.writerow([name, paper.title, f"{cited}. {paper.title}", cited])
    environment = os.environ | {
        "OPENAI_BASE_URL": f"{server.origin}/v1",
        "OPENAI_API_BASE": f"{server.origin}/v1",
        "OPENAI_API_KEY": "none",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
        "HTTPS_PROXY": server.origin,  # which refuses, so that nothing leaves the machine
        "PQA_HOME": str(folder),
    }
    command = [python, Path(__file__).with_name("answering_peer.py"), folder]
    subprocess.run(command, input=json.dumps(questions), text=True, env=environment, check=True)
    return json.loads((folder / "answers.json").read_text())


def write_blind(folder, questions, ours, theirs):
    """Each pair in a random order, as its prose alone, and a key to keep from the judge."""
    chance, blocks, key = random.Random(0), [], []
    for question, *pair in zip(questions, ours, theirs, strict=True):
        our_prose = re.sub(r"\[([^]]+)\]\(\S+?\)", r"\1", pair[0].split("\n## Sources")[0])
        our_prose = re.sub(
            r"^# .*|Searched \d.*|^## Answer|[\\*]", "", our_prose, flags=re.MULTILINE
        )
        their_prose = re.sub(r"^Question: .*| pages [\d-]+", "", pair[1].split("\nReferences")[0])
        order = chance.sample([("ckm", our_prose), ("paper-qa", their_prose)], 2)
        key.append({"question": question, "A": order[0][0], "B": order[1][0]})
        blocks += [f"# {question}", "## A", order[0][1].strip(), "## B", order[1][1].strip()]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "pairs.md").write_text("\n\n".join(blocks), encoding="utf-8")
    (folder / "key.json").write_text(json.dumps(key, indent=1), encoding="utf-8")


def measure(options, folder):
    questions = [each for some in QUESTIONS.values() for each in some][: options.questions]
    with imported(write_library(folder / "papers.jsonl")) as workspace:
        papers = list(workspace.notebook.papers.all())
        embedder = default_embedder(workspace.settings.embedder)
        with CountingServer(embedder, options.url, options.model) as server:
            ours = list(our_answers(workspace, server, questions))
            our_use, server.used = server.used, Counter()
            theirs = their_answers(options.python, papers, server, questions, folder)
    if options.blind:
        write_blind(options.blind, questions, ours, theirs)
    print(f"{len(questions)} questions on {len(papers)} abstracts")
    for name in ("calls", "tokens"):
        ask_mean, peer_mean = (use[name] / len(questions) for use in (our_use, server.used))
        print(f"Mean {name}: ask {ask_mean:,.2f}, paper-qa {peer_mean:,.2f}")
        yield at_most(f"Share of paper-qa's {name}", ask_mean / peer_mean, 0.5)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("--url")
    parser.add_argument("--model")
    parser.add_argument("--blind", type=Path)
    parser.add_argument("--questions", type=int)
    with TemporaryDirectory() as folder:
        require(measure(parser.parse_args(), Path(folder)))


if __name__ == "__main__":
    main()
