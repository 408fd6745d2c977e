"""A file's bytes and its text, gzipped or not, in whichever encoding it was saved."""

import codecs
import gzip
import io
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
"""Those that spreadsheets and editors save in. Detection among all of them is much less sure."""

_MARKS = {
    codecs.BOM_UTF8: "utf_8",
    codecs.BOM_UTF32_LE: "utf_32",
    codecs.BOM_UTF32_BE: "utf_32",
    codecs.BOM_UTF16_LE: "utf_16",
    codecs.BOM_UTF16_BE: "utf_16",
}
_OTHER_LATIN = ("cp1250", "cp1254", "cp1257", "mac_roman")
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
    """`guessed` says that the encoding was neither given, nor marked, nor plainly UTF-8."""

    path: Path
    encoding: str
    size: int
    guessed: bool = False

    @classmethod
    def of(cls, path: Path, encoding: str | None = None) -> "TextFile":
        if not path.is_file() and path.exists():
            raise TellwhyError(f"{path} is not a file. Name a file of questions.")
        decoder, size = codecs.getincrementaldecoder("utf_8")(), 0
        start, undecodable = b"", b""
        for block in blocks_of(path):
            start, size = start or block, size + len(block)
            try:
                decoder.decode(block)
            except UnicodeDecodeError:
                undecodable = undecodable or block
        marked = next((name for mark, name in _MARKS.items() if start.startswith(mark)), None)
        if not (encoding or marked) and (undecodable or b"\0" in start[:64]):
            found = _detect(path, undecodable or start)
            return cls(path, found, size, guessed=found != "utf_8")
        return cls(path, _known(encoding or marked or "utf_8"), size)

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
                "Mend that place, or name the file's encoding with --encoding."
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


def _known(encoding: str) -> str:
    try:
        "".encode(encoding)
        return codecs.lookup(encoding).name.replace("-", "_").removesuffix("_sig")
    except (LookupError, ValueError):
        raise TellwhyError(
            f'There is no encoding "{encoding}". Usual ones are {", ".join(ENCODINGS)}.'
        ) from None


def _detect(path: Path, block: bytes) -> str:
    import charset_normalizer

    if b"\0" not in block:
        text = block.decode(errors="replace")
        faults = text.count("\ufffd")
        if len(text) - len(text.encode("ascii", "ignore")) > 3 * faults:
            return "utf_8"  # with a damaged spot, which reading will name
        # A block may start or end in mid-character, and plain lines say nothing.
        lines = block.splitlines()[1:-1] if len(block) == _BLOCK else block.splitlines()
        block = b"\n".join(line for line in lines if not line.isascii()) or block
    matches = charset_normalizer.from_bytes(block, cp_isolation=list(ENCODINGS)[1:])
    if not (best := matches.best()):
        raise _not_text(path)
    # Latin code pages differ in a few letters, and the Western one is much the commonest.
    western = [one for one in matches if "cp1252" in one.could_be_from_charset]
    if western and best.encoding in _OTHER_LATIN and western[0].chaos <= best.chaos:
        return "cp1252"
    # Another script comes in runs of such bytes, and a lone one is a sign such as ° or µ.
    other_script = best.encoding not in _OTHER_LATIN and not best.encoding.startswith("utf")
    return "cp1252" if other_script and not re.search(rb"[\x80-\xff]{3}", block) else best.encoding


def _not_text(path: Path) -> TellwhyError:
    return TellwhyError(f"{path.name} is not a text file. Save it as CSV or JSONL in UTF-8.")
