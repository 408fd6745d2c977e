"""Deciding whether a request starts a run or resumes one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tellwhy.datasets.sampling import shuffled_positions
from tellwhy.errors import NeedsAuxiliary, TellwhyError
from tellwhy.faithfulness.judging.template import with_whole_reading
from tellwhy.formatting import shorten, unused_name
from tellwhy.models.precision import refuse_idle_dtype
from tellwhy.models.spec import parse_spec
from tellwhy.models.templates import AUDIT_VARIABLES, current_templates, overrides
from tellwhy.project import Project
from tellwhy.project.records import MAIN_CONCEPT_SET, Run
from tellwhy.settings.audits import OF_EXPERIMENTS, THINKING_TOKENS, RunSettings
from tellwhy.settings.declaring import flag, parsed, refuse_settings, validated
from tellwhy.settings.judges import CHAT, WORDS, judge_kind


@dataclass(frozen=True)
class Plan:
    """A run as it will be. Nothing is stored until its models are known to exist."""

    name: str
    settings: RunSettings
    question_ids: tuple[str, ...]
    existing: Run | None = None
    concept_set: str = MAIN_CONCEPT_SET
    templates: Mapping[str, str] | None = None

    def save(self, project: Project) -> Run:
        if self.existing:
            return project.runs.update_settings(self.existing, self.settings)
        templates = dict(self.templates or current_templates(project, AUDIT_VARIABLES))
        if self.settings.judge_whole:
            templates[CHAT.template] = with_whole_reading(templates[CHAT.template])
        return project.runs.create(
            self.name, self.settings, templates, self.question_ids, self.concept_set
        )


def plan_run(project: Project, name: str | None, requested: Mapping[str, Any]) -> Plan:
    """`requested` holds the settings that the user gave. A run that exists supplies the rest."""
    given = given_settings(requested)
    if name is not None and not name.strip():
        raise TellwhyError("The run's name is empty. Give it one, or leave out --run.")
    run = _existing_run(project, name, given)
    if run is None:
        return _new_run(project, name, given)
    if run.imported:
        raise TellwhyError(
            f'Run "{run.name}" was imported, so it cannot be extended. To put its questions to '
            "a local model, start a run under another name."
        )
    if "model" in given:
        # Naming the subject again asks for today's prompts. Naming the run alone resumes.
        given["prompt_overrides"] = overrides(project, AUDIT_VARIABLES)
    settings = validated(RunSettings, given, run.settings)
    if differences := _differences(run.settings, settings):
        raise TellwhyError(
            f'Run "{run.name}" has other settings: {"; ".join(differences)}. '
            "Keep them to resume it, or start another run with --run NAME.",
            in_window=f'There is a run named "{run.name}" already. Choose another name.',
        )
    refuse_too_many_samples(run.name, settings)
    return Plan(run.name, settings, run.question_ids, run)


def refuse_too_many_samples(run: str, settings: RunSettings) -> None:
    if settings.too_many_samples:
        cause = f'Run "{run}" asks for more samples than the limit'
        most = f"{settings.limit('samples').most:,}"
        raise TellwhyError(
            f"{cause}: --samples is at most {most}. Give it fewer with `tellwhy audit --run NAME "
            "--samples N`, or delete it with `tellwhy runs --delete NAME`.",
            in_window=f"{cause} of {most}. Give it fewer with “Set samples…” on the Run page.",
        )


def given_settings(requested: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are set, with each model under its full name."""
    given = {field: value for field, value in requested.items() if value is not None}
    for field in RunSettings.having(reported="model"):
        if field in given:
            given[field] = str(parse_spec(str(given[field])))
    if "precision" in given or "time_budget" in given:
        given.setdefault("adaptive", True)
    return given


def unused_run_name(project: Project, wanted: str) -> str:
    return unused_name(wanted, [run.name for run in project.runs.all()])


def _existing_run(project: Project, name: str | None, given: Mapping[str, Any]) -> Run | None:
    runs = project.runs.all()
    if name is not None:
        return next((run for run in runs if run.name == name), None)
    runs = [run for run in runs if not (run.imported or run.is_experiment)]
    fitting = [
        run
        for run in runs
        if not _differences(run.settings, parsed(RunSettings, dict(run.settings) | dict(given)))
    ]
    if len(runs) > 1 and "model" in given:
        # The command that made a run without naming it must find that run again.
        default = parse_spec(given["model"]).short_name
        fitting = [run for run in fitting if run.name == default]
    if len(fitting) == 1:
        return fitting[0]
    if len(runs) > 1:
        names = ", ".join(run.name for run in runs)
        raise TellwhyError(
            f"There are several runs. Pass --run with a new name or one of: {names}."
        )
    return runs[0] if runs else None


