"""Writing the report and the tidy tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tellwhy.jobs.tracker import Tracker
from tellwhy.project import Project
from tellwhy.project.covers import Cover

if TYPE_CHECKING:
    import pyarrow


@dataclass(frozen=True)
class WriteReport:
    path: Path
    output: Path
    runs: Sequence[str] = ()
    redact: bool = False
    title: str = ""
    author: str = ""
    conclusion: str = ""

    def __call__(self, progress: Tracker) -> Path:
        from tellwhy.report.document.assembling import write_report

        cover = Cover(self.title.strip(), self.author.strip(), self.conclusion.strip())
        with Project(self.path) as project:
            write_report(project, self.output, self.runs, self.redact, cover, progress)
            if cover == Cover() != project.covers.latest():
                progress.observe(
                    "This report lacks the title, author and conclusion that were written in the "
                    "window. They are kept, and File ▸ Write a report… prints them."
                )
        if self.output.suffix.lower() == ".pdf":
            progress.observe("A report is HTML, whatever its name. Print it from a browser.")
        return self.output


@dataclass(frozen=True)
class Export:
    path: Path
    output: Path
    format: str = "csv"
    tables: Sequence[str] = ()
    runs: Sequence[str] = ()
    figures: bool = False

    def __call__(self, progress: Tracker) -> list[Path]:
        from tellwhy.report.export.files import export

        with Project(self.path) as project:
            return export(
                project, self.output, self.format, self.tables, self.runs, self.figures, progress
            )


@dataclass(frozen=True)
class Table:
    path: Path
    name: str
    runs: Sequence[str] = ()

    def __call__(self, progress: Tracker) -> "pyarrow.Table":
        from tellwhy.report.export.files import arrow_table, resolve_table
        from tellwhy.report.project_results import ProjectResults

        with Project(self.path) as project:
            return arrow_table(
                resolve_table(self.name), ProjectResults(project, self.runs, progress)
            )
