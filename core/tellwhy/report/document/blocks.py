"""What a report is made of. The template has a macro for each kind of block."""

import base64
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from tellwhy.faithfulness.editing.diff import Diff
from tellwhy.report.document.figures import Picture


@dataclass(frozen=True)
class Text:
    text: str
    role: Literal["plain", "lead", "small", "warning", "heading"] = "plain"


@dataclass(frozen=True)
class Items:
    """With a `title`, it is folded away on screen."""

    lines: Sequence[str]
    title: str = ""


@dataclass(frozen=True)
class Score:
    value: str
    interval: str
    meaning: str


@dataclass(frozen=True)
class Grid:
    name: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    title: str = ""


@dataclass(frozen=True)
class Plate:
    name: str
    picture: Picture
    caption: str

    @property
    def source(self) -> str:
        return (
            f"data:image/svg+xml;base64,{base64.b64encode(self.picture.saved_as('svg')).decode()}"
        )


@dataclass(frozen=True)
class Option:
    text: str
    share: float


@dataclass(frozen=True)
class Evidence:
    """A finding. `answers` has each choice as written, and as edited."""

    label: str
    sentence: str
    caveats: str
    decided: Sequence[str]
    diff: Diff | None
    answers: Sequence[tuple[Option, Option]]
    explanation: str


@dataclass(frozen=True)
class Listing:
    title: str
    text: str


Block = Text | Items | Score | Grid | Plate | Evidence | Listing


@dataclass(frozen=True)
class Section:
    """`summary` is its line on the first page, and `caveat` the gravest warning about that."""

    title: str
    summary: str
    blocks: Sequence[Block] = field(default_factory=list)
    caveat: str = ""


def warned(warnings: Iterable[str]) -> Iterator[Text]:
    return (Text(warning, "warning") for warning in warnings)
