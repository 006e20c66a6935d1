"""From a role to the language model chosen for it."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date

from ckm_desktop.domain.settings import Provider, Role
from ckm_desktop.models.catalogue import default_model
from ckm_desktop.models.language_model import LanguageModel
from ckm_desktop.models.ledger import Ledger
from ckm_desktop.notebook import Notebook


def connect(
    notebook: Notebook, role: Role, topic_id: int | None, today: Callable[[], date]
) -> LanguageModel | None:
    """None for the built-in engine. Loads no SDK, reads no key and contacts nobody."""
    choice = notebook.preferences.settings().engine(role)
    if choice.provider is Provider.BUILT_IN:
        return None
    choice = replace(choice, model=choice.model or default_model(choice.provider, role))
    return LanguageModel(Ledger(notebook, choice, role, topic_id, today))
