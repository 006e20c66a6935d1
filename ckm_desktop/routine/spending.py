"""Spending in words, for the window and the command line."""

from ckm_desktop.domain.text import counted, dollars
from ckm_desktop.notebook.calls import Spending
from ckm_desktop.workspace import Workspace

SPENDING_COLUMNS = ("Month", "Topic", "Calls", "Tokens in", "Tokens out", "Cost")


def spending_cells(row: Spending) -> tuple[str, ...]:
    unpriced = f" + {counted(row.unpriced_calls, 'unpriced call')}" if row.unpriced_calls else ""
    return (
        row.month,
        row.topic or "Other or deleted",
        *(f"{number:,}" for number in (row.calls, row.input_tokens, row.output_tokens)),
        dollars(row.cost) + unpriced,
    )


def budget_status(workspace: Workspace) -> str:
    spent = dollars(workspace.notebook.calls.spent(workspace.today()))
    budget = workspace.settings.monthly_budget
    limit = "with no budget set" if budget is None else f"of a budget of {dollars(budget)}"
    return f"{spent} spent this month, {limit}."
