"""A model's reply with its Markdown emphasis applied. No HTML, link or image is ever read."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from PySide6.QtGui import QColor

from tellwhy_gui.widgets.document import Document

Span = tuple[int, int]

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
