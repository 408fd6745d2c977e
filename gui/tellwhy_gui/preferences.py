"""What the window remembers between launches."""

import getpass
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QSettings

MOST_RECENT = 8


def _settings() -> QSettings:
    return QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "tellwhy", "window")


def theme_mode() -> str:
    return str(_settings().value("theme", "system"))


def set_theme_mode(mode: str) -> None:
    _settings().setValue("theme", mode)


def reviewer() -> str:
    """The name that this person's labels and edits are stored under."""
    if stored := _settings().value("reviewer", ""):
        return str(stored)
    with suppress(KeyError, OSError):  # an account may have no name
        return getpass.getuser()
    return "reviewer"


def set_reviewer(name: str) -> None:
    _settings().setValue("reviewer", name)


def recent_projects() -> list[Path]:
    stored = str(_settings().value("recent", ""))
    return [Path(line) for line in stored.split("\n") if line and Path(line).is_file()]


def remember_project(path: Path) -> None:
    paths = dict.fromkeys([path, *recent_projects()])
    _settings().setValue("recent", "\n".join(map(str, list(paths)[:MOST_RECENT])))