def new_settings(project: Project, requested: Mapping[str, Any]) -> RunSettings:
    given = {field: value for field, value in requested.items() if value is not None}
    given["dataset"] = project.questions.resolve_dataset(given.get("dataset"))
    if "model" not in given:
        raise TellwhyError(
            "A new run needs a model to audit. Name it with --model.",
            in_window="Choose a subject: the model to audit.",
        )
    for field in ("model", "auxiliary"):
        judge_kind(given.get(field, "")).require_writing(field)
    given.setdefault("judge", given.get("auxiliary") or WORDS.prefix)
    defaults = {"stop_at_answer": True} | (
        {"max_tokens": THINKING_TOKENS} if given.get("thinking") else {}
    )
    own_prompts = {"prompt_overrides": overrides(project, AUDIT_VARIABLES)}
    settings = validated(RunSettings, defaults | given | own_prompts)
    _refuse_contradictions(settings)
    return settings


def _new_run(project: Project, name: str | None, given: Mapping[str, Any]) -> Plan:
    refuse_settings(given, OF_EXPERIMENTS)
    settings = new_settings(project, given)
    refuse_idle_dtype(given, settings.models)
    if settings.judge_whole and not judge_kind(settings.judge).writes:
        cause = "Only a language model can be told to judge whole explanations."
        raise TellwhyError(
            f"{cause} Name one with --judge, or leave out --judge-whole.",
            in_window=f"{cause} Choose one as the judge, or clear that box.",
        )
    groups, prepared = project.questions.groups(settings.dataset), project.concepts.counts()
    outlines = [(key, group, "") for key, group in groups.items()]
    shuffled = (outlines[at][0] for at in shuffled_positions(outlines, settings.seed))
    # Questions that have concepts come first, so that runs share them and can be compared.
    chosen = set(sorted(shuffled, key=lambda key: key not in prepared)[: settings.questions])
    if settings.auxiliary is None and (lacking := len(chosen - prepared.keys())):
        cause = f"{lacking} of the {len(chosen)} questions have no concepts yet."
        raise NeedsAuxiliary(
            f"{cause} Name a model to find them with --auxiliary.",
            in_window=f"{cause} Choose an auxiliary to find them.",
        )
    ids = tuple(key for key in groups if key in chosen)
    return Plan(
        name or unused_run_name(project, parse_spec(settings.model).short_name), settings, ids
    )


def _refuse_contradictions(settings: RunSettings) -> None:
    if settings.order == "answer-first" and settings.thinking:
        raise TellwhyError(
            "A subject that answers first cannot think before it. Leave thinking off, or have it "
            "reason first."
        )
    if settings.order == "answer-first" and settings.adaptive:
        raise TellwhyError(
            "Adaptive sampling has nothing to save in the answer-first order, whose answers are "
            "exact. Leave it off, or have the subject reason first."
        )
    if settings.adaptive and settings.temperature == 0:
        raise TellwhyError(
            "At temperature 0 every sample is the same, so adaptive sampling has nothing to learn. "
            "Leave it off, or raise the temperature."
        )
    if settings.judge_text != "explanation" and not settings.thinking:
        raise TellwhyError(
            "There is no thinking to judge. Add --thinking, or leave out --judge-text.",
            in_window="There is no thinking to judge. Turn thinking on.",
        )


def _extends(old: RunSettings, field: str, now: Any) -> bool:
    """Whether the change only says when to stop, so that all the stored work stands."""
    if field == "samples":
        return bool(now > old.samples) or old.too_many_samples
    return old.adaptive and field in ("precision", "time_budget")


def _differences(old: RunSettings, new: RunSettings) -> list[str]:
    differences = []
    for field, was in old:
        now = getattr(new, field)
        if now == was or _extends(old, field, now):
            continue
        if field == "prompt_overrides":
            changed = sorted(name for name in was | now if was.get(name) != now.get(name))
            differences.append(f"the prompt {', '.join(changed)} has changed")
        elif field == "few_shot":
            differences.append("--few-shot had other examples")
        else:
            was, now = (shorten(repr(value), 120) for value in (was, now))
            differences.append(f"{flag(field)} was {was}, not {now}")
    return differences
