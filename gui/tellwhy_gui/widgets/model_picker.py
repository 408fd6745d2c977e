"""A dialog that lists the models on this machine, and on request those of its servers."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QWidget

from tellwhy.formatting import count
from tellwhy.jobs.events import Failed, Finished, Outcome
from tellwhy.models.server.addresses import ServerSearch
from tellwhy.models.weights.catalog import Suggestion
from tellwhy.models.weights.files import gguf_parts
from tellwhy.models.weights.headers import judge_prefix
from tellwhy.models.weights.inventory import CUT_SHORT, Inventory
from tellwhy.operations.upkeep import FindModels, FindServers
from tellwhy_gui import preferences, theme
from tellwhy_gui.job import Job
from tellwhy_gui.widgets.basics import (
    STRETCH,
    Bar,
    button,
    card,
    column,
    label,
    named,
    row,
    tooltip,
)
from tellwhy_gui.widgets.model_offers import (
    BUILT_IN,
    NOT_DOWNLOADED,
    Offer,
    OfferTable,
    offers,
    served_offer,
)
from tellwhy_gui.widgets.notices import Banner

_HINT = (
    "You can also type a model into the field: owner/repo from Hugging Face, or a server as "
    "http://host:port/v1#model."
)
_LOOKING = (
    "Asks Ollama, LM Studio and llama-server what they offer, at their usual ports on this "
    "machine. No key is sent."
)


class ModelPicker(QDialog):
    picked = Signal(str)

    def __init__(
        self, parent: QWidget, role: str, suggestions: Sequence[Suggestion], *, judge: bool
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Choose the {role.lower()}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._suggestions, self._judge = suggestions, judge
        self._offers: list[Offer] = []
        self._served: list[Offer] = []
        self.job, self.server_job = Job(self, keep_worker=False), Job(self, keep_worker=False)

        self.filter = named(QLineEdit(placeholderText="Filter", clearButtonEnabled=True), "Filter")
        self.filter.textChanged.connect(self._show_matches)
        self.search = button("Search a folder…", self._search_folder)
        self.look = button("Look for servers", self._look_for_servers)
        self.look.setToolTip(tooltip(_LOOKING))
        self.servers = label(role="small", wrap=True)
        self.servers.hide()
        self.forget = button("Forget added folders", self._forget_folders, "link")
        self.table = OfferTable()
        self.table.chosen.connect(self._describe)
        self.table.doubleClicked.connect(self._pick_current)
        self.detail, self.summary = label(role="muted", wrap=True), label(role="small", wrap=True)
        self._bar, self.problems = Bar(), Banner("warning")
        self._bar.show_count(None)
        self.choose = button("Choose", self._pick_current, "primary")
        self.choose.setDefault(True)
        self.file = button("A GGUF file…", self._pick_file)
        self.folder = button("A model folder…", self._pick_folder)

        top = row(self.filter, self.forget, self.search, self.look, grow=self.filter)
        listing = card(self.table, self._bar, self.detail, grow=self.table)
        notes = column(self.summary, self.servers, label(_HINT, "small", wrap=True), gap=2)
        actions = row(self.file, self.folder, STRETCH, button("Cancel", self.reject), self.choose)
        parts = (top, self.problems, listing, notes, actions)
        self.setLayout(column(*parts, grow=listing, gap=12, margin=theme.PADDING))
        self.resize(1060, 560)
        self.filter.setFocus()
        self._scan()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # as it is when the window is only minimised
            self.job.close()
            self.server_job.close()
        super().hideEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The arrows move through the table while the filter has the focus."""
        step = {Qt.Key.Key_Down: 1, Qt.Key.Key_Up: -1}.get(Qt.Key(event.key()))
        if step:
            self.table.selectRow(self.table.currentIndex().row() + step)
        else:
            super().keyPressEvent(event)

    def _scan(self) -> None:
        self.job.close()
        folders = preferences.model_folders()
        self.forget.setVisible(bool(folders))
        self.forget.setToolTip(tooltip("\n".join(map(str, folders))))
        self.summary.setText("Looking for models…")
        self._bar.show()
        self.job.start(FindModels(tuple(folders)), self._scanned)
        self._show_matches()

    def _scanned(self, outcome: Outcome[Inventory]) -> None:
        self._bar.hide()
        if isinstance(outcome, Finished):
            self._show_inventory(outcome.result)
        elif isinstance(outcome, Failed):
            self.summary.clear()
            details = outcome.details or outcome.message
            self.problems.say("The search failed. Choose a file or a folder below.", details)
        self._show_matches()

    def _show_inventory(self, inventory: Inventory) -> None:
        self._offers = offers(inventory, self._suggestions, judge=self._judge)
        here = sum(offer.place not in (NOT_DOWNLOADED, BUILT_IN) for offer in self._offers)
        self.summary.setText(f"{count(here, 'model')} on this machine. {inventory.machine}")
        problems = [] if inventory.complete else [CUT_SHORT]
        if inventory.left_out:
            problems.append(f"Left out {count(len(inventory.left_out), 'model')} that cannot load.")
        details = "\n".join(inventory.left_out)
        self.problems.say(" ".join(problems), details)
        self.problems.setToolTip(tooltip(details))

    def _look_for_servers(self) -> None:
        self.filter.setFocus()  # so that the arrows move through what is found
        if not self.server_job.running:
            self.servers.setText("Looking for servers…")
            self.servers.show()
            self.server_job.start(FindServers(), self._show_servers)

    def _show_servers(self, outcome: Outcome[ServerSearch]) -> None:
        self._served = []
        if isinstance(outcome, Finished):
            search = outcome.result
            self._served = [served_offer(one) for one in search.models]
            self.servers.setText(" ".join([search.summary, *search.notes]))
        elif isinstance(outcome, Failed):
            self.servers.setText(f"The search for servers failed. {outcome.message}")
        self._show_matches()

    def _show_matches(self) -> None:
        every = [*self._served, *self._offers]
        matches = [offer for offer in every if offer.matches(self.filter.text())]
        self.table.show_records(matches)
        self.choose.setEnabled(bool(matches))
        self.detail.setText("" if self.job.running else "Nothing matches. Try “Search a folder…”.")
        self.table.selectRow(0)

    def _describe(self, offer: Offer) -> None:
        self.detail.setText(f"{offer.name} · {offer.remark}" if offer.remark else offer.name)

    def _search_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Search a folder for models"):
            preferences.set_model_folders([Path(name), *preferences.model_folders()])
            self._scan()

    def _forget_folders(self) -> None:
        preferences.set_model_folders([])
        self._scan()

    def _pick_current(self) -> None:
        if (at := self.table.currentIndex().row()) >= 0:
            self._pick(self.table.records[at].name)

    def _pick_file(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Choose a model", "", "GGUF (*.gguf)")[0]:
            self._pick(str(Path(name).with_name(gguf_parts(Path(name).name)[0])))

    def _pick_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Choose a model's folder"):
            self._pick(judge_prefix(Path(name)) + name if self._judge else name)

    def _pick(self, name: str) -> None:
        self.picked.emit(name)
        self.accept()
