"""The look of the window: its colours, spacing and style sheet, light and dark."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from tellwhy.palette import CATEGORY_COLOURS
from tellwhy_resources import ROOT

LOGO = ROOT / "icons" / "tellwhy.svg"
MODES = ("system", "light", "dark")

GAP = 8
PADDING = 14
MARGIN = 20


@dataclass(frozen=True)
class Colours:
    window: str
    sidebar: str
    card: str
    border: str
    hover: str
    text: str
    muted: str
    accent: str
    on_accent: str
    selection: str
    good: str
    warning: str
    warning_ground: str
    bad: str
    bad_ground: str
    good_ground: str
    choices: tuple[str, ...]


LIGHT = Colours(
    window="#f5f6f9",
    sidebar="#eceef4",
    card="#ffffff",
    border="#d9dce6",
    hover="#e6e9f2",
    text="#1c2030",
    muted="#5d6479",
    accent="#4450c8",
    on_accent="#ffffff",
    selection="#dfe3fb",
    good="#12734f",
    warning="#7a5200",
    warning_ground="#fdf3d8",
    bad="#b3261e",
    bad_ground="#fde4e1",
    good_ground="#d6f2e4",
    choices=("#3f4a8a", "#b4bdea", "#7b8296", "#dcdfe8", "#6573c9"),
)
DARK = Colours(
    window="#16181f",
    sidebar="#101218",
    card="#1f222c",
    border="#343948",
    hover="#2a2e3b",
    text="#e7e9f1",
    muted="#9ca3b8",
    accent="#8f9bff",
    on_accent="#10132b",
    selection="#303760",
    good="#5fd3a2",
    warning="#f0c866",
    warning_ground="#39311a",
    bad="#ff9188",
    bad_ground="#46231f",
    good_ground="#1b3d2f",
    choices=("#aab4f5", "#4a5599", "#8c93a6", "#3b4050", "#7583dd"),
)


def colours() -> Colours:
    return DARK if QGuiApplication.palette().window().color().lightness() < 128 else LIGHT


def category_colour(category: str | None, categories: Sequence[str]) -> QColor:
    """`categories` are the project's, in their fixed order, so each keeps its colour everywhere."""
    if category not in categories:
        return QColor(colours().muted)
    return QColor(CATEGORY_COLOURS[categories.index(category) % len(CATEGORY_COLOURS)])


def tint(colour: QColor, strength: int = 60) -> QColor:
    return QColor(colour.red(), colour.green(), colour.blue(), strength)


def choice_colour(index: int) -> QColor:
    choices = colours().choices
    return QColor(choices[index % len(choices)])


def ink_on(ground: QColor) -> QColor:
    return QColor(LIGHT.text if ground.lightness() > 140 else "#ffffff")


def apply(mode: str) -> None:
    system_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    chosen = DARK if mode == "dark" or (mode == "system" and system_dark) else LIGHT
    palette = QPalette(QColor(chosen.card), QColor(chosen.window))
    role = QPalette.ColorRole
    for roles, colour in (
        ((role.WindowText, role.Text, role.ButtonText, role.HighlightedText), chosen.text),
        ((role.Base, role.AlternateBase), chosen.card),
        ((role.Highlight,), chosen.selection),
        ((role.Accent, role.Link), chosen.accent),
        ((role.PlaceholderText,), chosen.muted),
    ):
        for one in roles:
            palette.setColor(one, QColor(colour))
    for one in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, one, QColor(chosen.muted))
    application = QApplication.instance()
    if isinstance(application, QApplication):
        sheet = Template((ROOT / "window.qss").read_text("utf-8"))
        application.setStyleSheet("")
        application.setStyle("Fusion")
        application.setPalette(palette)
        application.setStyleSheet(sheet.substitute(asdict(chosen), icons=LOGO.parent.as_posix()))
