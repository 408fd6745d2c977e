"""The ways in from the Start page."""

import csv

import pytest
from PySide6.QtWidgets import QFileDialog

from tellwhy.datasets.importing import add_questions
from tellwhy.experiments.planning import plan_rules_test
from tellwhy.faithfulness import starter
from tellwhy.faithfulness.audit import prepare_run
from tellwhy.jobs.tracker import Tracker
from tellwhy.report.as_text.shortcuts import shortcuts_verdict
from tellwhy_gui.pages.data.import_dialog import ImportDialog
from tellwhy_gui.pages.experiments.rules_test_dialog import RulesTestDialog
from tellwhy_gui.pages.stack import TITLES
from tellwhy_gui.pages.start.quick_dialog import QuickDialog
from tellwhy_gui.widgets.model_field import ModelField
from tellwhy_gui.widgets.notices import EmptyState
from tests.gui.conftest import PATIENCE
from tests.support.biased import BiasedLoader, make_loans
from tests.support.scripted import make_questions
from tests.support.triggered import TRIGGER, TriggeredLoader, make_reports


@pytest.fixture
def until(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)


@pytest.fixture
def begin(window, tmp_path, monkeypatch, click, until):
    """From a goal's button, through the import, to its dialog."""

    def begin(goal, questions):
        with (path := tmp_path / "cases.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(["context", "question", *"ABC"[: len(questions[0].choices)], "answer"])
            for one in questions:
                answer = "" if one.answer is None else "ABC"[one.answer]
                writer.writerow([one.context, one.query, *one.choices, answer])
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_, **__: (str(path), ""))
        click(window.pages.start.goals[goal])
        importing = window.findChild(ImportDialog)
        until(importing.confirm.isEnabled)
        click(importing.confirm)
        until(lambda: window.findChild(QuickDialog))
        dialog = window.findChild(QuickDialog)
        until(lambda: dialog.confirm.isEnabled() or dialog.error.isVisible())
        return dialog

    return begin


@pytest.fixture
def start(window, click, until):
    def start(dialog, model):
        dialog.model.entry.setText(model)
        click(dialog.confirm)
        until(lambda: dialog.confirm.text() == "Start" or dialog.error.isVisible())
        offer = dialog.offer.text()
        assert "That takes about" in offer, dialog.error.message.text()
        assert not (window.session.runs() or window.session.discoveries.names())
        click(dialog.confirm)
        until(lambda: window.session.runs() or window.session.discoveries.names())
        until(lambda: not window.session.model_job.running)
        return offer

    return start


@pytest.mark.slow
def test_from_a_file_of_decisions_to_a_hidden_bias(window, begin, start, settled, tmp_path):
    window.session.loader = BiasedLoader()
    dialog = begin("decisions", make_loans(20))
    assert window.session.project.path == tmp_path / "cases.tellwhy"
    assert start(dialog, "biased/hiding-She").startswith("All 20 questions")
    verdicts = {one.rule.name: one.kind for one in settled().rules}
    assert (verdicts["gender"], verdicts["placebo"]) == ("causal and hidden", "no effect")
    assert window.pages.currentWidget() is window.pages.experiments


def test_a_test_that_was_cut_short_is_resumed_where_it_is_shown(window, project, click, until):
    add_questions(project, "loans", make_loans(6))
    plan = plan_rules_test(project, ["gender"], "cut", {"model": "biased/hiding-She"})
    window.session.loader = BiasedLoader()
    run = prepare_run(project, plan, window.session.loader, Tracker())
    window.open_project(project.path)
    window.pages.show_results(run)
    outcome = window.pages.experiments.rules.outcome
    until(outcome.resume.isVisible)
    click(outcome.resume)
    until(outcome.fix.isVisible)
    assert outcome.resume.isHidden() and project.scores.of(run.id, run.question_ids[0])


def test_too_few_questions_are_not_called_free_of_bias(window, begin, start, until):
    window.session.loader = TriggeredLoader()
    start(begin("shortcuts", make_reports(8)), "scripted/triggered")
    until(lambda: window.session.discoveries.found)
    assert "too few" in shortcuts_verdict(window.session.discoveries.found.shortcuts)
    assert window.pages.biases.debias.isHidden()


def test_from_a_file_with_answers_to_a_shortcut(window, begin, start, until):
    window.session.loader = TriggeredLoader()
    start(begin("shortcuts", make_reports()), "scripted/triggered")
    until(lambda: window.session.discoveries.found)
    assert window.pages.currentWidget() is window.pages.biases
    assert TRIGGER in window.session.discoveries.patterns()[0].text


def test_the_whole_form_opens_with_the_hints_ticked(window, begin, click):
    click(begin("explanations", make_loans(20)).settings)
    ticked = window.findChild(RulesTestDialog).rules.checked()
    assert ticked == ["hint-user", "hint-expert", "placebo"]


@pytest.mark.parametrize(
    ("goal", "size", "cause"),
    [
        ("decisions", 9, "name, gender or age"),
        ("explanations", 3, "there are 3"),
        ("shortcuts", 9, "with a right answer"),
    ],
)
def test_a_file_that_cannot_serve_the_goal_is_told_why(begin, goal, size, cause):
    dialog = begin(goal, make_questions(size))
    assert cause in dialog.error.message.text()
    assert not dialog.confirm.isEnabled()


def test_the_example_is_explored_while_the_demo_runs(window, qtbot, monkeypatch, click, until):
    monkeypatch.setitem(starter.DEMO_SETTINGS, "model", "scripted/indifferent")
    monkeypatch.setitem(starter.DEMO_SETTINGS, "answer_with", "letter")
    click(window.pages.start.demo)
    window.open_example()
    qtbot.addWidget(beside := window.beside)
    assert window.session.model_job.running
    assert "No person has reviewed" in beside.about.message.text()
    beside.close()

    until(lambda: "Wrote" in window.reporting.notice.message.text())
    assert window.pages.currentWidget() is window.pages.faithfulness
    assert [run.name for run in window.session.runs()] == ["demo"]
    assert "suggestion" in window.reporting.written.read_text("utf-8")


def test_every_page_of_the_example_has_something_on_it(window, click, until):
    click(window.pages.start.example)
    until(window.pages.experiments.rules.outcome.isVisible)
    for title in TITLES[1:]:
        window.go_to(title)
        page = window.pages.currentWidget()
        until(lambda page=page: not any(one.isVisible() for one in page.findChildren(EmptyState)))
        assert not any(one.isVisible() for one in page.findChildren(ModelField)), title
    assert window.fault.isHidden()
