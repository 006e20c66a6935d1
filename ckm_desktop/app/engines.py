"""Choosing, listing and testing engines, and what their use costs."""

import time
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Literal

from pydantic import BaseModel, Field

from ckm_desktop.core.bundled import prompt
from ckm_desktop.core.edit import Edit
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.job import Job, interruptibly
from ckm_desktop.core.settings import EngineChoice, Provider, Role
from ckm_desktop.core.strings import counted, dollars
from ckm_desktop.core.topic import Topic, TopicKind
from ckm_desktop.cycle.estimate import Estimate, estimate_reread
from ckm_desktop.llm import catalogue
from ckm_desktop.llm.keys import find_key, open_adapter, owner
from ckm_desktop.llm.language_model import SMALLEST_CONTEXT, LanguageModel, Request
from ckm_desktop.llm.ledger import given_price, price_notice
from ckm_desktop.llm.provider import (
    describe,
    hosted_providers,
    plan_page,
    provider_name,
    server_address,
    takes_address,
)
from ckm_desktop.notebook.calls import ASSUMED_PRICE, Price, Spending
from ckm_desktop.workspace import Workspace

_TEST_OUTPUT_TOKENS = 1500  # as much as a real call asks for, since servers limit it
ROLE_NAMES = {
    Role.EXTRACT: "Extract",
    Role.GENERATE: "Generate",
    Role.PREFILTER: "Pre-filter judge",
    Role.JUDGE: "Final judge",
}
SPENDING_COLUMNS = ("Month", "Topic", "Calls", "Tokens in", "Tokens out", "Cost")
HIGHEST_PRICE = 10_000


class _Remark(BaseModel):
    kind: Literal["greeting", "other"]
    text: str = Field(json_schema_extra={"minLength": 1})
    score: float = Field(json_schema_extra={"minimum": 1, "maximum": 10})


# It has every feature of the real schemas, so a server that would reject them fails the test.
class _Ready(BaseModel):
    ready: bool
    remarks: list[_Remark] = Field(default=[], json_schema_extra={"maxItems": 1})


def endpoint(provider: Provider, address: str = "") -> EngineChoice:
    """A provider or server with no model chosen: what a key belongs to."""
    if takes_address(provider):
        if not address:
            raise CkmError(
                "A compatible server needs an address; give one such as http://localhost:11434/v1."
            )
        return EngineChoice(provider, base_url=server_address(address))
    if address:
        raise CkmError(
            f"{provider_name(provider)} takes no address; choose a compatible server for that."
        )
    return EngineChoice(provider)


def use_engines(workspace: Workspace, engines: Mapping[Role, EngineChoice]) -> Edit:
    """Set these roles. A hosted provider with no model named gets the role's default."""
    wanted = {role: checked(role, choice) for role, choice in engines.items()}
    with workspace.notebook.transaction():
        settings = workspace.settings
        changed = replace(settings, engines=settings.engines | wanted)
        workspace.notebook.preferences.save_settings(changed)
    before = {role: settings.engine(role) for role in engines}
    return Edit("Change Engine", partial(use_engines, workspace, before))


def checked(role: Role, choice: EngineChoice) -> EngineChoice:
    """The choice as it is stored, with its address and model spelt out."""
    server = endpoint(choice.provider, choice.base_url)
    if choice.provider is Provider.BUILT_IN:
        return server
    model = choice.model.strip() or catalogue.default_model(choice.provider, role)
    model = model.removeprefix(describe(choice.provider).model_prefix)
    if not model:
        raise CkmError("A compatible server has no default model; choose one from its list.")
    if owner(model) or not model.isprintable():
        raise CkmError("That is not a model's name; choose one from the provider's list.")
    if choice.context_tokens is not None and choice.context_tokens < SMALLEST_CONTEXT:
        raise CkmError(f"That context is too small; give at least {SMALLEST_CONTEXT:,} tokens.")
    return replace(server, model=model, context_tokens=choice.context_tokens)


def recommended_engines() -> dict[Role, EngineChoice]:
    """A model for every role, from the hosted providers that have a key."""
    if providers := [each for each in hosted_providers() if find_key(EngineChoice(each))]:
        return catalogue.default_engines(providers)
    raise CkmError("No provider has a key; add one with `ckm engine choose`.")


def list_models(choice: EngineChoice, job: Job) -> dict[str, str]:
    """The provider's models by name, each with its retirement date if one is known."""
    server = endpoint(choice.provider, choice.base_url)
    listed = interruptibly(lambda: open_adapter(server).models(), job)
    return {
        name: listed[name] or str(catalogue.facts(replace(server, model=name)).retires or "")
        for name in sorted(listed)
    }


def check_engine(workspace: Workspace, role: Role, job: Job) -> str:
    model = workspace.model(role)
    return check_model(model, job) if model else "The built-in engine needs no connection."


