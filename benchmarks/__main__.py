"""Every figure of the manual, each beside its baseline from the same run.

python -m benchmarks [speed | quality | NAME]...
"""

import subprocess
import sys

from tests.support.shared import SHARED

GROUPS = {
    "speed": (
        "cost",
        "window",
        "stalls",
        "cycles",
        "searching",
        "embedding",
        "importing",
        "memory",
        "features",
        "backups",
    ),
    "quality": (
        "ranking",
        "fetching",
        "gathering",
        "matching",
        "checking",
        "asking",
        "forecasts",
        "insights",
        "roles",
    ),
}


def main(chosen):
    if not SHARED.is_dir():
        sys.exit("The benchmarks need their public data; set CKM_SHARED to its folder.")
    failed = []
    for name in (name for each in chosen or GROUPS for name in GROUPS.get(each, [each])):
        print(f"\n== {name}", flush=True)
        # A process each, so that none inherits another's imports or memory.
        if subprocess.call([sys.executable, "-m", f"{__package__}.{name}"]):
            failed.append(name)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:])
