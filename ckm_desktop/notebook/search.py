from ckm_desktop.notebook.database import Store


class SearchStore(Store):
    pass
