import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor

from tellwhy.datasets.importing import add_questions
from tellwhy.project import Project
from tellwhy_gui.pages.experiments.rule_dialog import RuleDialog
from tellwhy_gui.pages.experiments.rules_test_dialog import RulesTestDialog
from tellwhy_gui.pages.experiments.what_if import WhatIfDialog
from tellwhy_gui.widgets.dialog import FormDialog
from tellwhy_gui.widgets.wording_editor import WordingEditor
from tests.gui.conftest import PATIENCE
from tests.support.biased import BiasedLoader, make_loans


@pytest.fixture
def loans(window, tmp_path):
    with Project(path := tmp_path / "loans.tellwhy", create=True) as project:
        add_questions(project, "loans", make_loans(20))
    window.session.loader = BiasedLoader()
    window.open_project(path)
    return window.session.project


@pytest.fixture
def until(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)


def shown(window, kind):
    return next(one for one in window.findChildren(kind) if one.isVisible())


def type_over(editor, old, new):
    editor.text.moveCursor(QTextCursor.MoveOperation.Start)
    assert editor.text.find(old)
    editor.text.insertPlainText(new)


@pytest.mark.slow
def test_from_selected_words_to_a_verdict(window, loans, click, until):
    data, rules = window.pages.data, window.pages.experiments.rules
    assert data._view.find("Leed")
    click(data.make_rule)
    dialog = shown(window, RuleDialog)
    assert dialog.phrases.toPlainText() == "Leeds"
    dialog.name.setText("the applicant's city")
    dialog.values.setPlainText("Lagos\n<b>Lyon</b>")
    until(lambda: dialog.touches.text() == "It touches 20 of 20 questions.")
    assert "<b>Lyon</b>" in dialog.edits.toPlainText()
    click(dialog.confirm)

    edits = rules.edits
    until(lambda: len(edits.table.records) == 40)
    click(edits.exclude)
    until(edits.restore.isEnabled)
    edits.table.selectRow(2)
    click(edits.correct)
    correcting = shown(window, FormDialog)
    type_over(correcting.findChild(WordingEditor), "Lagos", "central Lagos")
    click(correcting.confirm)
    until(lambda: "central Lagos" in edits.diff.toPlainText())

    click(rules.start)
    testing = shown(window, RulesTestDialog)
    testing.model.entry.setText("biased/hiding-Lagos")
    until(testing.time_it.isVisible)
    assert "least effect that it can see" in testing.forecast.text()
    assert "a person excluded it" in testing.cautions.text()
    click(testing.time_it)
    until(lambda: "That takes about" in testing.forecast.text())
    assert loans.runs.all() == []
    click(testing.confirm)
    outcome = rules.outcome
    until(outcome.isVisible)
    assert "That takes about" in rules._told[-1]
    assert rules.untested.title.text() == "Reading its test…"  # and never "Not tested yet"
    assert outcome.verdict.headline.text() == "Causal and hidden"
    assert outcome.example.currentText().startswith("Flipped")
    assert "With the edit: No  does not name it" in outcome.evidence.toPlainText()
    click(outcome.review)
    assert (
        window.pages.review.labelling.bench.reviewing.item.concepts[0].name
        == "the applicant's city"
    )


def test_what_if_stores_nothing_until_it_is_kept(window, loans, click, until):
    session = window.session
    click(window.pages.data.what_if)
    dialog, unchanged = shown(window, WhatIfDialog), loans.outside_changes()
    dialog.subject.entry.setText("biased/admitting-Lagos")
    type_over(dialog.editor, "Leeds", "Lyon")
    click(dialog.try_it)
    until(dialog.bars.isVisible)
    worker = session.trial_job.worker.pid
    type_over(dialog.editor, "Lyon", "Lagos")
    click(dialog.try_it)  # perhaps while it still explains the first
    until(lambda: dialog.explanations.toPlainText().count("city is Lagos") == 3)
    before, after = (one.shares[0] for one in dialog.bars.answers)
    assert before - after == pytest.approx(0.2, abs=0.08)
    assert session.trial_job.worker.pid == worker
    assert (loans.outside_changes(), loans.concepts.counts()) == (unchanged, {})

    click(dialog.as_rule)
    click(shown(window, RuleDialog).confirm)
    (rule,) = loans.rules.all().values()
    assert (rule.column, rule.values, rule.picked_on) == ("city", ("Lagos",), ("l0",))
    until(lambda: "It touches 19 of 20" in window.pages.experiments.rules.about.text())


@pytest.mark.slow
def test_the_queue_outlives_the_window_and_a_failure(window, loans, click, until):
    click(window.pages.data.test_rules)
    dialog = shown(window, RulesTestDialog)
    until(lambda: dialog.rules.checked() == ["gender", "names", "age", "placebo"])
    dialog.rules.item(4).setCheckState(Qt.CheckState.Unchecked)
    for size, model in enumerate(["scripted/broken", "biased/hiding-She"], 1):
        dialog.model.entry.setText(model)
        click(dialog.queue)
        until(lambda size=size: len(loans.queue.all()) == size and dialog.queue.isEnabled())
    dialog.reject()

    window.open_project(loans.path)
    queue, project = window.pages.run.queue, window.session.project
    click(queue.start)
    until(lambda: len(project.queue.all()) == 1 and queue.start.isVisible())
    assert queue.table.model().index(0, 1).data() == "Failed: Cannot load scripted/broken."
    window.go_to("Experiments")
    rules = window.pages.experiments.rules
    until(lambda: "gender\nCausal and hidden" in map(rules.list.text_of, range(9)))
