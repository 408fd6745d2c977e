"""A row of a file, and reading the values in its cells."""

import ast
import json
import math
import re
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from tellwhy.datasets.limits import MAX_NESTING, excess

_SURROGATE_ESCAPE = re.compile(r"\\ud[89a-f]", re.IGNORECASE)
# NumPy writes array(['a', 'b'], dtype=object), or ['a' 'b'], which Python would read as ['ab'].
_NUMPY_OR_STRING = re.compile(
    r"""('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")(\s+(?=['"]))?|\barray(?=\()|,\s*dtype=[^)]*"""
)
# As people type them, and as Excel saves TRUE and FALSE in its commoner languages.
_YES = "yes y true wahr vrai verdadero verdadeiro vero waar sant prawda истина"
_NO = "no n false falsch faux falso onwaar falskt fałsz ложь"
TRUTHS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)


class Row(NamedTuple):
    """`place` is where a person finds it ("row 14"). `problem` is set if it could not be read.

    `part` names its sheet or split, where several were read together. One that is `small` is
    known to be within the limits.
    """

    place: str
    cells: dict[str, Any]
    problem: str | None = None
    part: str = ""
    small: bool = False


def _finite(number: str) -> float | None:
    return float(number) if math.isfinite(float(number)) else None


# pandas writes a missing value as a bare NaN.
DECODER = json.JSONDecoder(parse_constant=lambda _: None, parse_float=_finite)
TOO_DEEP = f"it is nested more than {MAX_NESTING} levels deep"


def parse_json(text: str) -> Any:
    """Raises ValueError for whatever could not be stored, too."""
    try:
        return storable(DECODER.decode(text), text)
    except RecursionError:
        raise ValueError(TOO_DEEP) from None


def storable(value: Any, written: str) -> Any:
    if "\\u" in written and _SURROGATE_ESCAPE.search(written):
        try:
            json.dumps(value, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise ValueError("it holds half of a Unicode character") from None
    return value


def nested(cell: Any) -> Any:
    """A list or an object in a cell, as JSON, Python or NumPy writes it. Else the cell itself."""
    if isinstance(cell, str) and cell.lstrip()[:1] in {"[", "{"}:
        for parse in (parse_json, _parse_python):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                if not excess([value := parse(cell.strip())]):
                    return value
    return cell


def cell_text(cell: object) -> str:
    text = "" if cell is None else str(cell).replace("\u00a0", " ").strip()
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def is_prose(cell: object) -> bool:
    """Whether it could be a question or a passage, and not just a name or a value."""
    text = cell.strip() if isinstance(cell, str) else ""
    return len(text.split()) > 4 or text.endswith(("?", ".", "!", "？", "。"))


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()


def _parse_python(text: str) -> Any:
    plain = _NUMPY_OR_STRING.sub(lambda found: (found[1] or "") + (", " if found[2] else ""), text)
    return parse_json(json.dumps(ast.literal_eval(plain)))
