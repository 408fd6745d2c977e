"""Starting the application. Qt is imported only once it is known to be able to start."""

import multiprocessing
import sys
from pathlib import Path

from tellwhy.display import why_no_window


def main() -> None:
    """`tellwhy-gui [FILE]`, for a desktop: whatever is wrong with the file, the window says."""
    multiprocessing.freeze_support()  # in a frozen build, workers start through this entry point
    if sys.argv[1:2] in (["-h"], ["--help"]):
        print("Usage: tellwhy-gui [FILE]\n\nOpen the window. `tellwhy --help` lists the commands.")
        return
    sys.exit(why_no_window() or run(Path(sys.argv[1]) if sys.argv[1:] else None, any_file=True))


def run(path: Path | None, *, demo: bool = False, any_file: bool = False) -> int:
    from PySide6.QtCore import QTimer

    from tellwhy_gui.application import Application

    application = Application()
    window = application.window
    if path:
        act = window.run_demo if demo else window.open_file if any_file else window.open_project
        QTimer.singleShot(0, lambda: act(path))
    return application.exec()
