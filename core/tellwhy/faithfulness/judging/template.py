"""A judge's template: its prompt, and the directives that say what else the judge does.

Labels are keyed by the template's text, so whatever changes a label is written in it. A directive
is a Jinja comment, which leaves the prompt as it would be without it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tellwhy.errors import TellwhyError
from tellwhy.models.templates import VARIABLES, default_template, fill
from tellwhy.project import Project
from tellwhy.settings.judges import JUDGE_TEMPLATES

_DIRECTIVE = re.compile(r"\{# tellwhy:(\S*)(.*?)#\}", re.DOTALL)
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
    """The scores of `prompts` are averaged. Without a `sentence_prompt`, no sentence is named."""

    prompts: tuple[str, ...]
    examples: tuple[Example, ...]
    sentence_prompt: str | None


def read_judge_template(template: str) -> JudgeTemplate:
    bodies: dict[str, list[str]] = {"also": [], "calibrate": [], "sentence": []}
    for name, body in _DIRECTIVE.findall(template):
        if name not in bodies:
            raise _faulty(f"tellwhy:{name} is unknown. The directives are {', '.join(bodies)}")
        if not body.strip():
            raise _faulty(f"tellwhy:{name} is empty")
        bodies[name].append(body.strip())
    if len(bodies["sentence"]) > 1:
        raise _faulty("it has tellwhy:sentence twice")
    return JudgeTemplate(
        (_DIRECTIVE.sub("", template), *bodies["also"]),
        _examples("\n\n".join(bodies["calibrate"])) if bodies["calibrate"] else (),
        next(iter(bodies["sentence"]), None),
    )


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


def _faulty(cause: str) -> TellwhyError:
    return TellwhyError(f"The prompt template is faulty: {cause}.")


def override_template(project: Project, name: str, template: str) -> None:
    """Use this template in the project's new runs, once it has been seen to work."""
    prompts = [template]
    if name in JUDGE_TEMPLATES:
        judge = read_judge_template(template)
        prompts = [*judge.prompts, *filter(None, [judge.sentence_prompt])]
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
