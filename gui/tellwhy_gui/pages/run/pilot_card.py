"""What a pilot found."""

from PySide6.QtWidgets import QFormLayout, QFrame

from tellwhy.formatting import count
from tellwhy.operations.outcomes import Pilot
from tellwhy.report.as_text.pilot import pilot_lines
from tellwhy_gui import theme
from tellwhy_gui.widgets.basics import STRETCH, button, column, label, row


class PilotCard(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.pilot: Pilot | None = None
        self._title = label(role="lead")
        self.lines = QFormLayout(verticalSpacing=4, horizontalSpacing=theme.PADDING)
        header = row(self._title, STRETCH, button("Close", lambda: self.show_pilot(None), "link"))
        self.setLayout(column(header, self.lines, gap=4, margin=theme.PADDING))
        self.hide()

    def show_pilot(self, pilot: Pilot | None) -> None:
        self.pilot = pilot
        self.setVisible(pilot is not None)
        while self.lines.rowCount():
            self.lines.removeRow(0)
        if pilot:
            self._title.setText(f"Pilot on {count(pilot.questions, 'question')}")
            lines = pilot_lines(pilot)
            if advice := " ".join(pilot.advice()):
                lines.append(("Advice", advice))
            for caption, text in lines:
                self.lines.addRow(label(caption, "muted"), label(text, wrap=True))
