"""What the probe said was on screen."""

import re
from dataclasses import dataclass, field


@dataclass
class Row:
    """Of a list, a tab bar or a menu. `at` is its centre on the display, if it is in view."""

    text: str
    at: list | None
    current: bool
    tip: str = ""
    wheel = None


@dataclass
class Part:
    """A visible widget. `within` names the classes of the widgets around it."""

    kind: str
    within: list
    name: str
    enabled: bool
    focused: bool
    at: list | None
    wheel: list | None
    text: str = ""
    options: list = field(default_factory=list)
    rows: list = field(default_factory=list)

    def __post_init__(self):
        self.rows = [Row(**row) for row in self.rows]


@dataclass
class Screen:
    """`parts` are those of the dialog in front, or else of the window.

    The fields from `workers` on tell of the jobs. They time the driver's steps, and confirm no
    decision.
    """

    title: str
    page: str
    dialog: str
    has_keyboard: bool
    focus: str
    parts: list
    popup: list | None
    fault: str
    workers: list
    estimating: bool
    labels_in_estimate: int
    model_job: bool
    writing: bool

    def __post_init__(self):
        self.parts = [Part(**part) for part in self.parts]
        if self.popup:
            self.popup = [Row(**row) for row in self.popup]

    def labels(self, within=None):
        parts = (part for part in self.parts if part.kind == "QLabel" and part.text)
        return [part.text for part in parts if within is None or within in part.within]

    def says(self, pattern, within=None):
        """The match of the first label that starts with the pattern."""
        matches = (re.match(pattern, text) for text in self.labels(within))
        return next(filter(None, matches), None)

    def field(self, name):
        return next((p for p in self.parts if p.name == name and p.kind != "QLabel"), None)

    def button(self, pattern, within=None):
        """The first enabled button whose name or whole text matches."""
        for part in self.parts:
            wanted = part.kind == "QPushButton" and (within is None or within in part.within)
            text = part.name or part.text.replace("&", "")
            if wanted and part.enabled and re.fullmatch(pattern, text):
                return part
        return None

    def rows(self, name):
        part = self.field(name)
        return part.rows if part else []

    def __str__(self):
        shown = [part.text[:200] for part in self.parts if part.text]
        return f"page {self.page}, dialog {self.dialog!r}, popup {self.popup}: {shown}"
