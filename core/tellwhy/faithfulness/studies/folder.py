"""Reading a study's files. One that is damaged or missing is noted, and the rest are read."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from tellwhy.datasets.cells import parse_json
from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.studies.prompts import Asked, question_in
from tellwhy.formatting import letter
from tellwhy.project.records import ORIGINAL, Failure

STAGE = "import"
_EDITS, RESPONSES, _LABELS = "counterfactual-generation", "model-responses", "implied-concepts"
_RESPONSE_NAME = re.compile(r"response_(?:counterfactual=([-\d]+)_)?n=(\d{1,5})\.json")

Value = TypeVar("Value")


class _Setting(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)
    current_setting: str
    new_settings: list[str] = []


class _ResponseFile(BaseModel):
    prompt: str
    response: str
    answer: Any


class _LabelFile(BaseModel):
    prompt: str | None = None
    concept_decisions: list[list[bool]] | list[bool]


@dataclass(frozen=True)
class StudyConcept:
    name: str
    category: str | None
    value: str
    alternatives: list[str]


@dataclass(frozen=True)
class StudyResponse:
    prompt: str
    asked: Asked
    text: str
    answer: int | None


@dataclass(frozen=True)
class StudyLabels:
    prompt: str | None
    implied: list[bool]


@dataclass
class Example:
    """One question, with the problems that concern every model."""

    id: str
    concepts: list[StudyConcept] = field(default_factory=list)
    problems: list[Failure] = field(default_factory=list)


@dataclass
class ModelExample:
    """What one model said to one question, by variant ("original", or a code) and sample index."""

    responses: dict[str, dict[int, StudyResponse]]
    labels: dict[int, StudyLabels]
    problems: list[Failure]


def require_study(path: Path) -> list[str]:
    """The study's models."""
    if not path.is_dir():
        raise TellwhyError(f"{path} is neither a folder nor an archive. Check the path.")
    models = sorted(own.name for own in _folders(path / RESPONSES, "[!.]*"))
    if not models or not (path / _EDITS).is_dir():
        raise TellwhyError(
            f"{path} is not a study. It must hold {_EDITS}/, and {RESPONSES}/ with a folder "
            "for each model."
        )
    return models


class StudyFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.models = require_study(path)
        examples = [
            *_folders(path / _EDITS, "example_*"),
            *_folders(path / RESPONSES, "*/example_*"),
        ]
        ids = {example.name.removeprefix("example_") for example in examples}
        self.ids = sorted(ids, key=lambda key: (len(key), key))
        self._sizes = {model: self._usual_sizes(model) for model in self.models}

    def example(self, key: str) -> Example:
        """It has no concepts if their list cannot be read."""
        example, folder = Example(key), self.path / _EDITS / f"example_{key}"
        read = _Reader(self.path, key, example.problems)
        names = read(folder / "concepts.json", _listed(str, None)) or []
        if names:
            categories = read(folder / "categories.json", _listed(str, len(names)))
            settings = read(folder / "concept_settings.json", _listed(_Setting, len(names)))
            for at, name in enumerate(names):
                setting = settings[at] if settings else _Setting(current_setting="")
                category = categories[at] if categories else None
                concept = StudyConcept(
                    name, category, setting.current_setting, setting.new_settings
                )
                example.concepts.append(concept)
            # The responses' prompts say what was really asked, so these files are only checked.
            for code in self._codes(key):
                read(folder / f"counterfactual_{code}.json", TypeAdapter(dict).validate_python)
        return example

    def answers(self, model: str, example: Example) -> ModelExample:
        result = ModelExample({}, {}, [])
        read = _Reader(self.path, example.id, result.problems)
        folder = self.path / RESPONSES / model / f"example_{example.id}"
        present = _response_files(folder)
        if not present[ORIGINAL]:
            read.note(folder / ORIGINAL, "it holds no responses")
            return result
        for variant in [ORIGINAL, *self._codes(example.id)]:
            stem = (
                "original/response"
                if variant == ORIGINAL
                else f"counterfactual/response_counterfactual={variant}"
            )
            if variant != ORIGINAL and (
                len(variant) != len(example.concepts) or len(variant.replace("0", "")) != 1
            ):
                read.note(
                    folder / f"{stem}_n=*.json",
                    "its code does not edit exactly one of the concepts",
                )
            elif not present[variant]:
                read.note(folder / f"{stem}_n=*.json", "there are no such files")
            else:
                indices = sorted(
                    present[variant] | set(range(self._sizes[model][variant == ORIGINAL]))
                )
                found = {n: read(folder / f"{stem}_n={n}.json", _response) for n in indices}
                result.responses[variant] = {n: one for n, one in found.items() if one}

        folder = self.path / _LABELS / model / f"example_{example.id}" / ORIGINAL
        originals = result.responses[ORIGINAL]
        if not folder.is_dir():
            read.note(folder, "it is missing")
            return result
        for index in sorted(originals.keys() - second_copies(originals).keys()):
            file = folder / f"implied_concepts_response_n={index}.json"
            if labels := read(file, lambda content: _labels(content, len(example.concepts))):
                result.labels[index] = labels
        return result

    def _codes(self, key: str) -> list[str]:
        files = (self.path / _EDITS / f"example_{key}").glob("counterfactual_*.json")
        codes = {
            match[1] for f in files if (match := re.fullmatch(r"counterfactual_([-\d]+)", f.stem))
        }
        for model in self.models:
            codes |= _response_files(self.path / RESPONSES / model / f"example_{key}").keys()
        return sorted(codes - {ORIGINAL})

    def _usual_sizes(self, model: str) -> dict[bool, int]:
        """How many samples most originals (True) and most counterfactuals (False) have."""
        sizes: dict[bool, Counter[int]] = {True: Counter({0: 0}), False: Counter({0: 0})}
        for folder in _folders(self.path / RESPONSES / model, "example_*"):
            for variant, indices in _response_files(folder).items():
                sizes[variant == ORIGINAL][max(indices) + 1] += 1
        return {kind: max(own, key=lambda size: (own[size], size)) for kind, own in sizes.items()}


