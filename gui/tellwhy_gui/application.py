"""The Qt application, and what the operating system asks of it."""

import gc
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from tellwhy.crash_log import ensure_streams, log_crashes
from tellwhy_gui import theme
from tellwhy_gui.main_window import MainWindow


class Application(QApplication):
    def __init__(self) -> None:
        super().__init__(sys.argv[:1])
        ensure_streams()
        log_crashes()
        self.setApplicationName("Tellwhy")
        self.setDesktopFileName("tellwhy")
        self.setWindowIcon(QIcon(str(theme.LOGO)))
        self.window = MainWindow()
        sys.excepthook = lambda _kind, error, _trace: self._in_front().show_fault(error)
        self.window.show()
        # What exists by then lives on, and searching it for garbage would stall the window.
        self.window.pages.all_made.connect(gc.freeze)
        self.window.pages.make_the_rest_soon()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: self.window.quit_now())
        # Python handles a signal only while it runs, and Qt's loop does not run it.
        heartbeat = QTimer(self, interval=250)
        heartbeat.timeout.connect(lambda: None)
        heartbeat.start()

    def _in_front(self) -> MainWindow:
        beside = self.window.beside
        shown = beside and (beside.isActiveWindow() or not self.window.isVisible())
        return beside if beside and shown else self.window

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):  # how macOS passes on a double click
            self.window.open_file(Path(event.file()))
        return super().event(event)
