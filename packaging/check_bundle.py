"""Use the Linux bundle as a new user would, with no Python on the path, under Xvfb.

    python packaging/check_bundle.py ARCHIVE FOLDER

It unpacks ARCHIVE into the new FOLDER, and leaves a screenshot of each page there. It needs Xvfb,
xdotool and the project's `dev` extra. Only servers on loopback are contacted.
"""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any

from huggingface_hub.constants import HF_HUB_CACHE
from mcp import Client, StdioServerParameters
from PIL import ImageGrab

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from ckm_desktop.app.demo import sample_papers  # noqa: E402
from ckm_desktop.core.settings import Provider  # noqa: E402
from tests.support.arxiv_server import ArxivServer  # noqa: E402
from tests.support.builders import paper  # noqa: E402
from tests.support.clinic import clinic  # noqa: E402
from tests.support.model_server import ModelServer  # noqa: E402
from tests.support.pdfs import pdf  # noqa: E402
from tests.support.provider_servers import (  # noqa: E402
    ANTHROPIC_KEY,
    AnthropicServer,
    ChatGPTServer,
    OpenRouterServer,
    any_request,
    browse,
)

PATIENCE_SECONDS = 600
PAGES = {f"tab-{number}": f"ctrl+{number}" for number in range(1, 7)} | {
    "today": "ctrl+shift+t",
    "pilots": "ctrl+shift+p",
    "compare": "ctrl+shift+m",
    "library": "ctrl+shift+l",
    "activity": "ctrl+shift+a",
}


class User:
    """Has an empty home folder and an empty path."""

    def __init__(self, program: Path, home: Path, **variables: str) -> None:
        home.mkdir()
        self.program, self.home = program, home
        self.environment = {
            "HOME": str(home),
            "PATH": str(home / "bin"),
            "LANG": "C.UTF-8",
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
            "HF_HUB_CACHE": HF_HUB_CACHE,
            "HF_HUB_OFFLINE": "1",
            "OPENBLAS_NUM_THREADS": "1",
            **variables,
        }

    def start(self, *arguments: object, **streams: Any) -> subprocess.Popen[str]:
        command = [self.program, *map(str, arguments)]
        return subprocess.Popen(command, env=self.environment, cwd=self.home, text=True, **streams)

    def ckm(self, *arguments: object) -> Any:
        pipe = subprocess.PIPE
        with self.start(*arguments, "--json", stdin=pipe, stdout=pipe, stderr=pipe) as process:
            output, errors = process.communicate()
        if process.returncode:
            sys.exit(f"FAILED  ckm {' '.join(map(str, arguments))}\n{errors}{self.errors()}")
        return json.loads(output)

    def errors(self) -> str:
        return "".join(log.read_text(encoding="utf-8") for log in self.home.rglob("errors.log"))


def expect(claim: str, holds: object) -> None:
    if not holds:
        sys.exit(f"FAILED  {claim}")
    print(f"ok      {claim}", flush=True)


