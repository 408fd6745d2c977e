"""The Python API. Its methods mirror the commands, and return what their `--json` prints."""

import json
import sys
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import pyarrow

    from tellwhy.jobs.serving import Task
    from tellwhy.jobs.tasks import Planner

File = str | PathLike[str]
Json = dict[str, Any]


class Workbench:
    """A project file. It is made by the first `add`, and is open only during a call.

    Models run in the calling process. A mistake raises `TellwhyError`, and after an interruption
    the same call resumes. `quiet` keeps notes and progress off standard error.
    """

    def __init__(self, path: File, *, quiet: bool = False) -> None:
        from tellwhy.models.loader import ModelLoader

        self.path = _path(path)
        self._quiet, self._loader = quiet, ModelLoader()

    def __repr__(self) -> str:
        return f"Workbench({str(self.path)!r})"

    def add(
        self,
        *files: File | Sequence[File],
        columns: Mapping[str, str] | None = None,
        **options: Any,
    ) -> Json:
        """`columns` is `--map`. The options are the other flags of `tellwhy add`."""
        from tellwhy.datasets.adding import AddRequest, add_files
        from tellwhy.settings.declaring import refuse_settings

        if isinstance(options.get("stratify"), str):
            options["stratify"] = [options["stratify"]]
        refuse_settings(
            options, options.keys() - ({*AddRequest.__annotations__} - {"files", "mapping"})
        )
        request = AddRequest([*map(_path, _flat(files))], mapping=columns or {}, **options)
        return add_files(self.path, request, self._tell)

    def runs(self) -> list[str]:
        from tellwhy.project import Project

        with Project(self.path) as project:
            return [run.name for run in project.runs.all()]

    def audit(self, run: str | None = None, **settings: Any) -> Json:
        """Start or resume a run, and return its results. The settings are `audit`'s flags."""
        from tellwhy.datasets.few_shot import read_few_shot
        from tellwhy.faithfulness.planning import plan_run

        if examples := settings.get("few_shot"):
            settings["few_shot"] = read_few_shot(_path(examples))
        return self.results(self._audit(lambda project: plan_run(project, run, settings)))

    def results(self, run: str | None = None) -> Json:
        from tellwhy.jobs.tasks import ResultsTask
        from tellwhy.report.as_json.audits import results_as_json

        return _plain(results_as_json(self._run(ResultsTask(self.path, run))))

    def test_pattern(
        self,
        pattern: str | int,
        run: str | None = None,
        *,
        discovery: str | None = None,
        **settings: Any,
    ) -> Json:
        """The settings are the flags of `tellwhy test-pattern`."""
        from tellwhy.experiments.planning import PatternTest
        from tellwhy.jobs.tasks import ResultsTask
        from tellwhy.report.as_json.experiments import pattern_test_as_json

        settings["pattern_edit"] = settings.pop("edit", None)
        name = self._audit(PatternTest(str(pattern), discovery, run, settings))
        return _plain(pattern_test_as_json(self._run(ResultsTask(self.path, name))))

    def fix(
        self,
        run: str | None = None,
        *,
        patterns: Sequence[str] = (),
        discovery: str | None = None,
        general: bool = False,
        instruction: str = "",
        name: str | None = None,
    ) -> Json:
        """Audit a run again under a debiasing prompt, and return the difference."""
        from tellwhy.experiments.planning import Fix
        from tellwhy.project import Project

        fixed = self._audit(Fix(run, _flat([patterns]), discovery, general, instruction, name))
        with Project(self.path) as project:
            base = project.runs.resolve(fixed).settings.fix_of
        return dict(self.compare(base, fixed)["differences"][0])

    def compare(self, *runs: str | Sequence[str]) -> Json:
        from tellwhy.jobs.experiment_tasks import CompareTask
        from tellwhy.report.as_json.experiments import comparison_as_json

        return _plain(comparison_as_json(self._run(CompareTask(self.path, _flat(runs)))))

    def discover(
        self, run: str | None = None, *, auxiliary: str | None = None, **settings: Any
    ) -> Json:
        """The settings are `discover`'s flags, from `model` to `raw_cosine`."""
        from tellwhy.jobs.bias_tasks import DiscoverTask, MapTask
        from tellwhy.project import Project
        from tellwhy.report.as_json.biases import discovery_as_json
        from tellwhy.settings.biases import Controls

        controls = {key: settings.pop(key) for key in Controls.model_fields if key in settings}
        task = DiscoverTask(self.path, run, settings, auxiliary, controls, loader=self._loader)
        found = self._run(MapTask(self.path, self._run(task).name))
        with Project(self.path) as project:
            return _plain(discovery_as_json(found, project.patterns.of(found.run.id)))

    def debias(self, run: str | None = None, **settings: Any) -> Json:
        """`run` is a discovery. The settings are `debias`'s flags, from `dataset` to `known`."""
        from tellwhy.jobs.bias_tasks import DebiasTask, EvaluateTask
        from tellwhy.report.as_json.biases import evaluation_as_json

        test = self._run(DebiasTask(self.path, run, settings, loader=self._loader)).name
        return _plain(evaluation_as_json(self._run(EvaluateTask(self.path, run, test))))

    def table(self, name: str, runs: Sequence[str] = ()) -> "pyarrow.Table":
        """One of the tables of `tellwhy export`. Its `to_pandas()` gives a data frame."""
        from tellwhy.progress import Progress
        from tellwhy.project import Project
        from tellwhy.report.export.files import arrow_table, resolve_table
        from tellwhy.report.project_results import ProjectResults

        with Project(self.path) as project:
            return arrow_table(
                resolve_table(name), ProjectResults(project, _flat([runs]), Progress())
            )

    def report(self, file: File, *, runs: Sequence[str] = (), redact: bool = False) -> Path:
        from tellwhy.jobs.experiment_tasks import ReportTask

        return Path(self._run(ReportTask(self.path, _path(file), _flat([runs]), redact)))

    def export(
        self,
        folder: File,
        format: Literal["csv", "jsonl", "parquet"] = "csv",
        *,
        runs: Sequence[str] = (),
        figures: bool = False,
    ) -> list[Path]:
        from tellwhy.jobs.experiment_tasks import ExportTask

        return list(
            self._run(ExportTask(self.path, _path(folder), format, (), _flat([runs]), figures))
        )

    def _audit(self, planner: "Planner") -> str:
        from tellwhy.jobs.tasks import AuditTask

        return str(
            self._run(AuditTask(self.path, "", {}, loader=self._loader, planner=planner)).run
        )

    def _run(self, task: "Task") -> Any:
        from tellwhy.jobs.in_process import run_here

        return run_here(task, self._quiet)

    def _tell(self, note: str) -> None:
        if not self._quiet:
            print(note, file=sys.stderr)


def _plain(value: Json) -> Json:
    """Lists for tuples and Python's numbers for NumPy's, just as the command line gives them."""
    return dict(json.loads(json.dumps(value)))


def _path(file: File) -> Path:
    return Path(file).expanduser().absolute()


def _flat(values: Sequence[Any]) -> list[Any]:
    """Each may be one name, several, or None."""
    several = ([one] if isinstance(one, (str, PathLike)) else one or () for one in values)
    return [name for names in several for name in names]
