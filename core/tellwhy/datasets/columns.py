"""Working out a file's shape, and which column holds which part of a question."""

import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import takewhile
from string import ascii_lowercase
from typing import Any

from tellwhy.datasets.cells import is_prose, plain_name
from tellwhy.datasets.options import PLACEHOLDER, ReadingOptions
from tellwhy.datasets.shapes import FIELDS, SEVERAL, SHAPES, Fields
from tellwhy.errors import ItemError, TellwhyError
from tellwhy.formatting import shorten

CHOICE_COLUMN = re.compile(r"(ans|answer|op|opt|options?|choices?|ending|sol|)([a-z]|\d{1,2})")
_USUAL = SHAPES["listed"].names


@dataclass(frozen=True)
class Columns:
    """`fields` has each of the shape's fields, with any number of columns."""

    shape: str
    fields: dict[str, tuple[str, ...]]

    @cached_property
    def used(self) -> set[str]:
        return {column for own in self.fields.values() for column in own}

    @property
    def missing(self) -> list[str]:
        return [field for field in SHAPES[self.shape].needs.split() if not self.fields[field]]


def is_header(names: Iterable[str]) -> bool:
    """Whether these are the names of a file's columns, and not a title or a question."""
    bare = {bare_name(name) for name in names if len(name) < 40}
    for shape in SHAPES.values():
        held = {field: bare.intersection(own.split()) for field, own in shape.names.items()}
        if all(held[field] for field in shape.needs.split()):
            known = set().union(*held.values())
            if len(known) > 1 or sum(bool(CHOICE_COLUMN.fullmatch(name)) for name in bare) > 1:
                return True
    return False


def find_columns(source: str, columns: Mapping[str, Any], options: ReadingOptions) -> Columns:
    """`columns` come with a cell of each. Where no shape is whole, it gives the nearest.

    The user's mapping comes first, in which an empty name means "none".
    """
    mapping = {field.replace("-", "_"): names for field, names in options.mapping.items()}
    for field in mapping.keys() - FIELDS:
        raise TellwhyError(f'Cannot map "{field}". The fields are {", ".join(FIELDS)}.')
    given = {field: _named(source, columns, field, names) for field, names in mapping.items()}
    if options.template:
        placed = PLACEHOLDER.findall(options.template)
        given["text"] = tuple(_named(source, columns, "text", name)[0] for name in placed)
    elif given.get("choices") and given["choices"] == given.get("text"):
        del given["choices"]
    chosen = "shared" if options.choices else options.shape
    wanted = {field for field, own in given.items() if own}
    possible = [
        _columns_for(name, columns, given)
        for name, shape in SHAPES.items()
        if chosen in (None, name) and wanted <= shape.names.keys()
    ]
    if not possible:
        together = " and ".join(sorted(wanted) + ["--choices"] * bool(options.choices))
        raise TellwhyError(f"No kind of file has {together} together. Leave one out.")
    for one in possible:
        shape = SHAPES[one.shape]
        with suppress(ItemError):
            if not one.missing and (not possible[1:] or shape.fits(Fields(columns, one.fields))):
                return one
    return min(possible, key=lambda one: (one.shape != "listed", len(one.missing)))


def usual_column(field: str, columns: Collection[str]) -> str | None:
    return next(iter(usual_columns(_USUAL[field], columns)), None)


def usual_columns(names: str, columns: Collection[str]) -> list[str]:
    known = {bare_name(column): column for column in columns}
    return [known[name] for name in names.split() if name in known]


def choice_columns(columns: Collection[str]) -> tuple[str, ...]:
    """One that holds them all, or the longest run such as A, B or ans0, ans1."""
    named = usual_columns(_USUAL["choices"], columns)[:1]
    if named and bare_name(named[0]) in ("choices", "options"):
        return tuple(named)
    families: dict[str, dict[str, str]] = {}
    for column in columns:
        if match := CHOICE_COLUMN.fullmatch(bare_name(column)):
            family = "op" if match[1].startswith(("op", "choice")) else match[1]
            families.setdefault(family, {}).setdefault(match[2], column)
    runs = [
        tuple(own[mark] for mark in takewhile(own.__contains__, map(str, marks)))
        for own in families.values()
        for marks in (ascii_lowercase, range(100), range(1, 100))
    ]
    longest = max(sorted(runs), key=len, default=())
    return longest if longest[1:] else tuple(named)


@lru_cache(maxsize=4096)
def bare_name(column: str) -> str:
    return re.sub(r"[.:()]", "", plain_name(column))


def _columns_for(
    shape: str, cells: Mapping[str, Any], given: Mapping[str, tuple[str, ...]]
) -> Columns:
    names = SHAPES[shape].names
    fields = {field: given.get(field, ()) for field in names}
    taken = {column for own in given.values() for column in own}
    taken |= {c for c in cells if "." in c and c.rpartition(".")[0] in cells}  # pandas' "a.1"
    free = {column: cell for column, cell in cells.items() if column not in taken}
    for field in (field for field, usual in names.items() if usual and field not in given):
        # AGIEval has an empty "answer" beside its "label".
        usual = sorted(usual_columns(names[field], free), key=lambda column: free[column] is None)
        if field == "context" and fields["text"]:  # "text" may be the whole prompt over again
            query = str(cells[fields["text"][0]])
            usual = [c for c in usual if bare_name(c) != "text" or query not in str(free[c])]
        if field == "choices":
            fields[field] = choice_columns(free)
        elif field == "wrong":
            numbered = [
                c for c in free if re.sub(r"\d+$", "", bare_name(c)) in names[field].split()
            ]
            fields[field] = tuple(c for c in numbered if c[-1].isdigit()) or tuple(usual[:1])
        else:
            fields[field] = tuple(usual[:1])
        for column in fields[field]:
            del free[column]
    # Cases go by any name. A name that is itself a case shows that the header is missing.
    unnamed = shape == "shared" and not fields["text"] and "text" not in given
    if unnamed and not choice_columns(free) and (len(cells) == 1 or not any(map(is_prose, cells))):
        prose = [c for c, cell in free.items() if is_prose(cell) or len(cells) == 1]
        if len(prose) == 1:
            fields["text"] = tuple(prose)
        elif not prose and "context" not in given:
            fields["text"], fields["context"] = fields["context"], ()
    return Columns(shape, fields)


def _named(source: str, columns: Collection[str], field: str, names: str) -> tuple[str, ...]:
    if names in columns:
        return (names,)
    known = {plain_name(column): column for column in columns}
    wanted = [name for name in names.split(",") if name.strip()]
    for name in wanted:
        if plain_name(name) not in known:
            listed = shorten(", ".join(columns), 400)
            raise TellwhyError(f'{source} has no column "{name}". Its columns are {listed}.')
    if wanted[1:] and field not in SEVERAL:
        raise TellwhyError(
            f'"{field}" cannot have several columns. '
            "Pass --template '{COLUMN}, {COLUMN}' to build a question from several."
        )
    return tuple(known[plain_name(name)] for name in wanted)
