"""Importing a file, with a preview of what will be added. A worker does the reading."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QDialog, QTabWidget, QWidget

from tellwhy.formatting import as_unicode, capitalised, count, letter, shorten
from tellwhy.jobs.events import Failed, Finished, Outcome
from tellwhy.operations.data import AddedQuestions, AddQuestions, Preview, Previewed
from tellwhy.project.records import Question
from tellwhy_gui import theme
from tellwhy_gui.job import Job
from tellwhy_gui.pages.data.import_form import ImportForm, in_form_words
from tellwhy_gui.widgets.basics import (
    STRETCH,
    Bar,
    button,
    card,
    column,
    label,
    row,
    scrolling,
    side_by_side,
)
from tellwhy_gui.widgets.marked_question import MarkedQuestion
from tellwhy_gui.widgets.notices import Banner
from tellwhy_gui.widgets.tables import Column, Table


class ImportDialog(QDialog):
    imported = Signal(str)

    def __init__(self, parent: QWidget, project: Path, file: Path) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(f"Import {as_unicode(file.name)}")
        self._project, self._file = project, file
        self._shown = Previewed()
        self._outdated = False
        self.job = Job(self, keep_worker=True)
        self.form = ImportForm(file)
        self.preview = Table(
            "Preview",
            Column[Question]("Id", lambda q: q.id, 120),
            Column[Question]("Question", lambda q: q.text),
            Column[Question]("Choices", lambda q: " · ".join(q.choices), 230),
            Column[Question]("Answer", lambda q: "–" if q.answer is None else letter(q.answer), 70),
        )
        self.asked = MarkedQuestion()
        self.problems = Table("Rows with problems", Column[str]("Problem", self._without_name))
        self.tabs = QTabWidget()
        self.unused = label(role="muted", wrap=True)
        self.skip = QCheckBox("Leave out the rows with problems")
        self.notes, self.error = Banner("warning"), Banner("error")
        self._bar, self._status = Bar(), label(role="muted")
        self.confirm = button("Import", self._import, "primary")
        self._lay_out()

        self.preview.chosen.connect(self._show_question)
        self.form.changed.connect(self._read)
        for signal in (self.skip.toggled, self.job.changed):
            signal.connect(self._show_state)
        self.finished.connect(self.job.close)
        self._read()

    def _lay_out(self) -> None:
        self.tabs.addTab(
            side_by_side("import", (self.preview, 3), (self.asked, 2), vertical=True), ""
        )
        self.tabs.addTab(self.problems, "")
        form = scrolling("How the file is read", column(self.form))
        form.setFixedWidth(400)
        self._bar.setFixedWidth(160)
        tabs = card(self.tabs, self.unused, grow=self.tabs)
        shown = column(tabs, self.notes, self.error, grow=tabs, gap=12)
        body = row(form, shown, grow=shown, gap=12)
        cancel = button("Cancel", self.reject)
        actions = row(self.skip, self._bar, self._status, STRETCH, cancel, self.confirm)
        self.setLayout(column(body, actions, grow=body, gap=12, margin=16))
        self.confirm.setDefault(True)
        self.resize(1140, 660)

    def _read(self) -> None:
        self._outdated = self.job.running
        if self._outdated:
            self.job.cancel()
        else:
            self.job.start(Preview(self._file, self.form.options()), self._was_read)

    def _was_read(self, outcome: Outcome[Previewed]) -> None:
        if self._outdated:
            self._read()
            return
        self._shown = shown = outcome.result if isinstance(outcome, Finished) else Previewed()
        self.form.offer(shown)
        self.asked.clear()
        self.preview.show_records(shown.questions)
        self.preview.selectRow(0)
        if shown.columns and not shown.questions:
            self._show_cells(shown.columns)
        left = shorten(", ".join(f"“{name}”" for name in shown.unused), 300)
        self.unused.setText(left and f"Columns left over, and kept as fields: {left}")
        self.problems.show_records(shown.problems)
        self.notes.say("\n".join(in_form_words(self._without_name(note)) for note in shown.notes))
        self.error.say(in_form_words(self._without_name(shown.error)))
        self._show_failure(outcome)
        self._show_state()

    def _import(self) -> None:
        self.form.setEnabled(False)
        adding = AddQuestions(
            self._project,
            [self._file],
            self.form.options(),
            name=self.form.name.text(),
            skip_invalid=self.skip.isChecked(),
            previewed=True,
        )
        self.job.start(adding, self._was_imported)

    def _was_imported(self, outcome: Outcome[AddedQuestions]) -> None:
        self.form.setEnabled(True)
        self._show_failure(outcome)
        if isinstance(outcome, Finished):
            self.accept()
            self.imported.emit(outcome.result.datasets[0].dataset)

    def _show_failure(self, outcome: Outcome[Any]) -> None:
        if isinstance(outcome, Failed):
            self.error.say(in_form_words(outcome.for_window), outcome.details)

    def _show_state(self) -> None:
        shown, busy, status = self._shown, self.job.running, self.job.status
        self.tabs.setTabText(0, _title("Questions", len(shown.questions), shown.size))
        self.tabs.setTabText(1, _title("Problems", len(shown.problems), shown.problem_count))
        self.tabs.setTabVisible(1, bool(shown.problems))
        self.skip.setText(f"Leave out the {count(shown.problem_count, 'row')} with problems")
        self.skip.setVisible(bool(shown.problems))
        self._bar.setVisible(busy)
        self._bar.show_count(status.count)
        self._status.setText(f"{status.title}  {status.figures}" if busy else "")
        blocked = busy or (shown.problems and not self.skip.isChecked())
        self.confirm.setEnabled(bool(shown.size) and not blocked)
        self.confirm.setText(f"Import {count(shown.size, 'question')}" if shown.size else "Import")

    def _show_question(self, question: Question) -> None:
        with self.asked.rewriting():
            self.asked.write_question(question, [], [])

    def _show_cells(self, columns: Mapping[str, str]) -> None:
        """What there is to choose from, while no question can be made."""
        self.asked.heading("The file's first cells")
        for name, cell in columns.items():
            self.asked.paragraph()
            self.asked.write(f"{name}  ", colour=theme.colours().muted)
            self.asked.write(cell)
        self.asked.scroll_to(0)

    def _without_name(self, problem: str) -> str:
        name = as_unicode(self._file.name)
        rest = problem.removeprefix(f"{name}, ").removeprefix(f"{name}: ")
        return problem if rest == problem else capitalised(rest)


def _title(name: str, listed: int, total: int) -> str:
    return f"{name} ({total:,})" if listed == total else f"{name} (first {listed} of {total:,})"
