"""Starting the application. Qt is imported only once it is known to be able to start."""

import signal
import sys
from pathlib import Path

from tellwhy_gui.display import missing_qt_library, why_no_window

__all__ = ["missing_qt_library", "run", "why_no_window"]


def run(path: Path | None, *, demo: bool = False) -> int:
    from PySide6.QtCore import QTimer
    from PySide6.QtGui import QIcon
    from PySide6.QtWidgets import QApplication

    from tellwhy.faults import log_crashes
    from tellwhy_gui import theme
    from tellwhy_gui.main_window import MainWindow

    application = QApplication(sys.argv[:1])
    application.setApplicationName("Tellwhy")
    application.setWindowIcon(QIcon(str(theme.LOGO)))
    window = MainWindow()
    log_crashes()
    sys.excepthook = lambda _kind, error, _trace: window.show_fault(error)
    window.show()
    if path:
        QTimer.singleShot(
            0, lambda: window.try_example(path) if demo else window.open_project(path)
        )

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: window.quit_now())
    # Python handles a signal only while it runs, and Qt's loop does not run it.
    heartbeat = QTimer(interval=250)
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start()
    return application.exec()
