import multiprocessing

import pytest
from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QFileDialog

from tellwhy.models.server import addresses
from tellwhy.models.weights import catalog
from tellwhy_gui import preferences
from tellwhy_gui.widgets.model_field import ModelField
from tellwhy_gui.widgets.model_offers import NOT_DOWNLOADED
from tellwhy_gui.widgets.model_picker import ModelPicker
from tests.gui.conftest import PATIENCE
from tests.support import model_files
from tests.support.mock_server import MockServer
from tests.support.model_files import MNLI, snapshot, write_folder, write_gguf

home = model_files.home


@pytest.fixture
def choosing(qtbot, click, home):
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(home))

    def choosing(*suggestions):
        field = ModelField("Model", "", suggestions)
        qtbot.addWidget(field)
        field.show()
        click(field.choose)
        return field, field.findChild(ModelPicker)

    return choosing


def listed(qtbot, picker):
    qtbot.waitUntil(lambda: not picker.job.running, timeout=PATIENCE)
    return [(offer.name, offer.place == NOT_DOWNLOADED) for offer in picker.table.records]


def test_a_subject_is_picked_from_the_keyboard(qtbot, choosing, home):
    small, larger = catalog.SMALL_SUBJECT, catalog.SMALL_AUXILIARY
    write_folder(snapshot(home, small.name))
    write_folder(snapshot(home, "o/mnli"), MNLI)
    file = write_gguf(home / "models" / "a.gguf")
    field, picker = choosing(larger, small)
    assert listed(qtbot, picker) == [(str(file), False), (small.name, False), (larger.name, True)]
    qtbot.keyClicks(picker.filter, "smollm")
    qtbot.keyClick(picker.filter, Qt.Key.Key_Down)
    qtbot.keyClick(picker.filter, Qt.Key.Key_Return)
    assert field.name == larger.name


def test_a_searched_folder_is_remembered_and_a_judge_may_be_an_entailment_model(
    qtbot, click, choosing, tmp_path, monkeypatch
):
    folder = write_folder(tmp_path / "disk" / "mnli", MNLI)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder))
    field, picker = choosing(catalog.ENTAILMENT_JUDGE)
    click(picker.search)
    assert listed(qtbot, picker)[0] == (f"nli:{folder}", False)
    assert preferences.model_folders() == [folder]
    click(picker.folder)
    assert field.name == f"nli:{folder}"


def test_servers_are_asked_only_on_a_click(qtbot, click, choosing, home, monkeypatch):
    def look():
        click(picker.look)
        qtbot.waitUntil(lambda: not picker.server_job.running, timeout=PATIENCE)
        return [name for name, _ in listed(qtbot, picker)]

    file = write_gguf(home / "models" / "a.gguf")
    with MockServer() as server:
        monkeypatch.setattr(addresses, "USUAL", [addresses.Address("LM Studio", server.url)])
        field, picker = choosing()
        assert listed(qtbot, picker) == [(str(file), False)]
        assert server.headers == []
        assert look() == [f"{server.url}#toy", str(file)]
        assert picker.servers.text() == f"1 model from LM Studio at 127.0.0.1:{server.port}."
        server.stop()
        assert look() == [str(file)]
        assert picker.servers.text().startswith("No server answered.")
        server.start()
        look()
    click(picker.choose)
    assert field.name == f"{server.url}#toy"


def test_closing_in_the_middle_of_a_search_leaves_no_process(qtbot, choosing):
    field, picker = choosing()
    assert len(multiprocessing.active_children()) == 1
    qtbot.keyClick(picker.filter, Qt.Key.Key_Escape)
    assert (multiprocessing.active_children(), field.name) == ([], None)
