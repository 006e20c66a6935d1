"""Which topics are due. However long a topic has waited, one cycle brings it up to date."""

from datetime import datetime, timedelta

from ckm_desktop.domain.activity import Activity, Outcome
from ckm_desktop.domain.topic import Schedule, Topic, TopicKind
from ckm_desktop.workspace import Workspace

_PERIOD_DAYS = {Schedule.DAILY: 1, Schedule.WEEKLY: 7}
# A run at midnight would come just before arXiv's announcement in Europe and Africa.
_FIRST_HOUR = 5
_FIRST_WAIT = timedelta(minutes=15)
_LONGEST_WAIT = timedelta(hours=8)


def is_scheduled(topic: Topic) -> bool:
    return topic.kind is TopicKind.TRACKED and not topic.paused


def due_topics(workspace: Workspace, now: datetime | None = None) -> list[Topic]:
    now = now or datetime.now().astimezone()
    notebook = workspace.notebook
    return [
        topic
        for topic in filter(is_scheduled, notebook.topics.visible())
        if _is_due(workspace, topic, notebook.activity.cycles(topic.id), now)
    ]


def _is_due(workspace: Workspace, topic: Topic, cycles: list[Activity], now: datetime) -> bool:
    today = workspace.today()
    if not cycles:
        return topic.created != today  # the first run is left to whoever has just added it
    last = cycles[0]
    if last.outcome is Outcome.DONE:
        days, period = (today - last.day).days, _PERIOD_DAYS[topic.schedule]
        # A run dated after tomorrow means that the clock was wrong; a time zone cannot do that.
        return days > period or (days == period and now.hour >= _FIRST_HOUR) or days < -1
    if last.outcome is Outcome.CANCELLED:
        return True
    failures = sum(cycle.outcome in (Outcome.FAILED, Outcome.UNFINISHED) for cycle in cycles)
    wait = min(_LONGEST_WAIT, _FIRST_WAIT * 2 ** min(failures - 1, 10))
    return abs(now - last.started - timedelta(seconds=last.seconds)) >= wait
