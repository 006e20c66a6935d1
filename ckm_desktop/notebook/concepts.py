from ckm_desktop.notebook.database import Store


class ConceptStore(Store):
    pass
