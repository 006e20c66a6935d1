from pydantic import BaseModel

from ckm_desktop.llm.language_model import Request


class Answer(BaseModel):
    text: str


def request(material="A paper.", **more):
    return Request("Read this.", material, Answer, **{"max_output": 100, **more})


def in_turn(*answers):
    """A script that gives these answers, then repeats the last."""
    left = list(answers)
    return lambda _: left.pop(0) if len(left) > 1 else left[0]
