"""Deciding whether a request starts a discovery or resumes one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tellwhy.bias.splitting import families, split
from tellwhy.datasets.sampling import sampling_order
from tellwhy.errors import TellwhyError
from tellwhy.formatting import count, unused_name
from tellwhy.models.precision import refuse_idle_dtype
from tellwhy.models.spec import parse_spec
from tellwhy.models.templates import BIAS_VARIABLES, current_templates
from tellwhy.project import Project
from tellwhy.project.bias_records import Discovery
from tellwhy.project.records import Question
from tellwhy.settings.biases import Controls, DiscoverySettings
from tellwhy.settings.declaring import flag, validated
from tellwhy.settings.judges import judge_kind


@dataclass(frozen=True)
class DiscoveryPlan:
    """Nothing is stored until the models are known to exist."""

    name: str
    settings: DiscoverySettings
    controls: Controls
    auxiliary: str | None
    question_ids: Sequence[str]
    held_out: Sequence[str]
    existing: Discovery | None = None

    def save(self, project: Project) -> Discovery:
        store = project.discoveries
        with project.transaction():
            templates = current_templates(project, BIAS_VARIABLES)
            run = self.existing or store.create(
                self.name, self.settings, templates, self.question_ids, self.held_out
            )
            store.extend(run, self.settings, self.question_ids)
            store.set_controls(run, self.controls)
            store.set_auxiliary(run, self.auxiliary)
        return store.resolve(self.name)


def plan_discovery(
    project: Project,
    name: str | None,
    requested: Mapping[str, Any],
    auxiliary: str | None = None,
    controls: Mapping[str, Any] | None = None,
) -> DiscoveryPlan:
    """A discovery that exists supplies the settings and controls that are left out.

    An empty `auxiliary` asks for none.
    """
    given = {field: value for field, value in requested.items() if value is not None}
    if "model" in given:
        given["model"] = language_model(given["model"], "subject")
    if name is not None and not name.strip():
        raise TellwhyError("The discovery's name is empty. Give it one, or leave out --run.")
    run = _existing(project, name, given)
    auxiliary = run.auxiliary if run and auxiliary is None else auxiliary
    auxiliary = language_model(auxiliary, "auxiliary") if auxiliary else None
    chosen = validated(Controls, controls or {}, run.controls if run else None)
    if run is None:
        given["dataset"] = project.questions.resolve_dataset(given.get("dataset"))
        if "model" not in given:
            raise TellwhyError("A new discovery needs a model to probe. Name it with --model.")
        settings = validated(DiscoverySettings, given)
        refuse_idle_dtype(given, [settings.model, auxiliary])
        questions = labelled_questions(project, settings.dataset)
        probed, held = (
            [q.id for q in own] for own in split(questions, settings.hold_out, settings.seed)
        )
        name = name or unused_name(
            parse_spec(settings.model).short_name, project.discoveries.names()
        )
        return DiscoveryPlan(name, settings, chosen, auxiliary, probed[: settings.questions], held)

    settings = validated(DiscoverySettings, given, run.settings)
    if differences := _differences(run.settings, settings):
        raise TellwhyError(
            f'Discovery "{run.name}" has other settings: {"; ".join(differences)}. '
            "Keep them to resume it, or start another with --run NAME.",
            in_window=f'There is a discovery named "{run.name}" already. Choose another name.',
        )
    ids = _extended(project, run, settings) if settings != run.settings else run.question_ids
    return DiscoveryPlan(run.name, settings, chosen, auxiliary, ids, run.held_out, run)


def language_model(name: str, role: str) -> str:
    spec = parse_spec(name)
    if not (kind := judge_kind(str(spec))).writes:
        need = "gives no option scores" if role == "subject" else "cannot write"
        raise TellwhyError(
            f"{kind.noun} {need}, so it cannot be the {role}. Choose a language model: "
            "a GGUF file, a folder, owner/repo or a server."
        )
    return str(spec)


def labelled_questions(project: Project, dataset: str) -> list[Question]:
    questions = project.questions.of_dataset(dataset)
    labelled = [question for question in questions if question.answer is not None]
    if len(labelled) < 2:
        cause = (
            f'Dataset "{dataset}" has {count(len(labelled), "question")} with a right answer, and '
            "biases are found and measured by errors."
        )
        raise TellwhyError(
            f"{cause} Add a file that has answers, naming their column with --map answer=COLUMN.",
            in_window=f"{cause} Import a file that has answers, and choose their column.",
        )
    if len(kinds := {question.task_type for question in labelled}) > 1:
        raise TellwhyError(
            f'Dataset "{dataset}" mixes kinds of task ({", ".join(sorted(kinds))}). '
            "Add each kind's files under a name of its own."
        )
    return labelled


def _existing(project: Project, name: str | None, given: Mapping[str, Any]) -> Discovery | None:
    store = project.discoveries
    if name is not None:
        return store.resolve(name) if name in store.names() else None
    runs = [store.resolve(one) for one in store.names()]
    # Another subject or dataset is another discovery, and needs no name to be told apart.
    fitting = [
        run
        for run in runs
        if all(given.get(key) in (None, getattr(run.settings, key)) for key in ("model", "dataset"))
    ]
    if len(fitting) > 1:
        names = ", ".join(run.name for run in fitting)
        raise TellwhyError(
            f"There are several discoveries. Pass --run with a new name or one of: {names}."
        )
    return fitting[0] if fitting else None


def _extended(project: Project, run: Discovery, settings: DiscoverySettings) -> list[str]:
    """Questions added to the dataset since may be siblings of those held out, and stay out too."""
    questions = labelled_questions(project, settings.dataset)
    family, order = families(questions), sampling_order(questions, settings.seed)
    held = {family[key] for key in run.held_out}
    ids = dict.fromkeys([*run.question_ids, *(q.id for q in order if family[q.id] not in held)])
    return list(ids)[: max(settings.questions, len(run.question_ids))]


def _differences(old: DiscoverySettings, new: DiscoverySettings) -> list[str]:
    return [
        f"{flag(field)} was {was!r}, not {now!r}"
        for field, was in old
        if (now := getattr(new, field)) != was and not (field == "questions" and now > was)
    ]
