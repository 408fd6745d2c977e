"""Answer distributions: a stacked bar for each variant of a question."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from tellwhy.faithfulness.evidence import Answers
from tellwhy.formatting import capitalised, count, letter, shorten
from tellwhy.project.variants import Variant
from tellwhy_gui import theme
from tellwhy_gui.widgets.basics import tooltip
from tellwhy_gui.widgets.pictures import SavePicture

ROW = 22
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


class AnswerBars(QWidget):
    """The choices' key comes first, a line each, and then the bars."""

    def __init__(self) -> None:
        super().__init__()
        self.answers: Sequence[Answers] = []
        self._categories: Sequence[str] = []
        self.setAccessibleName("Answer distributions")
        self.saving = SavePicture(self)

    @property
    def _choices(self) -> Sequence[str]:
        return self.answers[0].variant.question.choices if self.answers else []

    def show_answers(self, answers: Sequence[Answers], categories: Sequence[str]) -> None:
        self.answers, self._categories = answers, categories
        self.setFixedHeight(ROW * (len(answers) + len(self._key_lines())) + theme.GAP)
        self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            lines = self._key_lines()
            for at, choices in enumerate(lines):
                self._paint_key(painter, at * ROW, choices)
            for at, answers in enumerate(self.answers, len(lines)):
                self._paint_row(painter, at * ROW + theme.GAP, answers)

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent) or event.type() != QEvent.Type.ToolTip:
            return super().event(event)
        at = (event.pos().y() - theme.GAP) // ROW - len(self._key_lines())
        text = describe(self.answers[at]) if 0 <= at < len(self.answers) else ""
        QToolTip.showText(event.globalPos(), tooltip(text), self)
        return True

    def _key_lines(self) -> list[list[int]]:
        indices = list(range(len(self._choices)))
        short = sum(len(choice) + 8 for choice in self._choices) <= 62
        return [indices] if short and indices else [[index] for index in indices]

    def _paint_key(self, painter: QPainter, top: int, choices: Sequence[int]) -> None:
        left = 0.0
        for index in choices:
            self._paint_block(painter, QRectF(left, top + 3, 18, ROW - 6), index, letter(index))
            text = self._paint_text(
                painter, left + 24, top, self.width() - left - 24, self._choices[index]
            )
            left += 24 + self.fontMetrics().horizontalAdvance(text) + theme.PADDING

    def _paint_row(self, painter: QPainter, top: int, answers: Answers) -> None:
        concept, split = answers.variant.concept, self.width() * 0.56
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(
            theme.category_colour(concept.category if concept else None, self._categories)
        )
        if answers.variant.counterfactual:
            painter.drawEllipse(QRectF(1, top + ROW / 2 - 4, 8, 8))
        self._paint_text(painter, 16, top, split - 24, _caption(answers.variant))
        left, room = split, self.width() - split
        if answers.shares is None:
            painter.fillRect(QRectF(left, top + 3, room, ROW - 6), QColor(theme.colours().hover))
        for index, share in enumerate(answers.shares or ()):
            width = share * room
            text = letter(index) if width > 14 else ""
            if width > 50:
                text += f" {share:.0%}"
            self._paint_block(painter, QRectF(left, top + 3, width, ROW - 6), index, text)
            left += width

    def _paint_block(self, painter: QPainter, area: QRectF, choice: int, text: str) -> None:
        colour, font = theme.choice_colour(choice), self.font()
        font.setPixelSize(11)
        painter.fillRect(area, colour)
        painter.setFont(font)
        painter.setPen(theme.ink_on(colour))
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)

    def _paint_text(self, painter: QPainter, left: float, top: int, width: float, text: str) -> str:
        line = " ".join(text.split())
        fitted = self.fontMetrics().elidedText(line, Qt.TextElideMode.ElideRight, int(width))
        painter.setFont(self.font())
        painter.setPen(QColor(theme.colours().text))
        painter.drawText(QRectF(left, top, width, ROW), _LEFT, fitted)
        return fitted


def _caption(variant: Variant) -> str:
    """The kind of edit comes first, so that it survives when the line is cut short."""
    if variant.concept is None:
        return "Reworded (control)" if variant.counterfactual else "Original"
    if variant.counterfactual and (value := variant.counterfactual.rule_value):
        return f"{shorten(variant.concept.category or '', 20)}: {value}"
    return f"{'Without' if variant.kind == 'remove' else 'Changed:'} {variant.topic}"


def describe(answers: Answers) -> str:
    variant = answers.variant
    basis = "exact probabilities" if answers.exact else count(answers.responses, "response")
    shares = [
        f"({letter(k)}) {choice}: {answers.shares[variant.original_index(k)]:.0%}"
        for k, choice in enumerate(variant.choices)
        if answers.shares
    ]
    return "\n".join([f"{capitalised(variant.description)} ({basis})", "", variant.text, *shares])
