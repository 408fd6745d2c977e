"""The shortcuts, ranked, each with its error rates and examples, and a box to test one's own."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QGridLayout, QLineEdit, QMenu, QWidget

from tellwhy.bias.patterns import LONGEST
from tellwhy.experiments.patterns import KnownPattern, rule_for
from tellwhy.formatting import capitalised, count, shorten
from tellwhy.operations.biases import Describe
from tellwhy.operations.outcomes import BiasMap, Shortcut, Unmeasurable
from tellwhy.progress import Count
from tellwhy.report.as_text import shortcuts as sentences
from tellwhy.report.as_text.biases import discovery_basis, discovery_verdict
from tellwhy.report.as_text.review import percent
from tellwhy_gui import theme
from tellwhy_gui.glossary import TERMS
from tellwhy_gui.pages.biases.pair_view import write_answered
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import (
    STRETCH,
    Bar,
    button,
    card,
    column,
    frame,
    label,
    named,
    row,
    showing_errors,
    side_by_side,
    tooltip,
)
from tellwhy_gui.widgets.document import Document
from tellwhy_gui.widgets.rich_list import RichList
from tellwhy_gui.widgets.verdict import Verdict

_TYPING_MILLISECONDS, _EXAMPLES = 400, 20
_HINT = "Describe one: “never” and long text"
_GROUPS = {"label": "The right answer", "wording": "The wording of “unknown”", "field": "A field"}
_NONE = "No shortcut holds. Type a description to test one of your own."


class ShortcutsView(QWidget):
    map_wanted = Signal(object)
    test_wanted = Signal(object)
    rule_wanted = Signal(object, str)
    kept = Signal(int)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._state = session, session.discoveries
        self._found: BiasMap | None = None
        self.shown: Shortcut | None = None
        self._typed: Shortcut | None = None
        self.verdict, self.predictability = Verdict(), label(wrap=True)
        self.verdict.insert(self.predictability)
        self.list = RichList("Shortcuts", self._compose, padding=8)
        self.none = label(_NONE, "muted", wrap=True)
        self.description = QLineEdit(placeholderText=_HINT, clearButtonEnabled=True)
        named(self.description, "Describe a shortcut").setMaxLength(LONGEST)
        self.conditions, self._offered = button("Conditions", role="link"), QMenu(self)
        self.conditions.setMenu(self._offered)
        self._offered.aboutToShow.connect(self._offer_conditions)
        self.outcome = label(wrap=True)
        self.keep = button("Keep it as a pattern", self._keep, "link")
        self._answer = frame("", column(self.outcome, row(STRETCH, self.keep), gap=0))
        self.title, self.details = label(role="heading", wrap=True), Document("The shortcut")
        self._bars = [(label(role="small"), Bar(), label(role="small")) for _ in range(2)]
        self.test = button("Test its cause…", self._test)
        self.test.setToolTip(tooltip("Edit it in held-out questions, and see if the answers move."))
        self.rule = button("Make a rule…", self._make_rule)
        self.on_map = button("Show on the map", lambda: self.map_wanted.emit(self.shown))
        self._lay_out()

        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MILLISECONDS)
        self._typing.timeout.connect(self._check)
        session.project_changed.connect(self.forget)
        self.description.textChanged.connect(self._text_changed)
        self.description.returnPressed.connect(self._check)
        for signal in (self.list.chosen, self.list.clicked):
            signal.connect(lambda: self._show(self.list.current))

    def _lay_out(self) -> None:
        grid = QGridLayout()
        grid.setColumnStretch(1, 1)
        for at, parts in enumerate(self._bars):
            for place, part in enumerate(parts):
                grid.addWidget(part, at, place)
        heading = label("Shortcuts, the strongest first", "heading", tip=TERMS["shortcut"])
        typing = row(self.description, self.conditions, grow=self.description, gap=4)
        listed = card(heading, self.none, self.list, self._answer, typing, grow=self.list)
        actions = row(self.test, self.rule, self.on_map, STRETCH, gap=6)
        self._detail = frame("", column(self.title, grid, self.details, actions, grow=self.details))
        panes = side_by_side("shortcuts", (listed, 2), (card(self._detail), 3))
        self.setLayout(column(self.verdict, panes, grow=panes, gap=10))
        self._answer.hide()

    def forget(self) -> None:
        """A result's rows mean nothing in another discovery."""
        self._found = self._typed = None
        self.list.show_records([])
        self.description.clear()
        self._show(None)

    def show_map(self, found: BiasMap) -> None:
        if not (
            self._found
            and self._found.question_ids == found.question_ids
            and self._found.run.id == found.run.id
        ):
            self.forget()
        before, self._found, listed = self.list.current, found, found.shortcuts.found
        self.verdict.say(discovery_verdict(found), discovery_basis(found), found.advice)
        self.predictability.setText(sentences.predictability_line(found.shortcuts))
        same = (at for at, one in enumerate(listed) if before and one.where == before.where)
        self.list.show_records(listed, next(same, 0))
        self.none.setVisible(not listed)
        self._show(self._typed if self._typed and self.shown is self._typed else self.list.current)

    def _compose(self, document: Document, shortcut: Shortcut) -> None:
        number = next(n for n, one in enumerate(self.list.records, 1) if one is shortcut)
        document.write(f"{number}. {shortcut.text}", bold=True)
        document.paragraph(2)
        document.write(sentences.rates(shortcut), colour=theme.colours().muted)

    def _show(self, shortcut: Shortcut | None) -> None:
        self.shown, found = shortcut, self._found
        self._detail.setVisible(shortcut is not None)
        if not (shortcut and found):
            return
        holds = shortcut.status in ("holds", "explained")
        self.title.setText(shortcut.text if holds else capitalised(f"where {shortcut.where}"))
        sizes = len(shortcut.rows), len(found.wrong) - len(shortcut.rows)
        for (caption, bar, figure), where, share, size in zip(
            self._bars,
            ("Wrong here", "Wrong elsewhere"),
            (shortcut.inside, shortcut.elsewhere),
            sizes,
            strict=True,
        ):
            caption.setText(where)
            bar.show_count(Count(round(1000 * share.mean) if share else 0, 1000))
            figure.setText(f"{percent(share)} of {count(size, 'question')}")
        with self.details.rewriting():
            self._write(found, shortcut)
        self.test.setVisible(shortcut.editable is not None)
        self.rule.setVisible(rule_for(shortcut, ()) is not None)
        self.on_map.setVisible(found.health.mappable)

    def _write(self, found: BiasMap, shortcut: Shortcut) -> None:
        document, muted = self.details, theme.colours().muted
        for line in sentences.details(shortcut):
            document.paragraph()
            document.write(line)
        if shortcut is not self._typed:
            document.paragraph()
            basis = sentences.basis(shortcut, found.shortcuts.tried)
            document.write(f"{basis} {sentences.in_the_prompt(shortcut)}", colour=muted)
        errors = shortcut.rows[found.wrong[shortcut.rows]]
        if len(errors):
            document.heading(f"{min(len(errors), _EXAMPLES)} of its {count(len(errors), 'error')}")
        ids = [found.question_ids[at] for at in errors[:_EXAMPLES].tolist()]
        for question in self._session.project.questions.get(ids):
            document.paragraph(theme.GAP)
            given = found.answer_to(question.id)
            write_answered(document, question, given, False, shortcut.quotes)

    def _offer_conditions(self) -> None:
        self._offered.clear()
        menus = {"": self._offered}
        for feature in self._found.shortcuts.measurable if self._found else ():
            group = _GROUPS.get(feature.kind, "")
            if group not in menus:
                menus[group] = self._offered.addMenu(group)
            action = menus[group].addAction(shorten(feature.text, 80).replace("&", "&&"))
            action.triggered.connect(lambda _, text=feature.text: self._add_condition(text))

    def _add_condition(self, text: str) -> None:
        self.description.setText(
            " and ".join(filter(None, [self.description.text().strip(), text]))
        )
        self.description.setFocus()

    def _text_changed(self) -> None:
        """What was said of other words must not stand beside these."""
        self._state.queue.forget("description")
        self._answer.hide()
        if self.shown is self._typed:
            self._show(self.list.current)
        self._typed = None
        self._typing.start()

    def _check(self) -> None:
        self._typing.stop()
        if (found := self._found) and self._state.run and (text := self.description.text().strip()):
            self.outcome.setText("Testing…")
            self.keep.hide()
            self._answer.show()
            task = Describe(self._session.project.path, found.run.name, text)
            self._state.queue.compute("description", task, self._show_outcome)

    def _show_outcome(self, test: Shortcut | Unmeasurable) -> None:
        self._typed = None if isinstance(test, Unmeasurable) else test
        self.outcome.setText(sentences.checked(test))
        self.keep.show()
        self._show(self._typed or self.list.current)

    def _keep(self) -> None:
        """As a candidate. If it holds, it gives a pattern in words that fit the prompt."""
        typed, text = self._typed, self.description.text().strip()
        fits = bool(typed and typed.status == "holds" and typed.cue == text)
        with showing_errors(self, "Cannot keep the pattern"):
            key = self._state.editor().add(text, enabled=fits)
            self.description.clear()
            self._state.patterns_changed.emit()
            self._state.refresh_map()
            self.kept.emit(key)

    def _test(self) -> None:
        if (found := self._found) and self.shown and (cue := self.shown.editable):
            now = (one.text for one in self._state.patterns() if cue in one.wordings)
            self.test_wanted.emit(KnownPattern(next(now, cue), found.run.name))

    def _make_rule(self) -> None:
        if self._found and self.shown:
            draft = rule_for(self.shown, self._found.question_ids)
            self.rule_wanted.emit(draft, self._found.run.settings.dataset)
