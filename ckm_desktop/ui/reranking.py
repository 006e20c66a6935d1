"""Edits that change a topic's ranking. Doing, undoing and redoing one each rank it again."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from ckm_desktop.domain.edit import Edit
from ckm_desktop.domain.job import Job
from ckm_desktop.routine.votes import follow_votes
from ckm_desktop.ui.context import Context


class _Reranker(QObject):
    """Lives as long as the context, because an edit can be undone after its view has closed."""

    wanted = Signal(int)  # a topic's id; from the writer's thread

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._context = context
        self.wanted.connect(self._rerank)
        context.closing.connect(lambda: self.blockSignals(True))

    def _rerank(self, topic_id: int) -> None:
        context = self._context

        def follow(job: Job) -> None:
            follow_votes(context.workspace, context.notebook.topics.get(topic_id), job)

        if not self.signalsBlocked():
            context.look_up(self, follow, lambda _: context.changed.emit(), key=str(topic_id))


def rerank(context: Context, topic_id: int) -> None:
    _reranker(context).wanted.emit(topic_id)


def reranking(context: Context, topic_id: int, function: Callable[[], Edit]) -> Callable[[], Edit]:
    """Wrap a function for `context.edit`."""
    reranker = _reranker(context)

    def apply() -> Edit:
        edit = function()
        reranker.wanted.emit(topic_id)

        def undo() -> None:
            edit.undo()
            reranker.wanted.emit(topic_id)

        return Edit(edit.label, undo)

    return apply


def _reranker(context: Context) -> _Reranker:
    return context.findChild(_Reranker) or _Reranker(context)
