from ckm_desktop.notebook.database import Store


class QueryStore(Store):
    pass
