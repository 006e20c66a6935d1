from ckm_desktop.notebook.database import Store


class ReadingStore(Store):
    pass
