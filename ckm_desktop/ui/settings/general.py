"""The tabs for the app as a whole, and for how topics are read."""

from ckm_desktop.domain.topic import PLAN_LIMITS, Variant
from ckm_desktop.routine.settings import START_AT_LOGIN
from ckm_desktop.ui.dialogs.base import Dialog
from ckm_desktop.ui.settings.form import SettingsForm
from ckm_desktop.ui.widgets.basics import STRETCH, button, label, row
from ckm_desktop.ui.widgets.progress import JobProgress

PLAN_FIELDS = {
    "look_back_months": ("Look back", "months"),
    "window_months": ("Window width", "months"),
    "initial_papers": ("Initialise from", "earlier papers at most"),
    "window_papers": ("Read", "papers a window at most"),
    "window_hypotheses": ("Propose", "hypotheses a window"),
}
VARIANTS: dict[str, str] = {
    Variant.LITE: "Lite: update the knowledge, then generate",
    Variant.FULL: "Full: also detect changes before generating",
    Variant.BATCH: "Batch: each window alone, as a baseline",
}
_BACK_ENDS = {
    "onnx": "ONNX Runtime (recommended)",
    "sentence-transformers": "sentence-transformers",
    "none": "None: rank by words alone",
}


class GeneralTab(SettingsForm):
    def __init__(self, dialog: Dialog) -> None:
        super().__init__(dialog)
        self.add_heading("Your compute")
        self.add_note("Generation and triage use this to judge whether a pilot fits in one day.")
        self.add_text("compute", "Available", "For example: one 24 GB GPU, and $20 of API credit")
        self.add_heading("App")
        themes = {"system": "Follow the system", "light": "Light", "dark": "Dark"}
        self.add_choice("theme", "Theme", themes)
        self.add_switch("notifications", "Show desktop notifications")
        self.add_switch(START_AT_LOGIN, "Start when I log in")


class ReadingTab(SettingsForm):
    def __init__(self, dialog: Dialog) -> None:
        super().__init__(dialog)
        self.add_heading("New topics")
        self.add_note("An existing topic keeps its own values; change them in its settings.")
        for name, (title, unit) in PLAN_FIELDS.items():
            self.add_number(f"plan.{name}", title, PLAN_LIMITS[name], unit)
        self.add_choice("plan.variant", "Cycle", VARIANTS)
        self.add_heading("Embeddings")
        self.add_choice("embedder.backend", "Back end", _BACK_ENDS)
        self.add_text("embedder.model", "Model", "all-MiniLM-L6-v2, unless you name another")
        self.status = label(role="muted")
        self.download = button("Download", self._download)
        self.download.hide()
        self.progress = JobProgress()
        self.form.addRow("", row(self.status, self.download, STRETCH))
        self.form.addRow(self.progress)

    def refresh(self) -> None:
        super().refresh()
        self.context.read(self, self._embedder_ready, self._show_embedder, key="embedder")

    def _embedder_ready(self) -> bool | None:
        off = self.workspace.settings.embedder.backend == "none"
        return None if off else self.workspace.vectors.ready

    def _show_embedder(self, ready: bool | None) -> None:
        texts = {
            None: "",
            True: "The model is downloaded, and runs on this machine.",
            False: "Until the model is downloaded, ranking uses words alone.",
        }
        self.status.setText(texts[ready])
        self.download.setVisible(ready is False and self.progress.isHidden())
        self.inputs["embedder.model"].setEnabled(ready is not None)

    def _download(self) -> None:
        workspace = self.workspace
        self.download.hide()
        running = self.context.start(
            "Download the embedding model",
            lambda job: workspace.vectors.download(job),
            failed=self.dialog.show_error,
        )
        self.progress.follow(running)
