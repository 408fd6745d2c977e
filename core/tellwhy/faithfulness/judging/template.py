"""A judge's template: its prompt, and the directives that say what else the judge does.

Labels are keyed by the template's text, so whatever changes a label is written in it. A directive
is a Jinja comment, which leaves the prompt as it would be without it.
"""

import re
from dataclasses import dataclass

from tellwhy.errors import TellwhyError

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
