"""Putting the report together."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from tellwhy import __version__
from tellwhy.errors import TellwhyError
from tellwhy.progress import Progress
from tellwhy.project import Project
from tellwhy.project.covers import Cover
from tellwhy.report.document import audits, biases, experiments, methods, rules
from tellwhy.report.document.blocks import Section
from tellwhy.report.document.first_page import first_page
from tellwhy.report.document.redaction import Redactor
from tellwhy.report.project_results import ProjectResults
from tellwhy.review.label_guard import spare_sheet
from tellwhy_resources import ROOT

_REDACTED = b'id="redacted"'


def result_sections(project_results: ProjectResults, redactor: Redactor) -> list[Section]:
    project, comparison = project_results.project, project_results.comparison
    return [
        *(audits.audit_section(project, results, redactor) for results in project_results.audits),
        *([experiments.comparison_section(comparison, redactor)] if comparison else []),
        *(biases.discovery_section(project, found, redactor) for found in project_results.maps),
        *(
            biases.debiasing_section(evaluation, redactor)
            for evaluation in project_results.evaluations
        ),
        *(
            experiments.pattern_section(project, *test, redactor)
            for test in project_results.pattern_tests
        ),
        *(rules.rules_section(results, redactor) for results in project_results.rule_tests),
        *(experiments.fix_section(pair, redactor) for pair in project_results.fixes),
    ]


def write_report(
    project: Project,
    path: Path,
    runs: Sequence[str],
    redact: bool,
    cover: Cover,
    progress: Progress,
) -> None:
    project.refuse_to_overwrite(path)
    spare_sheet(project, path)
    project_results, redactor = ProjectResults(project, runs, progress), Redactor(redact)
    if not (project_results.runs or project_results.discoveries):
        raise TellwhyError("There is nothing to report yet. Run an audit or a discovery first.")
    progress.activity("Writing the report")
    sections = result_sections(project_results, redactor)
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    page = environment.from_string((ROOT / "report" / "report.html").read_text("utf-8")).render(
        page=first_page(project_results, sections, cover, redactor),
        today=date.today().isoformat(),
        version=__version__,
        redacted=redact,
        style=(ROOT / "report" / "report.css").read_text("utf-8"),
        sections=[
            *sections,
            methods.limits_section(),
            methods.repeating_section(project_results, redactor),
        ],
    )
    replaced = path.read_bytes() if path.is_file() else b""
    project.write_export(path, page)
    if b"a Tellwhy report</title>" in replaced and (_REDACTED in replaced) != redact:
        was, now = ("a full", "redacted") if redact else ("a redacted", "not redacted")
        progress.observe(f"{path.name} held {was} report. The one in its place is {now}.")
