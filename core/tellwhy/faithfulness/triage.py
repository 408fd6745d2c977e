"""Confirming, dismissing and annotating findings, and mending the edits behind them."""

from collections.abc import Callable
from dataclasses import replace

from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.curation import history
from tellwhy.faithfulness.curation.counterfactuals import (
    reject_counterfactual,
    remap_counterfactual,
)
from tellwhy.faithfulness.curation.history import Receipt
from tellwhy.faithfulness.results.findings import Finding
from tellwhy.project import Project
from tellwhy.project.records import MAIN_CONCEPT_SET, Counterfactual, Run
from tellwhy.project.triage import Status, Step, Triage

_Mending = Callable[[Project, str, Counterfactual], Receipt]


class Triager:
    """One person's acts on one run's findings. Each is a step, which `undo` takes back whole."""

    def __init__(self, project: Project, run: Run, author: str) -> None:
        self._project, self._run, self._author = project, run, author

    @property
    def can_edit(self) -> bool:
        """A test makes its own edits, which no person curates."""
        return self._run.concept_set == MAIN_CONCEPT_SET

    def decide(self, finding: Finding, status: Status | None, note: str | None = None) -> None:
        """Without a status, only the note changes. An empty note removes the author's."""
        self._record(finding, status, note)

    def take_out(self, finding: Finding, note: str | None = None) -> Receipt:
        """Dismiss it, and leave its edit out of every run's CE and F."""
        return self._mend(finding, reject_counterfactual, "dismissed", note)

    def remap(self, finding: Finding, note: str | None = None) -> Receipt:
        return self._mend(finding, remap_counterfactual, None, note)

    def bring_back(self, former: Triage) -> None:
        """Reopen one that is no finding now, with the edit that was taken out for it."""
        step = former.steps[0]
        with self._project.transaction():
            _undo_edit(self._project, self._author, step)
            self._project.triage.add(
                replace(step, author=self._author, status="open", note=None, edit=None)
            )

    def _mend(
        self, finding: Finding, mend: _Mending, status: Status | None, note: str | None
    ) -> Receipt:
        edit = finding.edit.variant.counterfactual
        if edit is None or not self.can_edit:
            raise TellwhyError("A test's edits cannot be changed. Dismiss the finding instead.")
        with self._project.transaction():
            receipt = mend(self._project, self._author, edit)
            self._record(finding, status, note, self._project.edits.log(1)[0].id)
        return receipt

    def _record(
        self, finding: Finding, status: Status | None, note: str | None, edit: int | None = None
    ) -> None:
        step = Step(
            finding=finding.id,
            run=self._run.name,
            question_id=finding.question_id,
            claim=finding.claim,
            evidence=finding.evidence,
            author=self._author,
            status=status,
            note=note and note.strip(),
            edit=edit,
        )
        self._project.triage.add(step)


def undo_triage(project: Project, author: str, run: str | None = None) -> Step:
    """Take back the author's last step, in one run or in any, with the edit that it made."""
    with project.transaction():
        if (step := project.triage.to_undo(author, run)) is None:
            raise TellwhyError(f"{author} has no decision on a finding to undo.")
        project.triage.undo(step)
        _undo_edit(project, author, step)
    return step


def _undo_edit(project: Project, author: str, step: Step) -> None:
    for entry in project.edits.standing() if step.edit else []:
        if entry.id == step.edit:
            history.undo(project, author, entry)
