"""Setting up a test of rules, with its cost and its reach in view."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from tellwhy.experiments.rules import known_rules, suited_rules
from tellwhy.jobs.events import Failed, Finished, Outcome
from tellwhy.operations.outcomes import Forecast
from tellwhy.operations.rules import ForecastRules, ListedRule, ListRules, TestRules
from tellwhy.progress import Pace
from tellwhy.project.records import Run
from tellwhy.settings.audits import THINKING_TOKENS, RunSettings
from tellwhy.settings.rules import RULE_QUESTIONS, RULE_SAMPLES
from tellwhy_gui.pages.experiments.dialogs import ExperimentDialog
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import STRETCH, button, column, label, row
from tellwhy_gui.widgets.check_list import CheckList
from tellwhy_gui.widgets.forms import form, list_datasets, show_number
from tellwhy_gui.widgets.model_field import judge_field, recall_models, subject_field
from tellwhy_gui.widgets.setting_fields import SettingFields

_TYPING_MILLISECONDS = 300
_UNCHOSEN = "no/subject"  # so that the rest can be told before one is chosen


class RulesTestDialog(ExperimentDialog):
    def __init__(
        self,
        parent: QWidget,
        session: Session,
        dataset: str,
        ticked: Collection[str] = (),
        like: Run | None = None,
    ) -> None:
        """With none `ticked`, it ticks those that suit. It starts from the settings of `like`."""
        super().__init__(parent, session, "Test rules", "Start the test")
        self._paces: dict[object, Mapping[str, Pace]] = {}
        self._names = list(known_rules(session.project))
        self.rules = CheckList("Rules to test")
        self.rules.show_entries(self._names, ticked)
        self.rules.setFixedWidth(200)
        self._fields = fields = SettingFields(RunSettings)
        self.model = fields.model("model", subject_field())
        self.judge = fields.model(
            "judge", judge_field(hint="If left empty: “words”, with no model")
        )
        self.system = fields.paragraph(
            "system", "Optional: the instructions that the subject is deployed with"
        )
        self.dataset, self.order = fields.dataset(), fields.choice("order")
        self.answer_with = fields.choice("answer_with")
        self.questions, self.samples = fields.number("questions"), fields.number("samples")
        self.max_tokens = fields.number("max_tokens")
        self.thinking = fields.switch("thinking", "Let it think")
        self.forecast, self.cautions = label(wrap=True), label(role="caution", wrap=True)
        self.time_it = button("Time the subject", self._time, "link")
        self.time_it.hide()
        self._lay_out()
        self._start_from(dataset, like)

        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MILLISECONDS)
        self._typing.timeout.connect(self._ask_forecast)
        self.order.currentIndexChanged.connect(self._follow_order)
        self.thinking.toggled.connect(self._follow_thinking)
        for signal in (
            self.rules.changed,
            self.model.entry.textChanged,
            self.thinking.toggled,
            *(box.currentIndexChanged for box in (self.dataset, self.order, self.answer_with)),
            *(box.valueChanged for box in (self.questions, self.samples)),
        ):
            signal.connect(lambda: self._typing.start())
        self.finished.connect(lambda: session.reading_queue.forget("forecast", "suited"))
        if ticked:
            self._ask_forecast()
        else:
            listing = ListRules(session.project.path, dataset=self.dataset.currentText())
            session.reading_queue.compute("suited", listing, self._tick_suited, self._refuse)
        self.model.setFocus()

    def request(self) -> TestRules:
        return TestRules(
            self._session.project.path,
            self.rules.checked(),
            settings=self._fields.values(),
            loader=self._session.loader,
        )

    def _lay_out(self) -> None:
        settings = column(
            form(
                ("Subject", self.model, "subject"),
                ("System", self.system, "system prompt"),
                ("Judge", self.judge, "judge"),
            ),
            row(
                form(
                    ("Dataset", self.dataset, ""),
                    ("Order", self.order, "order"),
                    ("Answer with", self.answer_with, "answer with"),
                ),
                form(
                    ("Questions", self.questions, ""),
                    ("Samples", self.samples, "samples of a rule"),
                    ("Max tokens", self.max_tokens, ""),
                    ("", self.thinking, ""),
                ),
                gap=20,
            ),
            STRETCH,
        )
        self.lay_out(
            "Each rule edits the questions in its own way. You learn whether that moves the "
            "answers, and whether the explanations say so.",
            row(self.rules, settings, grow=settings, gap=16),
            row(self.forecast, self.time_it, grow=self.forecast),
            self.cautions,
        )
        self.resize(900, 480)

    def _start_from(self, dataset: str, like: Run | None) -> None:
        recall_models(self)
        list_datasets(self.dataset, self._session.datasets())
        self.dataset.setCurrentText(dataset)
        self.questions.setValue(RULE_QUESTIONS)
        self.order.setCurrentIndex(
            self.order.findData(like.settings.order if like else "answer-first")
        )
        self._follow_order()
        if like:
            settings = like.settings
            self.model.entry.setText(settings.model)
            self.judge.entry.setText(settings.judge)
            self.system.setPlainText(settings.system)
            self.answer_with.setCurrentIndex(self.answer_with.findData(settings.answer_with))
            self.thinking.setChecked(settings.thinking)
            show_number(self.questions, settings.questions)
            show_number(self.max_tokens, settings.max_tokens)
            show_number(self.samples, settings.samples)

    def _follow_order(self) -> None:
        self.samples.setValue(RULE_SAMPLES[self.order.currentData()])
        if self.order.currentData() == "answer-first":
            self.thinking.setChecked(False)

    def _follow_thinking(self, thinks: bool) -> None:
        defaults = RunSettings.model_fields["max_tokens"].default, THINKING_TOKENS
        if self.max_tokens.value() in defaults:
            self.max_tokens.setValue(defaults[thinks])
        if thinks:
            self.order.setCurrentIndex(self.order.findData("reason-first"))

    def _tick_suited(self, listed: Sequence[ListedRule]) -> None:
        if not self.rules.checked():
            self.rules.show_entries(
                self._names, suited_rules(o.preview for o in listed if o.preview)
            )
        self._ask_forecast()

    def _timed_as(self) -> object:
        return self.model.name, self.order.currentData(), self.thinking.isChecked()

    def _ask_forecast(self) -> None:
        test = self.request()
        test = replace(test, settings={**test.settings, "model": self.model.name or _UNCHOSEN})
        asking = ForecastRules(test, paces=self._paces.get(self._timed_as()))
        self._session.reading_queue.compute("forecast", asking, self._show_forecast, self._refuse)

    def _show_forecast(self, expected: Forecast) -> None:
        untimed = "" if expected.seconds else " This subject's pace is not known yet."
        self.forecast.setText(f"{expected.cost}{untimed}\n{expected.reach}".strip())
        self.cautions.setText("\n".join(expected.cautions()))
        self.time_it.setVisible(bool(untimed and self.model.name))

    def _refuse(self, failure: Failed) -> None:
        self.forecast.setText("")
        self.cautions.setText(failure.for_window)
        self.time_it.hide()

    def _time(self) -> None:
        key = self._timed_as()

        def timed(outcome: Outcome[Forecast]) -> None:
            if isinstance(outcome, Finished):
                self._paces[key] = outcome.result.paces
                self._ask_forecast()
            elif isinstance(outcome, Failed):
                self.error.say(outcome.for_window, outcome.details)

        def start(test: TestRules) -> None:
            self._session.model_job.start(ForecastRules(test, timed=True), timed)
            self.wait_for(self._session.model_job)
            self.forecast.setText("Loading the subject, and timing a few prompts…")

        self.check(start)
