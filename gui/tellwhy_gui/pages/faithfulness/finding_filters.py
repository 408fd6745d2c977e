"""The drop-downs that narrow the findings."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from tellwhy.formatting import capitalised
from tellwhy.operations.outcomes import FINDING_FILTERS, Finding
from tellwhy.report.as_text.findings import KINDS
from tellwhy_gui.widgets.basics import compact, named, row


class FindingFilters(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.category, self.status, self.kind = boxes = [
            compact(named(QComboBox(), f"{what} of finding"))
            for what in ("Category", "Status", "Kind")
        ]
        _offer(self.status, "Any status", {one: capitalised(one) for one in FINDING_FILTERS})
        _offer(self.kind, "All kinds", KINDS)
        self.setLayout(row(*boxes))
        for box in boxes:
            box.currentIndexChanged.connect(lambda _: self.changed.emit())

    def offer_categories(self, names: Sequence[str]) -> None:
        offered = {name: capitalised(name) for name in sorted(names)}
        if [*offered] != [self.category.itemData(at) for at in range(1, self.category.count())]:
            _offer(self.category, "All categories", offered)

    def choose_category(self, name: str | None) -> None:
        self.category.setCurrentIndex(max(self.category.findData(name), 0))

    def keeps(self, finding: Finding) -> bool:
        chosen = finding.is_of(self.category.currentData(), self.status.currentData())
        return chosen and self.kind.currentData() in (None, finding.kind)


def _offer(box: QComboBox, everything: str, entries: Mapping[str, str]) -> None:
    """The choice stays, if it is still offered."""
    chosen = box.currentData()
    box.blockSignals(True)
    box.clear()
    box.addItem(everything, None)
    for key, text in entries.items():
        box.addItem(text, key)
    box.setCurrentIndex(max(box.findData(chosen), 0))
    box.blockSignals(False)
