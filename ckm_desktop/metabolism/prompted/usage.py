"""How many tokens each step takes on average. The cost benchmark checks these against runs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ckm_desktop.domain.knowledge import Window
from ckm_desktop.domain.topic import Source, Topic, Variant
from ckm_desktop.metabolism import timetable
from ckm_desktop.metabolism.prompted import generator, reader
from ckm_desktop.metabolism.selection import full_texts


@dataclass(frozen=True, slots=True)
class Usage:
    read: float = 0
    written: float = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(self.read + other.read, self.written + other.written)

    def __mul__(self, times: float) -> "Usage":
        return Usage(self.read * times, self.written * times)


NOTES_PER_PAPER = Usage(255, 120)  # sorting into sub-themes included
UPDATE_PER_PAPER, RELATIONS_PER_PAPER = Usage(160, 66), Usage(0, 55)
UPDATE_PER_CALL, KNOWN_CLAIM = Usage(680, 50), Usage(32, 0)
PASSAGES = Usage(300, 0)
GENERATION_PER_CALL, PER_HYPOTHESIS = Usage(870, 0), Usage(0, 480)
DETECTION = Usage(400, 340)
NOTEBOOK_LINE, ABSTRACT = 52, 200
OLDER_LINES = 25  # of the notebook: related and confirmed claims, gaps and earlier hypotheses
# For one hypothesis. How many papers resemble it varies most of all.
SCREENING, VERDICTS = Usage(1250, 135), Usage(480, 50)
PAPERS_FOR_A_SHORTLIST, MOST_SHORTLISTS = 30, 4


def of_reading(topic: Topic, window: Window) -> Usage:
    if topic.plan.variant is Variant.BATCH or not window.papers:
        return Usage()
    passages = PASSAGES * full_texts(window) * (topic.source is not Source.LIBRARY)
    if window.number == 0:
        return NOTES_PER_PAPER * window.papers + passages
    calls = math.ceil(window.papers / reader.PAPERS_PER_UPDATE_CALL)
    claims = min(reader.MOST_CLAIMS * calls, reader.CLAIMS_PER_PAPER * window.papers)
    each = UPDATE_PER_PAPER + RELATIONS_PER_PAPER * topic.plan.use_forecasts
    return each * window.papers + UPDATE_PER_CALL * calls + KNOWN_CLAIM * claims + passages


def of_generating(topic: Topic, windows: Sequence[Window], count: int) -> Usage:
    """For so many hypotheses in the last of these windows."""
    recent = sum(window.papers for window in timetable.since_last_proposal(windows))
    asking = GENERATION_PER_CALL + PER_HYPOTHESIS * count
    if topic.plan.variant is Variant.BATCH:
        return asking + Usage(min(generator.ABSTRACT_TOKENS, ABSTRACT * recent))
    older = min(OLDER_LINES, sum(window.papers for window in windows) - recent)
    notebook = NOTEBOOK_LINE * (recent + older)
    if topic.plan.variant is Variant.FULL:
        asking += DETECTION + Usage(min(notebook, generator.NOTEBOOK_TOKENS_FOR_CHANGES))
    return asking + Usage(min(notebook, generator.notebook_tokens(count)))
