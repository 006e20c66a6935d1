"""Kill the app at random points, fill its disk, and check what is left.

    python -m tests.faults.campaign --kills 500 --full-disks 200 --seed 1

After each fault the integrity check passes, every acknowledged edit is there, and running the
work again, in another time zone, ends as an uninterrupted run does.
"""

import multiprocessing
import os
import random
import shutil
import signal
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import click

from tests.faults import workloads
from tests.faults.victim import fill_disk, forked
from tests.support.contents import assert_sound
from tests.support.lived_in import serve_with_full_text
from tests.support.model_server import ModelServer
from tests.support.scripted_engine import scripted_engine

ZONES = ("UTC", "EAST-14", "WEST+12")


class Target:
    """A workload, with the notebook that it starts from and what it does when left alone."""

    def __init__(self, workload, scratch):
        self.name, self._workload = type(workload).__name__, workload
        self._start, self._folder = scratch / self.name, scratch / "work" / "notebook"
        workload.prepare(self._start)
        self._run = partial(workload.run, self._folder)
        self._reset()
        self._run(lambda _: None)  # also warms this process up, for all that are forked from it
        self._expected = workloads.outcome(self._folder)
        self._reset()
        self._whole = forked(self._run)

    def strike(self, kind, chance):
        """Returns whether the fault met the work, and what it broke."""
        self._reset()
        if kind == "full disk":
            fate = forked(self._run, at_step=chance.randrange(self._whole.steps), fault=fill_disk)
        elif chance.random() < 0.5:
            fate = forked(self._run, at_step=chance.randrange(self._whole.steps))
        else:
            fate = forked(self._run, after_seconds=chance.uniform(0.001, self._whole.seconds))
        if fate.crash or (fate.refusal and "free" not in fate.refusal):
            return True, fate.crash or fate.refusal
        after = forked(partial(self._recover, fate.acknowledged, chance.choice(ZONES)))
        return fate.killed or bool(fate.refusal), after.crash or after.refusal

    def _reset(self):
        shutil.rmtree(self._folder.parent, ignore_errors=True)
        shutil.copytree(self._start, self._folder)

    def _recover(self, acknowledged, zone, acknowledge):
        os.environ["TZ"] = zone
        time.tzset()
        self._workload.check(self._folder, acknowledged)
        self._run(acknowledge)
        assert_sound(self._folder)
        found = workloads.outcome(self._folder)
        differing = [k for k in found | self._expected if found.get(k) != self._expected.get(k)]
        assert not differing, f"The resumed run differs in {differing}"


@contextmanager
def stand_ins():
    """arXiv and a model, in a process of their own: one with threads cannot safely fork."""

    def serve(pipe):
        pipe.send((serve_with_full_text(workloads.PAPERS).url, ModelServer(scripted_engine).url))
        os.close(2)  # the servers would complain of each client that is killed
        signal.pause()

    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.get_context("fork").Process(target=serve, args=[theirs], daemon=True)
    server.start()
    try:
        yield ours.recv()
    finally:
        server.kill()


def isolate(scratch, arxiv_url):
    tempfile.tempdir = str(scratch)  # for what a killed process leaves behind
    os.environ.pop("CKM_OPENALEX_URL", None)
    os.environ.update(
        CKM_ARXIV_URL=arxiv_url,
        CKM_ARXIV_PACE="0",
        PYTHON_KEYRING_BACKEND="keyring.backends.fail.Keyring",
        XDG_STATE_HOME=str(scratch / "state"),
    )


@click.command()
@click.option("--kills", default=500)
@click.option("--full-disks", default=200)
@click.option("--seed", default=1)
def main(kills, full_disks, seed):
    with tempfile.TemporaryDirectory() as name, stand_ins() as (arxiv_url, model_url):
        scratch = Path(name)
        isolate(scratch, arxiv_url)
        kinds = [
            workloads.Cycle(),
            workloads.ModelCycle(model_url),
            workloads.Import(),
            workloads.Migration(),
            workloads.Restore(),
            workloads.RestoreExport(),
            workloads.RestoreDamaged(),
        ]
        targets = [Target(workload, scratch) for workload in kinds]
        struck, failures = Counter(), 0
        for kind, wanted in (("kill", kills), ("full disk", full_disks)):
            for number in range(wanted):
                target = targets[number % len(targets)]
                chance, met = random.Random(f"{seed} {kind} {number}"), False
                while not met:  # one that came after the work had ended does not count
                    met, broken = target.strike(kind, chance)
                    if broken:
                        failures += 1
                        print(f"{kind} {number} of seed {seed}, in {target.name}: {broken}")
                struck[kind, target.name] += 1
    for (kind, name), times in struck.items():
        print(f"{kind:10} {name:15} {times:4}")
    print(f"{struck.total()} faults, {failures} failures")
    raise SystemExit(bool(failures))


if __name__ == "__main__":
    main()
