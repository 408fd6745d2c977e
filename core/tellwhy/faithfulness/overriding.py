"""Overriding a prompt template."""

from collections.abc import Sequence

from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.judging.template import read_judge_template
from tellwhy.models.templates import VARIABLES, default_template, fill
from tellwhy.project import Project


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
