"""PyInstaller's recipe for `make app`: one folder that holds `tellwhy` and `tellwhy-gui`."""

import shutil
import sys
from pathlib import Path

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.config import CONF
from PyInstaller.utils import hooks
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

from tellwhy import __version__
from tellwhy_resources import ROOT

HERE = Path(CONF["specpath"])
LOGO = ROOT / "icons" / "tellwhy.svg"
ICON = str(Path(CONF["workpath"]) / "tellwhy.png")  # PyInstaller makes the .ico or .icns of it

logo = QImageReader(str(LOGO))
logo.setScaledSize(QSize(512, 512))
logo.read().save(ICON)

analysis = Analysis(
    [str(HERE / "launch.py")],
    pathex=[str(HERE.parent / root) for root in ("core", "gui", "resources")],
    # These load their libraries, or their parts, by a name that is only known when they run.
    binaries=hooks.collect_dynamic_libs("llama_cpp", search_patterns=["*.so*", "*.dll", "*.dylib"]),
    hiddenimports=[
        *hooks.collect_submodules("jaxlib"),
        *("matplotlib.backends.backend_agg", "matplotlib.backends.backend_svg"),
    ],
    datas=[
        *hooks.collect_data_files("tellwhy_resources"),
        *hooks.collect_data_files("kernels"),  # which transformers imports for every model
        *hooks.copy_metadata("tellwhy", recursive=True),
        *hooks.copy_metadata("llama-cpp-python"),
    ],
    excludes=["tkinter", "pytest", "hypothesis", "mypy", "torch.utils.tensorboard"],
    hooksconfig={"matplotlib": {"backends": ["Agg", "SVG"]}},
)
modules = PYZ(analysis.pure)
programs = [
    EXE(modules, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=ICON)
    for name, console in (("tellwhy-gui", False), ("tellwhy", True))
]
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="tellwhy")

if sys.platform == "darwin":
    from PyInstaller.building.osx import BUNDLE

    project = {"CFBundleTypeName": "Tellwhy project", "CFBundleTypeExtensions": ["tellwhy"]}
    details = {
        "CFBundleExecutable": "tellwhy-gui",
        "CFBundleDocumentTypes": [project | {"CFBundleTypeRole": "Editor"}],
        "LSBackgroundOnly": False,
    }
    BUNDLE(folder, name="Tellwhy.app", icon=ICON, version=__version__, info_plist=details)
elif sys.platform == "linux":
    shutil.copytree(HERE / "linux", folder.name, dirs_exist_ok=True)
    shutil.copy(LOGO, folder.name)
shutil.copy(HERE.parent / "LICENSE", folder.name)
