"""Anthropic, through its Chat Completions endpoint."""

import os
from dataclasses import replace
from typing import Any

from ckm_desktop.core.settings import EngineChoice, Role
from ckm_desktop.llm.compatible import CompatibleServer
from ckm_desktop.llm.dialect import COMMON, Prompt
from ckm_desktop.llm.provider import Descriptor


class Anthropic(CompatibleServer):
    def __init__(self, choice: EngineChoice, key: str) -> None:
        origin = os.environ.get("CKM_ANTHROPIC_URL") or "https://api.anthropic.com"
        super().__init__(choice, key, f"{origin}/v1")

    def _body(self, prompt: Prompt) -> dict[str, Any]:
        """It ignores a schema and an effort, and its current models reject a temperature."""
        plain = replace(prompt, json_mode="prompt only", reasoning=None, temperature=None)
        return super()._body(plain)


DESCRIPTOR = Descriptor(
    name="Anthropic",
    adapter=Anthropic,
    key_variables=("ANTHROPIC_API_KEY",),
    key_prefix="sk-ant-",
    key_page="https://platform.claude.com/settings/keys",
    terms="Paid by use, apart from any Claude plan. Text goes to Anthropic.",
    price_list="anthropic",
    context=200_000,
    concessions=COMMON,
    default_models=dict.fromkeys(Role, "claude-haiku-5-5") | {Role.JUDGE: "claude-sonnet-5-6"},
)
