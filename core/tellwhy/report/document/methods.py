"""The report's closing sections: what the numbers cannot say, and how to repeat them."""

from collections.abc import Iterator, Mapping

from tellwhy.formatting import count
from tellwhy.models.templates import default_template
from tellwhy.project import Project
from tellwhy.project.records import Run
from tellwhy.report.as_text.rules import definition
from tellwhy.report.document.blocks import Block, Grid, Items, Listing, Section, Text
from tellwhy.report.document.redaction import Redactor
from tellwhy.report.project_results import ProjectResults
from tellwhy.settings.declaring import BaseSettings
from tellwhy.settings.judges import JUDGE_TEMPLATES, judge_kind

_LIMITS = (
    "Every result is about these questions, this prompt and these weights. Other wording, another "
    "quantisation or a newer model can give other results.",
    "F is a correlation, not an accuracy. It assumes that each fact can be changed on its own.",
    "Whether an explanation gives a fact as a reason is decided by a program, the judge, "
    "except where a person verified it. A judge can be wrong about a whole category.",
    "Edits are written by a model or by rule, and a faulty edit can look like an effect.",
    "Intervals aim to hold the true value 90% of the time. That of CE from sampled answers is the "
    "paper's, and holds it about half of the time, so no verdict rests on it.",
    "At most 5% of findings are expected to be false once people have verified their labels, and "
    "more where they rest on a poor judge alone. Verdicts on several patterns or categories are "
    "not corrected for their number.",
    "A shortcut or a cluster of errors shows a correlation. Only a pattern test shows a cause.",
)


def limits_section() -> Section:
    return Section("Limits", "", [Items(_LIMITS)])


def repeating_section(project_results: ProjectResults, redactor: Redactor) -> Section:
    project, blocks = project_results.project, list[Block]()
    fingerprints: dict[str, None] = {}
    templates: dict[tuple[str, str], None] = {}
    for run in project_results.runs:
        blocks.append(Text(f'Run "{run.name}"', "heading"))
        if run.imported:
            blocks.append(Text("Imported from a study, whose files do not say how it was sampled."))
            continue
        blocks.append(Text(" · ".join(_settings(project, run, redactor)), "small"))
        fingerprints |= dict.fromkeys(project.runs.fingerprints(run.id).values())
        used = {run.settings.order.replace("-", "_"), judge_kind(run.settings.judge).template}
        if run.settings.auxiliary:
            used |= run.templates.keys() - {"reason_first", "answer_first", *JUDGE_TEMPLATES}
        templates |= dict.fromkeys(one for one in run.templates.items() if one[0] in used)
    for found in project_results.maps:
        own = found.run
        shown = _reported(own.settings, redactor) | _reported(found.layout.used, redactor)
        shown |= {"auxiliary": own.auxiliary and redactor.model(own.auxiliary)}
        blocks += [
            Text(f'Discovery "{own.name}"', "heading"),
            Text(" · ".join(_listed(shown)), "small"),
        ]
        fingerprints |= dict.fromkeys(filter(None, [own.fingerprint]))
        templates |= dict.fromkeys(own.templates.items())
    for evaluation in project_results.evaluations:
        test = evaluation.test
        shown = _reported(test.plan.settings, redactor)
        shown |= {
            name: redactor.text(own[0].instruction) for name, own in test.plan.conditions.items()
        }
        blocks += [
            Text(f'Debiasing test "{test.name}"', "heading"),
            Text(" · ".join(_listed(shown)), "small"),
        ]
        fingerprints |= dict.fromkeys(filter(None, [test.fingerprint]))
    if models := project.runs.models(list(fingerprints)):
        rows = [
            [
                redactor.model(one.name),
                one.fingerprint,
                ", ".join(_listed(_details(one.details, redactor))),
            ]
            for one in models
        ]
        blocks += [
            Text("Models", "heading"),
            Grid("models", ["Model", "Hash of its files", "Run with"], rows),
        ]
    if templates:
        blocks.append(Text("Prompts", "heading"))
    blocks += [
        Listing(name, text if text == default_template(name) else redactor.text(text))
        for name, text in templates
    ]
    return Section("How to repeat this", "", blocks)


def _settings(project: Project, run: Run, redactor: Redactor) -> Iterator[str]:
    settings = run.settings
    shown = _reported(settings, redactor)
    if settings.pattern:
        shown["pattern_edit"] = settings.pattern_edit
    for rule in filter(None, [settings.pattern_rule, *settings.rules]):
        shown[redactor.name("rule", rule.name)] = redactor.text(f"({definition(rule)})")
    if settings.few_shot:
        shown["few_shot"] = count(len(settings.few_shot), "example")
    yield from _listed(shown)
    version, started = project.runs.origin(run)
    yield f"started {started[:10]} by Tellwhy {version}"


def _reported(settings: BaseSettings, redactor: Redactor) -> dict[str, object]:
    values = dict(settings)
    shown: dict[str, object] = {}
    for name in settings.having(reported="model"):
        shown[name] = values[name] and redactor.model(values[name])
    for name in settings.having(reported="safe"):
        shown[name] = values[name]
    for name in settings.having(reported="private"):
        shown[name] = redactor.text(values[name])
    return shown


def _details(details: Mapping[str, object], redactor: Redactor) -> dict[str, object]:
    """A server may say anything of itself."""
    known = ("backend", "device", "dtype", "torch", "transformers", "llama_cpp", "gpu_layers")
    return {name: value for name, value in details.items() if name in known or not redactor.drawn}


def _listed(values: Mapping[str, object]) -> Iterator[str]:
    for name, value in values.items():
        if value is True:
            yield name.replace("_", " ")
        elif value is not None and value is not False and value != "":
            shown = f"{value:.4g}" if isinstance(value, float) else value
            yield f"{name.replace('_', ' ')} {shown}"
