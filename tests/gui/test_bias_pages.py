import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor, QGuiApplication
from PySide6.QtWidgets import QInputDialog

from tellwhy.datasets.importing import add_questions
from tellwhy.project import Project
from tellwhy_gui import theme
from tellwhy_gui.pages.biases import cloud
from tellwhy_gui.pages.experiments.dialogs import PatternDialog
from tellwhy_gui.pages.experiments.rule_dialog import RuleDialog
from tests.gui.conftest import PATIENCE
from tests.support.triggered import TRIGGER, TriggeredLoader, make_reports, run_discovery

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def idle(qtbot, window):
    session = window.session
    session.loader = TriggeredLoader()

    def idle():
        qtbot.waitUntil(
            lambda: not (session.model_job.running or session.discoveries.queue.job.running),
            timeout=PATIENCE,
        )
        return session.discoveries

    return idle


def places(view):
    return [QPoint(*place) for place in view._on_screen().round().astype(int).tolist()]


def test_from_a_dataset_to_a_verdict_and_a_prompt(window, project, idle, click):
    add_questions(project, "reports", make_reports())
    window.open_project(project.path)
    window.go_to("Biases")
    page = window.pages.biases
    click(page.form.start)
    assert "Choose a subject" in page.error.message.text()
    page.form.model.entry.setText("scripted/triggered")
    page.form.auxiliary.entry.setText("scripted/reader")
    click(page.form.start)
    idle()
    assert "predicted well. 1 shortcut accounts" in page.shortcuts.verdict.headline.text()
    assert window.sidebar.state("Biases") == "1 shortcut"

    click(page.debias)
    debias = window.pages.debias
    assert TRIGGER in debias.form.patterns.text()
    assert debias.form.request()["system"] is None  # the discovery's own
    click(debias.form.start)
    idle()
    verdicts = {row[0]: row[-1] for row in debias.outcomes.overview.records}
    assert (verdicts["Zero-shot CAL"], verdicts["Placebo"]) == ("helps", "no detectable change")
    assert len(debias.outcomes.flips.records) > 10
    debias.outcomes.tabs.setCurrentIndex(2)
    click(debias.outcomes.copy)
    assert f"The word “{TRIGGER}” is not related" in QGuiApplication.clipboard().text()


def test_the_map_is_explored_and_its_patterns_edited(
    qtbot, window, project, idle, click, monkeypatch
):
    run_discovery(project)
    window.open_project(project.path)
    state, page = idle(), window.pages.biases
    page.tabs.setCurrentIndex(1)
    explorer, patterns = page.explorer, page.patterns
    view, cluster = explorer.map, next(one for one in state.found.clusters if one.confirmed)
    colour = theme.category_colour(cluster.name, [one.name for one in state.found.clusters])
    for smooth in (10**6, 0):
        monkeypatch.setattr(cloud, "SMOOTH_POINTS", smooth)
        image = view.grab().toImage()
        hues = [QColor(image.pixel(places(view)[row])).hue() for row in cluster.rows]
        assert abs(np.median(hues) - colour.hue()) < 8

    assert TRIGGER in view.names[0].toPlainText() and view.width() > window.width() * 0.4

    row = int(cluster.rows[0])
    qtbot.mouseClick(view.viewport(), LEFT, pos=places(view)[row])
    assert explorer.pairs.title.text().startswith(cluster.name)
    assert all(TRIGGER in side.toPlainText() for side in explorer.pairs.sides)

    inside = [places(view)[row] for row in cluster.rows]
    xs, ys = [p.x() for p in inside], [p.y() for p in inside]
    left, right, top, bottom = min(xs) - 2, max(xs) + 2, min(ys) - 2, max(ys) + 2
    explorer.lasso.setChecked(True)
    qtbot.mousePress(view.viewport(), LEFT, pos=QPoint(left, top))
    for corner in ((right, top), (right, bottom), (left, bottom)):
        qtbot.mouseMove(view.viewport(), QPoint(*corner))
    qtbot.mouseRelease(view.viewport(), LEFT, pos=QPoint(left, bottom))
    idle()
    assert set(cluster.rows) <= set(explorer.rows) and TRIGGER in explorer.pairs.traits.text()
    click(explorer.keep)
    assert idle().found.clusters[-1].name == "Drawn"

    pairs = len(state.found.layout.pairs)
    explorer.controls.boxes["partners"].setValue(1)
    explorer.controls.boxes["eps"].setValue(1000)
    assert [len(one.rows) for one in idle().found.clusters if not one.drawn] == [
        len(view.cloud.points)
    ]
    assert len(view.cloud.points) < pairs and project.discoveries.resolve(None).controls.eps == 1000

    page.tabs.setCurrentIndex(2)
    monkeypatch.setattr(QInputDialog, "getText", lambda *_: ("<b>stripes</b>", True))
    click(patterns.reword)
    click(patterns.toggle)
    click(patterns.toggle)
    pattern = patterns.list.current
    assert (pattern.text, len(pattern.history)) == ("<b>stripes</b>", 4)
    assert patterns.evidence.pairs == pattern.pairs and "reworded by" in patterns.list.text_of(0)
    click(patterns.add)
    assert "<b>stripes</b> is not related" in patterns.preview.toPlainText()

    patterns.list.selectAll()
    idle().map_changed.emit()
    assert patterns.merge.isEnabled()


