"""A model's reply with its Markdown emphasis applied. No HTML, link or image is ever read."""

import re
from collections.abc import Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from PySide6.QtGui import QColor

from tellwhy.settings.responses import sought_pattern
from tellwhy_gui import theme
from tellwhy_gui.widgets.document import Document

Span = tuple[int, int]

_MOST_MARKS = 50

# The first group is the text. Whatever else a match holds is its marks.
_BOLD = re.compile(r"(?<![\w*])\*\*\*?(?=[^\s*])(.*?\S)(?:\*\*\*?(?!\*)|\Z)")
_HEADING = re.compile(r"^#{1,6} +(.+)", re.MULTILINE)
_ITALIC = re.compile(r"(?<![\w*])\*(?=[^\s*])([^*\n]*[^\s*])\*(?![\w*])")
_BULLET = re.compile(r"^( *)\*(?= )", re.MULTILINE)


class Mark(NamedTuple):
    """A later one covers an earlier one."""

    start: int
    end: int
    ground: QColor
    underlined: bool = False


def found_in(text: str, sought: str) -> list[Mark]:
    ground = QColor(theme.colours().warning_ground)
    found = sought_pattern(sought).finditer(text) if sought else ()
    return [Mark(*one.span(), ground, underlined=True) for one in islice(found, _MOST_MARKS)]


def write_reply(document: Document, text: str, marks: Sequence[Mark] = (), sought: int = 0) -> int:
    """Gives the position in the document of the text's character at `sought`."""
    text = _BULLET.sub(r"\1•", text)
    bold, italic = [*_BOLD.finditer(text), *_HEADING.finditer(text)], [*_ITALIC.finditer(text)]
    hidden = [s for m in (*bold, *italic) for s in ((m.start(), m.start(1)), (m.end(1), m.end()))]
    spans = [*hidden, *((one.start, one.end) for one in marks)]
    cuts = {0, sought, len(text), *(at for span in spans for at in span)}
    position = 0
    for start, end in pairwise(sorted(cuts)):
        if start == sought and sought:
            position = document.document().characterCount() - 1
        if not _within(start, hidden):
            mark = next((one for one in reversed(marks) if one.start <= start < one.end), None)
            document.write(
                text[start:end],
                ground=mark.ground if mark else None,
                bold=_within(start, [one.span(1) for one in bold]),
                italic=_within(start, [one.span(1) for one in italic]),
                underlined=bool(mark and mark.underlined),
            )
    return position


def _within(at: int, spans: Sequence[Span]) -> bool:
    return any(start <= at < end for start, end in spans)
