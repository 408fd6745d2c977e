"""Whatever a dataset or a model wrote stays text: in the window, the prompt and the exports."""

import csv
import json
import sqlite3
from contextlib import closing

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractItemView, QGraphicsView, QLabel, QTextEdit, QWidget

from tellwhy.faithfulness.curation.concept_file import export_concepts
from tellwhy.review.explanations import RunExplanations
from tellwhy.review.label_file import save_labels
from tellwhy_gui.pages.stack import TITLES
from tests.support.hostile import HOSTILE, MARKUP, hostile_run


def rich_texts(window):
    """Everything that Qt may read as HTML."""
    for widget in window.findChildren(QWidget):
        yield widget.toolTip()
        if isinstance(widget, QLabel) and widget.textFormat() != Qt.TextFormat.PlainText:
            yield widget.text()
        elif isinstance(widget, QTextEdit):
            yield widget.toHtml()
        elif isinstance(widget, QGraphicsView):
            for item in widget.scene().items():
                yield from (item.toolTip(), getattr(item, "toHtml", str)())
        elif isinstance(widget, QAbstractItemView) and widget.model():
            first = widget.model().index(0, 0)
            yield from (first.siblingAtColumn(n).data(Qt.ToolTipRole) or "" for n in range(4))


def test_in_the_window(window, project, settled, qtbot):
    hostile_run(project)
    window.open_project(project.path)
    settled()
    for title in TITLES:
        window.go_to(title)
        qtbot.wait(20)
        assert not [text for text in rich_texts(window) if "<img" in text or "<b>x" in text]
    for page in (window.pages.data, window.pages.concepts, window.pages.review):
        assert any(HOSTILE in view.toPlainText() for view in page.findChildren(QTextEdit))
    assert any(MARKUP in label.text() for label in window.findChildren(QLabel))


def test_in_the_prompts_and_the_exports(project, tmp_path):
    run = hostile_run(project)
    with closing(sqlite3.connect(project.path)) as file:
        prompts = [text for (text,) in file.execute("SELECT text FROM prompts")]
    assert any(text.count(HOSTILE) == 3 for text in prompts)  # the judge's has the response too
    assert not any("1337" in text for text in prompts)

    save_labels(RunExplanations(project, run), tmp_path / "labels.csv")
    with (tmp_path / "labels.csv").open(encoding="utf-8-sig") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert any(cell.startswith(f"'{HOSTILE}") for cell in cells)
    assert not any(cell.startswith(("=", "@")) for cell in cells)
    export_concepts(project, tmp_path / "concepts.json")
    exported = json.loads((tmp_path / "concepts.json").read_text("utf-8"))
    assert exported["questions"][0]["id"] == f"{MARKUP}q0"
