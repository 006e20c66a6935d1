from ckm_desktop.notebook.database import Store


class CallStore(Store):
    pass
