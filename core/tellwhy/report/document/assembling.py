"""Putting the report together."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from tellwhy import __version__
from tellwhy.errors import TellwhyError
from tellwhy.progress import Progress
from tellwhy.project import Project
from tellwhy.report.document import audits, biases, experiments, methods
from tellwhy.report.document.blocks import Section
from tellwhy.report.document.redaction import Veil
from tellwhy.report.project_results import Dossier
from tellwhy.review.label_guard import spare_sheet
from tellwhy_resources import ROOT


def result_sections(dossier: Dossier, veil: Veil) -> list[Section]:
    project, comparison = dossier.project, dossier.comparison
    return [
        *(audits.audit_section(project, results, veil) for results in dossier.audits),
        *([experiments.comparison_section(comparison, veil)] if comparison else []),
        *(biases.discovery_section(project, found, veil) for found in dossier.maps),
        *(biases.debiasing_section(evaluation, veil) for evaluation in dossier.evaluations),
        *(experiments.pattern_section(project, *test, veil) for test in dossier.pattern_tests),
        *(experiments.fix_section(pair, veil) for pair in dossier.fixes),
    ]


def write_report(
    project: Project, path: Path, runs: Sequence[str], redact: bool, progress: Progress
) -> None:
    project.refuse_to_overwrite(path)
    spare_sheet(project, path)
    dossier, veil = Dossier(project, runs, progress), Veil(redact)
    if not (dossier.runs or dossier.discoveries):
        raise TellwhyError("There is nothing to report yet. Run an audit or a discovery first.")
    progress.activity("Writing the report")
    sections = result_sections(dossier, veil)
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    page = environment.from_string((ROOT / "report" / "report.html").read_text("utf-8")).render(
        title=project.path.stem,
        today=date.today().isoformat(),
        version=__version__,
        redacted=redact,
        style=(ROOT / "report" / "report.css").read_text("utf-8"),
        verified=sum(results.review.labels for results in dossier.results),
        audited=bool(dossier.runs),
        sections=[*sections, methods.limits_section(), methods.repeating_section(dossier, veil)],
    )
    project.write_export(path, page)
