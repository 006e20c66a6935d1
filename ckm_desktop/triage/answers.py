"""The parts of a card that a language model writes, whatever it was asked for."""

from pydantic import BaseModel

from ckm_desktop.domain.hypothesis import LONGEST_TITLE
from ckm_desktop.domain.text import one_line, shorten


class CardText(BaseModel):
    # The statement and the title come after the idea, so that the model sums up what it wrote.
    problem: str
    method_delta: str
    rationale: str = ""
    statement: str
    title: str = ""
    target_setting: str
    baseline: str
    expected_observable: str
    evaluation_plan: str
    failure_mode: str

    def texts(self) -> dict[str, str]:
        """Each on one line, by its name in a card."""
        texts = {name: one_line(getattr(self, name)) for name in CardText.model_fields}
        return texts | {"title": shorten(texts["title"], LONGEST_TITLE)}
