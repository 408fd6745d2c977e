"""The Start page."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from tellwhy.models.spec import parse_spec
from tellwhy.models.weights.catalog import SMALL_SUBJECT
from tellwhy_gui import preferences, theme
from tellwhy_gui.pages.start.goals import GOALS
from tellwhy_gui.widgets.basics import STRETCH, button, card, column, frame, label, row, scrolling
from tellwhy_gui.widgets.tables import Column, Table

if TYPE_CHECKING:
    from tellwhy.operations.quick_start import Goal

Action = Callable[[], object]


class StartPage(QWidget):
    def __init__(
        self,
        *,
        new: Action,
        choose: Action,
        example: Action,
        demo: Action,
        begin: "Callable[[Goal], object]",
        open_path: Callable[[Path], object],
    ) -> None:
        super().__init__()
        self.new = button("New project…", new)
        self.example = button("Open the example", example, "primary")
        self.demo = button("Run the demo", demo)
        self.goals = {goal: button("Choose a file…", partial(begin, goal)) for goal in GOALS}
        model, size = parse_spec(SMALL_SUBJECT.name).short_name, SMALL_SUBJECT.gigabytes
        first = row(gap=theme.PADDING)
        for title, text, action in (
            (
                "See what it finds",
                "A recorded audit of SmolLM3-3B. Nothing to download.",
                self.example,
            ),
            ("Watch it work", f"A live audit of {model}, a download of {size:.1f} GB.", self.demo),
        ):
            first.addWidget(_choice(title, text, action), 1)
        goals = row(gap=theme.PADDING)
        for goal, words in GOALS.items():
            self.goals[goal].setAccessibleName(f"{words.title}: choose a file")
            self.goals[goal].setToolTip(f"A CSV, Excel, JSON or Parquet file of {words.needs}")
            goals.addWidget(_choice(words.title, words.about, self.goals[goal]), 1)
        hint = label("A project is one file, with every prompt, response and label.", "muted")
        projects = row(self.new, button("Open project…", choose), hint, STRETCH)
        choices = column(first, goals, projects, gap=theme.PADDING)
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
                gap=theme.PADDING,
            ),
        )
        content.setFixedWidth(940)
        centred = column(STRETCH, row(STRETCH, content, STRETCH), STRETCH, margin=theme.MARGIN)
        self.setLayout(column(scrolling("Start", centred)))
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
