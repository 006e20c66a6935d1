from ckm_desktop.notebook.database import Store


class BacktestStore(Store):
    pass
