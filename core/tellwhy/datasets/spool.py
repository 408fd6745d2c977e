"""Long lists that wait in a temporary file, so that a large import needs little memory."""

import marshal
import tempfile
import weakref
from array import array
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar, overload

from tellwhy.errors import TellwhyError

Item = TypeVar("Item")

_IN_MEMORY_BYTES = 32_000_000


class Computed(Sequence[Item]):
    """A list whose items are made when they are wanted."""

    def __init__(self, keys: Sequence[Any], make: Callable[[Any], Item]) -> None:
        self._keys, self._make = keys, make

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Any:
        return map(self._make, self._keys)

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> list[Item]: ...
    def __getitem__(self, index: int | slice) -> Item | list[Item]:
        if isinstance(index, slice):
            return [self._make(key) for key in self._keys[index]]
        return self._make(self._keys[index])


class Spool:
    """Plain values, by the number that `add` gave each."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        self._ends = array("Q", [0])
        weakref.finalize(self, _discard, self._file)

    def __len__(self) -> int:
        return len(self._ends) - 1

    @property
    def size(self) -> int:
        return self._ends[-1]

    def add(self, values: Any) -> int:
        """All adding comes before any getting."""
        try:
            self._ends.append(self.size + self._file.write(marshal.dumps(values)))
        except OSError as error:
            raise _no_room(error) from None
        return len(self._ends) - 2

    def get(self, number: int) -> Any:
        try:
            self._file.seek(start := self._ends[number])
            return marshal.loads(self._file.read(self._ends[number + 1] - start))
        except OSError as error:
            raise _no_room(error) from None


def _discard(file: Any) -> None:
    with suppress(OSError):  # closing writes what is buffered, which a full disk refuses
        file.close()


def _no_room(error: OSError) -> TellwhyError:
    return TellwhyError(
        f"Cannot use the temporary folder {tempfile.gettempdir()}: {error.strerror}. "
        "Free some space there, or name another in TMPDIR."
    )
