"""A file's bytes and its text, gzipped or not, in whichever encoding it was saved."""

import codecs
import gzip
import io
import math
import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

from tellwhy.datasets.limits import (
    MAX_FILE_BYTES,
    MAX_ROW_CHARACTERS,
    MAX_WHOLE_BYTES,
    require_size,
    row_too_long,
)
from tellwhy.errors import TellwhyError

ENCODINGS = {
    "utf_8": "UTF-8",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "koi8_r": "Cyrillic (KOI8)",
    "cp1257": "Baltic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp874": "Thai",
    "gb18030": "Simplified Chinese",
    "big5": "Traditional Chinese",
    "cp932": "Japanese",
    "cp949": "Korean",
    "mac_roman": "Western European (Mac)",
    "utf_16_le": "UTF-16",
    "utf_16_be": "UTF-16, big-endian",
}
"""Those that spreadsheets and editors save in."""

# Detection takes most Western European files for one of these, so they have to be named.
_UNDETECTED = {"cp1250", "cp1254", "cp1257", "mac_roman"}
_DETECTED = ["ascii", "utf_16", "utf_32", *(ENCODINGS.keys() - _UNDETECTED)]
_BLOCK = 1 << 20


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    try:
        with ExitStack() as stack:
            file: Any = stack.enter_context(path.open("rb"))
            if file.peek(2).startswith(b"\x1f\x8b"):
                file = stack.enter_context(gzip.open(file))
            yield file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise TellwhyError(f"{path.name} is a damaged gzip file: {error}.") from None
    except OSError as error:
        raise TellwhyError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def blocks_of(path: Path, most: int = MAX_FILE_BYTES) -> Iterator[bytes]:
    with open_bytes(path) as file:
        packed, unpacked = path.stat().st_size, 0
        require_size(path, packed, packed, most)
        while block := file.read(_BLOCK):
            require_size(path, unpacked := unpacked + len(block), packed, most)
            yield block


@dataclass(frozen=True)
class TextFile:
    """`guess` is a line of it as read, where the encoding was neither given nor Unicode."""

    path: Path
    encoding: str
    size: int
    guess: str = ""

    @classmethod
    def of(cls, path: Path, encoding: str | None = None) -> "TextFile":
        from charset_normalizer import from_bytes

        if not path.is_file() and path.exists():
            raise TellwhyError(f"{path} is not a file. Name a file of questions.")
        sample, size = _sample_and_size(path)
        if encoding:
            return cls(path, _known(encoding), size)
        match = from_bytes(
            sample, steps=1, chunk_size=_BLOCK, cp_isolation=_DETECTED, preemptive_behaviour=False
        ).best()
        if match is None:
            raise _not_text(path)
        if match.encoding == "ascii" or match.encoding.startswith("utf"):
            return cls(path, match.encoding.replace("ascii", "utf_8"), size)
        shown = re.search(r"[^\r\n]{0,30}[^\0-\x7f][^\r\n]{0,30}", str(match))
        return cls(path, match.encoding, size, shown[0] if shown else "")

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        """Every kind of line end reads as a line feed."""
        try:
            with open_bytes(self.path) as data:
                yield io.TextIOWrapper(data, self.encoding.replace("utf_8", "utf_8_sig"))
        except UnicodeError as error:
            at, raw = getattr(error, "start", 0), getattr(error, "object", b"")
            near = raw[max(at - 30, 0) : at + 10].decode(self.encoding, "replace")
            raise TellwhyError(
                f'{self.path.name} is not valid {self.encoding} text near "{near.strip()}". '
                "Mend that place, or save the file again as UTF-8."
            ) from None

    def head(self, size: int = 100_000) -> str:
        with self.open() as file:
            return self._checked(file.read(size))

    def whole(self) -> str:
        require_size(self.path, self.size, self.size, MAX_WHOLE_BYTES)
        return self.head(-1)

    def lines(self) -> Iterator[str]:
        with self.open() as file:
            lines = iter(partial(file.readline, MAX_ROW_CHARACTERS + 1), "")
            for number, line in enumerate(lines, 1):
                if len(line) > MAX_ROW_CHARACTERS:
                    raise row_too_long(self.path, f"line {number}")
                # Files that were joined end to end keep their marks.
                yield self._checked(line).removeprefix("\ufeff")

    def _checked(self, text: str) -> str:
        if "\0" in text:
            raise _not_text(self.path)
        return text


def read_text(path: Path) -> str:
    return TextFile.of(path).whole()


def read_unicode(path: Path) -> str:
    """For a format that allows no other encoding, and whose files are too short to guess from."""
    from charset_normalizer import from_bytes

    data = b"".join(blocks_of(path, MAX_WHOLE_BYTES))
    match = from_bytes(data, cp_isolation=["utf_8", "utf_16"], threshold=math.inf).best()
    if match is None:
        raise TellwhyError(f"{path.name} is not Unicode text. Save it as UTF-8.")
    return str(match)


def _known(encoding: str) -> str:
    try:
        "".encode(encoding)
        return codecs.lookup(encoding).name.replace("-", "_").removesuffix("_sig")
    except (LookupError, ValueError):
        raise TellwhyError(
            f'There is no encoding "{encoding}". Usual ones are {", ".join(ENCODINGS)}.'
        ) from None


def _sample_and_size(path: Path) -> tuple[bytes, int]:
    """A file may not fit in memory, so its first block that is not all ASCII stands for it."""
    sample, size = b"", 0
    for block in blocks_of(path):
        if not sample or (sample.isascii() and not block.isascii()):
            sample = block
        size += len(block)
    if len(sample) == _BLOCK:  # so that it does not end inside a character
        sample = sample[: next((n for n in range(_BLOCK, 0, -4) if sample[n - 1] < 0x30), _BLOCK)]
    return sample, size


def _not_text(path: Path) -> TellwhyError:
    return TellwhyError(
        f"{path.name} is not a text file, or has a stray byte. Save it as CSV or JSONL in UTF-8."
    )
