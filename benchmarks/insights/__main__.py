"""python -m benchmarks.insights [pairs|lineages|judge]... [--engines]"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.insights import cocitation, experts, systems
from benchmarks.thresholds import require
from ckm_desktop.core.settings import Role
from ckm_desktop.workspace import Workspace

PARTS = ("pairs", "lineages", "judge")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(PARTS), default=PARTS)
    parser.add_argument("--cutoffs", type=int, nargs="+", default=cocitation.CUTOFFS)
    parser.add_argument("--fields", nargs="*", default=cocitation.FIELDS, help="words to select by")
    parser.add_argument("--limit", type=int, default=200, help="lineages in each set")
    parser.add_argument("--engines", action="store_true", help="call your notebook's models")
    parser.add_argument("--trained-until", type=int, help="the generator's last year of data")
    parser.add_argument("--folder", type=Path, help="keep the library and its vectors here")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    own = Workspace() if options.engines else None
    model, judge = (own and own.model(role) for role in (Role.GENERATE, Role.JUDGE))
    figures = []
    with TemporaryDirectory() as folder:
        workspace = Workspace(options.folder or Path(folder))
        if "pairs" in options.parts:
            figures.append(cocitation.report(workspace, options.cutoffs, options.fields))
        if "lineages" in options.parts:
            systems.report(workspace, model, judge, options.limit, options.trained_until)
        workspace.notebook.database.close()
    if "judge" in options.parts:
        experts.report(own if judge else None)
    require(figures)


if __name__ == "__main__":
    main()
