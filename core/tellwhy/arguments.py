"""What a Python caller passes, as what a command would have parsed."""

import csv
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from tellwhy.errors import TellwhyError
from tellwhy.formatting import shorten

File = str | PathLike[str]
First = TypeVar("First")
Second = TypeVar("Second")


def as_path(file: File) -> Path:
    if not isinstance(file, str | PathLike) or "\n" in str(file):
        raise _not(file, "a file's path")
    return Path(file).expanduser().absolute()


def optional_path(file: File | None) -> Path | None:
    return None if file is None else as_path(file)


def as_name(value: object) -> str:
    """Of a run, a model or the like. A model's may be a path, and a question's a number."""
    if not isinstance(value, str | Integral | PathLike):
        raise _not(value, "a name")
    return str(value)


def optional_name(value: object) -> str | None:
    return None if value is None else as_name(value)


def as_words(value: object) -> str:
    if not isinstance(value, str):
        raise _not(value, "text")
    return value


def as_list(value: object) -> tuple[str, ...]:
    """A list, or text with commas between its items. An item that holds one goes in quotes."""
    if isinstance(value, str):
        value = next(csv.reader([" ".join(value.split())], skipinitialspace=True), [])
    return tuple(as_name(item).strip() for item in flat([value]))


def as_id(value: object) -> int:
    if not (isinstance(value, str | Integral) and str(value).isdecimal()):
        raise _not(value, "an id. Give a number, or a list of them")
    return int(str(value))


def as_mapping(value: object, keyword: str) -> Mapping[Any, Any]:
    if value and not isinstance(value, Mapping):
        raise _not(value, f"a dictionary, which `{keyword}` takes")
    return value if isinstance(value, Mapping) else {}


def as_pair(
    value: object, keyword: str, first: Callable[[Any], First], second: Callable[[Any], Second]
) -> tuple[First, Second]:
    if not (isinstance(value, tuple | list) and len(value) == 2):
        raise _not(value, f"two values, which `{keyword}` takes")
    return first(value[0]), second(value[1])


def flat(values: Sequence[Any]) -> list[Any]:
    """Each may be one value, several, or None."""
    found: list[Any] = []
    for one in values:
        if isinstance(one, Iterable) and not isinstance(one, str):
            found += one
        elif one is not None:
            found.append(one)
    return found


def _not(value: object, wanted: str) -> TellwhyError:
    return TellwhyError(f"{shorten(repr(value), 60)} is not {wanted}.")
