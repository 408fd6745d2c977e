"""How large a file of questions may be. Each limit is far above any real dataset that we know."""

from pathlib import Path

from tellwhy.errors import TellwhyError
from tellwhy.formatting import file_size

MAX_FILE_BYTES = 4_000_000_000  # as read, so after unpacking
MAX_WHOLE_BYTES = 500_000_000  # for what cannot be read a row at a time
MAX_PACKING = 500  # text shrinks some tens of times, and only filler this much
MAX_ROWS = 5_000_000
MAX_ROW_CHARACTERS = 20_000_000
MAX_FIELD_CHARACTERS = 1_000_000
MAX_COLUMNS = 2_000
MAX_NESTING = 32
MAX_CHOICES = 26  # each is shown to the subject under a letter

_HARMLESS_BYTES = 100_000_000


class TooLarge(TellwhyError):
    def __init__(self, path: Path, what: str, remedy: str = "Split it into smaller files.") -> None:
        super().__init__(f"{path.name} is over a limit: {what}. {remedy}")


def require_size(path: Path, unpacked: int, packed: int, most: int = MAX_FILE_BYTES) -> None:
    if unpacked > most:
        raise TooLarge(path, f"it holds more than {file_size(most)}")
    if unpacked > max(MAX_PACKING * packed, _HARMLESS_BYTES):
        what = f"it unpacks to more than {MAX_PACKING} times its size"
        raise TooLarge(path, what, "If you trust it, unpack it or save it as CSV.")


def require_shape(path: Path, rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise TooLarge(path, f"it has more than {MAX_ROWS:,} rows")
    if columns > MAX_COLUMNS:
        raise TooLarge(path, f"it has more than {MAX_COLUMNS:,} columns", "Leave some out.")


def row_too_long(path: Path, place: str) -> TooLarge:
    what = f"{place} has more than {MAX_ROW_CHARACTERS:,} characters"
    return TooLarge(path, what, "Look there for a quotation mark or a bracket that is not closed.")


def is_small(written: str) -> bool:
    """Whether text is sure to have no `excess` once parsed, which is much quicker to tell."""
    brackets = written.count("[") + written.count("{")
    return len(written) <= MAX_FIELD_CHARACTERS and brackets <= MAX_NESTING


def excess(value: object, depth: int = 0) -> str | None:
    """What is over a limit in a row's cells, if anything."""
    if depth > MAX_NESTING:
        return f"it is nested more than {MAX_NESTING} levels deep"
    for part in value.values() if isinstance(value, dict) else value:  # type: ignore[attr-defined]
        if type(part) is str:
            if len(part) > MAX_FIELD_CHARACTERS:
                return f"a field is longer than the limit of {MAX_FIELD_CHARACTERS:,} characters"
        elif isinstance(part, (list, dict)) and (found := excess(part, depth + 1)):
            return found
    return None
