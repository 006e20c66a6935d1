"""PyInstaller's recipe, which `bundle.py` runs. The macOS and Windows parts are untested."""

import re
import sys
from importlib.metadata import version
from pathlib import Path

from PyInstaller.depend.bindepend import get_imports
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

ROOT = Path(SPECPATH).parent
NAME = "ckm-desktop"

# What the app's libraries would import only if it happened to be installed.
UNUSED_MODULES = """
    _pytest hypothesis IPython jax kernels mypy networkx pandas pydantic.mypy pydantic.v1.mypy
    pygments pytest rich safetensors sentence_transformers setuptools sympy tensorflow tkinter torch
    transformers onnxruntime.quantization onnxruntime.tools onnxruntime.transformers
    PIL._avif PySide6.QtQml PySide6.QtQuick readline
""".split()

# These import their own parts by name, which PyInstaller cannot follow.
LAZY_PACKAGES = ("google.genai", "huggingface_hub", "openai")
UNUSED_PARTS = re.compile(r"\.(cli|tests)\b")

# Parts of Qt that the app never loads, and a second copy of ONNX Runtime meant for C programs.
UNUSED_FILES = re.compile(
    r"PySide6/(Qt/)?(translations|qml)/"
    r"|/plugins/(egldeviceintegrations|generic|networkinformation|tls|xcbglintegrations)/"
    r"|/plugins/wayland-graphics-"
    r"|/plugins/platforms/libq(eglfs|linuxfb|minimal|vkkhrdisplay|vnc)"
    r"|/plugins/imageformats/(?!(lib)?qsvg)"
    r"|qgtk3|[vV]irtual[kK]eyboard|Qt6?(EglF[sS]|Pdf|Qml|Quick)|opengl32sw"
    r"|libonnxruntime\.so|/direct_url\.json$|\.dist-info/RECORD$"
)

# Every Linux desktop has these, and its drivers and font settings need its own versions.
SYSTEM_LIBRARIES = re.compile(r"lib(stdc\+\+|gcc_s|fontconfig|freetype|X11|X11-xcb)\.so")


def app_modules():
    """All of them, since commands, pages, providers and sources are imported by name."""
    for file in sorted((ROOT / "ckm_desktop").rglob("*.py")):
        yield ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


def lazy_modules():
    for package in LAZY_PACKAGES:
        yield from collect_submodules(package, lambda name: not UNUSED_PARTS.search(name))


def app_data():
    for folder, target in (
        ("prompts", "ckm_desktop/prompts"),
        ("resources", "ckm_desktop/resources"),
        ("ckm_desktop/notebook/schema", "ckm_desktop/notebook/schema"),
    ):
        for file in (ROOT / folder).rglob("*"):
            if file.is_file() and file.suffix != ".pyc":
                yield str(file), str(target / file.parent.relative_to(ROOT / folder))


def raster_icon():
    """PyInstaller turns it into the system's own format."""
    image = QImage(1024, 1024, QImage.Format.Format_ARGB32)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        QSvgRenderer(str(ROOT / "resources/icon.svg")).render(painter)
    path = str(Path(workpath, "icon.png"))
    image.save(path)
    return path


def wanted(entries):
    return [
        (name, source, kind)
        for name, source, kind in entries
        if not UNUSED_FILES.search(Path(name).as_posix()) and not SYSTEM_LIBRARIES.match(name)
    ]


def without_orphans(binaries):
    """Drop the Linux system's libraries that only a discarded plug-in needed, such as GTK."""
    files = {name: source for name, source, kind in binaries if kind != "SYMLINK"}
    borrowed = {name for name in files if re.fullmatch(r"lib(?!python)[^/]+", name)}
    users = [source for name, source in files.items() if name not in borrowed]
    needed = {name for source in users for name, _ in get_imports(source)}
    return [entry for entry in binaries if entry[0] in needed or entry[0] not in borrowed]


analysis = Analysis(
    [str(ROOT / "packaging/entry.py")],
    pathex=[str(ROOT)],
    hiddenimports=[*app_modules(), *lazy_modules()],
    datas=[
        *app_data(),
        *collect_data_files("qtawesome", includes=["fonts/phosphor-*"]),
        *copy_metadata(NAME, recursive=True),  # versions, entry points and licences
    ],
    excludes=UNUSED_MODULES,
    hooksconfig={"matplotlib": {"backends": ["Agg"]}},
    module_collection_mode={"ckm_desktop": "pyz+py"},  # so that the log can quote lines of code
)
binaries = wanted(analysis.binaries)
if sys.platform == "linux":
    binaries = without_orphans(binaries)
archive, icon = PYZ(analysis.pure), raster_icon()

# Only Windows makes a program choose between having a console and being a window.
consoles = {"ckm": sys.platform != "darwin"} | ({NAME: False} if sys.platform == "win32" else {})
programs = [
    EXE(
        archive,
        analysis.scripts,
        name=name,
        console=console,
        icon=None if sys.platform == "linux" else icon,
        exclude_binaries=True,
    )
    for name, console in consoles.items()
]
folder = COLLECT(*programs, binaries, wanted(analysis.datas), name=NAME)

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="CKM Desktop.app",
        icon=icon,
        bundle_identifier=f"app.{NAME}",
        version=version(NAME),
        info_plist={"LSApplicationCategoryType": "public.app-category.education"},
    )
