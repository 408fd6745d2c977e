"""A reader for each file format. Each gives the file's parts: its sheets, splits or lists."""

from collections.abc import Iterable, Mapping

from tellwhy.datasets.cells import Row

Parts = Mapping[str, Iterable[Row]]
