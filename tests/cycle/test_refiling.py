"""The built-in engine's sub-themes over more than a year."""

from datetime import date

from ckm_desktop.cycle.builtin.reader import BuiltInReader


def test_claims_that_have_gone_stale_can_still_be_refiled(run, monkeypatch):
    update, oldest = BuiltInReader.update, []

    def spy(reader, topic, knowledge, excerpts, job):
        oldest.extend(sorted(claim.window for claim in knowledge.claims)[:1])
        return update(reader, topic, knowledge, excerpts, job)

    monkeypatch.setattr(BuiltInReader, "update", spy)
    run(date(2025, 6, 30))

    assert set(oldest) == {0}
