"""The class behind each page and tab, imported when the user first goes there."""

from ckm_desktop.ui.page import Page, TopicTab
from ckm_desktop.ui.places import PageName, Tab


def page_class(name: PageName) -> type[Page]:
    match name:
        case PageName.TODAY:
            from ckm_desktop.ui.pages.today import TodayPage

            return TodayPage
        case PageName.PILOTS:
            from ckm_desktop.ui.pages.pilots import PilotsPage

            return PilotsPage
        case PageName.COMPARE:
            from ckm_desktop.ui.pages.compare import ComparePage

            return ComparePage
        case PageName.LIBRARY:
            from ckm_desktop.ui.pages.library import LibraryPage

            return LibraryPage
        case PageName.SEARCH:
            from ckm_desktop.ui.pages.search import SearchPage

            return SearchPage
        case PageName.ACTIVITY:
            from ckm_desktop.ui.pages.activity import ActivityPage

            return ActivityPage


def tab_class(tab: Tab) -> type[TopicTab]:
    match tab:
        case Tab.PAPERS:
            from ckm_desktop.ui.topic.papers import PapersTab

            return PapersTab
        case Tab.KNOWLEDGE:
            from ckm_desktop.ui.topic.knowledge import KnowledgeTab

            return KnowledgeTab
        case Tab.HYPOTHESES:
            from ckm_desktop.ui.topic.hypotheses import HypothesesTab

            return HypothesesTab
        case Tab.FORECASTS:
            from ckm_desktop.ui.topic.forecasts import ForecastsTab

            return ForecastsTab
        case Tab.INSIGHTS:
            from ckm_desktop.ui.topic.insights import InsightsPanel

            return InsightsPanel
        case Tab.TRACK_RECORD:
            from ckm_desktop.ui.topic.track_record import TrackRecordTab

            return TrackRecordTab
