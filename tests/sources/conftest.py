from tests.support.arxiv_server import arxiv_server
from tests.support.loopback import offline
from tests.support.openalex_server import openalex_server

__all__ = ["arxiv_server", "offline", "openalex_server"]
