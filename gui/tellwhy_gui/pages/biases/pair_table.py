"""The chosen pairs as a table. A record is a pair's row on the map."""

from tellwhy.operations.outcomes import BiasMap, Indices
from tellwhy_gui.widgets.tables import Column, Table


class PairTable(Table):
    def __init__(self) -> None:
        super().__init__(
            "Selection",
            Column[int]("The error", lambda row: self._found.briefs[self._wrong(row)]),
            Column[int]("Answered", lambda row: self._found.answers[self._wrong(row)], 96),
            Column[int](
                "P(right)",
                lambda row: f"{self._chance(row):.0%}",
                70,
                "The probability that the subject gave the right answer.",
                self._chance,
            ),
            Column[int]("Cluster", self._cluster, 66, key=lambda row: self._found.homes[row]),
        )
        self._found: BiasMap
        self.verticalHeader().setDefaultSectionSize(24)
        self.allow_sorting()

    def show_pairs(self, found: BiasMap, rows: Indices) -> None:
        self._found = found
        self.show_records(rows.tolist())

    def _wrong(self, row: int) -> int:
        return int(self._found.layout.pairs.wrong[row])

    def _chance(self, row: int) -> float:
        return float(self._found.gold_probability[self._wrong(row)])

    def _cluster(self, row: int) -> str:
        at = self._found.homes[row]
        return self._found.clusters[at].name.removeprefix("Cluster ") if at >= 0 else ""
