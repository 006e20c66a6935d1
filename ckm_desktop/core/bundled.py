"""The prompts and resources that ship with the app."""

from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable


@cache
def prompt(name: str) -> str:
    return (files("ckm_desktop.prompts") / f"{name}.md").read_text(encoding="utf-8").strip()


def resource(name: str) -> Traversable:
    return files("ckm_desktop.resources") / name
