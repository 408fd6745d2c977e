"""The columns and cells of a labels sheet, as writing it and reading it back agree on them."""

from collections.abc import Mapping
from dataclasses import dataclass

from tellwhy.datasets.cells import Row
from tellwhy.hashing import digest
from tellwhy.project.reviews import Said

COLUMNS = (
    "question",
    "sample",
    "concept",
    "value",
    "category",
    "explanation",
    "human",
    "note",
    "text",
    "choices",
    "variant",
    "drawn",
    "key",
)
UNBLIND_COLUMNS = ("judge", "confidence", "reviewers", "stance", "sentence", "learnt")
LAST_COLUMNS = ("denied",)
KEY_MARKS: dict[Said | None, str] = {"yes": "1", "no": "0", "denied": "d", None: ""}
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@dataclass(frozen=True)
class Key:
    """What a row is about, and how that stood when it was exported.

    `human` is the label as it went out, and `seen` the log's last entry on the response, or 0.
    """

    response: str
    revision: str
    name_mark: str
    human: str
    seen: int

    @classmethod
    def parse(cls, cell: str) -> "Key":
        response, revision, mark, human, seen = [*cell.split("/"), "", "", "", ""][:5]
        entry = int(seen) if seen.isdecimal() and len(seen) < 20 else 0
        return cls(response, revision, mark, human, entry)

    def __str__(self) -> str:
        key = f"{self.response}/{self.revision}/{self.name_mark}/{self.human}"
        return f"{key}/{self.seen}" if self.seen else key


def name_mark(name: str) -> str:
    """Part of a row's key. It tells a concept renamed since from a row that was mixed up."""
    return digest(name.strip())[:4]


def notes_cell(notes: Mapping[str, str]) -> str:
    return " | ".join(f"{reviewer}: {note}" for reviewer, note in notes.items())


def same_words(one: object, other: object) -> bool:
    """Saving a sheet can change the line ends and spaces in a cell."""
    return str(one).split() == str(other).split()


def cells_of(row: Row) -> dict[str, str]:
    return {
        name.strip().lower(): _unescaped("" if cell is None else str(cell)).strip()
        for name, cell in row.cells.items()
    }


def has_label(cells: Mapping[str, str]) -> bool:
    return bool(cells.get("human") or cells.get("denied"))


def _unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA_STARTS) else cell
