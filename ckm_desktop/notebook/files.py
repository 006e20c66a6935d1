from ckm_desktop.notebook.database import Store


class FileStore(Store):
    pass
