"""Spending in words, and the prices that the user gives, for the window and the command line."""

from functools import partial

from ckm_desktop.domain.edit import Edit
from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.settings import EngineChoice
from ckm_desktop.domain.text import counted, dollars
from ckm_desktop.models import catalogue
from ckm_desktop.models.ledger import given_price, server_of
from ckm_desktop.notebook.calls import ASSUMED_PRICE, Price, Spending
from ckm_desktop.workspace import Workspace

SPENDING_COLUMNS = ("Month", "Topic", "Calls", "Tokens in", "Tokens out", "Cost")
HIGHEST_PRICE = 10_000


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
        workspace.notebook.calls.give_price(server_of(choice), choice.model, price)
    return Edit("Change Price", partial(set_price, workspace, choice, before))


def budget_status(workspace: Workspace) -> str:
    spent = dollars(workspace.notebook.calls.spent(workspace.today()))
    budget = workspace.settings.monthly_budget
    limit = "with no budget set" if budget is None else f"of a budget of {dollars(budget)}"
    return f"{spent} spent this month, {limit}."
