"""Reading the start of a GGUF file."""

import math
import mmap
import struct
from pathlib import Path
from typing import Any

_NUMBERS = dict(zip((0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12), "BbHhIif?Qqd", strict=True))
_STRING, _ARRAY = 8, 9
_LENGTH = struct.Struct("<Q")


def read_gguf(file: Path) -> tuple[dict[str, Any], int]:
    """The metadata and the number of parameters. The `gguf` package takes seconds a file."""
    if not file.stat().st_size:
        raise ValueError("no header")
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        magic, version, tensors, keys = _numbers(data, "4sIQQ")
        if magic != b"GGUF" or version not in (2, 3) or max(tensors, keys) > 1_000_000:
            raise ValueError("not a GGUF file")
        facts = {_string(data): _value(data, *_numbers(data, "I")) for _ in range(keys)}
        parameters = least_size = 0
        for _ in range(tensors):
            _string(data)
            (dimensions,) = _numbers(data, "I")
            *shape, _, offset = _numbers(data, f"{min(dimensions, 4)}QIQ")
            parameters += math.prod(shape)
            least_size = max(least_size, offset + math.prod(shape) // 8)  # at one bit each
        if len(data) < data.tell() + least_size:
            raise ValueError("cut short")
    return facts, parameters


def _numbers(data: mmap.mmap, layout: str) -> tuple[Any, ...]:
    start = data.tell()
    data.seek(start + struct.calcsize(f"<{layout}"))
    return struct.unpack_from(f"<{layout}", data, start)


def _string(data: mmap.mmap) -> str:
    start = data.tell() + _LENGTH.size
    data.seek(start + _numbers(data, "Q")[0])
    return data[start : min(data.tell(), start + 256)].decode(errors="replace")


def _value(data: mmap.mmap, kind: int) -> Any:
    """Long arrays, which hold the vocabulary, are stepped over."""
    if kind == _STRING:
        return _string(data)
    if kind != _ARRAY:
        return _numbers(data, _NUMBERS[kind])[0]
    kind, count = _numbers(data, "IQ")
    at = data.tell()
    if kind == _STRING:
        for _ in range(min(count, 10_000_000)):
            at += _LENGTH.size + _LENGTH.unpack_from(data, at)[0]
    elif count <= 1_000:
        return _numbers(data, f"{count}{_NUMBERS[kind]}")
    else:
        at += count * struct.calcsize(_NUMBERS[kind])
    data.seek(at)
    return ()
