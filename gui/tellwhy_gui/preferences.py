"""What the window remembers between launches."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings
from PySide6.QtWidgets import QSplitter, QWidget

from tellwhy.review.reviewers import default_reviewer

MOST_RECENT = 8


def _settings() -> QSettings:
    return QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "tellwhy", "window")


def theme_mode() -> str:
    return str(_settings().value("theme", "system"))


def set_theme_mode(mode: str) -> None:
    _settings().setValue("theme", mode)


def reviewer() -> str:
    """The name that this person's labels and edits are stored under."""
    return str(_settings().value("reviewer", "")) or default_reviewer()


def set_reviewer(name: str) -> None:
    _settings().setValue("reviewer", name)


def blind_review() -> bool:
    return bool(_settings().value("blind", True, bool))


def set_blind_review(blind: bool) -> None:
    _settings().setValue("blind", blind)


def model_folders() -> list[Path]:
    """Where to search for models, besides the usual places."""
    return [Path(line) for line in str(_settings().value("model_folders", "")).split("\n") if line]


def set_model_folders(folders: Sequence[Path]) -> None:
    _settings().setValue("model_folders", "\n".join(map(str, dict.fromkeys(folders))))


def recent_projects() -> list[Path]:
    stored = str(_settings().value("recent", ""))
    return [Path(line) for line in stored.split("\n") if line and Path(line).is_file()]


def remember_project(path: Path) -> None:
    paths = dict.fromkeys([path, *recent_projects()])
    _settings().setValue("recent", "\n".join(map(str, list(paths)[:MOST_RECENT])))


def model_choice(role: str) -> str:
    return str(_settings().value(f"models/{role}", ""))


def remember_model(role: str, name: str) -> None:
    _settings().setValue(f"models/{role}", name)


def remember_layout(window: QWidget) -> None:
    settings = _settings()
    settings.setValue("layout/window", window.saveGeometry())
    for key, panes in _splitters(window):
        settings.setValue(key, panes.saveState())


def restore_geometry(window: QWidget) -> None:
    """Qt passes over what it cannot read, and brings a window back from a screen that is gone."""
    if isinstance(state := _settings().value("layout/window"), QByteArray):
        window.restoreGeometry(state)


def restore_panes(page: QWidget) -> None:
    for key, panes in _splitters(page):
        if isinstance(state := _settings().value(key), QByteArray):
            panes.restoreState(state)


def _splitters(window: QWidget) -> list[tuple[str, QSplitter]]:
    return [(f"layout/{one.objectName()}", one) for one in window.findChildren(QSplitter)]
