from ckm_desktop.notebook.database import Store


class CoverageStore(Store):
    pass
