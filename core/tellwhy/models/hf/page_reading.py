"""Which tokens of a pass read which pages, arranged so that a few kernels can do it all."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]

_COPYING = 3  # a page that is copied before it is read goes through memory so many times
_COPY_IN_READERS = 64  # copying a page costs about as much as so many tokens reading it
_WORTH_A_PART = 8_192  # readers times pages; less padding is cheaper than launching more kernels


class Part(NamedTuple):
    """Blocks of one padded size. In each, some tokens of the pass read the same pages.

    `tokens` is [blocks, readers] and `pages` [blocks, width], or None where block n reads page n
    in place. The others are [blocks, readers, width]: how many of a page's cells its reader
    holds, and how far the reader is past the page's first cell.
    """

    tokens: Ints
    pages: Ints | None
    held: Ints
    distance: Ints


class Reading(NamedTuple):
    """The parts' readers are numbered through. `pieces` has those that are each token, then -1s."""

    parts: list[Part]
    pieces: Ints


class _Blocks(NamedTuple):
    """For each run of pages that have the same readers. `column` is where it begins in a row."""

    first_page: Ints
    column: Ints
    width: Ints
    readers: Ints
    in_place: NDArray[np.bool_]


class _Readers(NamedTuple):
    """For each token in each block that it reads: its seat there, and which of its blocks it is."""

    token: Ints
    block: Ints
    seat: Ints
    rank: Ints


def plan_reading(pages: Ints, held: Ints, counts: Ints, positions: Ints) -> Reading:
    """`pages` and `held` have a row for each sequence, of which `counts` tokens are in the pass."""
    blocks, readers = _find_blocks(pages, held > 0, counts)
    row_of, _ = spread(counts)
    parts: list[Part] = []
    pieces = np.full((len(positions), readers.rank.max() + 1), -1)
    for group, in_place in _groups(blocks):
        places = blocks.first_page[group] if in_place else np.arange(len(group))
        place_of = np.full(len(blocks.readers), -1)
        place_of[group] = places
        # Padding is token 0, whose result there is never used.
        tokens = np.zeros((places.max() + 1, blocks.readers[group].max()), dtype=np.int64)
        own = place_of[readers.block] >= 0
        seats = place_of[readers.block[own]] * tokens.shape[1] + readers.seat[own]
        tokens.flat[seats] = readers.token[own]
        before = sum(part.tokens.size for part in parts)
        pieces[readers.token[own], readers.rank[own]] = before + seats

        first, width = np.zeros((2, len(tokens), 1), dtype=np.int64)
        first[places, 0], width[places, 0] = blocks.column[group], blocks.width[group]
        steps = np.arange(width.max())
        is_real = steps < width
        rows, columns = row_of[tokens], first + steps * is_real
        each = rows[:, :, None], columns[:, None, :]
        parts.append(
            Part(
                tokens,
                pages=None if in_place else pages[rows[:, :1], columns],
                held=held[each] * is_real[:, None, :],
                distance=positions[tokens][:, :, None] - starts(held)[each],
            )
        )
    return Reading(parts, pieces)


def _find_blocks(pages: Ints, in_use: NDArray[np.bool_], counts: Ints) -> tuple[_Blocks, _Readers]:
    """Sequences that share a page share all before it, so along a row readers only get fewer.

    Pages in a row with one number of readers therefore have the same readers.
    """
    per_page = np.bincount(pages[in_use], counts[np.nonzero(in_use)[0]]).astype(np.int64)
    readers = per_page[pages * in_use] * in_use
    # A reply's own pages are most of the state. Unless they lie far apart, each is read in place.
    in_place = readers == 1
    if _COPYING * in_place.sum() <= pages[in_place].max(initial=0):
        in_place[:] = False
    begins = in_use & ((np.diff(readers, axis=1, prepend=0) != 0) | in_place)

    rows, columns = np.nonzero(begins)  # of each sequence's runs
    widths = np.diff(np.flatnonzero(begins[in_use]), append=in_use.sum())
    ranks = begins.cumsum(axis=1)[begins] - 1
    firsts, one_run, block_of = np.unique(pages[begins], return_index=True, return_inverse=True)
    blocks = _Blocks(
        first_page=firsts,
        column=columns[one_run],
        width=widths[one_run],
        readers=per_page[firsts],
        in_place=in_place[begins][one_run],
    )
    by_block = np.argsort(block_of, kind="stable")
    nth_run, nth_token = spread(counts[rows[by_block]])
    runs = by_block[nth_run]
    block, seat = spread(blocks.readers)
    return blocks, _Readers(starts(counts)[rows[runs]] + nth_token, block, seat, ranks[runs])


def _groups(blocks: _Blocks) -> Iterator[tuple[Ints, bool]]:
    """The blocks that are read in place, and then those that are worth padding to one size."""
    if blocks.in_place.any():
        yield np.flatnonzero(blocks.in_place), True
    largest_first = np.lexsort((-blocks.width, -blocks.readers))
    left = largest_first[~blocks.in_place[largest_first]]
    while len(left):
        cost, width = blocks.readers[left] + _COPY_IN_READERS, blocks.width[left]
        padded = np.arange(1, len(left) + 1) * cost[0] * np.maximum.accumulate(width)
        count = np.count_nonzero(padded - np.cumsum(cost * width) <= _WORTH_A_PART)
        yield left[:count], False
        left = left[count:]


def starts(counts: Ints) -> Ints:
    return np.asarray(counts.cumsum(axis=-1) - counts)


def spread(counts: Ints) -> tuple[Ints, Ints]:
    """For so many items of each group in turn: each item's group, and its number in that."""
    groups = np.repeat(np.arange(len(counts)), counts)
    return groups, np.arange(len(groups)) - starts(counts)[groups]
