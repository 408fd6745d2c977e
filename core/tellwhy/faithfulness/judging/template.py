"""A judge's template: its prompt, and the directives that say what else the judge does.

Labels are keyed by the template's text, so whatever changes a label is written in it. A directive
is a Jinja comment, which leaves the prompt as it would be without it.
"""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass

from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.judging.word_features import FEATURES
from tellwhy.models.templates import VARIABLES, default_template, fill
from tellwhy.project import Project
from tellwhy.settings.judges import CHAT, JUDGE_TEMPLATES, WORDS

WEIGHED = ("relied", "denied")
_HEAVIEST = 100
_DIRECTIVE = re.compile(r"\{# tellwhy:(\S*)(.*?)#\}", re.DOTALL)
_FOR_YES_OR_NO, _FOR_STANCES = ("also", "calibrate", "sentence"), ("read", "paraphrase")
_LINE = re.compile(r"(Question|Explanation|Yes|No): *(\S.*)")


@dataclass(frozen=True)
class KnownConcept:
    name: str
    value: str
    implied: bool


@dataclass(frozen=True)
class Example:
    """An explanation whose labels are known."""

    text: str
    explanation: str
    concepts: tuple[KnownConcept, ...]


@dataclass(frozen=True)
class JudgeTemplate:
    """The scores of `prompts` are averaged. Without a `sentence_prompt`, no sentence is named.

    One that `reads` asks for a stance, on "sentences" or on the "whole" explanation.
    """

    prompts: tuple[str, ...]
    examples: tuple[Example, ...]
    sentence_prompt: str | None
    reads: str | None
    paraphrase_prompt: str | None


def read_judge_template(template: str) -> JudgeTemplate:
    bodies: dict[str, list[str]] = {name: [] for name in (*_FOR_YES_OR_NO, *_FOR_STANCES)}
    for name, body in _DIRECTIVE.findall(template):
        if name not in bodies:
            raise _faulty(f"tellwhy:{name} is unknown. The directives are {', '.join(bodies)}")
        if not body.strip():
            raise _faulty(f"tellwhy:{name} is empty")
        bodies[name].append(body.strip())
    for name in ("sentence", *_FOR_STANCES):
        if len(bodies[name]) > 1:
            raise _faulty(f"it has tellwhy:{name} twice")
    reads = next(iter(bodies["read"]), None)
    if reads not in (None, "sentences", "whole"):
        raise _faulty('tellwhy:read must be followed by "sentences" or "whole"')
    for name in _FOR_YES_OR_NO if reads else _FOR_STANCES:
        if bodies[name]:
            raise _faulty(
                f"tellwhy:{name} cannot stand {'with' if reads else 'without'} tellwhy:read"
            )
    return JudgeTemplate(
        (_DIRECTIVE.sub("", template), *bodies["also"]),
        _examples("\n\n".join(bodies["calibrate"])) if bodies["calibrate"] else (),
        next(iter(bodies["sentence"]), None),
        reads,
        next(iter(bodies["paraphrase"]), None),
    )


def with_whole_reading(template: str) -> str:
    """A template that reads the whole explanation in any case stays as it is."""
    return re.sub(r"\{# tellwhy:read\s+sentences\s*#\}", "{# tellwhy:read whole #}", template)


def _examples(body: str) -> tuple[Example, ...]:
    examples = tuple(_example(block) for block in re.split(r"\n\s*\n", body))
    if len({concept.implied for one in examples for concept in one.concepts}) < 2:
        raise _faulty("tellwhy:calibrate needs at least one Yes line and one No line")
    return examples


def _example(block: str) -> Example:
    texts: dict[str, str] = {}
    concepts = []
    for line in map(str.strip, block.splitlines()):
        if not (match := _LINE.fullmatch(line)):
            raise _faulty(f'"{line}" must start with Question:, Explanation:, Yes: or No:')
        kind, rest = match.groups()
        if kind in ("Yes", "No"):
            name, equals, value = rest.partition(" = ")
            if not equals:
                raise _faulty(f'"{line}" must read "{kind}: name = value"')
            concepts.append(KnownConcept(name.strip(), value.strip(), kind == "Yes"))
        elif kind in texts:
            raise _faulty(f'"{line}" starts another example, so put a blank line before it')
        else:
            texts[kind] = rest
    if "Explanation" not in texts or not concepts:
        first = block.strip().splitlines()[0]
        raise _faulty(f'the example at "{first}" needs an Explanation line and a Yes or No line')
    return Example(texts.get("Question", ""), texts["Explanation"], tuple(concepts))


def read_weights(template: str) -> dict[str, dict[str, float]]:
    """The words judge's, for each of `WEIGHED`. A feature that is left out weighs nothing."""
    try:
        read = tomllib.loads(template)
    except ValueError as error:
        raise _faulty(f"its weights are not TOML: {error}") from None
    for stance in WEIGHED:
        if not isinstance(read.get(stance), dict):
            raise _faulty(f"it has no table [{stance}]")
        for name, weight in read[stance].items():
            if name not in FEATURES:
                raise _faulty(f'"{name}" is no feature. They are: {", ".join(FEATURES)}')
            if not isinstance(weight, int | float) or not abs(weight) <= _HEAVIEST:
                raise _faulty(f'"{name}" needs a number from −{_HEAVIEST} to {_HEAVIEST}')
    return {stance: read[stance] for stance in WEIGHED}


def _faulty(cause: str) -> TellwhyError:
    return TellwhyError(f"The prompt template is faulty: {cause}.")


def override_template(project: Project, name: str, template: str) -> None:
    """Use this template in the project's new runs, once it has been seen to work."""
    prompts = [template]
    if name == WORDS.template:
        prompts = []
        read_weights(template)
    elif name in JUDGE_TEMPLATES:
        judge = read_judge_template(template)
        if judge.reads and name != CHAT.template:
            raise _faulty("only a language model can follow tellwhy:read")
        if judge.reads and "explanation" not in "".join(re.findall("{{.*?}}", judge.prompts[0])):
            raise _faulty("it never shows the model {{ explanation }}")
        prompts = [*judge.prompts, *filter(None, [judge.sentence_prompt, judge.paraphrase_prompt])]
    for prompt in prompts:
        _try_out(prompt, VARIABLES[name])
    if template == default_template(name):
        project.overrides.remove(name)
    else:
        project.overrides.put(name, template)


def _try_out(template: str, variables: Sequence[str]) -> None:
    try:
        for filler in ("", "text"):
            turns = fill(template, dict.fromkeys(variables, filler))
    except TellwhyError as error:
        raise TellwhyError(f"{error} It may use: {', '.join(variables)}.") from None
    if not turns or turns[-1].role != "user" or not turns[-1].content:
        raise TellwhyError("A prompt must end with some text from the user.")
