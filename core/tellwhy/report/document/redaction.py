"""Leaving private text out of a report."""

from collections import defaultdict

from tellwhy.models.spec import short_name

WITHHELD = "(left out)"


class Redactor:
    """Whatever comes from a question or a response passes through it on its way to the report.

    Names of concepts and patterns count too, since they often quote the question.
    """

    def __init__(self, drawn: bool) -> None:
        self.drawn = drawn
        self._numbers: dict[str, dict[str, int]] = defaultdict(dict)

    def text(self, text: str, instead: str = WITHHELD) -> str:
        return instead if self.drawn and text else text

    def name(self, kind: str, name: str) -> str:
        """The same number for the same name, so that a reader can still follow it."""
        numbers = self._numbers[kind]
        number = numbers.setdefault(name.casefold(), len(numbers) + 1)
        return f"{kind} {number}" if self.drawn else name

    def model(self, name: str) -> str:
        """A path or an address can tell whose machine it is."""
        return short_name(name) if self.drawn else name
