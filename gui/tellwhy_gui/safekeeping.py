"""Keeping the open project's backups up to date, and offering to recover a damaged one."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from tellwhy.errors import Damaged
from tellwhy.formatting import unused_name
from tellwhy.jobs.events import Failed, Finished, Outcome
from tellwhy.operations.upkeep import BackUp, Recover
from tellwhy.project import SUFFIX
from tellwhy.project.backups.folder import LOG, Folder, project_of
from tellwhy.report.as_text.recovery import recovery_sentences
from tellwhy_gui.job import Job
from tellwhy_gui.project_actions import PROJECT_FILES, ask_for_new_project
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import button, confirm, inform
from tellwhy_gui.widgets.notices import Banner

if TYPE_CHECKING:
    from tellwhy.operations.outcomes import Recovery

_OFFER = (
    "Tellwhy can make a sound project from what is left of it and from its backups. "
    "The file itself is left as it is."
)


class Safekeeping(QObject):
    """`notice` says what is wrong with the open project or its backups, and what is being done."""

    recovered = Signal(object)
    """The user asks to go on in the new project at this path."""

    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self._window, self._session = window, session
        self.backing_up = Job(self, keep_worker=False)
        self.recovering = Job(self, keep_worker=False)
        self._offered: Path | None = None
        self._is_older_copy = False
        self.recover_button = button("Recover…", self._recover_offered)
        self.notice = Banner(
            "warning", self.recover_button, button("Dismiss", lambda: self._say(""))
        )
        session.project_changed.connect(self._back_up)
        session.audit_ended.connect(self._back_up)  # a worker that was killed made no copy
        session.data_changed.connect(self._follow_set_aside)
        session.results_changed.connect(self._follow_set_aside)
        session.damage_found.connect(self.show_damage)
        session.closing.connect(self._stop)

    def choose_project(self) -> None:
        start = str(self._session.project.path) if self._session.has_project else ""
        kinds = f"{PROJECT_FILES};;Backups alone ({LOG})"
        name, _ = QFileDialog.getOpenFileName(self._window, "Recover", start, kinds)
        if name:
            self.recover(Path(name))

    def offer(self, error: Damaged) -> None:
        """For a project that did not open."""
        text = f"{error.path.name} {error.finding}\n\n{_OFFER}"
        if confirm(self._window, "The project is damaged", text, "Recover…"):
            self.recover(error.path)

    def show_damage(self) -> None:
        if self._session.has_project and not self.recovering.running:
            path = self._session.project.path
            self._say(f"{path.name} is damaged. {_OFFER}", offered=path)

    def recover(self, path: Path) -> None:
        if self.recovering.running:
            inform(self._window, "Still recovering", "Wait until that project is recovered.")
            return
        project = project_of(path)
        taken = {file.stem for file in project.parent.glob(f"*{SUFFIX}")}
        wanted = project.with_name(unused_name(f"{project.stem} recovered", taken) + SUFFIX)
        if target := ask_for_new_project(self._window, "Save the recovered project", wanted):
            self._say(f"Recovering {path.name}…")
            self.recovering.start(Recover(path, target), self._recovery_ended)

    def _recover_offered(self) -> None:
        assert self._offered
        self.recover(self._offered)

    def _follow_set_aside(self) -> None:
        if self._is_older_copy:
            self._back_up()

    def _back_up(self) -> None:
        project = self._session.project
        if project.read_only or project.has_moved or self.backing_up.running:
            return
        try:
            coverage = project.backup_coverage()
        except Damaged:
            self.show_damage()
            return
        if coverage.ahead != self._is_older_copy:
            self._is_older_copy = coverage.ahead
            self._offer_what_it_lacks(project.path)
        behind = not (coverage.ahead or (coverage.decisions and coverage.output))
        if behind and project.questions.any():
            self.backing_up.start(BackUp(project.path), self._backup_ended)

    def _offer_what_it_lacks(self, path: Path) -> None:
        if self._is_older_copy:
            text = (
                f"The backups of {path.name} hold decisions that it lacks, so it may be an older "
                "copy. To get them back, recover it before you change anything."
            )
            self._say(text, offered=path)
        elif aside := Folder(path).earlier():
            text = (
                f"{path.name} was changed, so the decisions that it lacks are now kept apart. "
                "Recovering makes a project with those, and without the changes."
            )
            self._say(text, offered=aside[-1] / LOG)

    def _backup_ended(self, outcome: Outcome[None]) -> None:
        if isinstance(outcome, Failed) and outcome.damaged:
            self.show_damage()
        elif isinstance(outcome, Failed):
            self._say(f"The backups are not up to date. {outcome.for_window}")

    def _recovery_ended(self, outcome: "Outcome[Recovery]") -> None:
        self._say("")
        if isinstance(outcome, Failed):
            inform(self._window, "Cannot recover the project", outcome.for_window)
        elif isinstance(outcome, Finished):
            text = "\n\n".join(recovery_sentences(outcome.result))
            if confirm(self._window, "Project recovered", text, "Open it"):
                self.recovered.emit(outcome.result.path)

    def _say(self, text: str, offered: Path | None = None) -> None:
        self._offered = offered
        self.recover_button.setVisible(offered is not None)
        self.notice.say(text)

    def _stop(self) -> None:
        self.backing_up.close()
        self._is_older_copy = False
        if not self.recovering.running:
            self._say("")
