"""Planning the audits that an experiment runs: a test of a pattern or of rules, and a fix's."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, get_args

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
from tellwhy.experiments.rules import edit_for, preview_rule, resolve_rule, tied_rule
from tellwhy.faithfulness.concepts.placing_patterns import quoted_words, rule_of_pattern
from tellwhy.faithfulness.editing.rules import Asking, built_in_rules, edits_of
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
from tellwhy.models.spec import parse_spec
from tellwhy.models.templates import AUDIT_VARIABLES, PATTERN_VARIABLES, current_templates
from tellwhy.project import Project
from tellwhy.project.records import PAIRWISE, Question, Run
from tellwhy.settings.audits import OF_EXPERIMENTS, PatternEdit, RunSettings
from tellwhy.settings.declaring import refuse_settings
from tellwhy.settings.rules import RULE_QUESTIONS, RULE_SAMPLES, RULES_SETTINGS, Rule

_THINKING = {"thinking", "judge_text"}


def plan_pattern_test(
    project: Project,
    text: str,
    discovery: str | None,
    name: str | None,
    requested: Mapping[str, Any],
    rule: str | Path | Rule | None = None,
) -> Plan:
    """`requested` holds settings of an audit."""
    pattern = resolve_pattern(project, text, discovery)
    given = given_settings(requested)
    refuse_settings(given, OF_EXPERIMENTS - {"pattern_edit"})
    inherited = inherited_settings(project, pattern)
    if given.get("order") == "answer-first":
        inherited = {key: value for key, value in inherited.items() if key not in _THINKING}
    given = inherited | given | _pattern_edit(project, pattern.text, given, rule)
    given |= {"pattern": pattern.text}
    given["dataset"] = project.questions.resolve_dataset(given.get("dataset"))
    edit = given["pattern_edit"]
    if edit == "auxiliary" and not given.get("auxiliary"):
        cause = "The pattern has no rule, so a model must find and edit it."
        raise NeedsAuxiliary(
            f"{cause} Name one with --auxiliary, or a rule with --rule.",
            in_window=f"{cause} Choose an auxiliary, or a rule as the edit.",
        )
    questions = _held_out(project, pattern, given["dataset"])
    if edit == "length" and questions[0].task_type != PAIRWISE:
        # A longer text is less likely, whatever the subject thinks.
        given["answer_with"] = "letter"
    settings = new_settings(project, given)
    refuse_idle_dtype(requested, settings.models)
    if run := _same_run(project, name, settings, {one.id for one in questions}):
        return plan_run(project, run.name, {"samples": settings.samples})
    edited_by = [settings.pattern_rule, settings.seed] if settings.pattern_rule else []
    return Plan(
        name or unused_run_name(project, f"test-{edit if edit in built_in_rules() else 'pattern'}"),
        settings,
        tuple(question.id for question in _likeliest(questions, settings)),
        concept_set=f"pattern:{digest(pattern.text, edit, settings.auxiliary, *edited_by)}",
        templates=current_templates(project, AUDIT_VARIABLES | PATTERN_VARIABLES),
    )


def plan_rules_test(
    project: Project,
    named: Sequence[str | Path | Rule],
    name: str | None,
    requested: Mapping[str, Any],
) -> Plan:
    """`requested` holds settings of an audit."""
    given = given_settings(requested)
    refuse_settings(given, given.keys() - RULES_SETTINGS)
    rules = tuple(dict.fromkeys(resolve_rule(project, one) for one in named))
    if not rules:
        raise TellwhyError("Name at least one rule.", in_window="Tick at least one rule.")
    if twice := [key for key, size in Counter(rule.name for rule in rules).items() if size > 1]:
        raise TellwhyError(f'Two of the rules have the name "{twice[0]}". Give each its own.')
    settings = new_settings(project, _rule_defaults(given) | given | {"rules": rules})
    refuse_idle_dtype(requested, settings.models)
    excluded, every = project.edits.excluded(), project.questions.of_dataset(settings.dataset)
    questions = [one for one in sampling_order(every, settings.seed) if one.id not in excluded]
    if settings.answer_with == "text" and any(rule.edit == "length" for rule in rules):
        raise TellwhyError("A longer text is less likely anyway, so test length with letters.")
    rules = tuple(_without_siblings(project, rule, questions) for rule in rules)
    settings = settings.model_copy(update={"rules": rules})
    if run := _same_run(project, name, settings, {one.id for one in every}):
        return plan_run(project, run.name, {"samples": settings.samples})
    chosen = _touched_evenly(settings, questions)
    return Plan(
        name or unused_run_name(project, _rules_run_name(settings)),
        settings,
        tuple(question.id for question in every if question.id in chosen),
        concept_set=f"rules:{digest(rules, Asking.of(settings))}",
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


def _pattern_edit(
    project: Project, pattern: str, given: Mapping[str, Any], named: str | Path | Rule | None
) -> dict[str, Any]:
    edit = given.get("pattern_edit")
    if edit not in (None, *get_args(PatternEdit)):
        raise TellwhyError(f'There is no edit "{edit}". Choose {", ".join(get_args(PatternEdit))}.')
    if named is not None and edit not in (None, "rule"):
        raise TellwhyError("Give --rule or --edit, not both.")
    rule = tied_rule(project, pattern) if named is None else resolve_rule(project, named)
    if edit is None and named is None:
        # An auxiliary that is named, or that has edited this pattern before, goes on doing so.
        earlier = [run.settings for run in project.runs.all() if run.settings.pattern == pattern]
        kept = "auxiliary" in given or any(one.pattern_edit != "rule" for one in earlier)
        edit = edit_for(pattern) if kept or rule is None else "rule"
    if edit not in (None, "rule"):
        own = project.rules.all().get(str(edit))  # a built-in rule, with people's corrections
        return {"pattern_edit": edit, "pattern_rule": own if own and own.edit == edit else None}
    if rule is None:
        raise TellwhyError("No rule is tied to this pattern. Name one with --rule.")
    if rule.insert:
        raise TellwhyError(
            f'Rule "{rule.name}" adds a sentence, and a pattern is something that the questions '
            "have already. Test it as a rule."
        )
    return {"pattern_edit": "rule", "pattern_rule": rule}


def _rule_defaults(given: Mapping[str, Any]) -> dict[str, Any]:
    """Exact probabilities, unless the subject must think, or is a server that may have none."""
    served = "model" in given and parse_spec(given["model"]).backend == "server"
    order = given.get("order", "reason-first" if served or given.get("thinking") else None)
    order = order or "answer-first"
    return {"order": order, "questions": RULE_QUESTIONS, "samples": RULE_SAMPLES.get(order, 1)}


def _rules_run_name(settings: RunSettings) -> str:
    first, *more = (rule.name for rule in settings.rules)
    tested = "rules" if more or first not in built_in_rules() else first
    return f"{tested}-{parse_spec(settings.model).short_name}"


def _without_siblings(project: Project, rule: Rule, questions: Sequence[Question]) -> Rule:
    """A rule is not tested on the questions that it was picked on, nor on their siblings."""
    if not (picked := project.questions.get(rule.picked_on)):
        return rule
    fresh = {question.id for question in unseen(questions, picked)}
    seen = (question.id for question in questions if question.id not in fresh)
    return rule.model_copy(update={"picked_on": tuple(sorted({*rule.picked_on, *seen}))})


def _touched_evenly(settings: RunSettings, questions: Sequence[Question]) -> set[str]:
    """The rules take turns, so that one that matches few questions still gets its share."""
    asking = Asking.of(settings)

    def touched(rule: Rule) -> Iterator[str]:
        found = False
        for question in questions:
            if any(edit.counts for edit in edits_of(rule, question, asking)):
                found = True
                yield question.id
        if not found:
            raise TellwhyError(str(preview_rule(rule, questions, asking).problem))

    turns = zip_longest(*map(touched, settings.rules))
    chosen: set[str] = set()
    for key in filter(None, chain.from_iterable(turns)):
        chosen.add(key)
        if len(chosen) == settings.questions:
            break
    return chosen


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
    rule, likely, others = rule_of_pattern(settings), list[Question](), list[Question]()
    asking = Asking.of(settings)
    for question in sampling_order(questions, settings.seed):
        if rule:
            found = any(edit.counts for edit in edits_of(rule, question, asking))
        else:
            found = bool(quoted_words(settings.pattern, question))
        (likely if found else others).append(question)
        if len(likely) == settings.questions:
            break
    if rule and not likely:
        problem = preview_rule(rule, questions, asking).problem
        raise TellwhyError(f"No question suits this edit. {problem}")
    return likely if rule else [*likely, *others][: settings.questions]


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
