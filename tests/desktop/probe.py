"""Inside the window's process: describes the screen on request, and changes nothing."""

import json
import socket

from PySide6.QtCore import QSocketNotifier, Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLabel,
    QLineEdit,
    QListView,
    QMenu,
    QPlainTextEdit,
    QScrollArea,
    QTabBar,
    QTextEdit,
    QTreeView,
    QWidget,
)

from tellwhy_gui.job import Job

_FIRST_ROWS = 12
_Role = Qt.ItemDataRole


class Probe:
    def __init__(self, window, descriptor):
        self._window = window
        self._socket = socket.socket(fileno=descriptor)
        self._socket.set_inheritable(False)
        self._notifier = QSocketNotifier(descriptor, QSocketNotifier.Type.Read)
        self._notifier.activated.connect(self._answer)

    def _answer(self):
        if self._socket.recv(1):
            self._socket.sendall(json.dumps(self._screen()).encode() + b"\n")
        else:  # the driver has died, and nobody else would end this process
            self._notifier.setEnabled(False)
            self._window.quit_now()

    def _screen(self):
        window, active = self._window, QApplication.activeWindow()
        front = QApplication.activeModalWidget() or active or window
        popup, session = QApplication.activePopupWidget(), window.session
        jobs = [job for job in window.findChildren(Job) if job.running]
        return {
            "title": window.windowTitle(),
            "page": type(window.pages.currentWidget()).__name__.removesuffix("Page"),
            "dialog": "" if front is window else front.windowTitle(),
            "has_keyboard": front is active,
            "focus": type(QApplication.focusWidget()).__name__,
            "parts": list(_parts(front, [], {})),
            "popup": _rows_of_popup(popup) if popup else None,
            "fault": window.fault.message.text(),
            "workers": [job.worker.pid for job in jobs],
            "estimating": session.estimating,
            "labels_in_estimate": session.results.review.labels if session.results else 0,
            "model_job": session.model_job.running,
            "writing": window.reporting.job.running,
        }


def _parts(parent, within, captions):
    children = [
        child
        for child in parent.children()
        if isinstance(child, QWidget) and child.isVisible() and not child.isWindow()
    ]
    for child in children:
        if isinstance(child, QLabel) and child.buddy():
            captions[child.buddy()] = child.text()
    for child in children:
        kind = type(child).__name__
        if (content := _content(child)) is not None:
            yield content | {
                "kind": kind,
                "within": within,
                "name": child.accessibleName() or child.objectName() or captions.get(child, ""),
                "enabled": child.isEnabled(),
                "focused": child.hasFocus(),
                "at": _centre(child, child.visibleRegion().boundingRect()),
                "wheel": _wheel_towards(child),
            }
        else:
            yield from _parts(child, [*within, kind], captions)


def _wheel_towards(widget):
    """Where the scroll bar of its form is, and the mouse button that scrolls its way."""
    area = widget.parentWidget()
    while area and not isinstance(area, QScrollArea):
        area = area.parentWidget()
    if not area or not (bar := area.verticalScrollBar()).isVisible():
        return None
    is_above = widget.mapTo(area, widget.rect().center()).y() < 0
    return _centre(bar, bar.rect()), 4 if is_above else 5


def _content(widget):
    if isinstance(widget, QLabel | QLineEdit | QAbstractButton | QAbstractSpinBox):
        return {"text": widget.text()}
    if isinstance(widget, QTextEdit | QPlainTextEdit):
        return {"text": widget.toPlainText()}
    if isinstance(widget, QComboBox):
        options = [widget.itemText(at) for at in range(widget.count())]
        return {"text": widget.currentText(), "options": options}
    if isinstance(widget, QTabBar):
        rows = [
            _row(widget, widget.tabText(at), widget.tabRect(at), at == widget.currentIndex())
            for at in range(widget.count())
        ]
        return {"rows": rows}
    if isinstance(widget, QListView | QTreeView):
        return {"rows": _rows_of_list(widget)}
    return None


def _rows_of_list(view):
    model, viewport, rows = view.model(), view.viewport(), []
    first = range(min(model.rowCount(view.rootIndex()), _FIRST_ROWS))
    current = [view.currentIndex().row()] if view.currentIndex().isValid() else []
    for at in sorted({*first, *current}):
        index = model.index(at, 0, view.rootIndex())
        area = view.visualRect(index).intersected(viewport.rect())
        text = index.data(_Role.DisplayRole) or index.data(_Role.AccessibleTextRole)
        row = _row(viewport, text or "", area, index == view.currentIndex())
        rows.append(row | {"tip": index.data(_Role.ToolTipRole) or ""})
    return rows


def _rows_of_popup(popup):
    if not isinstance(popup, QMenu):
        return []
    return [
        _row(popup, action.text().replace("&", ""), popup.actionGeometry(action), False)
        for action in popup.actions()
        if action.isEnabled() and action.text()
    ]


def _row(widget, text, area, current):
    return {"text": text, "at": _centre(widget, area), "current": current}


def _centre(widget, area):
    """None for what is scrolled out of view."""
    return None if area.isEmpty() else widget.mapToGlobal(area.center()).toTuple()
