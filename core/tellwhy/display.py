"""Whether Qt can open a window here. Left to find out itself, it aborts the process."""

import ctypes
import importlib.util
import os
import re
import sys
from pathlib import Path

_IRREGULAR_PACKAGES = {"libglib-2.0.so.0": "libglib2.0-0", "libgthread-2.0.so.0": "libglib2.0-0"}


def why_no_window() -> str | None:
    if not sys.platform.startswith("linux"):
        return None
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    if not (platform or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        return "There is no display to open the window on."
    on_x11 = platform == "xcb" or not (platform or os.environ.get("WAYLAND_DISPLAY"))
    if problem := missing_qt_library(on_x11):
        return problem
    if on_x11 and not _x_server_answers():
        return f"The display {os.environ.get('DISPLAY', '')} does not answer."
    return None


def missing_qt_library(on_x11: bool = True) -> str | None:
    spec = importlib.util.find_spec("PySide6")
    if not (spec and spec.origin):
        return "PySide6 is not installed."
    libraries = ["lib/libQt6Gui.so.6"]
    if on_x11:
        libraries.append("plugins/platforms/libqxcb.so")
    files = (Path(spec.origin).parent / "Qt" / library for library in libraries)
    return next(filter(None, (missing_library(file) for file in files if file.exists())), None)


def missing_library(library: Path) -> str | None:
    try:
        ctypes.CDLL(str(library))
    except OSError as error:
        match = re.match(r"(lib[\w.+-]+?)\.so\.(\d+): cannot open", str(error))
        if not match:
            return f"Qt cannot be loaded: {error}."
        name, version = match.groups()
        file = f"{name}.so.{version}"
        separator = "-" if name[-1].isdigit() else ""
        package = _IRREGULAR_PACKAGES.get(file, f"{name.lower()}{separator}{version}")
        return (
            f"The window needs the system library {file}. "
            f"On Debian or Ubuntu: sudo apt install {package}."
        )
    return None


def _x_server_answers() -> bool:
    try:
        xcb = ctypes.CDLL("libxcb.so.1")
    except OSError:
        return True  # a Qt that brings its own copy: let it try
    xcb.xcb_connect.restype = ctypes.c_void_p
    # The connection stays open, since some servers reset when their last client leaves.
    return not xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(None, None)))
