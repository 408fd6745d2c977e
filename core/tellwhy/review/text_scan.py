"""Finding a phrase in a great many texts, several times as fast as `in` does."""

from array import array
from itertools import pairwise

import numpy as np

from tellwhy.intervals import Mask
from tellwhy.settings.responses import folded

_BETWEEN = b"\xff"  # in no UTF-8 text, so that no match spans two
_COMMONEST_FIRST = b" etaoinsrhldcumfpgwyb"
_SIEVES, _CHUNK = 3, 1 << 18


class TextScan:
    """The texts lie end to end as bytes, folded to one case. That needs no index in the file, and
    finds any part of a word in any script."""

    def __init__(self) -> None:
        self._bytes, self._starts = bytearray(), array("q", [0])

    def __len__(self) -> int:
        return len(self._starts) - 1

    def add(self, text: str) -> None:
        self._bytes += folded(text).encode() + _BETWEEN
        self._starts.append(len(self._bytes))

    def holding(self, phrase: str) -> Mask:
        """For each text, whether the phrase is in it."""
        sought = folded(phrase).encode(errors="replace")
        if not sought:
            return np.ones(len(self), bool)
        if len(sought) == 1:  # it is near the start of most texts, and `find` stops there
            find = self._bytes.find
            return np.array([find(sought, *span) >= 0 for span in pairwise(self._starts)], bool)
        data, starts = np.frombuffer(self._bytes, np.uint8), np.array(self._starts)
        found, end = np.zeros(len(self), bool), len(data) - len(sought) + 1
        # The rarest bytes sieve every place, in chunks that fit the cache. Few places are left.
        order = sorted(range(len(sought)), key=lambda at: -(_COMMONEST_FIRST.find(sought[at]) % 99))
        for first in range(0, end, _CHUNK):
            last = min(first + _CHUNK, end)
            sieve = data[first + order[0] : last + order[0]] == sought[order[0]]
            for at in order[1:_SIEVES]:
                sieve &= data[first + at : last + at] == sought[at]
            places = np.flatnonzero(sieve)
            for at in order[_SIEVES:]:
                if not len(places):
                    break
                places = places[data[first + at :][places] == sought[at]]
            low, high = np.searchsorted(starts, [first, last], "right") - [1, 0]
            counts = np.diff(np.searchsorted(places, starts[low : high + 1] - first))
            found[low : low + len(counts)] |= counts > 0
        return found
