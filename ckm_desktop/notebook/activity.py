from ckm_desktop.notebook.database import Store


class ActivityStore(Store):
    pass
