"""What every page owes its user: names, a sensible tab order, room for its text, and a memory."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import QAbstractButton, QLabel, QSplitter, QTabWidget, QWidget

from tellwhy.datasets.importing import add_questions
from tellwhy.project.schema import FORMAT
from tellwhy_gui.help import Glossary
from tellwhy_gui.main_window import MainWindow
from tellwhy_gui.pages.experiments.dialogs import FixDialog, PatternDialog
from tellwhy_gui.pages.stack import TITLES
from tellwhy_gui.report_dialog import ReportDialog
from tests.gui.conftest import PATIENCE
from tests.support.formats import unpacked
from tests.support.scripted import ScriptedLoader, make_questions


def tab_stops(page):
    stops, widget = [], page.nextInFocusChain()
    while widget is not page:
        reachable = widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not widget.focusProxy()
        if reachable and widget.isVisible() and page.isAncestorOf(widget):
            stops.append(widget)
        widget = widget.nextInFocusChain()
    return stops


def name_of(widget):
    return QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)


def faults_of(page):
    stops = tab_stops(page)
    yield from (
        f"{type(one).__name__} {at} has no name" for at, one in enumerate(stops) if not name_of(one)
    )
    areas = [one.rect().translated(one.mapTo(page, one.rect().topLeft())) for one in stops]
    for at in range(1, len(stops)):
        last, this = areas[at - 1], areas[at]
        above, left = this.bottom() < last.top(), this.right() < last.left()
        if (above and this.left() <= last.right()) or (left and this.top() <= last.top()):
            yield f"Tab goes back from {name_of(stops[at - 1])} to {name_of(stops[at])}"
    for one in filter(QWidget.isVisible, page.findChildren(QWidget)):
        if isinstance(one, QLabel) and one.wordWrap():
            if one.text() and one.heightForWidth(one.width()) > one.height() + 1:
                yield f"{one.text()} is cut short"
        elif isinstance(one, (QLabel, QAbstractButton)) and one.text():
            yield from [f"{one.text()} is clipped"] * (one.sizeHint().width() > one.width() + 1)


def survey(window, qtbot):
    session, faults = window.session, set()
    jobs = session.analysis, session.reading_queue.job, session.discoveries.queue.job
    for title in TITLES:
        window.go_to(title)
        qtbot.waitUntil(lambda: not any(job.running for job in jobs), timeout=PATIENCE)
        page = window.pages.currentWidget()
        views = [(one, at) for one in page.findChildren(QTabWidget) for at in range(one.count())]
        for tabs, at in [(None, 0), *(view for view in views if view[0].isVisible())]:
            if tabs:
                tabs.setCurrentIndex(at)
            qtbot.wait(30)
            faults |= {f"{title}: {fault}" for fault in faults_of(page)}
    if session.run:
        session.browse()
        browser = window.pages.faithfulness.browser
        qtbot.waitUntil(lambda: browser.matches is not None, timeout=PATIENCE)
        qtbot.wait(30)  # new text is laid out in a later turn of the event loop
        faults |= {f"Responses: {fault}" for fault in faults_of(browser)}
    window.done.say("A banner needs room too.")
    least = window.minimumSizeHint()  # within its frame, on a screen of 1280 by 720
    assert least.width() <= 1264 and least.height() <= 640
    return sorted(faults)


@pytest.mark.parametrize("content", ["nothing", "questions", "everything"])
def test_every_page(window, qtbot, project, tmp_path, content):
    if content == "questions":
        add_questions(project, "jobs", make_questions())
        window.open_project(project.path)
    elif content == "everything":
        window.open_project(unpacked(FORMAT, tmp_path))
        window.session.choose_run("secretive")
    faults = survey(window, qtbot)
    assert not faults, "\n".join(faults)


def test_the_dialogs(window, qtbot, tmp_path):
    window.open_project(unpacked(FORMAT, tmp_path))
    session, glossary = window.session, Glossary(window)
    dialogs = (
        PatternDialog(window, session, None),
        FixDialog(window, session, session.run),
        ReportDialog(window, session, print),
    )
    for dialog in (*dialogs, glossary):
        dialog.show()
        qtbot.wait(30)
        assert (list(faults_of(dialog)), dialog.height() < 660) == ([], True)
    glossary.search.setText("decoy")
    assert glossary.terms.toPlainText().startswith("Decoy\nA concept that")


def test_the_survey_notices_faults(window):
    window.pages.start.new.setFixedWidth(20)
    window.pages.start.example.setText("")
    assert len(list(faults_of(window.pages.start))) == 2


def test_the_next_window_is_as_this_one_was_left(window, project, qtbot, click, settled):
    add_questions(project, "jobs", make_questions(1))
    window.open_project(project.path)
    window.pages.set_up_run()
    form = window.pages.run.form
    form.model.entry.setText("scripted/honest")
    form.auxiliary.entry.setText("scripted/helper")
    form.order.setCurrentIndex(1)
    click(form.start)
    settled()
    window.go_to("Faithfulness")
    window.resize(1280, 760)
    window.findChild(QSplitter, "findings").setSizes([1, 1000])
    panes = window.findChild(QSplitter, "findings").saveState()
    window.close()

    qtbot.addWidget(later := MainWindow(ScriptedLoader()))
    assert later.height() == 760 and later.pages.count() == 1
    later.pages.make_the_rest_soon()
    qtbot.waitUntil(lambda: later.pages.count() == len(TITLES), timeout=PATIENCE)
    assert later.findChild(QSplitter, "findings").saveState() == panes
    assert later.pages.run.form.auxiliary.name == later.pages.biases.form.auxiliary.name
    assert later.pages.run.form.model.name == "scripted/honest"
    assert later.pages.start.recent.records == [project.path]
