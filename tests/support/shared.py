"""The public data beside the checkout. Tests that need it skip when it is absent."""

import os
from pathlib import Path

import pytest

SHARED = Path(os.environ.get("CKM_SHARED", Path(__file__).resolve().parents[3] / "shared"))

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs the shared data")
