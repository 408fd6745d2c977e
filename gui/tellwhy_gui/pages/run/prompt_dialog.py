"""Editing the project's prompt templates."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QComboBox, QDialog, QPlainTextEdit, QWidget

from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.judging.template import override_template
from tellwhy.models import templates
from tellwhy.project import Project
from tellwhy_gui.widgets.basics import STRETCH, button, column, label, named, row
from tellwhy_gui.widgets.notices import Banner


class PromptDialog(QDialog):
    def __init__(self, parent: QWidget, project: Project) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Prompts for new runs")
        self._project = project
        self._drafts = templates.current_templates(project)
        self.name = named(QComboBox(), "Prompt", 180)
        self.name.addItems(list(templates.VARIABLES))
        self.editor = named(QPlainTextEdit(), "Template")
        self.editor.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self._variables = label(role="muted")
        self.error = Banner("error")
        self.save = button("Save", self._save, "primary")
        reset = button("Restore the default", self._reset)
        actions = row(reset, STRETCH, button("Cancel", self.reject), self.save)
        top = row(self.name, self._variables, STRETCH, gap=12)
        self.setLayout(column(top, self.editor, self.error, actions, gap=12, margin=16))
        self.resize(860, 560)
        self.name.currentTextChanged.connect(self._show)
        self._show(self.name.currentText())
        self.editor.textChanged.connect(self._keep_draft)

    def _show(self, name: str) -> None:
        self.editor.setPlainText(self._drafts[name])
        self._variables.setText("  ".join(f"{{{{ {one} }}}}" for one in templates.VARIABLES[name]))

    def _keep_draft(self) -> None:
        self._drafts[self.name.currentText()] = self.editor.toPlainText()

    def _reset(self) -> None:
        self.editor.setPlainText(templates.default_template(self.name.currentText()))

    def _save(self) -> None:
        try:
            with self._project.transaction():
                for name, draft in self._drafts.items():
                    override_template(self._project, name, draft)
        except TellwhyError as error:
            self.name.setCurrentText(name)
            self.error.say(str(error))
            return
        self.accept()
