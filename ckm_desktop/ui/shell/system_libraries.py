"""What Qt needs of a Linux system. Run as a module, it prints the packages that are missing."""

import ctypes
import sys

# Each library, with the package of Debian and Ubuntu that holds it.
_PACKAGES = {
    "libdbus-1.so.3": "libdbus-1-3",
    "libEGL.so.1": "libegl1",
    "libfontconfig.so.1": "libfontconfig1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libgssapi_krb5.so.2": "libgssapi-krb5-2",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}


def missing() -> dict[str, str]:
    """The libraries that do not load, with their packages."""
    needed = _PACKAGES if sys.platform == "linux" else {}
    return {library: package for library, package in needed.items() if not _loads(library)}


def complaint() -> str:
    """A sentence if any is missing, else empty."""
    if not (absent := missing()):
        return ""
    return (
        f"Qt cannot load {', '.join(absent)}; run `sudo apt-get install "
        f"{' '.join(absent.values())}`, or install your system's equivalent."
    )


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


if __name__ == "__main__":
    print(*missing().values())