def test_a_shortcut_leads_to_its_examples_the_map_a_rule_and_a_test(
    qtbot, window, project, idle, click
):
    run_discovery(project)
    window.open_project(project.path)
    found, page = idle().found, window.pages.biases
    view, explorer = page.shortcuts, page.explorer
    assert view.isVisible() and TRIGGER in view.list.text_of(0)
    assert view.details.toPlainText().count("Wrong  “Yes”, not “No”") == 20

    click(view.on_map)
    assert explorer.isVisible() and len(explorer.table.records) > 20
    assert set(found.layout.pairs.wrong[explorer.rows]) <= set(view.shown.rows)

    page.tabs.setCurrentIndex(0)
    click(view.test)
    dialog = window.findChild(PatternDialog)
    assert dialog.isVisible() and TRIGGER in dialog.pattern.currentText()
    dialog.reject()
    click(view.rule)
    dialog = window.findChild(RuleDialog)
    assert dialog.rule().find == (TRIGGER,) and len(dialog.rule().picked_on) == found.health.probed
    dialog.reject()


def test_a_typed_description_is_tested_and_kept(qtbot, window, project, idle, click):
    run_discovery(project)
    window.open_project(project.path)
    state, page = idle(), window.pages.biases
    view = page.shortcuts
    for text, answer in (
        ("sarcasm", "Code cannot measure “sarcasm”"),
        (TRIGGER, "Holds, but adds nothing to shortcut 1"),
        ("north", "Not shown to hold. Read as: port is north"),
    ):
        view.description.setText(text)
        assert not view.outcome.isVisible()
        qtbot.waitUntil(view.keep.isVisible, timeout=PATIENCE)
        assert view.outcome.text().startswith(answer)
    assert view.title.text() == "Where port is north"
    view.conditions.menu().aboutToShow.emit()
    next(one for one in view.conditions.menu().actions() if "long" in one.text()).trigger()
    assert view.description.text() == "north and the text is long"
    view.description.setText("north")
    qtbot.waitUntil(view.keep.isVisible, timeout=PATIENCE)
    click(view.keep)
    idle()
    assert page.patterns.isVisible() and not state.patterns()[-1].enabled
    assert "north\ndisabled · not shown to hold" in page.patterns.list.text_of(1)


def test_nothing_typed_or_chosen_outlives_its_project(qtbot, window, project, idle, tmp_path):
    run_discovery(project)
    with Project(tmp_path / "other.tellwhy", create=True) as other:
        add_questions(other, "reports", make_reports(60))
        run_discovery(other)
    window.open_project(project.path)
    state, page = idle(), window.pages.biases
    page.shortcuts.description.setText("north")
    qtbot.waitUntil(page.shortcuts.keep.isVisible, timeout=PATIENCE)
    page.shortcuts.map_wanted.emit(state.found.shortcuts.found[0])
    assert len(page.explorer.rows) > 0
    window.open_project(other.path)
    assert idle().found.health.probed == 45 and window.fault.isHidden()
    assert page.shortcuts.isVisible() and page.shortcuts.description.text() == ""
    assert page.shortcuts.shown is page.shortcuts.list.current and page.explorer.rows is None


def test_the_search_the_table_and_the_map_are_linked(qtbot, window, project, idle):
    run_discovery(project)
    window.open_project(project.path)
    found, page = idle().found, window.pages.biases
    page.tabs.setCurrentIndex(1)
    explorer, table = page.explorer, page.explorer.table
    explorer.search.setText("REDA shipment")
    qtbot.waitUntil(lambda: explorer.rows is not None, timeout=PATIENCE)
    every = found.pair_ids(np.arange(len(found.layout.pairs)))
    texts = [" ".join(one.text for one in project.questions.get(pair)) for pair in every]
    assert table.records == [row for row, text in enumerate(texts) if "reda" in text] != []

    header = table.horizontalHeader()
    place = QPoint(header.sectionViewportPosition(2) + 20, 8)
    qtbot.mouseClick(header.viewport(), LEFT, pos=place)
    chances = found.gold_probability[found.layout.pairs.wrong[table.records]].tolist()
    assert chances == sorted(chances) and table.records != sorted(table.records)
    table.selectRow(3)
    assert explorer.pairs.pairs[explorer.pairs.at] == every[table.records[3]]
    explorer.pairs.turn_to(0)
    assert table.records[table.currentIndex().row()] == explorer.rows[0]
    explorer.search.clear()
    qtbot.waitUntil(lambda: explorer.rows is None, timeout=PATIENCE)


def test_the_map_of_a_discovery_is_made_once(window, project, idle, click):
    add_questions(project, "reports", make_reports(160))
    window.open_project(project.path)
    window.go_to("Biases")
    page, mapping = window.pages.biases, window.session.discoveries.queue.job
    page.form.model.entry.setText("scripted/triggered")
    click(page.form.start)
    state = idle()
    for title in ("Data", "Biases"):
        window.go_to(title)
    assert state.found.clusters and mapping.worker is None

    state.set_controls(state.run.controls.model_copy(update={"partners": 2}))
    assert idle().found.controls.partners == 2
