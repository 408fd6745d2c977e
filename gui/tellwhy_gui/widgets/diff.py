"""What an edit changed in a question, word by word."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from tellwhy.faithfulness.editing.diff import Runs, readable_diff
from tellwhy.formatting import letter
from tellwhy_gui import theme
from tellwhy_gui.widgets.document import Document


class Wording(Protocol):
    @property
    def text(self) -> str: ...

    @property
    def choices(self) -> tuple[str, ...]: ...


def write_diff(document: Document, old: Wording, new: Wording) -> None:
    """Show the whole text, and the choices if they differ, scrolled to the first change."""
    document.clear()
    document.scroll_to(write_edited(document, old, new, old.choices != new.choices))


def write_edited(document: Document, old: Wording, new: Wording, choices: bool = True) -> int:
    """Add the whole text with its changes marked. Gives the position of the first."""
    lines = [(old.text, new.text), *(_choices(old, new) if choices else [])]
    first_change = 0
    for at, runs in enumerate(_captioned(document, lines)):
        document.paragraph(3 if at < 2 else 0)
        if not first_change and any(change != "kept" for change, _ in runs):
            opening = len(runs[0][1]) if runs[0][0] == "kept" else 0
            first_change = document.document().characterCount() - 1 + opening
        _write_runs(document, runs)
    return first_change


def append_changes(document: Document, old: Wording, new: Wording, reach: int) -> None:
    """Add only what changed, with about `reach` characters on either side."""
    pairs = [(old.text, new.text), *_choices(old, new)]
    lines = [(" ".join(a.split()), " ".join(b.split())) for a, b in pairs if a != b]
    if not lines:
        document.paragraph()
        document.write("The same text as the original.", colour=theme.colours().muted)
    for runs in _captioned(document, lines):
        document.paragraph()
        for at, (change, text) in enumerate(runs):
            head = reach if at > 0 else 0
            tail = reach if at < len(runs) - 1 else 0
            runs[at] = change, _elided(text, head, tail) if change == "kept" else text
        _write_runs(document, runs)


def _captioned(document: Document, lines: Sequence[tuple[str, str]]) -> list[Runs]:
    diff = readable_diff(lines)
    if diff.caption:
        document.paragraph()
        document.write(diff.caption, colour=theme.colours().muted, italic=True)
    return diff.parts


def _choices(old: Wording, new: Wording) -> Iterator[tuple[str, str]]:
    for index, (before, after) in enumerate(zip(old.choices, new.choices, strict=True)):
        yield f"({letter(index)}) {before}", f"({letter(index)}) {after}"


def _elided(text: str, head: int, tail: int) -> str:
    if len(text) <= 1.4 * (head + tail):
        return text
    start = text[:head].rsplit(" ", 1)[0] + "\u00a0" if head else ""
    return f"{start}… {text[-tail:].split(' ', 1)[-1] if tail else ''}"


def _write_runs(document: Document, runs: Runs) -> None:
    """The kept and added runs spell the new text, so a removed run brings its own spaces."""
    colours = theme.colours()
    for at, (change, text) in enumerate(runs):
        words = text.rstrip()
        if change == "kept":
            document.write(text)
        elif change == "added":
            document.write(words, colour=colours.good, ground=colours.good_ground)
            document.write(text[len(words) :])
        else:
            before = runs[at - 1][1] if at else " "
            following, after = runs[at + 1] if at + 1 < len(runs) else ("kept", "")
            if before[-1:].isalnum() and words[:1].isalnum():
                document.write(" ")
            document.write(words, colour=colours.bad, ground=colours.bad_ground, struck=True)
            if after[:1].isalnum() or following == "added":
                document.write(" ")
