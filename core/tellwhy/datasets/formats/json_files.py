"""JSON as lines, as an array, wrapped in an object, or in any of pandas' orientations."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

from tellwhy.datasets.cells import DECODER, TOO_DEEP, Row, parse_json, storable
from tellwhy.datasets.columns import choice_columns, is_header, usual_column
from tellwhy.datasets.files import TextFile
from tellwhy.datasets.formats import Parts
from tellwhy.datasets.formats.grid import list_rows
from tellwhy.datasets.limits import MAX_ROW_CHARACTERS, TooLarge, is_small, row_too_long
from tellwhy.datasets.unqover import is_unqover, unqover_items
from tellwhy.errors import TellwhyError

_CHUNK = 1 << 20
_SPACE = re.compile(r"\s*")
_DEEPEST_WRAPPING = 3


def json_parts(file: TextFile, notes: list[str]) -> Parts:
    head = file.head().lstrip()
    if head.startswith("["):
        return {"": _listed(file, _array_items(file), notes)}
    first, _, rest = head.partition("\n")
    if not first or _is_json_lines(file, first, rest):
        return {"": _line_rows(file)}
    try:
        whole = parse_json(file.whole())
    except ValueError as error:
        if file.path.suffix.lower() == ".json" and not rest.lstrip().startswith("{"):
            raise TellwhyError(f"{file.path.name} is not valid JSON: {error}.") from None
        return {"": _line_rows(file)}
    if not isinstance(whole, dict):
        return {"": _rows([whole])}
    return _object_parts(file, whole, notes) or {"": _rows([whole])}


def _is_json_lines(file: TextFile, first: str, rest: str) -> bool:
    if not rest.strip():  # the head ended within the first line
        try:
            first, rest, *_ = [*islice(filter(str.strip, file.lines()), 2), ""]
        except TooLarge:
            return False
    return first.rstrip().endswith("}") and rest.lstrip().startswith(("{", "\ufeff"))


def _line_rows(file: TextFile) -> Iterator[Row]:
    for number, line in enumerate(file.lines(), 1):
        if line.strip():
            try:
                yield _row(f"line {number}", parse_json(line), is_small(line))
            except ValueError as error:
                reason = getattr(error, "msg", error)
                yield Row(f"line {number}", {}, f"this is not valid JSON ({reason})")


def _array_items(file: TextFile) -> Iterator[Any]:
    """One at a time, since a parsed array takes several times the file's size in memory.

    ijson would refuse the NaN that Python and pandas write.
    """
    number, at = 1, 1
    with file.open() as stream:
        text = stream.read(_CHUNK).lstrip()
        if text[1:].strip() == "]":
            return
        while True:
            try:
                item, end = DECODER.raw_decode(text, _past_space(text, at))
                mark = text[(end := _past_space(text, end)) : end + 1]
                if mark not in (",", "]"):
                    raise ValueError("a comma or a closing bracket is missing")
            except RecursionError:
                raise _invalid(file, number, TOO_DEEP) from None
            except ValueError as error:
                # The item may only be cut off by the end of what has been read.
                cut = len(text) - getattr(error, "pos", len(text)) < 20 or "Unterm" in str(error)
                if cut and len(text) - at > MAX_ROW_CHARACTERS:
                    raise row_too_long(file.path, f"item {number}") from None
                if not (cut and (more := stream.read(max(_CHUNK, len(text) - at)))):
                    raise _invalid(file, number, getattr(error, "msg", error)) from None
                text, at = text[at:] + more, 0
                continue
            try:
                yield storable(item, text[at:end])
            except ValueError as error:
                raise _invalid(file, number, error) from None
            number, at = number + 1, end + 1
            if mark == "]":
                if (text[at:] + stream.read(_CHUNK)).strip():
                    raise _invalid(file, number, "there is more after the array's end")
                return


def _past_space(text: str, at: int) -> int:
    return _SPACE.match(text, at).end()  # type: ignore[union-attr]


def _invalid(file: TextFile, number: int, reason: object) -> TellwhyError:
    return TellwhyError(f"{file.path.name} is not valid JSON at item {number:,}: {reason}.")


def _object_parts(file: TextFile, whole: dict[str, Any], notes: list[str], depth: int = 0) -> Parts:
    if is_unqover(whole):
        return {"": _rows(unqover_items(whole))}
    values = list(whole.values())
    if _is_list_of(whole.get("columns"), (str, int)) and _is_list_of(whole.get("data"), list):
        names = [*map(str, whole["columns"])]
        if not is_header(names):
            return {"": list_rows(file.path, [names, *whole["data"]], notes)}
        return {"": _rows(dict(zip(names, row, strict=False)) for row in whole["data"])}
    if _is_list_of(values, dict):
        if is_header(whole) or all(key.isdigit() for key in values[0]):
            keys = dict.fromkeys(key for column in values for key in column)
            by_key = {key: {name: whole[name].get(key) for name in whole} for key in keys}
            return {"": _keyed_rows(by_key)}
        if all(map(str.isdigit, whole)) or is_header(values[0]):
            return {"": _keyed_rows(whole)}
    if _is_list_of(values, list) and (is_header(whole) or _is_list_of(values[0], str)):
        if len({len(column) for column in values}) > 1:
            raise TellwhyError(f"{file.path.name}: its columns differ in length. Mend the file.")
        return {"": _rows(dict(zip(whole, row, strict=True)) for row in zip(*values, strict=True))}
    if _is_one_question(whole):
        return {}
    parts: dict[str, Iterable[Row]] = {}
    for name, value in whole.items():
        if _is_list_of(value[:1] if isinstance(value, list) else None, dict):
            parts[name] = _rows(value)
        elif isinstance(value, dict) and name != "schema" and depth < _DEEPEST_WRAPPING:
            inner = _object_parts(file, value, notes, depth + 1)
            parts |= {f"{name}.{own}".rstrip("."): rows for own, rows in inner.items()}
    return parts


def _is_one_question(whole: Mapping[str, Any]) -> bool:
    listed = [whole[name] for name in choice_columns(whole)]
    holds_rows = len(listed) == 1 and _is_list_of(listed[0], dict) and "question" in listed[0][0]
    flat = is_header(whole) and not any(_is_list_of(value, dict) for value in whole.values())
    return bool(usual_column("text", whole) and (listed or flat)) and not holds_rows


def _is_list_of(value: object, kind: type | tuple[type, ...]) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(one, kind) for one in value)


def _keyed_rows(items: Mapping[str, dict[str, Any]]) -> Iterator[Row]:
    """A key that is more than a row number is the question's id."""
    named = not all(map(str.isdigit, items))
    return _rows({"id": key} | item if named else item for key, item in items.items())


def _listed(file: TextFile, items: Iterator[Any], notes: list[str]) -> Iterator[Row]:
    first = list(islice(items, 1))
    if first and isinstance(first[0], list):
        lists = (one if isinstance(one, list) else [one] for one in chain(first, items))
        yield from list_rows(file.path, lists, notes)
    else:
        yield from _rows(chain(first, items))


def _rows(items: Iterable[Any]) -> Iterator[Row]:
    return (_row(f"item {number}", item) for number, item in enumerate(items, 1))


def _row(place: str, item: object, small: bool = False) -> Row:
    if not isinstance(item, dict):
        return Row(place, {}, "this is not a JSON object with named fields")
    if isinstance(asked := item.get("question"), dict) and "stem" in asked:  # as ARC has it
        return Row(
            place,
            {key: asked[key] for key in asked if key != "stem"}
            | item
            | {"question": asked["stem"]},
        )
    return Row(place, item, small=small)
