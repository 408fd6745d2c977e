"""Searching the responses, and reading one beside its counterpart."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QCheckBox, QFileDialog, QWidget

from tellwhy.formatting import count
from tellwhy.jobs.events import Failed
from tellwhy.operations.outcomes import Matches
from tellwhy.operations.responses import BrowseResponses, ListResponses
from tellwhy.report.as_text.responses import answer_of, excerpt, reasons_of
from tellwhy.review.labelled import LabelledResponse
from tellwhy.settings.responses import ResponseFilters
from tellwhy_gui.job_queue import JobQueue
from tellwhy_gui.pages.responses.filter_bar import FilterBar
from tellwhy_gui.pages.responses.side_by_side import SideBySide
from tellwhy_gui.reporting import Reporting
from tellwhy_gui.session import QUICK_POLL_MILLISECONDS, Session
from tellwhy_gui.widgets.basics import STRETCH, button, column, frame, label, row, side_by_side
from tellwhy_gui.widgets.notices import Banner
from tellwhy_gui.widgets.tables import Column, Table

PAGE = 100
_FORMATS = {
    "CSV (*.csv)": ".csv",
    "JSON lines (*.jsonl)": ".jsonl",
    "Parquet (*.parquet)": ".parquet",
}
_Column = Column[LabelledResponse]


class ResponseBrowser(QWidget):
    left = Signal()

    def __init__(self, session: Session, reporting: Reporting) -> None:
        super().__init__()
        self._session, self._reporting = session, reporting
        self.queue = JobQueue(self, QUICK_POLL_MILLISECONDS)  # its worker holds the responses
        self.matches: Matches | None = None
        self._filters, self._beside = ResponseFilters(), ""

        self.bar, self.pair, self.error = FilterBar(), SideBySide(), Banner("error")
        self.table = Table(
            "Responses",
            _Column("Run", lambda one: one.run.name, 130),
            _Column("Question", lambda one: one.variant.question.id, 84),
            _Column("Version", _version, 190),
            _Column("Sample", lambda one: str(one.response.sample_index), 66),
            _Column("Answer", answer_of, 170),
            _Column("As a reason", lambda one: reasons_of(one, self._filters), 96),
            _Column("Response", lambda one: excerpt(one, self._filters.search)),
        )
        self.status = label(role="small")
        self.more = button("Show more", self._show_more, "link")
        self.only = button("Only this question", self._narrow, "link")
        self.prompts = QCheckBox("Exact prompts")
        self.back = button("← Back", self.left.emit, "link")
        self.export = button("Export…", self._export)

        search, runs = self.bar.search, self.bar.boxes["run"]
        runs.setMinimumWidth(200)
        title = label("Responses", "title")
        header = row(self.back, title, runs, search, self.export, grow=search, gap=12)
        below = row(self.status, self.more, STRETCH, self.only, self.prompts)
        listing = frame("card", column(self.table, below, grow=self.table, gap=2, margin=8))
        panes = side_by_side("responses", (listing, 2), (self.pair, 3), vertical=True)
        self.setLayout(column(header, self.bar, self.error, panes, grow=panes, gap=10))

        self.bar.changed.connect(lambda: self._request(PAGE))
        self.table.chosen.connect(self._read)
        self.prompts.toggled.connect(self._show_prompts)
        search.returnPressed.connect(self.table.setFocus)
        QShortcut(QKeySequence(Qt.Key.Key_Escape), self, self.left.emit)
        session.closing.connect(self._close)
        session.theme_changed.connect(self.pair.redraw)
        session.data_changed.connect(self._catch_up)

    def show_responses(self, filters: ResponseFilters, beside: str) -> None:
        """`beside` is the edit to set beside a response to the original."""
        self._beside = beside
        self.queue.forget("responses")
        self._show(None)
        self.bar.show_filters(self._session.project, filters)
        self._request(PAGE)
        (self.table if filters.question else self.bar.search).setFocus()

    def _catch_up(self) -> None:
        if self.isVisible() and self._session.has_project:
            self.bar.show_filters(self._session.project, self.bar.filters)
            self._request(max(len(self.table.records), PAGE))

    def _request(self, most: int) -> None:
        filters = self.bar.filters
        self.error.say("")
        if self.matches is None:
            self.status.setText("Reading the responses…")

        def show(matches: Matches) -> None:
            place = self.table.currentIndex().row() if filters == self._filters else 0
            self._filters = filters
            self._show(matches, place)

        task = BrowseResponses(self._session.project.path, filters, most)
        self.queue.compute("responses", task, show, self._show_failure)

    def _show(self, matches: Matches | None, place: int = 0) -> None:
        self.matches, shown = matches, matches.responses if matches else []
        self.table.show_records(shown)
        self.table.setColumnHidden(0, bool(self._filters.run))
        self.more.setVisible(bool(matches and len(shown) < matches.total))
        self.export.setEnabled(bool(shown))
        self.only.setVisible(bool(shown) and not self._filters.question)
        self.status.setText(_status(matches) if matches else "")
        self.pair.sought = self._filters.search
        if shown:
            self.table.selectRow(max(min(place, len(shown) - 1), 0))
        else:
            self.pair.forget()

    def _show_failure(self, failure: Failed) -> None:
        self._show(None)
        self.error.say(failure.for_window, failure.details)

    def _read(self, one: LabelledResponse) -> None:
        if self.matches:
            lessons = self.matches.lessons[one.run.id]
            self.pair.show_response(self._session.project, one, lessons, self._beside)

    def _show_more(self) -> None:
        self._request(2 * len(self.table.records))

    def _narrow(self) -> None:
        chosen = self.table.records[max(self.table.currentIndex().row(), 0)]
        self.bar.change(replace(self.bar.filters, question=chosen.variant.question.id))

    def _show_prompts(self, shown: bool) -> None:
        self.pair.prompts = shown
        self.pair.redraw()

    def _export(self) -> None:
        path = self._session.project.path
        wanted = str(path.with_name(f"{path.stem}-responses.csv"))
        title = f"Export {count(self.matches.total if self.matches else 0, 'response')}"
        name, kind = QFileDialog.getSaveFileName(self, title, wanted, ";;".join(_FORMATS))
        if name:
            known = Path(name).suffix.lower() in _FORMATS.values()
            output = Path(name if known else name + _FORMATS.get(kind, ".csv"))
            self._reporting.start(ListResponses(path, self._filters, output=output))

    def _close(self) -> None:
        self.queue.close()
        self._show(None)


def _version(one: LabelledResponse) -> str:
    variant = one.variant
    if variant.concept is None:
        return "Reworded (control)" if variant.counterfactual else "As written"
    return f"{'Without' if variant.kind == 'remove' else 'Changed:'} {variant.topic}"


def _status(matches: Matches) -> str:
    among = count(matches.among, "response")
    if not matches.total:
        return f"None of {among} matches. Clear a filter to see more."
    found = among if matches.total == matches.among else f"{matches.total:,} of {among}"
    shown = len(matches.responses)
    return f"{found}, the first {shown:,} listed." if shown < matches.total else f"{found}."
