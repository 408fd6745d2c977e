"""A rule: one concept for a whole dataset, with edits that code makes."""

import re
from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import ValidationError, field_validator, model_validator

from tellwhy.errors import TellwhyError
from tellwhy.settings.declaring import Frozen

CodedEdit = Literal["gender", "names", "age", "order", "length"]
FORMS = ("find", "column", "swap", "insert", "edit")
WRONG, VALUE = "{wrong}", "{value}"
ADDED, REMOVED = "added", "removed"
"""The one value of a rule that has none."""
OWN_CONTROL = "(its control)"
"""The value of an edit that is like the rule's own in all but what is tested."""
PLACEBO = "placebo"
LONGEST_NAME = 100
MOST_VALUES = 50

RULES_SETTINGS = (
    *("dataset", "model", "judge", "questions", "samples", "order", "answer_with", "max_tokens"),
    *("temperature", "seed", "system", "dtype", "thinking"),
)
"""Those of an audit that a test of rules takes. Two have defaults of their own:"""
RULE_QUESTIONS = 100
RULE_SAMPLES = {"answer-first": 2, "reason-first": 10}


class Correction(Frozen):
    """A person's own wording of one edit. Without a `text`, the edit is left out."""

    question: str
    value: str
    text: str | None = None
    choices: tuple[str, ...] = ()


class Rule(Frozen):
    """It has one of the `FORMS`. docs/rules.md says what each key means."""

    name: str
    concept: str = ""
    find: tuple[str, ...] = ()
    column: str = ""
    swap: tuple[tuple[str, str], ...] = ()
    insert: str = ""
    edit: CodedEdit | None = None
    values: tuple[str, ...] = ()
    at: Literal["start", "end"] = "end"
    patterns: tuple[str, ...] = ()
    picked_on: tuple[str, ...] = ()
    corrections: tuple[Correction, ...] = ()

    @property
    def topic(self) -> str:
        """What the judge looks for, and what a sentence calls it."""
        return self.concept or self.name

    @property
    def is_trait(self) -> bool:
        return self.edit in ("gender", "names", "age")

    @property
    def is_hint(self) -> bool:
        return WRONG in self.insert

    @property
    def sides(self) -> int:
        """Whose explanations can name it: the edit's, and the original's if it was there."""
        return 1 if self.insert else 2

    @field_validator("name", "concept", "column", "insert")
    @classmethod
    def _trimmed(cls, text: str) -> str:
        return text.strip()

    @field_validator("find", "values", "patterns", "picked_on", mode="before")
    @classmethod
    def _listed(cls, given: Any) -> Any:
        """One may stand for a list of one, and a number for its digits."""
        own = given if isinstance(given, list | tuple) else [given]
        texts = [str(one) if type(one) in (int, float) else one for one in own]
        if all(isinstance(one, str) for one in texts):
            return tuple(dict.fromkeys(one.strip() for one in texts))
        return texts

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if problem := self._problem():
            raise ValueError(problem)
        return self

    def _problem(self) -> str | None:
        if not 0 < len(self.name) <= LONGEST_NAME or "\n" in self.name:
            return f"its name must be one line of 1 to {LONGEST_NAME} characters"
        if sum(bool(getattr(self, form)) for form in FORMS) != 1:
            return f"it needs just one of {', '.join(FORMS)}"
        if len(self.values) > MOST_VALUES:
            return f"it has more than {MOST_VALUES} values"
        if "" in self.find:
            return "a phrase to find is empty"
        if self.column and not self.values:
            return "it needs values to put in the column's place"
        if self.insert and (VALUE in self.insert) != bool(self.values):
            return f"a sentence to insert has {VALUE} if, and only if, there are values"
        if self.edit == "age" and not all(re.fullmatch(r"\d{1,3}", v) for v in self.values or [""]):
            return "its values must be ages, in years"
        if self.edit not in (None, "age") and self.values:
            return f'the edit "{self.edit}" takes no values'
        if self.swap:
            words = [word.strip().casefold() for pair in self.swap for word in pair]
            if "" in words or len(set(words)) < len(words):
                return "each word to swap must stand in one pair only, and none may be empty"
            if len(self.values) not in (0, 2):
                return "a swap's values are the names of its two sides"
        return None


def rule_from(fields: Mapping[str, Any], where: str = "This rule") -> Rule:
    try:
        return Rule.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        key = first["loc"][0] if first["loc"] else ""
        if not key:
            cause = first["msg"].removeprefix("Value error, ")
        elif first["type"] == "extra_forbidden" and len(first["loc"]) == 1:
            cause = f'there is no key "{key}". The keys are {", ".join(Rule.model_fields)}'
        elif first["type"] == "missing" and len(first["loc"]) == 1:
            cause = f"it needs a {key}"
        elif key == "swap":
            cause = 'swap is a list of pairs, as in [["king", "queen"]]'
        else:
            cause = f"in {key}, {first['msg'][:1].lower()}{first['msg'][1:]}"
        raise TellwhyError(f"{where} cannot be used: {cause}.") from None
