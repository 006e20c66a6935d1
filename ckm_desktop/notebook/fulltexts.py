from ckm_desktop.notebook.database import Store


class FullTextStore(Store):
    pass
