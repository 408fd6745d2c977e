"""The menu bar."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from tellwhy_gui import preferences, theme
from tellwhy_gui.help import Glossary, show_about
from tellwhy_gui.pages.stack import TITLES, Pages
from tellwhy_gui.project_actions import ProjectActions
from tellwhy_gui.reporting import Reporting
from tellwhy_gui.safekeeping import Safekeeping
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.pictures import SavePicture

_Key = QKeySequence.StandardKey


@dataclass(frozen=True)
class MenuTargets:
    """The parts of the window that the menus act on."""

    session: Session
    pages: Pages
    reporting: Reporting
    project_actions: ProjectActions
    safekeeping: Safekeeping
    new_project: Callable[[], object]
    choose_project: Callable[[], object]
    open_project: Callable[[Path], object]
    set_theme: Callable[[str], object]


def add_menus(window: QMainWindow, targets: MenuTargets) -> list[QAction]:
    """Returns the actions that need an open project."""
    bar, pages = window.menuBar(), targets.pages
    file = bar.addMenu("&File")
    _add(file, "&New project…", targets.new_project, _Key.New)
    _add(file, "&Open project…", targets.choose_project, _Key.Open)
    recent = file.addMenu("Open recen&t")
    file.aboutToShow.connect(partial(_list_recent, recent, targets.open_project))
    needing_project = [_add(file, "Save a cop&y…", targets.project_actions.save_copy, _Key.SaveAs)]
    _add(file, "Reco&ver a project…", targets.safekeeping.choose_project)
    file.addSeparator()
    needing_project += [
        _add(file, "&Import questions…", lambda: pages.data.choose_file(), "Ctrl+I"),
        _add(file, "Import a &study or a dataset's folder…", lambda: pages.data.choose_folder()),
        _add(file, "Import &concepts…", lambda: pages.data.import_concepts()),
        _add(file, "&Export concepts…", lambda: pages.data.export_concepts()),
    ]
    file.addSeparator()
    needing_project += [
        _add(file, "Write a &report…", targets.reporting.ask_report, "Ctrl+Shift+R"),
        _add(file, "Export the ta&bles…", targets.reporting.ask_export, "Ctrl+E"),
    ]
    plots = file.addMenu("Save a &plot")
    file.aboutToShow.connect(partial(_list_plots, plots, window))
    file.addSeparator()
    _add(file, "&Quit", window.close, "Ctrl+Q")

    edit = bar.addMenu("&Edit")
    needing_project += [
        _add(edit, "&Undo", pages.undo, _Key.Undo),
        _add(edit, "&Redo", pages.redo, "Ctrl+Shift+Z"),
        _add(edit, "&Find in the responses", pages.find_responses, _Key.Find),
    ]

    run = bar.addMenu("&Run")
    needing_project += [
        _add(run, "&New run", pages.set_up_run, "Ctrl+R"),
        _add(run, "&Pause or resume", targets.session.model_job.toggle_pause, "Ctrl+P"),
        _add(run, "&Cancel", targets.session.model_job.cancel, "Ctrl+."),
        _add(run, "&Delete the run…", targets.project_actions.delete_run),
    ]

    view = bar.addMenu("&View")
    for number, title in enumerate(TITLES, 1):
        _add(view, title, partial(pages.go_to, title), f"Ctrl+{number % 10}")
    view.addSeparator()
    modes = QActionGroup(view)
    for mode in theme.MODES:
        action = modes.addAction(
            _add(view, f"{mode.title()} theme", partial(targets.set_theme, mode))
        )
        action.setCheckable(True)
        action.setChecked(mode == preferences.theme_mode())

    about = bar.addMenu("&Help")
    _add(about, "&Glossary", lambda: Glossary(window).show(), _Key.HelpContents)
    _add(about, "&About Tellwhy", lambda: show_about(window))
    return needing_project


def _list_recent(menu: QMenu, open_project: Callable[[Path], object]) -> None:
    menu.clear()
    for path in preferences.recent_projects():
        _add(menu, str(path).replace("&", "&&"), partial(open_project, path))
    menu.setEnabled(not menu.isEmpty())


def _list_plots(menu: QMenu, window: QMainWindow) -> None:
    menu.clear()
    for saving in window.findChildren(SavePicture):
        if saving.widget.isVisible():
            _add(menu, f"{saving.widget.accessibleName()}…", saving.trigger)
    menu.setEnabled(not menu.isEmpty())


def _add(menu: QMenu, text: str, act: Callable[[], object], key: _Key | str = "") -> QAction:
    action = menu.addAction(text)
    action.setShortcut(QKeySequence(key))
    action.triggered.connect(lambda: act())
    return action
