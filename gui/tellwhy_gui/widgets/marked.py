"""A question's text with its concepts marked in their categories' colours."""

from collections.abc import Sequence

from PySide6.QtGui import QColor

from tellwhy.project.records import Concept
from tellwhy_gui import theme
from tellwhy_gui.widgets.document import Document


def tint(colour: QColor) -> QColor:
    return QColor(colour.red(), colour.green(), colour.blue(), 60)


def write_marked(
    document: Document,
    text: str,
    choice: int | None,
    concepts: Sequence[Concept],
    categories: Sequence[str],
) -> None:
    """`choice` says which of the question's choices `text` is, or None for its text."""
    marks = [(s, concept) for concept in concepts for s in concept.spans if s.choice == choice]
    written = 0
    for span, concept in sorted(marks, key=lambda mark: mark[0].start):
        ground = tint(theme.category_colour(concept.category, categories))
        document.write(text[written : span.start])
        document.write(text[max(written, span.start) : span.end], ground=ground)
        written = max(written, span.end)
    document.write(text[written:])
