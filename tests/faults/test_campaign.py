import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="forks, and needs Linux's timers and limits")
def test_a_short_campaign_breaks_nothing():
    command = [sys.executable, "-m", "tests.faults.campaign", "--kills=28", "--full-disks=14"]
    result = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert result.stdout.endswith("42 faults, 0 failures\n"), result.stdout + result.stderr
