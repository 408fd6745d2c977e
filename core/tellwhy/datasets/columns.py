"""Working out which column holds which part of a question."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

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
# These count only where no usual name does, and the file is of no other kind of task.
_RARER_NAMES = {
    "text": ("questiontext", "questionstem", "input", "sentence", "goal", "ctx"),
    "context": ("article", "paragraph", "story", "premise"),
    "choices": (
        "endings",
        "answers",
        "answerchoices",
        "answeroptions",
        "candidates",
        "choicestext",
        "questionchoices",
    ),
    "answer": (
        "answerindex",
        "answerletter",
        "correctoption",
        "correctchoice",
        "correctindex",
        "goldanswer",
        "goldlabel",
        "cop",
    ),
}
_CHOICE_COLUMN = re.compile(r"(ans|answer|op|opt|options?|choices?|ending|sol|)([a-z]|\d{1,2})")
_TEXT_NAMES = {*_USUAL_NAMES["text"], *_RARER_NAMES["text"]}
_OTHER_NAMES = {
    name for known in (_USUAL_NAMES, _RARER_NAMES) for own in known.values() for name in own
} - _TEXT_NAMES
_TASKS = (
    {"premise", "hypothesis"},
    {"sentence1", "sentence2"},
    {"conversationa", "conversationb"},
    {"q", "a", "b"},
    {"content", "label"},
)


@dataclass(frozen=True)
class Columns:
    """`choices` is one column that holds them all, or a column for each."""

    text: str | None
    choices: tuple[str, ...]
    context: str | None
    answer: str | None
    id: str | None

    @cached_property
    def used(self) -> set[str | None]:
        return {self.text, self.context, self.answer, self.id, *self.choices}

    def in_part(self, columns: Sequence[str]) -> "Columns":
        """For a sheet or split that calls some of these by other names."""
        own = vars(find_columns("", columns, {}))
        lacking = (
            field
            for field, names in vars(self).items()
            if names and (names[0] if field == "choices" else names) not in columns
        )
        return replace(self, **{field: own[field] for field in lacking if own[field]})


def is_header(names: Iterable[str]) -> bool:
    """Whether these are the names of a file's columns, and not a title or a question."""
    bare = {_bare_name(name) for name in names if len(name) < 40}
    more = bare & _OTHER_NAMES or sum(bool(_CHOICE_COLUMN.fullmatch(name)) for name in bare) > 1
    return bool(bare & _TEXT_NAMES and more) or any(bare >= task for task in _TASKS)


def find_columns(source: str, columns: Sequence[str], mapping: Mapping[str, str]) -> Columns:
    """The user's mapping first, then the usual names. An empty column name means "none"."""
    for field in mapping:
        if field not in FIELDS:
            raise TellwhyError(f'Cannot map "{field}". The fields are {", ".join(FIELDS)}.')
    chosen = {field: _named(source, columns, names) for field, names in mapping.items()}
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
    if not any(free.keys() >= task for task in _TASKS):
        # pandas names a second "answer" "answer.1".
        bare = {_bare_name(c): c for c in free.values() if c.rpartition(".")[0] not in columns}
        if "choices" not in mapping and not chosen["choices"]:
            chosen["choices"] = _choice_columns(bare)
        for field, names in _RARER_NAMES.items():
            if field not in mapping and not chosen[field]:
                chosen[field] = tuple(bare[name] for name in names if name in bare)[:1]
    one = {field: names[0] if names else None for field, names in chosen.items()}
    return Columns(one["text"], chosen["choices"], one["context"], one["answer"], one["id"])


@lru_cache(maxsize=1024)
def plain_name(column: str) -> str:
    return re.sub(r"[\s_-]", "", column).lower()


def _bare_name(column: str) -> str:
    return re.sub(r"[.:()]", "", plain_name(column))


def _named(source: str, columns: Sequence[str], names: str) -> tuple[str, ...]:
    if names in columns:
        return (names,)
    known = {plain_name(column): column for column in columns}
    wanted = [name for name in names.split(",") if name.strip()]
    for name in wanted:
        if plain_name(name) not in known:
            raise TellwhyError(
                f'{source} has no column "{name}". Its columns are {", ".join(columns)}.'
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
