"""Failures that the user can act on. Each message is one sentence with cause and cure."""

INTERRUPTED_STATUS = 130  # what shells expect of a command that Ctrl+C stopped


class CkmError(Exception):
    """A failure of the input or the environment, as opposed to a bug."""


class NotFoundError(CkmError):
    """The notebook holds no such topic, paper, claim or hypothesis."""


class DamagedError(CkmError):
    """A notebook, or a backup of one, cannot be read."""


class NewerFormatError(CkmError):
    """A notebook, a backup or an export is from a later version of the app."""


class SourceError(CkmError):
    """A source of papers gave no complete answer."""


class ModelError(CkmError):
    """A language model gave no usable answer."""


class CancelledError(CkmError):
    def __init__(self, message: str = "Cancelled; the next run resumes where this one stopped."):
        super().__init__(message)
