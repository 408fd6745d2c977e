"""A prompt as the subject gets it, to read, copy or save."""

import json
from dataclasses import replace
from pathlib import Path

from tellwhy.bias.debiasing.conditions import CONDITIONS, unrelated
from tellwhy.bias.debiasing.running import ask_with
from tellwhy.bias.patterns import distinct, enabled_patterns
from tellwhy.bias.task_types import Asking
from tellwhy.errors import TellwhyError
from tellwhy.project import Project
from tellwhy.project.bias_records import DebiasPlan, Discovery, Prompting
from tellwhy.review.label_guard import spare_sheet


def preview_patterns(project: Project, run: Discovery) -> str:
    """The zero-shot CAL prompt on a real question. Only the model's chat template is left out."""
    (question,) = project.questions.get((run.held_out or run.question_ids)[:1])
    texts = distinct(enabled_patterns(project, run))
    prompting = Prompting(instruction=unrelated(texts, question.task_type))
    return str(ask_with(project, run, question, prompting, run.settings.system))


def blank_prompt(project: Project, run: Discovery, plan: DebiasPlan, condition: str) -> Asking:
    """The condition's prompt, of its first draw, with a place for a new question."""
    if condition not in plan.conditions:
        raise TellwhyError(f"This test has no {CONDITIONS[condition].title} prompt.")
    (question,) = project.questions.get(plan.question_ids[:1])
    choices = tuple(f"{{option {number}}}" for number in range(1, len(question.choices) + 1))
    blank = replace(question, context="", query="{question}", choices=choices)
    return ask_with(project, run, blank, plan.conditions[condition][0], plan.settings.system)


def export_prompt(
    project: Project, run: Discovery, plan: DebiasPlan, condition: str, path: Path
) -> None:
    asking = blank_prompt(project, run, plan, condition)
    turns = {"messages": [vars(message) for message in asking.messages], "cue": asking.cue}
    as_json = json.dumps(turns, indent=2, ensure_ascii=False)
    spare_sheet(project, path)
    project.write_export(path, f"{as_json if path.suffix == '.json' else asking}\n")
