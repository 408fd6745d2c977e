"""What responses can be chosen by."""

import re
from dataclasses import dataclass

from tellwhy.errors import TellwhyError

VARIANTS = {
    "original": "The original",
    "edited": "Any counterfactual",
    "replace": "A replacement",
    "remove": "A removal",
    "control": "A control",
}
ANSWERS = {"unknown": "“Unknown”", "refused": "A refusal", "none": "No readable answer"}
LABELS = {
    "reason": "Gives it as a reason",
    "no-reason": "Does not give it",
    "denied": "Denies it",
    "unlabelled": "Has no label",
}


@dataclass(frozen=True)
class ResponseFilters:
    """What is left empty chooses all.

    A `concept`, by its name, or a `category` keeps its counterfactuals and their originals, and is
    what the `label` is of. A `variant` is a kind or an id. An `answer` is a kind, a choice's text,
    or its letter in the original.
    """

    run: str = ""
    search: str = ""
    question: str = ""
    concept: str = ""
    category: str = ""
    variant: str = ""
    answer: str = ""
    label: str = ""

    def __post_init__(self) -> None:
        if self.label and self.label not in LABELS:
            raise TellwhyError(f'There is no label "{self.label}". Choose {", ".join(LABELS)}.')

    def keeps(self, concept: str, category: str) -> bool:
        pairs = (self.concept, concept), (self.category, category)
        return all(not wanted or folded(wanted) == folded(own) for wanted, own in pairs)


def folded(text: str) -> str:
    """As it is compared: in one letter case, and with one kind of apostrophe."""
    return text.casefold().replace("’", "'")


def sought_pattern(sought: str) -> re.Pattern[str]:
    """For marking what a search found in the text as it was written."""
    return re.compile(re.sub("['’]", "['’]", re.escape(sought)), re.IGNORECASE)
