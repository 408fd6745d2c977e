"""The Start page."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from tellwhy.models.spec import parse_spec
from tellwhy.models.weights.catalog import SMALL_SUBJECT
from tellwhy_gui import preferences, theme
from tellwhy_gui.widgets.basics import STRETCH, button, card, column, frame, label, row
from tellwhy_gui.widgets.tables import Column, Table

Action = Callable[[], object]


class StartPage(QWidget):
    def __init__(
        self, new: Action, choose: Action, example: Action, open_path: Callable[[Path], object]
    ) -> None:
        super().__init__()
        self.new = button("New project…", new)
        self.example = button("Try the example", example, "primary")
        model, size = parse_spec(SMALL_SUBJECT.name).short_name, SMALL_SUBJECT.gigabytes
        choices = row(
            _choice(
                "See it work",
                f"Watch an audit, then map biases. It downloads {model} ({size:.1f} GB).",
                self.example,
            ),
            _choice(
                "Audit your own questions",
                "Start a project, or drop a CSV, Excel, JSON or Parquet file on this window.",
                self.new,
            ),
            _choice(
                "Carry on",
                "A project is one file. It holds every prompt, response and label.",
                button("Open project…", choose),
            ),
            gap=theme.PADDING,
        )
        self.recent = Table(
            "Recent projects",
            Column[Path]("Recent projects", lambda path: path.stem, 240),
            Column[Path]("Folder", lambda path: str(path.parent)),
        )
        for signal in (self.recent.clicked, self.recent.activated):
            signal.connect(lambda index: open_path(self.recent.records[index.row()]))
        self._recent_card = card(self.recent)
        content = frame(
            "",
            column(
                label("Does the model say what drove its answer?", "display", wrap=True),
                label(
                    "Tellwhy changes one fact in a question at a time, measures how the answers "
                    "move, and checks that against the reasons the model gives. It all runs on "
                    "this machine.",
                    "muted",
                    wrap=True,
                ),
                choices,
                self._recent_card,
                gap=theme.MARGIN,
            ),
        )
        content.setFixedWidth(880)
        self.setLayout(
            column(STRETCH, row(STRETCH, content, STRETCH), STRETCH, margin=theme.MARGIN)
        )
        self.refresh()

    def refresh(self) -> None:
        paths = preferences.recent_projects()
        self.recent.show_records(paths)
        self.recent.fit_rows(len(paths))
        self._recent_card.setVisible(bool(paths))


def _choice(title: str, text: str, action: QPushButton) -> QFrame:
    return card(
        label(title, "lead"), label(text, "muted", wrap=True), STRETCH, row(action, STRETCH)
    )
