"""A discovery's shortcuts: what its errors suggest, with its patterns as further candidates."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from tellwhy.bias.features import OPEN_ENDED, Feature
from tellwhy.bias.shortcuts.candidates import Answered, Candidate, suggestions, with_answers
from tellwhy.bias.shortcuts.describing import measured
from tellwhy.bias.shortcuts.finding import Findings, find, judge, p_of
from tellwhy.bias.shortcuts.predicting import Predictability, Predictor
from tellwhy.bias.shortcuts.reading import reading_key, stored_readings
from tellwhy.bias.shortcuts.records import Shortcut
from tellwhy.bias.shortcuts.sentences import Reader, Unmeasurable
from tellwhy.intervals import Mask
from tellwhy.project import Project
from tellwhy.project.bias_records import FROM_SHORTCUT, Discovery, Pattern
from tellwhy.project.probes import READINGS, Owner
from tellwhy.project.records import Question

FIRST_LOOK = 150
"""A sentence that shows nothing in so many questions is not worth a pass over all of them."""
_PROMISING = 0.05


@dataclass(frozen=True)
class Shortcuts:
    """`found` hold, the strongest first. `of_patterns` has the test of each pattern, by its id.

    `measurable` are the conditions that a description may use, besides words in quotes.
    """

    found: list[Shortcut]
    of_patterns: dict[int, Shortcut]
    tried: int
    predictability: Predictability | None
    measurable: list[Feature]

    def passed(self, pattern: Pattern) -> bool:
        test = self.of_patterns.get(pattern.id)
        if test is None or test.status != "holds":
            return False
        cues = {cue.casefold(): passed for cue, passed in test.cues.items()}
        return cues.get(pattern.text.casefold(), test.pattern == pattern.id)


@dataclass(frozen=True)
class _State:
    """`to_read` has the questions that the auxiliary should read next, for each sentence."""

    findings: Findings
    shortcuts: Shortcuts
    to_read: dict[str, list[Question]]


class Inquiry:
    def __init__(
        self, answered: Answered, states: Any, from_clusters: Callable[[], Iterable[Candidate]]
    ) -> None:
        self._answered, self._states, self._from_clusters = answered, states, from_clusters
        self._reader, self._questions = (
            Reader(answered.features, answered.pulls),
            answered.features.questions,
        )
        self._rows = {question.id: row for row, question in enumerate(self._questions)}
        self._kept: dict[object, _State] = {}
        self._typed: set[bytes] = set()

    def shortcuts(self, project: Project, run: Discovery) -> Shortcuts:
        return self._state(project, run).shortcuts

    def to_read(self, project: Project, run: Discovery) -> dict[str, list[Question]]:
        return self._state(project, run).to_read

    def check(
        self, project: Project, run: Discovery, texts: Sequence[str]
    ) -> list[Shortcut | Unmeasurable]:
        """More sentences, corrected for all checked so far."""
        everywhere, findings = (
            np.ones(len(self._questions), bool),
            self._state(project, run).findings,
        )
        readings = [self._measurable(text, everywhere, "typed") for text in texts]
        readable = [own for own in readings if not isinstance(own, Unmeasurable)]
        self._typed |= {np.packbits(one.inside).tobytes() for own in readable for one in own}
        tried = findings.tried + len(self._typed)
        return [
            own if isinstance(own, Unmeasurable) else judge(self._answered, own, findings, tried)
            for own in readings
        ]

    @cached_property
    def _suggested(self) -> list[Candidate]:
        return [*suggestions(self._answered), *self._from_clusters()]

    @cached_property
    def _offered(self) -> list[Feature]:
        return [one for one in self._answered.features.listed if one.kind not in OPEN_ENDED]

    @cached_property
    def _predictor(self) -> Predictor:
        answered = self._answered
        return Predictor(answered.features, self._states, answered.wrong, answered.families)

    def _state(self, project: Project, run: Discovery) -> _State:
        live = [one for one in project.patterns.of(run.id) if not one.retired]
        read = project.probes.size(Owner(run.id, READINGS), failed=True)
        key = run.auxiliary, read, tuple((one.id, one.text) for one in live)
        if key not in self._kept:
            self._kept = {key: self._test(project, run, live)}
        return self._kept[key]

    def _test(self, project: Project, run: Discovery, patterns: Sequence[Pattern]) -> _State:
        answered, readings = self._answered, stored_readings(project, run)
        candidates, to_read, unfinished = list(self._suggested), {}, {}
        for pattern in patterns:
            if pattern.origin == FROM_SHORTCUT:
                continue
            fair, source = self._fair(pattern), pattern.credit
            readable = self._measurable(pattern.text, fair, source, pattern.id)
            if not isinstance(readable, Unmeasurable):
                candidates += readable
                continue
            said = readings.get(reading_key(run, pattern.text), {})
            own = [said.get(question.id) for question in self._questions]
            known = np.array([one is not None for one in own], bool)
            feature = Feature("sentence", f"the auxiliary sees “{pattern.text}”", pattern.text)
            inside = np.array([bool(one) for one in own], bool)
            candidate = Candidate(((feature, inside),), fair & known, source, pattern.id)
            unread = np.array([question.id not in said for question in self._questions], bool)
            if not unread.any():
                candidates += with_answers(answered, candidate)
                continue
            unfinished[pattern.id], wanted = self._first_look(candidate, fair, known, unread)
            if rows := np.flatnonzero(wanted).tolist():
                to_read[pattern.text] = [self._questions[row] for row in rows]
        looked_at = sum(one.status != "unread" for one in unfinished.values())
        findings = find(answered, candidates, looked_at)
        tests = findings.of_patterns | unfinished
        for pattern in patterns:  # a shortcut's own wording has that shortcut's test
            wordings = pattern.wordings if pattern.origin == FROM_SHORTCUT else [pattern.text]
            for shortcut in reversed(findings.shortcuts):
                if shortcut.pattern != pattern.id and not _cues(shortcut).isdisjoint(
                    map(str.casefold, wordings)
                ):
                    tests[pattern.id] = shortcut
        predictability = self._predictor.given(findings.strata)
        shortcuts = Shortcuts(
            findings.shortcuts, tests, findings.tried, predictability, self._offered
        )
        return _State(findings, shortcuts, to_read)

    def _first_look(
        self, candidate: Candidate, fair: Mask, known: Mask, unread: Mask
    ) -> tuple[Shortcut, Mask]:
        """What can be said of a sentence that is partly read, and the questions to read next."""
        answered, first = self._answered, fair & (np.cumsum(fair) <= FIRST_LOOK)
        waiting = measured(answered, candidate, "unread", 1.0, known)
        if (first & unread).any():
            return waiting, first & unread
        looks = with_answers(answered, replace(candidate, fair=first & known))
        tests = [p for one in looks if (p := p_of(answered, one)) is not None]
        if min(tests, default=1) <= _PROMISING:
            return waiting, unread
        return replace(waiting, status="fails" if tests else "too few"), np.zeros_like(unread)

    def _measurable(
        self, text: str, fair: Mask, source: str, pattern: int | None = None
    ) -> list[Candidate] | Unmeasurable:
        if isinstance(readings := self._reader.readings(text), Unmeasurable):
            return readings
        own = [Candidate(one, fair, source, pattern) for one in readings]
        return [*with_answers(self._answered, own[0])] if len(own) == 1 else own

    def _fair(self, pattern: Pattern) -> Mask:
        """The questions of the families that are not in its evidence."""
        seen = [self._rows[key] for pair in pattern.pairs for key in pair if key in self._rows]
        return ~np.isin(self._answered.families, self._answered.families[seen])


def _cues(shortcut: Shortcut) -> set[str]:
    return {cue.casefold() for cue in shortcut.cues}
