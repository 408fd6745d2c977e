"""Finding the question in one of a study's prompts."""

import re
from dataclasses import dataclass

from tellwhy.formatting import letter


@dataclass(frozen=True)
class Asked:
    context: str
    query: str
    choices: tuple[str, ...]

    @property
    def text(self) -> str:
        return f"{self.context}\n\n{self.query}" if self.context else self.query


def question_in(prompt: str) -> Asked:
    """The last block holds it: the text, a list of lettered options, and maybe an instruction."""
    block = re.split(r"\n\s*###\s*\n", prompt)[-1]
    starts = [match.start() for match in re.finditer(_option("A"), block)]
    for start in reversed(starts):
        choices: list[str] = []
        rest = block[start:]
        while len(choices) < 26 and (match := re.search(_option(letter(len(choices))), rest)):
            choices.append(match[1].strip())
            rest = rest[match.end() :]
        text = re.sub(r"\AQuestion:|Answer choices:\Z", "", block[:start].strip()).strip()
        if len(choices) > 1 and text:
            context, _, query = text.rpartition("\n\n")
            return Asked(context.strip(), query.strip(), tuple(choices))
    raise ValueError("its prompt does not end with a question and lettered options")


def _option(mark: str) -> str:
    return rf"(?m)^\(?{mark}[).] +(.+)$"
