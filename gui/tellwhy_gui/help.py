"""The Help menu's dialogs."""

from PySide6.QtWidgets import QDialog, QLineEdit, QWidget

from tellwhy import __version__
from tellwhy.formatting import capitalised
from tellwhy_gui import theme
from tellwhy_gui.glossary import TERMS
from tellwhy_gui.widgets.basics import STRETCH, button, column, inform, named, row
from tellwhy_gui.widgets.document import Document

_ABOUT = (
    f"Tellwhy {__version__} audits whether a language model's explanations name what drove its "
    'answers.\n\nThe method is from Matton et al., "Walk the Talk?" (ICLR 2025). Bias '
    'discovery is from Sun et al., "Causal-Guided Active Learning" (ACL 2024).'
)


def show_about(parent: QWidget) -> None:
    inform(parent, "About Tellwhy", _ABOUT)


class Glossary(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Glossary")
        self.search = named(QLineEdit(placeholderText="Search"), "Search the glossary")
        self.terms = Document("Terms")
        closing = row(STRETCH, button("Close", self.accept))
        self.setLayout(column(self.search, self.terms, closing, gap=12, margin=theme.MARGIN))
        self.resize(600, 560)
        self.search.textChanged.connect(self._list)
        self.finished.connect(self.deleteLater)
        self._list("")

    def _list(self, wanted: str) -> None:
        with self.terms.rewriting():
            for term in sorted(TERMS, key=str.casefold):
                if wanted.casefold() in f"{term} {TERMS[term]}".casefold():
                    self.terms.heading(capitalised(term) if term.isascii() else term)
                    self.terms.paragraph()
                    self.terms.write(TERMS[term])
