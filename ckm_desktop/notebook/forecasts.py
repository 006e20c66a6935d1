from ckm_desktop.notebook.database import Store


class ForecastStore(Store):
    pass
