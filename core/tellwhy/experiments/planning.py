"""Planning the two kinds of audit that an experiment runs: a pattern's test, and a fix's."""

from collections.abc import Mapping, Sequence
from typing import Any

from tellwhy.bias.splitting import unseen
from tellwhy.datasets.sampling import sampling_order
from tellwhy.errors import NeedsAuxiliary, TellwhyError
from tellwhy.experiments.fixes import Remedy
from tellwhy.experiments.patterns import (
    KnownPattern,
    adoptions,
    inherited_settings,
    resolve_pattern,
    source_runs,
)
from tellwhy.faithfulness.concepts.placing_patterns import quoted_words
from tellwhy.faithfulness.editing.exact import EXACT, edit_for
from tellwhy.faithfulness.planning import (
    Plan,
    given_settings,
    new_settings,
    plan_run,
    refuse_too_many_samples,
    unused_run_name,
)
from tellwhy.hashing import digest
from tellwhy.models.precision import has_precision, refuse_idle_dtype
from tellwhy.models.templates import AUDIT_VARIABLES, PATTERN_VARIABLES, current_templates
from tellwhy.project import Project
from tellwhy.project.records import PAIRWISE, Question, Run
from tellwhy.settings.audits import RunSettings
from tellwhy.settings.declaring import refuse_settings

_THINKING = {"thinking", "judge_text"}


def plan_pattern_test(
    project: Project,
    text: str,
    discovery: str | None,
    name: str | None,
    requested: Mapping[str, Any],
) -> Plan:
    """`requested` holds settings of an audit."""
    pattern = resolve_pattern(project, text, discovery)
    given = given_settings(requested)
    refuse_settings(given, {"pattern", "fix_of", "fix_patterns"})
    inherited = inherited_settings(project, pattern)
    if given.get("order") == "answer-first":
        inherited = {key: value for key, value in inherited.items() if key not in _THINKING}
    given = inherited | given | {"pattern": pattern.text}
    given["dataset"] = project.questions.resolve_dataset(given.get("dataset"))
    edit = given.setdefault("pattern_edit", edit_for(pattern.text))
    if edit not in (*EXACT, "auxiliary"):
        raise TellwhyError(f'There is no edit "{edit}". Choose {", ".join(EXACT)} or auxiliary.')
    if edit not in EXACT and not given.get("auxiliary"):
        cause = "The pattern has no exact edit, so a model must find and edit it."
        raise NeedsAuxiliary(
            f"{cause} Name one with --auxiliary.", in_window=f"{cause} Choose an auxiliary."
        )
    questions = _held_out(project, pattern, given["dataset"])
    if edit == "length" and questions[0].task_type != PAIRWISE:
        # A longer text is less likely, whatever the subject thinks.
        given["answer_with"] = "letter"
    settings = new_settings(project, given)
    refuse_idle_dtype(requested, settings.models)
    if run := _same_run(project, name, settings, {one.id for one in questions}):
        return plan_run(project, run.name, {"samples": settings.samples})
    return Plan(
        name or unused_run_name(project, f"test-{edit if edit in EXACT else 'pattern'}"),
        settings,
        tuple(question.id for question in _likeliest(questions, settings)),
        concept_set=f"pattern:{digest(pattern.text, edit, settings.auxiliary)}",
        templates=current_templates(project, AUDIT_VARIABLES | PATTERN_VARIABLES),
    )


def plan_fix(project: Project, run_name: str | None, remedy: Remedy, name: str | None) -> Plan:
    """A run's second audit, under one more instruction."""
    unfixed = [run for run in project.runs.all() if not run.settings.fix_of]
    alone = run_name is None and len(unfixed) == 1
    base = unfixed[0] if alone else project.runs.resolve(run_name)
    if base.imported:
        raise TellwhyError(
            f'Run "{base.name}" was imported, so its subject cannot be asked again. Audit a '
            "local model on its questions first, and fix that run."
        )
    refuse_too_many_samples(base.name, base.settings)
    template = base.templates[base.settings.order.replace("-", "_")]
    if "instruction" not in template:
        raise TellwhyError(f'The prompt of run "{base.name}" has no place for an instruction.')
    patterns, text = remedy.wording(project, base)
    changes = {
        "instruction": f"{base.settings.instruction} {text}".strip(),
        "fix_of": base.name,
        "fix_patterns": patterns,
    }
    settings = base.settings.model_copy(update=changes)
    if run := _same_run(project, name, settings, set(base.question_ids)):
        return plan_run(project, run.name, {"samples": settings.samples})
    name = name or unused_run_name(project, f"{base.name}-fixed")
    return Plan(name, settings, base.question_ids, None, base.concept_set, base.templates)


def _held_out(project: Project, pattern: KnownPattern, dataset: str) -> list[Question]:
    """The dataset, less the questions that suggested the pattern and their siblings."""
    seen = [question for _, question in adoptions(project, pattern)]
    seen += [key for run in source_runs(project, pattern) for key in run.question_ids]
    discovery = project.discoveries.resolve(pattern.discovery) if pattern.discovery else None
    if discovery and discovery.settings.dataset == dataset and discovery.held_out:
        questions = project.questions.get(discovery.held_out)
    else:
        questions = project.questions.of_dataset(dataset)
        seen += discovery.question_ids if discovery else ()
    if seen and not (questions := unseen(questions, project.questions.get(seen))):
        raise TellwhyError(
            f'Every question of "{dataset}" is one that suggested the pattern, or a sibling of '
            "one. Test it on another dataset."
        )
    return questions


def _likeliest(questions: Sequence[Question], settings: RunSettings) -> list[Question]:
    """A seeded sample that favours the questions in which the pattern can be edited."""
    kind, likely, others = EXACT.get(settings.pattern_edit), list[Question](), list[Question]()
    for question in sampling_order(questions, settings.seed):
        found = any(kind.edits(question)) if kind else quoted_words(settings.pattern, question)
        (likely if found else others).append(question)
        if len(likely) == settings.questions:
            break
    if kind and not likely:
        raise TellwhyError(f"No question suits this edit. Of the first: {kind.absent}")
    return likely if kind else [*likely, *others][: settings.questions]


def _same_run(
    project: Project, name: str | None, settings: RunSettings, allowed: set[str]
) -> Run | None:
    """The run that this request resumes or extends, all of whose questions are `allowed`."""

    def fits(run: Run) -> bool:
        free: dict[str, object] = {"samples": settings.samples}
        if settings.dtype is None or not has_precision(settings.models):
            free["dtype"] = settings.dtype
        extended = run.settings.model_copy(update=free)
        same = extended == settings and allowed.issuperset(run.question_ids)
        return same and (run.settings.samples <= settings.samples or run.settings.too_many_samples)

    if name is not None and not name.strip():
        raise TellwhyError("The run's name is empty. Give it one, or leave it out.")
    runs = [run for run in project.runs.all() if name in (None, run.name)]
    if name is not None and runs and not fits(runs[0]):
        raise TellwhyError(f'There is a run "{name}" with other settings. Choose another name.')
    return next(filter(fits, runs), None)