def check_model(model: LanguageModel, job: Job) -> str:
    """Make a small call of the same form as a real one, and say how it went."""
    started = time.monotonic()
    model.forget_dialect()  # the server may have been updated
    request = Request(
        prompt("connection_test"), "Ready?", _Ready, _TEST_OUTPUT_TOKENS, 0, time.time_ns()
    )
    model.ask(request, job)
    if model.context_tokens < catalogue.LOCAL_CONTEXT:
        raise CkmError(
            f"{model.name} answers, but its context of {model.context_tokens:,} tokens is too "
            f"small for papers; raise it to {catalogue.LOCAL_CONTEXT:,} or more on its server "
            "and in Settings."
        )
    return (
        f"{model.name} answered in {time.monotonic() - started:.1f} s; "
        f"its context is {model.context_tokens:,} tokens."
    )


def models_in_use(workspace: Workspace) -> list[EngineChoice]:
    chosen = (replace(workspace.settings.engine(role), context_tokens=None) for role in Role)
    return [choice for choice in dict.fromkeys(chosen) if choice.model]


def engine_advice(workspace: Workspace) -> list[str]:
    """What is worth changing about the engines now chosen."""
    engines = {role: workspace.settings.engine(role) for role in Role}
    first_uses = {choice.model: (choice, role) for role, choice in reversed(engines.items())}
    advice = [catalogue.retirement(*use, workspace.today()) for use in first_uses.values()]
    advice += [price_notice(workspace.notebook, choice) for choice in models_in_use(workspace)]
    generator, judge = engines[Role.GENERATE].model, engines[Role.JUDGE].model
    if judge and catalogue.family(judge) == catalogue.family(generator):
        advice.append(
            "The final judge is of the generator's own model family and may favour its "
            "hypotheses; a judge from another family is fairer."
        )
    return [sentence for sentence in advice if sentence]


def topics_to_reread(workspace: Workspace) -> list[Topic]:
    """The topics that another engine read before the extracting model was chosen."""
    model = workspace.model(Role.EXTRACT)
    notebook = workspace.notebook
    return [
        topic
        for topic in notebook.topics.visible()
        if model
        and topic.kind is TopicKind.TRACKED
        and any(w.papers and w.engine != model.name for w in notebook.windows.done(topic.id))
    ]


def reread_offer(workspace: Workspace, topics: list[Topic]) -> str:
    """What reading these topics again would take, as one sentence."""
    total = sum((estimate_reread(workspace, topic) for topic in topics), Estimate())
    cost = f" and {dollars(total.cost)}" if total.cost else ", at no cost"
    if any(plan_page(choice.provider) for choice in models_in_use(workspace)):
        cost = f" from your plan{cost if total.cost else ''}"
    return (
        f"Re-reading {counted(len(topics), 'topic')} would take about "
        f"{round(total.tokens, -2):,} tokens{cost}; "
        "your edits, triage and pilots are kept."
    )


def spending_cells(row: Spending) -> tuple[str, ...]:
    assumed = f" ({counted(row.unpriced_calls, 'call')} at an assumed price)"
    return (
        row.month,
        row.topic or "Other or deleted",
        *(f"{number:,}" for number in (row.calls, row.input_tokens, row.output_tokens)),
        dollars(row.cost) + (assumed if row.unpriced_calls else ""),
    )


def price_of(workspace: Workspace, choice: EngineChoice) -> tuple[Price, str]:
    """The price at which the model counts, and whether it is "given", "listed" or "assumed"."""
    if given := given_price(workspace.notebook, choice):
        return given, "given"
    # A thousand tokens, since some models cost more for each token of a very long prompt.
    read, written = catalogue.price(choice, 1000, 0), catalogue.price(choice, 0, 1000)
    if read is None or written is None:
        return ASSUMED_PRICE, "assumed"
    return Price(round(read * 1000, 6), round(written * 1000, 6)), "listed"


def set_price(workspace: Workspace, choice: EngineChoice, price: Price | None) -> Edit:
    """None returns to the listed or assumed price."""
    if price and not all(0 <= part <= HIGHEST_PRICE for part in (price.input, price.output)):
        raise CkmError(
            f"That is not a price; give US dollars per million tokens, from 0 to {HIGHEST_PRICE:,}."
        )
    with workspace.notebook.transaction():
        before = given_price(workspace.notebook, choice)
        workspace.notebook.calls.give_price(choice.server, choice.model, price)
    return Edit("Change Price", partial(set_price, workspace, choice, before))


def budget_status(workspace: Workspace) -> str:
    spent = dollars(workspace.notebook.calls.spent(workspace.today()))
    budget = workspace.settings.monthly_budget
    limit = "with no budget set" if budget is None else f"of a budget of {dollars(budget)}"
    return f"{spent} spent this month, {limit}."
