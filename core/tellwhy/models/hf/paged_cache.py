"""Attention state for a transformers model, in pages, so that a batch can fill a GPU."""

from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np

from tellwhy.models.hf.cells import CellMemory
from tellwhy.models.hf.devices import send
from tellwhy.models.hf.page_table import PageTable
from tellwhy.models.hf.paged_attention import PagedPass
from tellwhy.models.local.backend import PAGE, Row, Tokens


class PagedMemory(CellMemory):
    """A token attends over its own sequence's pages, however many others the batch has.

    The host keeps the books, so nothing in a pass waits for the device.
    """

    def release(self) -> None:
        self._table, self._capacity = PageTable(), 0
        super().release()

    def rewind(self, length: int, capacity: int) -> int:
        self._table.keep_trunk(length)
        self._capacity = capacity
        return length

    def fork(self, source: int, targets: Sequence[int]) -> None:
        if targets:
            self._table.fork(source, targets)

    def cut(self, sequence: int, length: int) -> None:
        self._table.cut(sequence, length)

    def _forward(self, chunk: Mapping[int, Tokens], whole: int, hidden: bool) -> Sequence[Row]:
        sequences = np.fromiter(chunk, dtype=np.int64)
        counts = np.fromiter(map(len, chunk.values()), dtype=np.int64)
        tokens = np.fromiter(chain.from_iterable(chunk.values()), dtype=np.int64)
        cells, positions = self._table.append(sequences, counts)
        reading = self._table.reading(sequences, counts, positions)
        ids, places, own = send(np.stack([tokens, positions, cells]), self._device)
        # All the room at once, so that a batch too large fails before any work is lost.
        extent, planned = self._table.extent, self._capacity // PAGE
        self._placement.room = (planned if extent <= planned else extent + extent // 16) * PAGE
        self._placement.cells, self._placement.extent = own, extent * PAGE
        ends = send(counts.cumsum()[:whole] - 1, self._device)
        paged = PagedPass(reading, self._model, self.windows)
        return self._run(ids, places, ends, hidden, paged=paged)
