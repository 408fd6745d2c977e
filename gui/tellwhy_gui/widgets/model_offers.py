"""The rows of the model picker, and the table that shows them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from tellwhy.formatting import file_size
from tellwhy.models.server.addresses import ServedModel
from tellwhy.models.weights.catalog import Suggestion
from tellwhy.models.weights.inventory import KINDS, Found, Inventory
from tellwhy.models.weights.memory_needs import ALLOWANCE, VERDICTS, MemoryFit, fit
from tellwhy.settings.judges import WORDS, judge_kind
from tellwhy_gui import theme
from tellwhy_gui.widgets.tables import Column, Index, Table

NOT_DOWNLOADED = "Not downloaded yet"
BUILT_IN = "Built in"


@dataclass(frozen=True)
class Offer:
    """`name` is what goes into the field. A server's model has no `fit`: it has its own memory."""

    name: str
    title: str
    place: str
    kind: str
    size: int | None
    fit: MemoryFit | None
    remark: str = ""

    @property
    def verdict(self) -> str:
        if self.place == BUILT_IN:
            return "Needs no model"
        return VERDICTS[self.fit.verdict] if self.fit else "Run by the server"

    def matches(self, search: str) -> bool:
        cells = (self.name, self.place, self.kind, self.verdict)
        return all(word in " ".join(cells).casefold() for word in search.casefold().split())


def offers(inventory: Inventory, suggestions: Sequence[Suggestion], *, judge: bool) -> list[Offer]:
    """The models on this machine that suit the role, then the suggestions that are not here."""
    here = [_offer(one) for one in inventory.models if judge or judge_kind(str(one.spec)).writes]
    if judge:
        remark = "weighs an explanation's English words, and labels a study in seconds"
        here.append(Offer(WORDS.prefix, WORDS.prefix, BUILT_IN, "words", None, None, remark))
    return here + [
        Offer(
            one.name,
            one.name.removeprefix(judge_kind(one.name).prefix).rpartition(":")[2],
            NOT_DOWNLOADED,
            KINDS[one.header.backend],
            one.header.size,
            fit(one.header, inventory.machine),
            one.remark,
        )
        for one in suggestions
        if all(one.name != offer.name for offer in here)
    ]


def _offer(found: Found) -> Offer:
    spec, folder = found.spec, found.path.parent
    if folder.is_relative_to(Path.home()):
        folder = "~" / folder.relative_to(Path.home())
    place = "Hugging Face cache" if spec.repo else str(folder)
    kind, size = KINDS[found.header.backend], found.header.size
    return Offer(str(spec), found.title, place, kind, size, found.fit, found.obstacle)


def served_offer(served: ServedModel) -> Offer:
    address = served.address
    return Offer(served.name, served.model, address.host, address.program, served.size, fit=None)


class OfferTable(Table):
    def __init__(self) -> None:
        super().__init__(
            "Models",
            Column[Offer]("Model", lambda one: one.title),
            Column[Offer]("Where", lambda one: one.place, 170),
            Column[Offer]("Kind", lambda one: one.kind, 115),
            Column[Offer](
                "Size", lambda one: file_size(one.size) if one.size else "", 80, "On disk."
            ),
            Column[Offer]("Memory", lambda one: one.fit.amount if one.fit else "", 115, ALLOWANCE),
            Column[Offer](
                "Verdict",
                lambda one: one.verdict,
                205,
                "Against the memory that is free now, and all that there is.",
            ),
        )
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # quantisations differ at the end
        self.setItemDelegate(_Ink(self))


class _Ink(QStyledItemDelegate):
    """Colours the verdict, and greys what is not on this machine."""

    def __init__(self, table: OfferTable) -> None:
        super().__init__(table)
        self._table = table

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        offer, colours = self._table.records[index.row()], theme.colours()
        ink = colours.muted if offer.place == NOT_DOWNLOADED else colours.text
        if offer.fit and index.column() == index.model().columnCount() - 1:
            inks = {"fits": colours.good, "too-large": colours.bad}
            ink = inks.get(offer.fit.verdict, colours.warning)
        option.palette.setColor(QPalette.ColorRole.Text, QColor(ink))
