"""CKM Desktop: a research notebook that reads new papers and proposes testable hypotheses."""

import os

# ONNX Runtime and Hugging Face's libraries report on their use unless these are set before they
# load. Every process of the app, workers and the bundle included, imports this package first.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