def wait_until(claim: str, holds: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (held := holds()) and time.monotonic() < deadline:
        time.sleep(2)
    expect(claim, held)


@contextmanager
def stopping(process: subprocess.Popen[str]) -> Iterator[subprocess.Popen[str]]:
    with process:
        try:
            yield process
        finally:
            process.terminate()


def check_demo(user: User) -> None:
    states = {check["name"]: check["state"] for check in user.ckm("doctor")["checks"]}
    expect("the doctor starts Qt in a worker process", states["Window"] == "ok")
    print(f"        the embedding model is {'used' if states['Embedding'] == 'ok' else 'absent'}")
    topic = user.ckm("demo")["topic"]
    expect("the demo makes claims", user.ckm("knowledge", topic))
    cards = user.ckm("hypotheses", topic)
    expect("the demo makes hypotheses", cards)
    expect("the matcher scores papers", user.ckm("match", cards[0]["id"]))
    user.ckm("backup")
    user.ckm("restore")
    expect("a backup restores", user.ckm("hypotheses", topic) == cards)
    entry = Path(user.ckm("launcher")["entry"]).read_text(encoding="utf-8")
    expect("the menu entry starts this bundle", f'"{user.program}"\n' in entry)


def check_numerics(user: User) -> None:
    records = (
        {"title": each.title, "abstract": each.abstract, "published": str(each.published)}
        | {"id": f"{each.published:%y%m}.{number:05}", "text_version": 1}
        for number, each in enumerate([*clinic(), *sample_papers()], 1)
    )
    (user.home / "corpus.jsonl").write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
    user.ckm("import", "corpus.jsonl")
    expect("the forecaster is fitted", user.ckm("forecast", "--as-of", "2024-12-31"))
    span = ("--since", "2024-01-01", "--until", "2024-08-31")
    user.ckm("backtest", "reward model", *span, "--variant", "lite", "--out", "report")
    expect("a backtest draws its plots", any(user.home.glob("report/*.png")))


def check_readers(user: User) -> None:
    files = {
        "a.bib": rb"@article{a, title={Caf\'e $\alpha$ tests}, year=2020, abstract={One.}}",
        "b.ris": b"TY  - JOUR\nTI  - Tidal mixing\nPY  - 2021\nAB  - Two.\nER  - \n",
        "c.pdf": pdf("Sediment in braided rivers", "Abstract. " + "We measure bars. " * 30),
    }
    for name, content in files.items():
        (user.home / name).write_bytes(content)
    expect("BibTeX, RIS and PDF are read", user.ckm("import", *files)["added"] == len(files))
    expect("arXiv is read", user.ckm("add", "2401.00001"))


def check_providers(user: User) -> None:
    with ModelServer(lambda _: {"ready": True}) as server:
        for provider in (Provider.OPENAI, Provider.GEMINI):
            user.environment |= server.environment(provider)
            user.ckm("engine", "use", provider)
            answers = user.ckm("engine", "test", "--role", "judge")
            expect(f"the {provider} client works", "answered" in answers["judge"])
    with AnthropicServer(any_request) as anthropic, OpenRouterServer(any_request) as openrouter:
        user.environment |= {
            "CKM_ANTHROPIC_URL": anthropic.url,
            "ANTHROPIC_API_KEY": ANTHROPIC_KEY,
            "CKM_OPENROUTER_URL": openrouter.url,
            "OPENROUTER_API_KEY": openrouter.issue_key(),
        }
        for provider in (Provider.ANTHROPIC, Provider.OPENROUTER):
            expect(f"the {provider} client works", user.ckm("engine", "choose", provider, "--key"))
    expect("their calls are priced", user.ckm("spending")["spent"] > 0)


def check_assistant(user: User) -> None:
    pasted = json.loads(user.ckm("mcp", "--setup")[0]["lines"])["mcpServers"]["ckm"]
    expect("an assistant is told to start this bundle", pasted["command"] == str(user.program))
    topic = {"topic": user.ckm("demo")["topic"]}
    idea = {"idea": "Ensembles of reward models delay reward hacking."}

    async def talk() -> None:
        async with Client(StdioServerParameters(**pasted, env=user.environment)) as client:
            for tool, arguments in (("briefing", topic), ("check_idea", idea)):
                result = await client.call_tool(tool, arguments)
                expect(f"an assistant can use {tool}", not result.is_error)
            expect("and the prompt", await client.get_prompt("propose_hypotheses", topic))

    asyncio.run(talk())


def check_window(user: User, pictures: Path) -> None:
    display = user.environment["DISPLAY"]

    def xdotool(*arguments: str) -> str:
        environment = {**os.environ, "DISPLAY": display}
        done = subprocess.run(["xdotool", *arguments], env=environment, capture_output=True)
        return done.stdout.decode().strip()

    def photograph(name: str) -> None:
        time.sleep(5)
        ImageGrab.grab(xdisplay=display).save(pictures / f"{name}.png")

    find = ("search", "--onlyvisible", "--classname", "ckm-desktop")
    # The user's browser only notes the page, which is then visited from here.
    page, browser = user.home / "page", user.home / "bin/xdg-open"
    browser.parent.mkdir()
    browser.write_text('#!/bin/sh\necho "$1" > "$HOME/page"\n', encoding="utf-8")
    browser.chmod(0o755)
    chatgpt = ChatGPTServer(any_request)
    user.environment |= dict.fromkeys(chatgpt.VARIABLES, chatgpt.url)
    with chatgpt, stopping(user.start()) as app:
        wait_until("the window opens", lambda: app.poll() is not None or xdotool(*find))
        expect("and stays open", app.poll() is None)
        xdotool(*find, "windowmove", "0", "0", "windowsize", "1280", "720", "windowfocus")
        photograph("welcome")
        xdotool("key", "Tab", "Tab", "Tab", "space")  # Continue with ChatGPT
        wait_until("the browser opens", lambda: page.exists() and page.stat().st_size)
        browse(page.read_text(encoding="utf-8").strip()).result()
        wait_until("the window signs in", lambda: user.ckm("engine", "list")[0]["hosted"])
        photograph("signed-in")
        xdotool("key", "Tab", "space")  # Try the Sample
        wait_until(
            "the window runs the sample",
            lambda: any(
                job["is_cycle"] and job["outcome"] != "unfinished" for job in user.ckm("activity")
            ),
        )
        [topic] = user.ckm("topic", "list")
        expect("which makes hypotheses", user.ckm("hypotheses", topic["name"]))
        photograph("sample")
        for name, keys in PAGES.items():
            xdotool("key", keys)
            photograph(name)
        failures = [job["reason"] for job in user.ckm("activity") if job["outcome"] == "failed"]
        expect(" ".join(["no job failed", *failures]), not failures)
        loaded = Path(f"/proc/{app.pid}/maps").read_text(encoding="utf-8").splitlines()
        pythons = [line for line in loaded if "python" in line.lower()]
        ours = str(user.program.parent)
        expect("all its Python is the bundle's", pythons and all(ours in p for p in pythons))
        xdotool("key", "ctrl+q")
        expect("Ctrl+Q quits", app.wait(PATIENCE_SECONDS) == 0)


def main(archive: Path, folder: Path) -> None:
    folder.mkdir(parents=True)
    shutil.unpack_archive(archive, folder / "unpacked é")
    program = folder / "unpacked é/ckm-desktop/ckm"
    xvfb = [
        "Xvfb",
        "-displayfd",
        "1",
        "-screen",
        "0",
        "1280x720x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    arxiv = ArxivServer(
        [paper(1, "Glacier melt", arxiv_id="2401.00001", published=date(2024, 1, 2))]
    )
    with stopping(subprocess.Popen(xvfb, stdout=subprocess.PIPE, text=True)) as screen:
        assert screen.stdout
        display = f":{screen.stdout.readline().strip()}"
        variables = {"DISPLAY": display, "CKM_ARXIV_URL": arxiv.url, "CKM_ARXIV_PACE": "0"}
        typist, clicker = (User(program, folder / name, **variables) for name in ("cli", "window"))
        check_demo(typist)
        check_assistant(typist)
        check_numerics(typist)
        check_readers(typist)
        check_providers(typist)
        check_window(clicker, folder)
    errors = typist.errors() + clicker.errors()
    expect(f"no unexpected error was logged\n{errors}".strip(), not errors)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
