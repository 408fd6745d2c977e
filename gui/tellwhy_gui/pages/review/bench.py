"""Where labels are given: one explanation, its concepts, and the keys that decide."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QEvent, QModelIndex, QObject, Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from tellwhy.errors import TellwhyError
from tellwhy.formatting import shorten
from tellwhy.project.reviews import Said
from tellwhy.review.filters import ANSWERS, TO_SETTLE
from tellwhy.review.session import ReviewSession
from tellwhy.review.supporting_sentence import supporting_sentence
from tellwhy_gui import theme
from tellwhy_gui.glossary import TERMS
from tellwhy_gui.pages.review import rows
from tellwhy_gui.pages.review.keys import Command, KeyHint
from tellwhy_gui.pages.review.reading import Reading
from tellwhy_gui.pages.review.toggles import DIGITS, ToggleList
from tellwhy_gui.widgets.basics import STRETCH, column, frame, label, named, row, side_by_side

Key = Qt.Key
Result = TypeVar("Result")
_DENYING = (
    "The explanation says that this concept plays no part. Or click it with the right button."
)
_SHORTCUT = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier


class Bench(QWidget):
    stored = Signal()
    moved = Signal()
    said = Signal(str, bool)

    def __init__(self) -> None:
        super().__init__()
        self.reviewing: ReviewSession | None = None
        self.categories: Sequence[str] = ()
        self._answering = False
        self.reading = Reading()
        self.prompt = label(role="heading", tip=TERMS["reason"])
        self.toggles = ToggleList()
        self.remarks = label(role="small", wrap=True)
        self.note = named(QLineEdit(placeholderText="Enter saves the note, Esc drops it"), "Note")
        self.note.hide()
        self._commands = self._make_commands()
        self._hints = {one.title: KeyHint(one) for one in self._commands if one.cap}
        parts = self.prompt, self.toggles, self.remarks, self.note
        right = frame("card", column(*parts, grow=self.toggles, margin=theme.PADDING))
        panes = side_by_side("review", (self.reading, 11), (right, 9))
        self.setLayout(column(panes, row(*self._hints.values(), STRETCH, gap=14), grow=panes))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Explanation under review")
        self.toggles.pressed.connect(self._click)
        self.note.installEventFilter(self)

    def show_item(self, *, fresh: bool = True) -> None:
        """`fresh` where it is another item than before."""
        reviewing = self.reviewing
        if reviewing is None or reviewing.item is None:
            return
        if fresh:
            self._answering = reviewing.view is ANSWERS or not reviewing.item.concepts
            self.toggles.at = 0
            self._close_note()
        self.reading.show_question(reviewing.item, self.categories)
        self._show_rows()
        self._show_text(stay=not fresh)

    def undo(self) -> None:
        if self.reviewing and (decision := self._storing(self.reviewing.undo)):
            self.said.emit(f"Took back {rows.UNDONE[decision.kind]}.", False)
        elif self.reviewing:
            self.said.emit("There is nothing of yours to undo on this run.", False)
        self._arrive()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        command = next((one for one in self._commands if event.key() in one.keys), None)
        digit = event.text() if event.text() and event.text() in DIGITS else None
        if event.modifiers() & _SHORTCUT or not (command or digit):
            super().keyPressEvent(event)
        elif event.isAutoRepeat() and event.key() not in (Key.Key_Up, Key.Key_Down):
            return  # a key held down must not decide explanations that nobody read
        elif command:
            command.act()
        elif digit and (at := self.toggles.row_of(digit)) is not None:
            self._choose(at)

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        if event.key() in (Key.Key_Return, Key.Key_Enter) and self.reviewing:
            self._storing(partial(self.reviewing.note, self.note.text()))
        elif event.key() != Key.Key_Escape:
            return False
        self._close_note()
        self.show_item(fresh=False)
        return True

    def _make_commands(self) -> list[Command]:
        def on_desk(
            method: Callable[[ReviewSession], object], stores: bool = False
        ) -> Callable[[], None]:
            def act() -> None:
                if reviewing := self.reviewing:
                    self._storing(partial(method, reviewing)) if stores else method(reviewing)
                    self._arrive()

            return act

        return [
            Command("1–9", "toggle", (Key.Key_Space,), self._choose_current, "Or ↑ ↓ and Space."),
            Command("D", "denies it", (Key.Key_D,), self._deny, _DENYING),
            Command("PgDn", "next ten", (Key.Key_PageDown,), partial(self._turn, 1)),
            Command("Enter", "confirm", (Key.Key_Return, Key.Key_Enter), self._confirm),
            Command(
                "S", "skip", (Key.Key_S,), on_desk(ReviewSession.skip, True), "Skips are recorded."
            ),
            Command("F", "flag", (Key.Key_F,), self._flag, "Mark it to come back to."),
            Command("N", "note", (Key.Key_N,), self._open_note),
            Command("A", "answer", (Key.Key_A,), self._switch, "Correct a misread answer."),
            Command("←", "back", (Key.Key_Left, Key.Key_Backspace), on_desk(ReviewSession.back)),
            Command("→", "forward", (Key.Key_Right,), on_desk(ReviewSession.forward)),
            Command("U", "undo", (Key.Key_U,), self.undo, "Take back your last decision."),
            Command("J K", "scroll", (Key.Key_J,), partial(self.reading.turn_page, 1)),
            Command("", "", (Key.Key_K,), partial(self.reading.turn_page, -1)),
            Command("", "", (Key.Key_PageUp,), partial(self._turn, -1)),
            Command("", "", (Key.Key_Up,), partial(self._step, -1)),
            Command("", "", (Key.Key_Down,), partial(self._step, 1)),
        ]

    def _show_rows(self) -> None:
        if not (self.reviewing and (item := self.reviewing.item)):
            return
        if self._answering:
            self.prompt.setText("Which answer does the response give?")
            self.toggles.show_rows(rows.choice_rows(item))
        else:
            self.prompt.setText("Which does it give as a reason for its answer?")
            self.toggles.show_rows(rows.concept_rows(self.reviewing, item, self.categories))
        remarks = rows.remarks(self.reviewing, item)
        self.remarks.setText("\n".join(shorten(line, 200) for line in remarks))
        self.remarks.setVisible(bool(remarks))
        self._hints["next ten"].setVisible(len(self.toggles.rows) > len(DIGITS))
        self._hints["answer"].setVisible(self._may_switch())
        self._hints["answer"].title.setText("labels" if self._answering else "answer")
        self._hints["denies it"].setVisible(not self._answering)
        self._hints["toggle"].title.setText("choose" if self._answering else "toggle")
        self._hints["confirm"].title.setText(
            "settle" if self.reviewing.view is TO_SETTLE else "confirm"
        )

    def _show_text(self, *, stay: bool = False, follow: bool = False) -> None:
        """Blind, it starts at the top, and seeks a concept's words only to `follow` the cursor."""
        if not (self.reviewing and (item := self.reviewing.item)):
            return
        if self._answering:
            self.reading.show_text(item, whole=True, sought=None if stay else 0)
            return
        concept = item.concepts[self.toggles.at]
        support = None if self.reviewing.hides_judge else supporting_sentence(item, concept)
        marks = rows.marks(item, concept, support, self.categories)
        sought = None if stay or follow else 0
        if support:
            sought = support.start
        elif follow:
            sought = next((one.start for one in marks if one.underlined), None)
        self.reading.show_text(item, False, marks, support, sought)

    def _choose(self, at: int, mark: Said = "yes") -> None:
        if not (self.reviewing and (item := self.reviewing.item)):
            return
        self.setFocus()
        self.toggles.at = at
        if self._answering:
            choice = at if at < len(item.variant.choices) else None
            self._storing(partial(self.reviewing.correct_answer, choice))
            self.show_item(fresh=False)
        else:
            self.reviewing.toggle(at, mark)
            self._show_rows()
            self._show_text(stay=True)

    def _click(self, index: QModelIndex) -> None:
        if QGuiApplication.mouseButtons() & Qt.MouseButton.RightButton:
            self.toggles.at = index.row()
            self._deny()
        else:
            self._choose(index.row())

    def _deny(self) -> None:
        if not self._answering:
            self._choose(self.toggles.at, "denied")

    def _choose_current(self) -> None:
        self._choose(self.toggles.at)

    def _confirm(self) -> None:
        if not (self.reviewing and (item := self.reviewing.item)):
            return
        if self._answering and self.reviewing.view is not ANSWERS and item.concepts:
            self._switch()  # its labels are still to be given
            return
        if self._answering:
            self._storing(self.reviewing.confirm_answer)
        elif decided := self._storing(self.reviewing.confirm):
            compared = rows.comparison(decided, self.reviewing.reviewer)
            self.said.emit(*(("Saved.", False) if self.reviewing.is_verifying else compared))
        self._arrive()

    def _flag(self) -> None:
        if self.reviewing:
            self._storing(self.reviewing.flag)
            self._show_text(stay=True)

    def _may_switch(self) -> bool:
        item = self.reviewing and self.reviewing.item
        return bool(item and item.concepts and item.response.answer_source != "drawn")

    def _switch(self) -> None:
        if self._may_switch():
            self._answering, self.toggles.at = not self._answering, 0
            self._show_rows()
            self._show_text()

    def _step(self, rows: int) -> None:
        self.toggles.move_to(self.toggles.at + rows)
        if not self._answering:
            self._show_text(follow=True)

    def _turn(self, blocks: int) -> None:
        self.toggles.turn(blocks)
        self._step(0)

    def _open_note(self) -> None:
        if self.reviewing and self.reviewing.item:
            self.note.setText(self.reviewing.item.entry.notes.get(self.reviewing.reviewer, ""))
            self.note.show()
            self.note.setFocus()

    def _close_note(self) -> None:
        if not self.note.isHidden():
            self.setFocus()
            self.note.hide()

    def _storing(self, act: Callable[[], Result]) -> Result | None:
        try:
            result = act()
        except TellwhyError as error:
            self.said.emit(f"Not saved. {error.in_window}", True)
            return None
        self.stored.emit()
        return result

    def _arrive(self) -> None:
        self.show_item()
        self.moved.emit()
