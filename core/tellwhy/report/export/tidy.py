"""Tidy form: a row for each observation, and plain values of a fixed type only."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from tellwhy.report.project_results import ProjectResults
from tellwhy.settings.declaring import LARGEST_COUNT

Record = Mapping[str, Any]
Source = Callable[[ProjectResults], Iterable[Record]]
Columns = dict[str, type]
Rows = Iterator[dict[str, Any]]
_TYPES = {"": str, "i": int, "f": float, "b": bool}


@dataclass(frozen=True)
class Tidy:
    layout: str
    source: Source

    @property
    def columns(self) -> Columns:
        return columns_of(self.layout)

    def rows(self, project_results: ProjectResults) -> Rows:
        return tidy_rows(self.columns, self.source(project_results))


def columns_of(layout: str) -> Columns:
    """`layout` names them. `:i`, `:f` and `:b` give a type, and `~` an interval's three."""
    columns: Columns = {}
    for name, _, kind in (entry.partition(":") for entry in layout.split()):
        if name.endswith("~"):
            columns |= {name[:-1] + end: float for end in ("", "_low", "_high")}
        else:
            columns[name] = _TYPES[kind]
    return columns


def tidy_rows(columns: Columns, records: Iterable[Record]) -> Rows:
    for record in records:
        flat = dict(_flattened(record))
        yield {name: _typed(flat.get(name), kind) for name, kind in columns.items()}


def _flattened(record: Record, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        yield (prefix.removesuffix("_") if name == "mean" else prefix + name), value
        if isinstance(value, dict) and name != "metadata":
            yield from _flattened(value, f"{prefix}{name}_")


def _typed(value: Any, kind: type) -> Any:
    if isinstance(value, (list, tuple, dict)):
        return json.dumps(value, ensure_ascii=False) if kind is str else None
    if value is None or (kind is int and value > LARGEST_COUNT):  # which Arrow cannot hold
        return None
    return kind(value)
