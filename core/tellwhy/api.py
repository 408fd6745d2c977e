"""The Python API. Its methods mirror the commands, and return what their `--json` prints."""

import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from tellwhy.arguments import (
    File,
    as_id,
    as_list,
    as_mapping,
    as_name,
    as_pair,
    as_path,
    as_words,
    flat,
    optional_name,
    optional_path,
)
from tellwhy.errors import TellwhyError

if TYPE_CHECKING:
    import pyarrow

    from tellwhy.jobs.serving import Task

Json = dict[str, Any]
_Result = TypeVar("_Result")
_Plain = TypeVar("_Plain", Json, list[Json])


class Workbench:
    """A project file. It is made by `example` or the first `add`, and is open only during a call.

    Models run in the calling process. A mistake raises `TellwhyError`, and after an interruption
    the same call resumes. `quiet` keeps notes and progress off standard error.
    """

    def __init__(self, path: File, *, quiet: bool = False) -> None:
        from tellwhy.models.loader import ModelLoader

        self.path = as_path(path)
        self._quiet, self._loader = quiet, ModelLoader()

    def __repr__(self) -> str:
        return f"Workbench({str(self.path)!r})"

    def example(self) -> Json:
        """Make this project a copy of the recorded example, unless it is one."""
        from tellwhy.operations.example import GetExample

        return self._run(GetExample(self.path)).as_json()

    def add(
        self,
        *files: File | Sequence[File],
        columns: Mapping[str, str] | None = None,
        name: str | None = None,
        skip_invalid: bool = False,
        **options: Any,
    ) -> Json:
        """`columns` is `--map`. The options are the other flags of `tellwhy add`."""
        from tellwhy.jobs.in_process import run_here
        from tellwhy.operations.data import AddQuestions, ReadingOptions
        from tellwhy.settings.declaring import refuse_settings

        if isinstance(options.get("stratify"), str):
            options["stratify"] = [options["stratify"]]
        known = ReadingOptions.__annotations__.keys() - {"mapping", "shape"}
        if "map" in options:
            raise TellwhyError('Give --map as columns={"FIELD": "COLUMN"}.')
        refuse_settings(options, options.keys() - known)
        if not (paths := [*map(as_path, flat(files))]):
            raise TellwhyError("Name at least one file of questions.")
        # Several columns, as for the choices, may be a list.
        mapping = {
            field: column if isinstance(column, str) else ",".join(map(as_name, flat([column])))
            for field, column in as_mapping(columns, "columns").items()
        }
        options |= {key: as_list(options.get(key)) for key in ("choices", "label_order")}
        if options.get("template") is not None:
            options["template"] = as_words(options["template"])
        reading = ReadingOptions(mapping, **options)
        adding = AddQuestions(self.path, paths, reading, name, skip_invalid)
        return run_here(adding, self._quiet, self._tell).as_json()

    def datasets(self, *, delete: str | None = None, rename: tuple[str, str] | None = None) -> Json:
        from tellwhy.operations.data import ChangeDatasets

        names = None if rename is None else as_pair(rename, "rename", as_name, as_name)
        return self._run(ChangeDatasets(self.path, optional_name(delete), names)).as_json()

    def questions(self, dataset: str | None = None) -> list[Json]:
        from tellwhy.operations.data import ListQuestions
        from tellwhy.report.as_json.data import question_as_json

        return _plain(
            [*map(question_as_json, self._run(ListQuestions(self.path, optional_name(dataset))))]
        )

    def import_study(
        self,
        folder: File,
        *,
        categories: File | None = None,
        exclude: Sequence[str | int] = (),
        name: str | None = None,
    ) -> Json:
        from tellwhy.operations.data import ImportStudy
        from tellwhy.report.as_json.data import study_as_json

        ids = tuple(map(str, flat([exclude])))
        importing = ImportStudy(self.path, as_path(folder), name, optional_path(categories), ids)
        return _plain(study_as_json(self._run(importing)))

    def audit(
        self,
        run: str | None = None,
        *,
        pilot: bool = False,
        stop_after: str | None = None,
        retry_failed: bool = False,
        queue: bool = False,
        **settings: Any,
    ) -> Json:
        """Start or resume a run, and return its results. The settings are `audit`'s flags.

        A pilot, or a run that is queued or told to stop, returns only what `audit` prints.
        """
        from tellwhy.operations.audit import Audit
        from tellwhy.operations.queue import Enqueue
        from tellwhy.report.as_json.audits import results_as_json

        if examples := settings.get("few_shot"):
            settings["few_shot"] = as_path(examples)
        auditing = Audit(
            self.path,
            optional_name(run),
            settings,
            pilot=pilot,
            stop_after=stop_after,
            retry_failed=retry_failed,
            loader=self._loader,
        )
        if queue:
            return _plain(self._run(Enqueue(auditing)).as_json())
        outcome = self._run(auditing)
        if outcome.analysis is None:
            return _plain(outcome.as_json(None))
        return _plain(results_as_json(self._run(outcome.analysis)))

    def results(self, run: str | None = None) -> Json:
        from tellwhy.operations.audit import ComputeResults
        from tellwhy.report.as_json.audits import results_as_json

        return _plain(results_as_json(self._run(ComputeResults(self.path, optional_name(run)))))

    def findings(
        self,
        run: str | None = None,
        *,
        confirm: str | Sequence[str] = (),
        dismiss: str | Sequence[str] = (),
        take_out: bool = False,
        reopen: str | Sequence[str] = (),
        annotate: str | Sequence[str] = (),
        note: str | None = None,
        remap: str | Sequence[str] = (),
        undo: bool = False,
        category: str | None = None,
        status: str | None = None,
        author: str | None = None,
    ) -> list[Json]:
        """A run's findings, after any decisions on those whose ids are given."""
        from tellwhy.operations.findings import TriageFindings

        def ids(given: str | Sequence[str]) -> list[str]:
            return [*map(as_name, flat([given]))]

        triaging = TriageFindings(
            self.path,
            optional_name(run),
            confirm=ids(confirm),
            dismiss=ids(dismiss),
            reopen=ids(reopen),
            annotate=ids(annotate),
            remap=ids(remap),
            note=None if note is None else as_words(note),
            take_out=take_out,
            undo=undo,
            category=optional_name(category),
            status=optional_name(status),
            author=optional_name(author),
        )
        return _plain(self._run(triaging).as_json())

    def responses(
        self,
        run: str | None = None,
        *,
        limit: int | None = None,
        output: File | None = None,
        **filters: Any,
    ) -> list[Json]:
        """The filters are `responses`' flags. With an `output`, none is returned but written."""
        from tellwhy.operations.responses import ListResponses
        from tellwhy.settings.declaring import refuse_settings
        from tellwhy.settings.responses import ResponseFilters

        refuse_settings(filters, filters.keys() - ResponseFilters.__annotations__.keys())
        given = {key: optional_name(value) or "" for key, value in (filters | {"run": run}).items()}
        listing = ListResponses(self.path, ResponseFilters(**given), limit, optional_path(output))
        return self._run(listing).responses

    def prompts(
        self, name: str | None = None, *, set: File | None = None, reset: bool = False
    ) -> list[Json]:
        from tellwhy.operations.audit import Prompts

        return [vars(one) for one in self._run(Prompts(self.path, name, optional_path(set), reset))]

    def concepts_export(self, file: File, *, dataset: str | None = None) -> Json:
        from tellwhy.operations.curation import ExportConcepts

        exported = self._run(ExportConcepts(self.path, as_path(file), dataset))
        self._tell(exported.warning)
        return {"questions": exported.questions}

    def concepts_import(self, file: File) -> Json:
        from tellwhy.operations.curation import ImportConcepts

        return _plain(vars(self._run(ImportConcepts(self.path, as_path(file)))))

    def labels_export(
        self, file: File, *, run: str | None = None, queue: int | None = None
    ) -> Json:
        from tellwhy.operations.review import ExportLabels

        return _plain(
            vars(self._run(ExportLabels(self.path, as_path(file), optional_name(run), queue)))
        )

    def labels_import(
        self, file: File, *, run: str | None = None, reviewer: str | None = None
    ) -> Json:
        from tellwhy.operations.review import ImportLabels
        from tellwhy.report.as_json.data import imported_labels_as_json

        imported = self._run(ImportLabels(self.path, as_path(file), optional_name(run), reviewer))
        self._tell(imported.warning)
        return imported_labels_as_json(imported)

    def judges(
        self,
        run: str | None = None,
        *,
        add: str | None = None,
        reviewed_only: bool = False,
        use: str | None = None,
    ) -> Json:
        from tellwhy.operations.review import JudgeQuality

        comparing = JudgeQuality(
            self.path,
            optional_name(run),
            optional_name(add),
            reviewed_only,
            optional_name(use),
            self._loader,
        )
        return _plain(self._run(comparing).as_json())

    def discover(
        self,
        run: str | None = None,
        *,
        auxiliary: str | None = None,
        automatic: bool = False,
        no_patterns: bool = False,
        retry_failed: bool = False,
        describe: str | Sequence[str] = (),
        **settings: Any,
    ) -> Json:
        """The settings are `discover`'s flags, from `model` to `raw_cosine`."""
        from tellwhy.operations.biases import Discover
        from tellwhy.settings.biases import Controls

        controls = {key: settings.pop(key) for key in Controls.model_fields if key in settings}
        discovering = Discover(
            self.path,
            optional_name(run),
            settings,
            optional_name(auxiliary),
            controls,
            automatic=automatic,
            induce=not no_patterns,
            describe=[*map(as_words, flat([describe]))],
            retry_failed=retry_failed,
            loader=self._loader,
        )
        return _plain(self._run(discovering).as_json())

    def patterns(
        self,
        run: str | None = None,
        *,
        add: str | Sequence[str] = (),
        reword: Mapping[int, str] | None = None,
        merge: Sequence[int] = (),
        enable: int | Sequence[int] = (),
        disable: int | Sequence[int] = (),
        restore: tuple[int, int] | None = None,
        reinduce: str | int | None = None,
        history: bool = False,
        author: str | None = None,
    ) -> Json:
        """`run` is a discovery. `reword` has the new text for each id."""
        from tellwhy.operations.biases import EditPatterns

        editing = EditPatterns(
            self.path,
            optional_name(run),
            add=[*map(as_words, flat([add]))],
            reword=[
                (as_id(key), as_words(text)) for key, text in as_mapping(reword, "reword").items()
            ],
            merge=[*map(as_id, flat([merge]))],
            enable=[*map(as_id, flat([enable]))],
            disable=[*map(as_id, flat([disable]))],
            restore=restore and as_pair(restore, "restore", as_id, as_id),
            reinduce=optional_name(reinduce),
            history=history,
            author=author,
            loader=self._loader,
        )
        return _plain(self._run(editing).as_json())

    def debias(
        self,
        run: str | None = None,
        *,
        test: str | None = None,
        export: tuple[str, File] | None = None,
        **settings: Any,
    ) -> Json:
        """`run` is a discovery. The settings are `debias`'s flags, from `dataset` to `known`."""
        from tellwhy.operations.biases import Debias
        from tellwhy.report.as_json.biases import evaluation_as_json

        saved = as_pair(export, "export", as_words, as_path) if export else None
        done = self._run(
            Debias(self.path, optional_name(run), settings, test, saved, loader=self._loader)
        )
        return _plain(evaluation_as_json(self._run(done.analysis)))

    def rules(
        self,
        rule: File | None = None,
        *,
        dataset: str | None = None,
        add: File | None = None,
        delete: str | None = None,
        author: str | None = None,
    ) -> list[Json]:
        """Every known rule, or one, by its name or its file, with its edits."""
        from tellwhy.operations.rules import ListRules

        listing = ListRules(
            self.path,
            None if rule is None else _rule(rule),
            optional_name(dataset),
            optional_path(add),
            optional_name(delete),
            author,
        )
        return _plain([one.as_json() for one in self._run(listing, tell=True)])

    def test_rules(
        self,
        *rules: File | Sequence[File],
        run: str | None = None,
        forecast: bool = False,
        queue: bool = False,
        **settings: Any,
    ) -> Json:
        """Each rule is a name or a file. The settings are the flags of `tellwhy test-rules`."""
        from tellwhy.operations.queue import Enqueue
        from tellwhy.operations.rules import ForecastRules, TestRules
        from tellwhy.report.as_json.rules import rules_test_as_json

        if forecast and queue:
            raise TellwhyError("Give forecast or queue, not both.")
        named = [*map(_rule, flat(rules))]
        test = TestRules(self.path, named, optional_name(run), settings, loader=self._loader)
        if forecast:
            return _plain(self._run(ForecastRules(test, timed=True)).as_json())
        if queue:
            return _plain(self._run(Enqueue(test)).as_json())
        outcome = self._run(test, tell=True)
        return _plain(rules_test_as_json(self._run(outcome.analysis)) | outcome.work_as_json())

    def queue(self, *, start: bool = False, remove: str | None = None) -> Json:
        """A run that fails raises nothing. It stays in the queue, with its failure."""
        from tellwhy.operations.queue import EditQueue, WorkThrough

        state = self._run(EditQueue(self.path, optional_name(remove)))
        if start:
            state = WorkThrough(self.path, self._loader).by(self._run, self._run)
        return _plain(state.as_json())

    def test_pattern(
        self,
        pattern: str | int,
        run: str | None = None,
        *,
        discovery: str | None = None,
        rule: File | None = None,
        **settings: Any,
    ) -> Json:
        """The settings are the flags of `tellwhy test-pattern`."""
        from tellwhy.operations.experiments import TestPattern
        from tellwhy.report.as_json.experiments import pattern_test_as_json

        settings["pattern_edit"] = settings.pop("edit", None)
        testing = TestPattern(
            self.path,
            as_name(pattern),
            optional_name(discovery),
            optional_name(run),
            settings,
            None if rule is None else _rule(rule),
            loader=self._loader,
        )
        return _plain(pattern_test_as_json(self._run(self._run(testing).analysis)))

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
        from tellwhy.operations.experiments import Fix
        from tellwhy.report.as_json.experiments import contrast_as_json

        fixing = Fix(
            self.path,
            optional_name(run),
            patterns=[*map(as_words, flat([patterns]))],
            discovery=discovery,
            general=general,
            instruction=instruction or "",
            name=name,
            loader=self._loader,
        )
        return _plain(contrast_as_json(self._run(self._run(fixing).analysis)))

    def adopt(
        self,
        question: str | int,
        concept: str,
        *,
        run: str | None = None,
        author: str | None = None,
    ) -> Json:
        from tellwhy.operations.experiments import Adopt

        return vars(self._run(Adopt(self.path, str(question), concept, optional_name(run), author)))

    def compare(self, *runs: str | Sequence[str]) -> Json:
        from tellwhy.operations.experiments import Compare
        from tellwhy.report.as_json.experiments import comparison_as_json

        return _plain(comparison_as_json(self._run(Compare(self.path, flat(runs)))))

    def table(self, name: str, runs: Sequence[str] = ()) -> "pyarrow.Table":
        """One of the tables of `tellwhy export`. Its `to_pandas()` gives a data frame."""
        from tellwhy.operations.sharing import Table

        return self._run(Table(self.path, as_name(name), flat([runs])))

    def report(
        self,
        file: File,
        *,
        runs: Sequence[str] = (),
        redact: bool = False,
        title: str | None = None,
        author: str | None = None,
        conclusion: str | None = None,
    ) -> Path:
        from tellwhy.operations.sharing import WriteReport

        cover = (as_words(one or "") for one in (title, author, conclusion))
        writing = WriteReport(self.path, as_path(file), flat([runs]), redact, *cover)
        return self._run(writing, tell=True)

    def export(
        self,
        folder: File,
        format: Literal["csv", "jsonl", "parquet"] = "csv",
        *,
        tables: Sequence[str] = (),
        runs: Sequence[str] = (),
        figures: bool = False,
    ) -> list[Path]:
        from tellwhy.operations.sharing import Export

        return self._run(
            Export(self.path, as_path(folder), format, flat([tables]), flat([runs]), figures)
        )

    def runs(self, *, delete: str | None = None) -> list[str]:
        """The names of the runs, after deleting one if it is named."""
        from tellwhy.operations.upkeep import DeleteRun, ListRuns

        if delete is not None:
            self._run(DeleteRun(self.path, as_name(delete)))
        return [one.run for one in self._run(ListRuns(self.path))]

    def copy(self, target: File) -> Json:
        from tellwhy.operations.upkeep import Copy

        return {"copy": str(self._run(Copy(self.path, as_path(target))))}

    def recover(self, output: File) -> Json:
        """Make a sound project at `output`. This workbench stays on the damaged one."""
        from tellwhy.operations.upkeep import Recover
        from tellwhy.report.as_json.upkeep import recovery_as_json

        return _plain(recovery_as_json(self._run(Recover(self.path, as_path(output)))))

    def models(self, *folders: File | Sequence[File], servers: bool = False) -> Json:
        """The models on this machine, and with `servers` those that it serves. Needs no project."""
        from tellwhy.operations.upkeep import FindModels, FindServers
        from tellwhy.report.as_json.upkeep import inventory_as_json

        paths = [*map(as_path, flat(folders))]
        if missing := [path for path in paths if not path.is_dir()]:
            raise TellwhyError(f"{missing[0]} is not a folder.")
        inventory = self._run(FindModels(paths))
        return _plain(inventory_as_json(inventory, self._run(FindServers()) if servers else None))

    def doctor(self, *, project: bool = True) -> Json:
        """Check the installation, and the project unless told not to. A fault raises nothing."""
        from tellwhy.operations.checkup import Doctor

        return self._run(Doctor(self.path if project else None)).as_json()

    def _run(self, operation: "Task[_Result]", tell: bool = False) -> _Result:
        from tellwhy.jobs.in_process import run_here

        return run_here(operation, self._quiet, self._tell if tell else None)

    def _tell(self, note: str | None) -> None:
        if note and not self._quiet:
            print(note, file=sys.stderr)


def _rule(given: Any) -> str | Path:
    return given if isinstance(given, str) else as_path(given)


def _plain(value: _Plain) -> _Plain:
    """Lists for tuples and Python's numbers for NumPy's, just as the command line gives them."""
    plain: _Plain = json.loads(json.dumps(value))
    return plain
