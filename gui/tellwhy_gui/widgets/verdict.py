"""A result in words: the verdict, what it rests on, and the warnings."""

from collections.abc import Sequence

from PySide6.QtWidgets import QFrame, QLabel

from tellwhy_gui.widgets.basics import button, column, inform, label, row


class Verdict(QFrame):
    def __init__(self, *, framed: bool = True) -> None:
        super().__init__()
        self.setProperty("role", "card" if framed else "")
        self._warnings: Sequence[str] = ()
        self.headline = label(role="lead", wrap=True)
        self.basis = label(role="small", wrap=True)
        self.warning = label(role="caution", wrap=True)
        self._more = button("", lambda: inform(self, "Notes", "\n\n".join(self._warnings)), "link")
        caution = row(self.warning, self._more, grow=self.warning)
        self._lines = column(self.headline, self.basis, caution, gap=2, margin=10 if framed else 0)
        self.setLayout(self._lines)

    def insert(self, line: QLabel) -> None:
        """Under the headline."""
        self._lines.insertWidget(1, line)

    def say(self, headline: str, basis: str, warnings: Sequence[str]) -> None:
        self._warnings = warnings
        self.headline.setText(headline)
        self.basis.setText(basis)
        self.basis.setVisible(bool(basis))
        self.warning.setText("".join(warnings[:1]))
        self.warning.setVisible(bool(warnings))
        self._more.setText(f"{len(warnings) - 1} more")
        self._more.setVisible(len(warnings) > 1)
