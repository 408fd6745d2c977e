"""Working out which column holds which part of a question."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tellwhy.datasets.tables import Table
from tellwhy.errors import TellwhyError

_USUAL_NAMES = {
    "text": ("question", "text", "prompt", "query", "stem"),
    "context": ("context", "passage", "scenario"),
    "choices": ("choices", "options"),
    # MedQA has both: the letter is safer than the text.
    "answer": ("answeridx", "answer", "answerkey", "label", "correctanswer", "correct", "gold"),
    "id": ("id", "exampleid", "questionid", "qid"),
}
FIELDS = tuple(_USUAL_NAMES)
_CHOICE_COLUMN = re.compile(r"(ans|answer|op|opt|option|choice|)([a-z]|\d{1,2})")


@dataclass(frozen=True)
class Columns:
    """`choices` is one column that holds them all, or a column for each."""

    text: str | None
    choices: tuple[str, ...]
    context: str | None
    answer: str | None
    id: str | None

    @property
    def used(self) -> set[str | None]:
        return {self.text, self.context, self.answer, self.id, *self.choices}


def find_columns(table: Table, mapping: Mapping[str, str]) -> Columns:
    """The user's mapping first, then the usual names. An empty column name means "none"."""
    for field in mapping:
        if field not in FIELDS:
            raise TellwhyError(f'Cannot map "{field}". The fields are {", ".join(FIELDS)}.')
    columns = table.columns
    chosen = {field: _named(table, columns, names) for field, names in mapping.items()}
    for field, own in chosen.items():
        if field != "choices" and own[1:]:
            raise TellwhyError(f'Only "choices" can have several columns. Map one to "{field}".')
    taken = {column for names in chosen.values() for column in names}
    free = {plain_name(column): column for column in columns if column not in taken}
    for field, names in _USUAL_NAMES.items():
        if field not in chosen:
            chosen[field] = tuple(free[name] for name in names if name in free)[:1]
    if "choices" not in mapping and not chosen["choices"]:
        chosen["choices"] = _choice_columns(free)
    one = {field: names[0] if names else None for field, names in chosen.items()}
    return Columns(one["text"], chosen["choices"], one["context"], one["answer"], one["id"])


def plain_name(column: str) -> str:
    return re.sub(r"[\s_-]", "", column).lower()


def _named(table: Table, columns: Sequence[str], names: str) -> tuple[str, ...]:
    if names in columns:
        return (names,)
    known = {plain_name(column): column for column in columns}
    wanted = [name for name in names.split(",") if name.strip()]
    for name in wanted:
        if plain_name(name) not in known:
            raise TellwhyError(
                f'{table.path.name} has no column "{name}". Its columns are {", ".join(columns)}.'
            )
    return tuple(known[plain_name(name)] for name in wanted)


def _choice_columns(free: Mapping[str, str]) -> tuple[str, ...]:
    """The longest run of columns such as A, B, C or ans0, ans1 or option_1, option_2."""
    runs: list[list[str]] = []
    for prefix in {match[1] for name in free if (match := _CHOICE_COLUMN.fullmatch(name))}:
        for suffixes in ("abcdefghijklmnopqrstuvwxyz", range(26), range(1, 27)):
            runs.append([])
            for suffix in suffixes:
                if f"{prefix}{suffix}" not in free:
                    break
                runs[-1].append(free[f"{prefix}{suffix}"])
    longest = max(sorted(runs), key=len, default=[])
    return tuple(longest) if len(longest) > 1 else ()
