"""How a user asks for a file to be read, the same for the command line and the window."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral

from tellwhy.datasets.answer_key import ANSWER_FORMS, AnswerForm
from tellwhy.datasets.limits import MAX_CHOICES
from tellwhy.errors import TellwhyError
from tellwhy.settings.declaring import AT_MOST, Limit

SAMPLE = AT_MOST
SAMPLE_SEED = Limit(-(2**128), 2**128)  # it is only hashed, so it need not fit in 64 bits
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "none": "\0", r"\t": "\t"}
PLACEHOLDER = re.compile(r"\{([^{}]*[^{}\s,][^{}]*)\}")


@dataclass(frozen=True)
class ReadingOptions:
    """Each is a flag of `add`, but for `shape`, which the window may choose from `SHAPES`."""

    mapping: Mapping[str, str] = field(default_factory=dict)
    shape: str | None = None
    choices: Sequence[str] = ()
    template: str | None = None
    answer_form: AnswerForm | None = None
    label_order: Sequence[str] = ()
    shuffle: bool = False
    part: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header: bool | None = None
    sample: int | None = None
    stratify: Sequence[str] = ()
    seed: int = 0

    @property
    def for_table(self) -> "ReadingOptions":
        """Only those that bear on a file's rows and columns."""
        names = ("part", "encoding", "separator", "header")
        return ReadingOptions(**{name: getattr(self, name) for name in names})

    def validate(self) -> None:
        sample, seed, separator = self.sample, self.seed, self.separator
        if sample is not None and not (isinstance(sample, Integral) and SAMPLE.allows(sample)):
            raise SAMPLE.error("sample")
        if isinstance(seed, int | float) and not SAMPLE_SEED.allows(seed):
            raise SAMPLE_SEED.error("seed")
        if self.stratify and sample is None:
            raise TellwhyError("--stratify shapes a sample. Add --sample N.")
        if self.answer_form not in (None, *ANSWER_FORMS):
            raise TellwhyError(f"--answer-form is one of {', '.join(ANSWER_FORMS)}.")
        if separator not in (None, *SEPARATORS) and not re.fullmatch(r'[^"\w\r\n]', str(separator)):
            raise TellwhyError("The separator is one character, or tab, or none for one column.")
        distinct = {choice.casefold() for choice in self.choices} - {""}
        if self.choices and not 2 <= len(distinct) == len(self.choices) <= MAX_CHOICES:
            raise TellwhyError(
                f"Give 2 to {MAX_CHOICES} different choices with commas between them, as in Yes,No."
            )
        if self.template and not PLACEHOLDER.search(self.template):
            raise TellwhyError('The template must name a column in braces, as in "{name} asks".')
