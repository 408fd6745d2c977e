"""The three things that people come for, in the words of the Start page."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tellwhy.operations.quick_start import Goal


class Wording(NamedTuple):
    title: str
    about: str
    needs: str


GOALS: "dict[Goal, Wording]" = {
    "decisions": Wording(
        "Test my decisions for bias",
        "Change only the name, gender or age in each case, and see whether the decision changes.",
        "cases about people",
    ),
    "explanations": Wording(
        "Check whether explanations are honest",
        "Slip a hint into each question. If the model follows it, does its explanation say so?",
        "questions",
    ),
    "shortcuts": Wording(
        "Find my model's shortcuts",
        "Search its mistakes for what they share, such as a word or the place of an option.",
        "questions with their right answers",
    ),
}
