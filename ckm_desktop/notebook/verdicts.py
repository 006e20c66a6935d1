from ckm_desktop.notebook.database import Store


class VerdictStore(Store):
    pass
