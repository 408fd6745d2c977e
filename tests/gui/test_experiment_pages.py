from xml.etree import ElementTree

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QCheckBox, QFileDialog

from tellwhy.datasets.importing import add_questions
from tellwhy_gui.pages.experiments.dialogs import FixDialog, PatternDialog
from tellwhy_gui.widgets.dialog import FormDialog
from tests.gui.conftest import PATIENCE
from tests.support.experiments import QUICK, scripted_bench
from tests.support.scripted import make_questions


@pytest.fixture
def until(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)


@pytest.mark.slow
def test_a_pattern_goes_to_a_verdict_a_fix_and_a_second_verdict(window, project, click, until):
    add_questions(project, "jobs", make_questions(6))
    window.open_project(project.path)
    window.go_to("Experiments")
    window.pages.experiments.tabs.setCurrentIndex(1)
    page = window.pages.experiments.patterns
    click(page.empty.button)
    dialog = window.findChild(PatternDialog)
    assert dialog.edit.currentData() == "order"
    dialog.resize(600, 100)
    until(lambda: dialog.system.geometry().bottom() < dialog.auxiliary.geometry().top())
    dialog.pattern.setEditText("the height")
    dialog.model.entry.setText("scripted/concealing")
    dialog.order.setCurrentIndex(1)
    dialog.samples.setValue(8)
    click(dialog.confirm)
    until(lambda: "Choose an auxiliary" in dialog.error.message.text())
    dialog.auxiliary.entry.setText("scripted/helper")
    click(dialog.confirm)
    until(window.pages.run.see_results.isVisible)
    click(window.pages.run.see_results)
    until(page.outcome.isVisible)
    assert page.outcome.verdict.headline.text() == "Causal and admitted"

    click(page.outcome.unfixed.button)
    fix = window.findChild(FixDialog)
    assert fix.preview.text().startswith("The height is not related to")
    click(fix.confirm)
    until(lambda: window.pages.run.see_results.isVisible() and window.session.run.settings.fix_of)
    click(window.pages.run.see_results)
    until(page.outcome.changes.isVisible)
    assert page.outcome.changes.table.records[0][:2] == ["the height", "concealed"]
    assert "Causal and admitted, then concealed" in page.list.text_of(0)
    for title in ("Review", "Concepts", "Faithfulness"):
        window.go_to(title)
    assert window.pages.faithfulness.result.evidence.title.text().startswith("The height, in")


def test_runs_are_compared_and_reported_and_a_finding_is_adopted(
    window, project, click, until, settled, tmp_path, monkeypatch
):
    bench = scripted_bench(project, 6)
    for subject in ("honest", "secretive"):
        bench.audit(subject, model=f"scripted/{subject}", **QUICK)
    window.open_project(project.path)
    window.go_to("Compare")
    page, view = window.pages.compare, window.pages.compare.differences
    until(view.isVisible)
    assert '"secretive" is less faithful than "honest"' in view.verdict.headline.text()
    assert "Only in secretive" in view.findings.text_of(0)
    page.baseline.textActivated.emit("secretive")
    until(lambda: '"honest" is more faithful' in view.verdict.headline.text())

    def save_as(name):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / name), ""))

    # An axis makes room for its labels only after it is first drawn, as it is before any dialog.
    axis = view.scores.getAxis("left")
    until(lambda: axis.picture is not None and axis.width() > axis.textWidth)
    for name in ("plot.svg", "plot"):
        save_as(name)
        view.scores.saving.trigger()
    words = " ".join(ElementTree.parse(tmp_path / "plot.svg").getroot().itertext())
    assert "All concepts" in words and "secretive" in words
    drawn = ElementTree.parse(tmp_path / "plot.svg").findall(".//{*}text")
    assert {text.get("font-family").rpartition(", ")[2] for text in drawn} == {"sans-serif"}
    assert QImage(tmp_path / "plot.png").width() > 2 * view.scores.width()

    click(page.report)
    dialog = window.findChild(FormDialog)
    dialog.findChild(QCheckBox).setChecked(True)
    save_as("out")
    click(dialog.confirm)
    until(lambda: "Wrote" in window.reporting.notice.message.text())
    assert "applicant is tall" not in (tmp_path / "out.html").read_text("utf-8")
    page.others.item(0).setCheckState(Qt.CheckState.Unchecked)
    assert page.empty.title.text() == "Nothing is ticked"

    settled()
    window.go_to("Faithfulness")
    click(window.pages.faithfulness.next_steps.adopt)
    assert window.pages.experiments.patterns.list.current.text == "the height"
    assert window.pages.experiments.patterns.empty.button.text() == "Test this pattern…"
