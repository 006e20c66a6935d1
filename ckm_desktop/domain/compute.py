"""Where work that holds the GIL runs."""

from collections.abc import Callable
from typing import ParamSpec, Protocol, TypeVar

from ckm_desktop.domain.job import Job

P = ParamSpec("P")
T = TypeVar("T")


class Compute(Protocol):
    def run(self, job: Job, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Call a module-level function whose arguments and result can be pickled."""
        ...


class InProcess:
    """For the command line, which has no event loop to keep free."""

    def run(self, job: Job, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        job.check()
        return function(*args, **kwargs)
