"""Listing a run's findings, and deciding on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from tellwhy.errors import TellwhyError
from tellwhy.formatting import shorten
from tellwhy.jobs.tracker import Tracker
from tellwhy.project import Project
from tellwhy.project.triage import Status
from tellwhy.review.reviewers import author_name

if TYPE_CHECKING:
    from tellwhy.faithfulness.results.computing import Results
    from tellwhy.faithfulness.results.findings import Finding


@dataclass(frozen=True)
class Findings:
    """`shown` are those that the filters keep. `done` says what was changed."""

    results: "Results"
    shown: list["Finding"]
    done: list[str]

    def as_json(self) -> list[dict[str, Any]]:
        from tellwhy.report.as_json.audits import finding_as_json

        return [finding_as_json(one) for one in self.shown]


@dataclass(frozen=True)
class TriageFindings:
    """Each list has the ids of findings, and the `note` goes with all of them."""

    path: Path
    run: str | None = None
    confirm: Sequence[str] = ()
    dismiss: Sequence[str] = ()
    reopen: Sequence[str] = ()
    annotate: Sequence[str] = ()
    remap: Sequence[str] = ()
    note: str | None = None
    take_out: bool = False
    undo: bool = False
    category: str | None = None
    status: str | None = None
    author: str | None = None

    @property
    def _ids(self) -> list[str]:
        return [*self.confirm, *self.dismiss, *self.reopen, *self.annotate, *self.remap]

    def __call__(self, progress: Tracker) -> Findings:
        from tellwhy.faithfulness.results.computing import compute_results
        from tellwhy.faithfulness.triage import undo_triage

        self._require_sense()
        with Project(self.path) as project:
            name, done = self.run and project.runs.resolve(self.run).name, []
            if self.undo:
                step = undo_triage(project, author_name(self.author), name)
                name, done = step.run, [f"Undid your last step, on {step.finding}."]
                if all(run.name != name for run in project.runs.all()):
                    name = project.runs.all()[-1].name if project.runs.all() else None
            results = self._results(project, name, progress)
            self._require_category(results)
            if self._ids:
                done = self._decide(project, results)
                results = compute_results(project, results.run, progress)
        shown = [one for one in results.findings if one.is_of(self.category, self.status)]
        return Findings(results, shown, done)

    def _require_sense(self) -> None:
        from tellwhy.faithfulness.results.findings import FILTERS

        ids = self._ids
        problems = {
            "--note goes with --confirm, --dismiss or --annotate, which name its finding.": (
                self.note is not None and not ids
            ),
            "--annotate needs a --note.": self.annotate and self.note is None,
            "--take-out goes with --dismiss.": self.take_out and not self.dismiss,
            "--undo takes back the last step, and goes with no other.": self.undo and ids,
            "Name each finding once.": len(set(ids)) < len(ids),
            f"--status is one of {', '.join(FILTERS)}.": self.status not in (None, *FILTERS),
        }
        if problem := next((text for text, holds in problems.items() if holds), None):
            raise TellwhyError(problem)

    def _require_category(self, results: "Results") -> None:
        known = sorted({one.evidence.category for one in results.concepts})
        if self.category and self.category.casefold() not in map(str.casefold, known):
            raise TellwhyError(f'No category "{self.category}". The run has {", ".join(known)}.')

    def _results(self, project: Project, name: str | None, progress: Tracker) -> "Results":
        """An id tells which run is meant."""
        from tellwhy.faithfulness.results.computing import compute_results

        every = project.runs.all() if self._ids and name is None else []
        missing = self._ids
        for run in every or [project.runs.resolve(name)]:
            results = compute_results(project, run, progress)
            known = {one.id for one in results.findings}
            known |= {one.steps[0].finding for one in results.former} & set(self.reopen)
            lacking = [key for key in self._ids if key not in known]
            if not lacking:
                return results
            missing = min(missing, lacking, key=len)
        where = f'Run "{run.name}" has no' if len(every) < 2 else "No run has the"
        raise TellwhyError(
            f'{where} finding "{shorten(missing[0], 40)}"'
            f"{' along with the others' if every[1:] and self._ids[1:] else ''}. "
            "`tellwhy findings` lists their ids."
        )

    def _decide(self, project: Project, results: "Results") -> list[str]:
        from tellwhy.faithfulness.triage import Triager

        triager = Triager(project, results.run, author_name(self.author))
        by_id, done = {one.id: one for one in results.findings}, []
        former = {one.steps[0].finding: one for one in results.former}
        decisions = zip(get_args(Status), (self.reopen, self.confirm, self.dismiss), strict=True)
        with project.transaction():
            for status, ids in [*decisions, (None, self.annotate)]:
                for key in ids:
                    if key not in by_id:
                        triager.bring_back(former[key])
                        done.append(f"{key} is open, and its edit counts.")
                    elif status == "dismissed" and self.take_out:
                        done.append(
                            f"{key} is dismissed. {triager.take_out(by_id[key], self.note)}"
                        )
                    else:
                        triager.decide(by_id[key], status, self.note)
                        done.append(f"{key} is {status or 'annotated'}.")
            done += [str(triager.remap(by_id[key], self.note)) for key in self.remap]
        if self.dismiss and not self.take_out and triager.can_edit:
            done.append("Its edit still counts in CE and F. Add --take-out to leave that out too.")
        return done
