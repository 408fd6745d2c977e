"""Searching the responses, and exporting those that match."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tellwhy.errors import TellwhyError
from tellwhy.jobs.tracker import Tracker
from tellwhy.project import Project
from tellwhy.settings.responses import ResponseFilters

if TYPE_CHECKING:
    from tellwhy.review.labelled import LabelledResponse
    from tellwhy.review.response_search import Matches, RunResponses, Search

_kept: dict[tuple[Path, int], "RunResponses"] = {}


@dataclass(frozen=True)
class BrowseResponses:
    """For a worker that is kept: it holds the responses, so that the next search is quick."""

    path: Path
    filters: ResponseFilters
    most: int

    def __call__(self, progress: Tracker) -> "Matches":
        with Project(self.path) as project:
            search = _search(project, self.filters, progress, _kept)
            with project.snapshot():
                return search.first(self.most)


@dataclass(frozen=True)
class Listed:
    """The first of the `total` that match."""

    responses: list[dict[str, Any]]
    total: int


@dataclass(frozen=True)
class ListResponses:
    """With an `output`, they are written there instead, in the format of its ending."""

    path: Path
    filters: ResponseFilters
    most: int | None = None
    output: Path | None = None

    def __call__(self, progress: Tracker) -> Listed:
        from tellwhy.report.export.files import export_responses, format_of

        if self.most is not None and not (isinstance(self.most, int) and self.most >= 0):
            raise TellwhyError("The limit is a whole number, from 0.")
        kind = format_of(self.output) if self.output else ""
        with Project(self.path) as project:
            search = _search(project, self.filters, progress, {})
            search.require_known_filters()
            total = search.first(0).total
            most = total if self.most is None else min(self.most, total)
            records = _records(project, islice(search, most))
            if self.output is None:
                return Listed(list(records), total)
            progress.activity("Exporting the responses")
            export_responses(project, self.output, kind, records)
        return Listed([], most)


def _search(
    project: Project,
    filters: ResponseFilters,
    progress: Tracker,
    kept: dict[tuple[Path, int], "RunResponses"],
) -> "Search":
    from tellwhy.review.response_search import RunResponses, Search

    runs = [project.runs.resolve(filters.run)] if filters.run else project.runs.all()
    wanted = {(project.path, run.id): run for run in runs or [project.runs.resolve(None)]}
    for key in list(kept):
        if key not in wanted or not kept[key].is_current(project, wanted[key]):
            del kept[key]
    for key, run in wanted.items():
        if key not in kept:
            kept[key] = RunResponses(project, run, progress)
    return Search(project, [kept[key] for key in wanted], filters)


def _records(project: Project, found: Iterable["LabelledResponse"]) -> Iterator[dict[str, Any]]:
    from tellwhy.report.as_json.responses import response_as_json

    prompts: dict[str, str] = {}  # a variant's responses share one string
    for one in found:
        prompt = project.responses.prompt(one.response.id)
        yield response_as_json(one, prompts.setdefault(prompt, prompt))
