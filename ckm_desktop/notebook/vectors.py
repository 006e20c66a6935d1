from ckm_desktop.notebook.database import Store


class VectorStore(Store):
    pass
