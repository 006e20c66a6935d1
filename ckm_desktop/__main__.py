"""The `ckm` command."""

import multiprocessing


def main() -> None:
    multiprocessing.freeze_support()
    from ckm_desktop.cli.main import ckm

    ckm(prog_name="ckm")


if __name__ == "__main__":
    main()
