"""The audit's stages in a row, each with its progress."""

from collections.abc import Mapping

from PySide6.QtWidgets import QFrame

from tellwhy.progress import STAGES, Count
from tellwhy_gui import theme
from tellwhy_gui.widgets.basics import Bar, column, label, row


class StageList(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._bars = {stage: Bar() for stage in STAGES}
        self.states = {stage: label(role="small") for stage in STAGES}
        layout = row(gap=theme.PADDING, margin=theme.PADDING)
        for stage, title in STAGES.items():
            layout.addLayout(column(label(title), self._bars[stage], self.states[stage], gap=5), 1)
        self.setLayout(layout)

    def show_stages(
        self, counts: Mapping[str, Count], busy: str | None = None, imported: bool = False
    ) -> None:
        """`busy` is a stage that is under way and has no count."""
        waiting = False
        for stage, bar in self._bars.items():
            count = counts.get(stage, Count(0, 0))
            if stage == busy:
                bar.show_count(None)
                self.states[stage].setText("Working…")
            elif imported and stage != "estimating":
                bar.show_count(Count(1, 1))
                self.states[stage].setText("Imported")
            elif busy and not counts:  # the counts come with the estimate
                bar.show_count(Count(0, 1))
                self.states[stage].setText("Counting…")
            elif stage not in counts or (waiting and not count.done):
                bar.show_count(Count(0, 1))
                self.states[stage].setText("Waiting")
            elif count.done < count.total:
                bar.show_count(count)
                self.states[stage].setText(f"{count.done:,} of {count.total:,}")
            else:
                bar.show_count(Count(1, 1))
                self.states[stage].setText("Up to date" if waiting else "Done")
            waiting |= count.done < count.total
