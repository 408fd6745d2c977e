"""Which pages of attention state each sequence holds."""

from collections.abc import Sequence

import numpy as np

from tellwhy.models.hf.page_reading import Ints, Reading, plan_reading, spread, starts
from tellwhy.models.local.backend import PAGE, TRUNK


class PageTable:
    """A fork shares its source's pages. A sequence writes only to a page that is its alone."""

    def __init__(self) -> None:
        self._pages = np.zeros((TRUNK + 1, 1), dtype=np.int64)
        self._held = np.zeros_like(self._pages)  # the cells of each, and 0 past the last page
        self._holders = np.zeros(1, dtype=np.int64)

    @property
    def extent(self) -> int:
        """No page from this one on is in use."""
        return int(np.flatnonzero(self._holders).max(initial=-1)) + 1

    def keep_trunk(self, length: int) -> None:
        self._held[TRUNK + 1 :] = 0
        self._holders[:] = 0
        self._holders[self._pages_of(TRUNK)] = 1
        self.cut(TRUNK, length)

    def fork(self, source: int, targets: Sequence[int]) -> None:
        self._grow(max([source, *targets]) + 1, 0)
        self._pages[list(targets)] = self._pages[source]
        self._held[list(targets)] = self._held[source]
        self._holders[self._pages_of(source)] += len(targets)

    def cut(self, sequence: int, length: int) -> None:
        held = self._held[sequence]
        self._holders[self._pages_of(sequence)] -= 1
        held[:] = np.maximum(np.minimum(held, length - starts(held)), 0)
        self._holders[self._pages_of(sequence)] += 1

    def append(self, sequences: Ints, counts: Ints) -> tuple[Ints, Ints]:
        """Add so many tokens to each. Returns every token's cell and position."""
        held = self._held[sequences]
        used, lengths = np.count_nonzero(held, axis=1), held.sum(axis=1)
        last = sequences, np.maximum(used - 1, 0)
        is_own = (used > 0) & (self._holders[self._pages[last]] == 1)
        space = np.where(is_own, PAGE - self._held[last], 0)
        owner, nth = spread(counts)
        beyond, offsets = np.divmod(nth - space[owner], PAGE)
        rows, columns, opening = sequences[owner], used[owner] + beyond, offsets == 0
        self._grow(0, int(columns.max()) + 1)
        self._pages[rows[opening], columns[opening]] = self._take(int(opening.sum()))
        np.add.at(self._held, (rows, columns), 1)
        return self._pages[rows, columns] * PAGE + offsets, lengths[owner] + nth

    def reading(self, sequences: Ints, counts: Ints, positions: Ints) -> Reading:
        """For the tokens that were just appended."""
        held = self._held[sequences]
        width = int(np.count_nonzero(held, axis=1).max())
        return plan_reading(self._pages[sequences, :width], held[:, :width], counts, positions)

    def _pages_of(self, sequence: int) -> Ints:
        return np.asarray(self._pages[sequence][self._held[sequence] > 0])

    def _take(self, count: int) -> Ints:
        """The lowest free pages, so that few idle ones lie among those that are read in place."""
        if (lacking := count - int(np.count_nonzero(self._holders == 0))) > 0:
            self._holders = np.pad(self._holders, (0, lacking))
        pages = np.flatnonzero(self._holders == 0)[:count]
        self._holders[pages] = 1
        return pages

    def _grow(self, sequences: int, columns: int) -> None:
        rows, width = self._pages.shape
        more_rows = 2 * sequences - rows if sequences > rows else 0
        if more_rows or columns > width:
            more = (0, more_rows), (0, max(columns - width, 0))
            self._pages, self._held = np.pad(self._pages, more), np.pad(self._held, more)
