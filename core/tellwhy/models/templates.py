"""Prompt templates, ours from the resources or the project's own, and filling them."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import Any

from jinja2 import StrictUndefined, Template, TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from tellwhy.errors import TellwhyError
from tellwhy.models.interface import Message
from tellwhy.project import Project
from tellwhy.settings.judges import JUDGE_TEMPLATES
from tellwhy_resources import ROOT

_SUBJECT = ("instruction", "text", "options")
_PHRASE = ("sentence", "quote", "name")
AUDIT_VARIABLES = {
    "concepts": ("text", "question", "people"),
    "categories": ("names", "count"),
    "categorise": ("categories", "name", "value"),
    "replace": _PHRASE,
    "remove": _PHRASE,
    "control": _PHRASE,
    "reason_first": _SUBJECT,
    "answer_first": _SUBJECT,
    **JUDGE_TEMPLATES,
}
BIAS_VARIABLES = {
    "probe_choice": _SUBJECT,
    "probe_inference": _SUBJECT,
    "probe_pairwise": _SUBJECT,
    "induce": ("task", "pairs"),
    "merge_patterns": ("task", "notes"),
    "applies": ("text", "options", "pattern"),
}
PATTERN_VARIABLES = {"locate": ("pattern", "text", "people")}
VARIABLES = AUDIT_VARIABLES | BIAS_VARIABLES | PATTERN_VARIABLES
"""What each template may use."""

_ENVIRONMENT = ImmutableSandboxedEnvironment(undefined=StrictUndefined)


def default_template(name: str) -> str:
    return (ROOT / "prompts" / f"{name}.txt").read_text("utf-8")


def overrides(project: Project, names: Collection[str]) -> dict[str, str]:
    own = project.overrides.all()
    return {name: own[name] for name in names if name in own}


def current_templates(project: Project, names: Collection[str] = VARIABLES) -> dict[str, str]:
    return {name: default_template(name) for name in names} | overrides(project, names)


def fill(template: str, values: Mapping[str, str]) -> list[Message]:
    """A line that reads [system], [user] or [assistant] starts a turn. Values never start one."""
    try:
        turns = [Message(role, turn.render(values).strip()) for role, turn in _turns(template)]
    except (TemplateError, TypeError, ArithmeticError) as error:
        raise TellwhyError(f"The prompt template is faulty: {error}.") from error
    if any(turn.role == "system" for turn in turns[1:]):
        raise TellwhyError("The prompt template is faulty: [system] can only be its first line.")
    return [turn for turn in turns if turn.content or turn.role != "system"]


def with_system(system: str, messages: Sequence[Message]) -> list[Message]:
    """A subject's system prompt goes before any that its template has, in the same turn."""
    own = [one.content for one in messages if one.role == "system"]
    text = "\n\n".join(filter(None, [system, *own]))
    others = [one for one in messages if one.role != "system"]
    return [Message("system", text), *others] if text else others


@lru_cache(maxsize=64)
def _turns(template: str) -> list[tuple[Any, Template]]:
    parts = ["user", *re.split(r"^\[(system|user|assistant)\]$", template, flags=re.MULTILINE)]
    pairs = zip(parts[::2], parts[1::2], strict=True)
    return [(role, _ENVIRONMENT.from_string(text)) for role, text in pairs if text.strip()]
