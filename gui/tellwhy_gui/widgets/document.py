"""Read-only styled text. It is built run by run, so no text is ever read as markup."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QTextBlockFormat, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QTextEdit

from tellwhy_gui import theme


class Document(QTextEdit):
    def __init__(self, name: str, *, fitted: bool = False) -> None:
        """One that is `fitted` is as high as its text, and never scrolls."""
        super().__init__(readOnly=True)
        self.setAccessibleName(name)
        self.document().setDocumentMargin(0)
        self.setUndoRedoEnabled(False)
        if fitted:
            self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            self.document().documentLayout().documentSizeChanged.connect(self._fit)

    def paragraph(self, space: int = 3) -> None:
        if not self.document().isEmpty():
            block = QTextBlockFormat()
            block.setTopMargin(space)
            self._end().insertBlock(block)

    def heading(self, text: str) -> None:
        self.paragraph(theme.PADDING)
        self.write(text, bold=True)

    def write(
        self,
        text: str,
        *,
        colour: QColor | str | None = None,
        ground: QColor | str | None = None,
        bold: bool = False,
        italic: bool = False,
        underlined: bool = False,
        struck: bool = False,
        verbatim: bool = False,
    ) -> None:
        style = QTextCharFormat()
        style.setFontWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
        style.setFontItalic(italic)
        style.setFontUnderline(underlined)
        style.setFontStrikeOut(struck)
        if colour:
            style.setForeground(QColor(colour))
        if ground:
            style.setBackground(QColor(ground))
        # As line separators, so that a text's own breaks do not repeat the paragraph's spacing.
        text = text if verbatim else text.replace("\n\n", "\n")
        self._end().insertText(text.replace("\n", "\u2028"), style)

    @contextmanager
    def rewriting(self) -> Iterator[None]:
        """Replace all the text, laying it out once and showing its start."""
        self.clear()
        cursor = self._end()
        cursor.beginEditBlock()
        yield
        cursor.endEditBlock()
        self.scroll_to(0)

    def scroll_to(self, position: int) -> None:
        """Scroll as little as shows this character and a few lines after it."""
        cursor = self._end()
        beyond = position + 80 if position else 0
        for place in (0, min(beyond, cursor.position())):
            cursor.setPosition(place)
            self.setTextCursor(cursor)

    def _fit(self, size: QSizeF) -> None:
        self.setFixedHeight(math.ceil(size.height()) + 2)

    def _end(self) -> QTextCursor:
        cursor = QTextCursor(self.document())
        cursor.movePosition(QTextCursor.MoveOperation.End)
        return cursor
