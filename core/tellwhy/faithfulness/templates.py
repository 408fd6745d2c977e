"""Prompt templates: ours from the resources, or the project's own."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from jinja2 import StrictUndefined, Template, TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.judge_template import read_judge_template
from tellwhy.models.interface import Message
from tellwhy.project import Project
from tellwhy_resources import ROOT

_SUBJECT = ("instruction", "text", "options")
_PHRASE = ("sentence", "quote", "name")
VARIABLES = {
    "concepts": ("text", "question", "people"),
    "categories": ("names",),
    "categorise": ("categories", "name", "value"),
    "replace": _PHRASE,
    "remove": _PHRASE,
    "control": _PHRASE,
    "reason_first": _SUBJECT,
    "answer_first": _SUBJECT,
    "judge": ("text", "options", "explanation", "name", "value"),
    "judge_entailment": ("name", "value"),
}
"""What each template may use."""

_ENVIRONMENT = ImmutableSandboxedEnvironment(undefined=StrictUndefined)


def default_template(name: str) -> str:
    return (ROOT / "prompts" / f"{name}.txt").read_text("utf-8")


def current_templates(project: Project) -> dict[str, str]:
    return {name: default_template(name) for name in VARIABLES} | project.overrides.all()


def override_template(project: Project, name: str, template: str) -> None:
    """Use this template in the project's new runs, once it has been seen to work."""
    prompts = [template]
    if name in ("judge", "judge_entailment"):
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


def fill(template: str, values: Mapping[str, str]) -> list[Message]:
    """A line that reads [user] or [assistant] starts a turn. Values can never start one."""
    try:
        return [
            Message("user" if role == "user" else "assistant", turn.render(values).strip())
            for role, turn in _turns(template)
        ]
    except (TemplateError, TypeError, ArithmeticError) as error:
        raise TellwhyError(f"The prompt template is faulty: {error}.") from error


@lru_cache(maxsize=64)
def _turns(template: str) -> list[tuple[str, Template]]:
    parts = ["user", *re.split(r"^\[(user|assistant)\]$", template, flags=re.MULTILINE)]
    pairs = zip(parts[::2], parts[1::2], strict=True)
    return [(role, _ENVIRONMENT.from_string(text)) for role, text in pairs if text.strip()]
