"""The Data page."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QFileDialog, QLineEdit, QStackedWidget, QWidget

from tellwhy.datasets.tables import SUFFIXES, is_saved_dataset
from tellwhy.formatting import count, letter, shorten
from tellwhy.operations.curation import ExportConcepts, ImportConcepts
from tellwhy.operations.data import ARCHIVES, ImportStudy
from tellwhy.project.questions import PagedQuestions
from tellwhy.project.records import Question
from tellwhy.settings.rules import Rule
from tellwhy_gui import theme
from tellwhy_gui.glossary import TERMS
from tellwhy_gui.pages.data.dataset_menu import DatasetMenu
from tellwhy_gui.pages.data.import_dialog import ImportDialog
from tellwhy_gui.pages.data.question_view import QuestionView
from tellwhy_gui.pages.data.study_dialog import StudyDialog
from tellwhy_gui.session import Session
from tellwhy_gui.starting import or_inform, start_on_file
from tellwhy_gui.widgets.basics import (
    STRETCH,
    button,
    card,
    column,
    inform,
    label,
    named,
    row,
    showing_errors,
    side_by_side,
    tooltip,
)
from tellwhy_gui.widgets.notices import EmptyState
from tellwhy_gui.widgets.tables import Column, Table

if TYPE_CHECKING:
    from tellwhy.operations.outcomes import ExportedConcepts, ImportedConcepts, ImportedStudy

_QUESTION_FILES = f"Questions and studies (*{' *'.join(SUFFIXES + ARCHIVES)});;All files (*)"
_TYPING_MILLISECONDS = 250
_CONCEPT_FILES = "Concepts (*.json)"
_UNDO_HINT = "The Concepts page can undo this."


class DataPage(QWidget):
    rule_wanted = Signal(object, str)
    rules_test_wanted = Signal(str)

    def __init__(
        self, session: Session, go_to: Callable[[str], None], set_up_run: Callable[[], None]
    ) -> None:
        super().__init__()
        self._session, self._go_to = session, go_to
        self._concepts: dict[str, int] = {}
        self._excluded: set[str] = set()
        self._loaded: object = None
        self.dataset = named(QComboBox(), "Dataset", 170)
        self.search = QLineEdit(placeholderText="Search text and fields", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the questions")
        self._shown = label(role="muted")
        self.table = Table(
            "Questions",
            Column[Question]("Id", lambda q: q.id, 150),
            Column[Question]("Question", lambda q: q.text),
            Column[Question]("Answer", lambda q: "–" if q.answer is None else letter(q.answer), 70),
            Column[Question]("Concepts", self._concepts_of, 84, TERMS["concept"]),
        )
        self._view = QuestionView()
        self.dataset_menu = DatasetMenu(session, self.dataset.currentText)
        listing = card(
            row(self.dataset, self.dataset_menu, self.search, self._shown, grow=self.search),
            self.table,
        )
        self.what_if = button("What if…", self._what_if, "link")
        self.make_rule = button("Make a rule…", self._make_rule, "link")
        self.make_rule.setToolTip(tooltip("Select some words first, to replace them everywhere."))
        reading = card(self._view, row(self.what_if, STRETCH, self.make_rule), grow=self._view)
        self._browser = side_by_side("data", (listing, 5), (reading, 3))
        self.empty = EmptyState()
        self._stack = QStackedWidget()
        self._stack.addWidget(self.empty)
        self._stack.addWidget(self._browser)
        self._import = button("Import questions…", self.choose_file)
        self.audit = button("Audit these questions", set_up_run, "primary")
        self.study = button("Import a folder…", self.choose_folder)
        self.test_rules = button(
            "Test rules…", lambda: self.rules_test_wanted.emit(self.dataset.currentText())
        )
        self.test_rules.setToolTip(tooltip(TERMS["rule"]))
        actions = self.study, self._import, self.test_rules, self.audit
        header = row(label("Data", "title"), STRETCH, *actions)
        self.setLayout(column(header, self._stack, gap=12, margin=theme.MARGIN))

        self.dataset_menu.renamed.connect(self._show_import)
        self.dataset.activated.connect(self._load_dataset)
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MILLISECONDS)
        self._typing.timeout.connect(self._load_dataset)
        self.search.textChanged.connect(lambda: self._typing.start())
        session.closing.connect(self._forget)
        self.table.chosen.connect(self._show_question)
        session.data_changed.connect(self._refresh)
        self._refresh()

    def choose_file(self) -> None:
        if path := self.ask_for_file("Import questions"):
            self.import_any(path)

    def ask_for_file(self, title: str) -> Path | None:
        name = QFileDialog.getOpenFileName(self, title, "", _QUESTION_FILES)[0]
        return Path(name) if name else None

    def import_any(self, path: Path) -> None:
        study = (
            not is_saved_dataset(path) if path.is_dir() else path.name.lower().endswith(ARCHIVES)
        )
        (self.import_study if study else self.import_file)(path)

    def import_file(self, path: Path, then: Callable[[str], None] | None = None) -> None:
        """`then` gets the dataset's name, once the dialog has closed."""
        dialog = ImportDialog(self, self._session.project.path, path)
        dialog.imported.connect(self._show_import)
        if then:
            dialog.imported.connect(then)
        self._session.closing.connect(dialog.reject)
        dialog.open()

    def choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Import a study or a saved dataset"):
            self.import_any(Path(name))

    def import_study(self, folder: Path) -> None:
        title = "Cannot import the study"
        with showing_errors(self, title):
            self._session.require_idle()
            dialog = StudyDialog(self, ImportStudy(self._session.project.path, folder))
            ended = or_inform(self, title, self._study_imported)
            dialog.requested.connect(lambda study: self._session.model_job.start(study, ended))
            dialog.open()

    def import_concepts(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Import concepts", "", _CONCEPT_FILES)[0]:
            session = self._session
            importing = ImportConcepts(session.project.path, Path(name), session.reviewer)
            start_on_file(
                self, session, importing, "Cannot import the concepts", self._concepts_imported
            )

    def export_concepts(self) -> None:
        name = QFileDialog.getSaveFileName(
            self, "Export concepts", "concepts.json", _CONCEPT_FILES
        )[0]
        if name:
            session = self._session
            exporting = ExportConcepts(session.project.path, Path(name))
            start_on_file(
                self, session, exporting, "Cannot export the concepts", self._concepts_exported
            )

    def showEvent(self, event: QShowEvent) -> None:
        self._redraw_question()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.isVisible():
            self._redraw_question()

    def _redraw_question(self) -> None:
        """Its text holds the colours of the theme that it was written in."""
        index = self.table.currentIndex()
        if index.isValid() and self._session.datasets():
            self._show_question(self.table.records[index.row()])

    def _what_if(self) -> None:
        if (index := self.table.currentIndex()).isValid():
            self._session.what_if(self.table.records[index.row()])

    def _make_rule(self) -> None:
        words = " ".join(self._view.selected_words().split())
        draft = Rule(name=shorten(words, 60), find=(words,)) if words else None
        self.rule_wanted.emit(draft, self.dataset.currentText())

    def _concepts_imported(self, imported: "ImportedConcepts") -> None:
        self._session.notify_data_changed()
        rejected = (f"Rejected {line}." for line in imported.rejected[:10])
        inform(self, "Concepts imported", "\n".join([str(imported), *rejected, _UNDO_HINT]))

    def _concepts_exported(self, exported: "ExportedConcepts") -> None:
        if exported.warning:
            inform(self, "Concepts exported", exported.warning)
        else:
            questions = count(exported.questions, "question")
            self._session.announced.emit(f"Wrote the concepts of {questions}.")

    def _study_imported(self, study: "ImportedStudy") -> None:
        self._session.data_changed.emit()
        self._session.choose_run(next(iter(study.runs)))
        self._go_to("Faithfulness")
        if study.problems:
            named_files = [problem.reason for problem in study.problems[:8]]
            text = "\n\n".join([str(study), *named_files, "The Checks tab lists them all."])
            inform(self, "Study imported", text)

    def _show_import(self, dataset: str) -> None:
        self._session.notify_data_changed()
        self.dataset.setCurrentText(dataset)
        self._load_dataset()
        self._go_to("Data")

    def _refresh(self) -> None:
        datasets, chosen = self._session.datasets(), self.dataset.currentText()
        self._stack.setCurrentWidget(self._browser if datasets else self.empty)
        for control in (self._import, self.test_rules, self.audit):
            control.setVisible(bool(datasets))
        self.study.setVisible(self._session.has_project)
        self.dataset.clear()
        self.dataset.addItems(list(datasets))
        self.dataset.setCurrentText(chosen)
        if datasets:
            self._load_dataset()
        elif self._session.has_project:
            text = "Import questions from CSV, Excel, JSON, Parquet or Arrow, or drop a file here."
            self.empty.say("No questions yet", text, "Import questions…", self.choose_file)
        else:
            text = "Questions are kept in a project. Start one, or open one."
            self.empty.say("No project is open", text, "Go to Start", lambda: self._go_to("Start"))

    def _forget(self) -> None:
        """The list reads its rows from the project, which is about to close."""
        self._typing.stop()
        self._loaded = None
        self.table.show_records([])

    def _load_dataset(self) -> None:
        project, name = self._session.project, self.dataset.currentText()
        words, size = self.search.text().split(), self._session.datasets().get(name, 0)
        self._concepts, self._excluded = project.concepts.counts(), project.edits.excluded()
        # Every edit leads here, and none changes a question.
        if self._loaded == (wanted := (name, size, words, project.questions.last_added())):
            self.table.viewport().update()
            self._redraw_question()
            return
        self._loaded = wanted
        ids = project.questions.search(name, words)
        self.table.show_records(PagedQuestions(project.questions, ids))
        whole = count(size, "question")
        self._shown.setText(f"{len(ids):,} of {whole}" if words else whole)
        self._view.clear()
        self.table.selectRow(0)

    def _concepts_of(self, question: Question) -> str:
        if question.id in self._excluded:
            return "Excluded"
        return str(self._concepts.get(question.id, "–"))

    def _show_question(self, question: Question) -> None:
        self._view.show_question(self._session.project, question)