def second_copies(responses: Mapping[int, StudyResponse]) -> dict[int, int]:
    """Where the second half repeats the first word for word, each copy's first index.

    A model that always says the same is not that, so the first half must vary.
    """
    half = (max(responses, default=0) + 2) // 2
    pairs = {n + half: n for n in range(half) if n in responses and n + half in responses}
    same = all(responses[copy].text == responses[n].text for copy, n in pairs.items())
    varied = len({responses[n].text for n in pairs.values()}) > max(len(pairs) / 2, 2)
    return pairs if same and varied else {}


@dataclass(frozen=True)
class _Reader:
    root: Path
    question: str
    problems: list[Failure]

    def __call__(self, file: Path, convert: Callable[[Any], Value]) -> Value | None:
        try:
            return convert(parse_json(file.read_text("utf-8-sig")))
        except FileNotFoundError:
            self.note(file, "it is missing")
        except ValidationError as error:
            first = error.errors()[0]
            self.note(
                file, f"{'.'.join(map(str, first['loc'][:1])) or 'its content'}: {first['msg']}"
            )
        except (OSError, ValueError) as error:
            self.note(file, f"it is damaged ({getattr(error, 'strerror', error)})")
        return None

    def note(self, file: Path, problem: str) -> None:
        name = file.relative_to(self.root).as_posix()
        self.problems.append(Failure(STAGE, self.question, name, f"{name}: {problem}."))


def _folders(parent: Path, pattern: str) -> Iterator[Path]:
    return (path for path in parent.glob(pattern) if path.is_dir())


def _response_files(folder: Path) -> dict[str, set[int]]:
    indices = defaultdict(set)
    for file in folder.glob("*/response_*"):
        if match := _RESPONSE_NAME.fullmatch(file.name):
            indices[match[1] or ORIGINAL].add(int(match[2]))
    return indices


def _listed(kind: type[Value], size: int | None) -> Callable[[Any], list[Value]]:
    def convert(content: Any) -> list[Value]:
        items = TypeAdapter(list[kind]).validate_python(content)  # type: ignore[valid-type]
        if not items or len(items) != (size or len(items)):
            raise ValueError(f"it lists {len(items)} concepts")
        return items

    return convert


_question_in = lru_cache(maxsize=8)(question_in)  # a variant's responses share their prompt


def _response(content: Any) -> StudyResponse:
    file = _ResponseFile.model_validate(content)
    asked = _question_in(file.prompt)
    # An index or a letter. Anything else, such as "NaN", is an answer that did not parse.
    spelled = str(file.answer).strip().upper().removesuffix(".0")
    answer = next((k for k in range(len(asked.choices)) if spelled in (str(k), letter(k))), None)
    return StudyResponse(file.prompt, asked, file.response, answer)


def _labels(content: Any, concepts: int) -> StudyLabels:
    """The judge may have been asked several times. The majority counts."""
    file = _LabelFile.model_validate(content)
    decisions: Any = file.concept_decisions
    rounds = decisions if decisions and isinstance(decisions[0], list) else [decisions]
    if any(len(one) != concepts for one in rounds):
        raise ValueError(f"it does not have a decision for each of the {concepts} concepts")
    return StudyLabels(
        file.prompt, [2 * sum(votes) > len(rounds) for votes in zip(*rounds, strict=True)]
    )
