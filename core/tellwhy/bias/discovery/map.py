"""A discovery's probes in memory, from which a map is made for any controls."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tellwhy.bias.discovery.confirmation import Confirmation, confirm
from tellwhy.bias.discovery.diagnosis import Health, diagnose, take_health
from tellwhy.bias.discovery.geometry import Geometry, Layout
from tellwhy.bias.discovery.pairs import Pairs, Probes, Vectors
from tellwhy.bias.discovery.suggesting import suggested_by_clusters
from tellwhy.bias.discovery.traits import Trait, traits_of
from tellwhy.bias.features import Features, plain_fields
from tellwhy.bias.shortcuts.candidates import Answered
from tellwhy.bias.shortcuts.inquiry import Inquiry, Shortcuts
from tellwhy.bias.shortcuts.records import Shortcut
from tellwhy.bias.splitting import family_numbers
from tellwhy.bias.task_types import answer_text, choice_name, scored_as
from tellwhy.formatting import shorten
from tellwhy.hashing import digest
from tellwhy.intervals import Floats, Indices, Mask
from tellwhy.project import Project
from tellwhy.project.bias_records import Discovery, DrawnCluster, Pair
from tellwhy.project.patterns import Induction
from tellwhy.project.probes import Owner, Slot
from tellwhy.settings.biases import Controls

_MOST_ERRORS = 0.6
_BRIEF_CHARACTERS, _FEW_PAIRS = 140, 3


@dataclass(frozen=True)
class Cluster:
    """`rows` are its pairs on the map. `key` follows from them, and `drawn` is a person's id.

    Most of its errors belong to `shortcut`, if to any.
    """

    key: str
    name: str
    rows: Indices
    questions: int
    confirmation: Confirmation | None
    traits: list[Trait]
    shortcut: Shortcut | None
    drawn: int | None = None

    @property
    def confirmed(self) -> bool:
        return bool(self.confirmation and self.confirmation.confirmed)

    @property
    def label(self) -> str:
        """A few words that say what it is."""
        if self.shortcut and (self.confirmed or not self.traits):
            return self.shortcut.where
        return self.traits[0].feature.text if self.traits else ""

    @property
    def description(self) -> str:
        parts = [*map(str, self.traits[:3])]
        if self.shortcut and self.shortcut.where not in (one.feature.text for one in self.traits):
            parts.insert(0, f"most of its errors are where {self.shortcut.where}")
        return "; ".join(parts) or "Nothing measurable sets it apart"


@dataclass(frozen=True)
class BiasMap:
    """The fields from `question_ids` to `colourings` are by row of the probes.

    Without hidden states, as from a server, there are shortcuts but no pairs.
    """

    run: Discovery
    controls: Controls
    layout: Layout
    clusters: list[Cluster]
    shortcuts: Shortcuts
    question_ids: list[str]
    choices: list[int]
    wrong: Mask
    families: Indices
    gold_probability: Floats
    briefs: list[str]
    answers: list[str]
    colourings: dict[str, list[str]]
    health: Health
    diagnosis: list[str]
    inductions: dict[str, Induction]

    @property
    def advice(self) -> list[str]:
        read = self.inductions
        return self.diagnosis + [
            f"{one.name} has no pattern. {read[one.key].failure} Induce the patterns again."
            for one in self.clusters
            if one.key in read and read[one.key].failure
        ]

    def pair_ids(self, rows: Indices) -> list[Pair]:
        pairs, ids = self.layout.pairs, self.question_ids
        both = zip(pairs.right[rows].tolist(), pairs.wrong[rows].tolist(), strict=True)
        return [(ids[right], ids[wrong]) for right, wrong in both]

    def rows_of(self, wanted: Sequence[Pair]) -> Indices:
        return _rows_of(wanted, self.layout.pairs, self._rows)

    def in_one_half(self, rows: Indices) -> Indices:
        """The pairs within the half of the families that has more, so that the other can test."""
        pairs = self.layout.pairs
        right, wrong = (self.families[own[rows]] % 2 for own in (pairs.right, pairs.wrong))
        best = max((rows[(right == side) & (wrong == side)] for side in (0, 1)), key=len)
        return best if len(best) >= _FEW_PAIRS else rows

    @cached_property
    def homes(self) -> Indices:
        """Each pair's place in `clusters`, or -1. A drawn cluster lies over the others."""
        homes = np.full(len(self.layout.pairs), -1)
        for at, cluster in enumerate(self.clusters):
            homes[cluster.rows] = at
        return homes

    def pairs_with(self, questions: Indices, *, either: bool = False) -> Indices:
        """The pairs whose error is one of these rows of the probes, or `either` half is."""
        pairs = self.layout.pairs
        return np.flatnonzero(
            np.isin(pairs.wrong, questions) | (either & np.isin(pairs.right, questions))
        )

    def answer_to(self, question_id: str) -> int:
        return self.choices[self._rows[question_id]]

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self.question_ids)}


class ProbedQuestions:
    def __init__(self, project: Project, run: Discovery) -> None:
        from scipy.special import softmax

        self.run = run
        with project.snapshot():
            probed = project.probes.of(Owner(run.id))
            logs = {slot.question_id: own.log_probabilities for slot, own in probed.items()}
            self.questions = project.questions.get([k for k in run.question_ids if logs.get(k)])
            self.rows = {question.id: row for row, question in enumerate(self.questions)}
            states = _load_states(project, run, self.rows)
        scores = [np.array(logs[question.id]) for question in self.questions]
        self.choices = [int(own.argmax()) for own in scores]
        predicted, gold, chance = [], [], []
        for question, own, choice in zip(self.questions, scores, self.choices, strict=True):
            classes = np.array([scored_as(question, k) for k in range(len(own))])
            predicted.append(classes[choice])
            gold.append(classes[question.answer])
            chance.append(softmax(own)[classes == gold[-1]].sum())
        probes = Probes(
            states, np.array(predicted, np.intp), np.array(gold, np.intp), np.array(chance)
        )
        self.geometry = Geometry(probes)
        self.features = Features(self.questions)
        self.families = family_numbers(self.questions, run.settings.seed)
        failed = {s.question_id: own.failure for s, own in probed.items() if own.failure}
        waiting = sum(Slot(key) not in probed for key in run.question_ids)
        mappable = states.shape[1] > 1
        self.health = take_health(self.questions, self.choices, scores, failed, waiting, mappable)
        answered = Answered(self.features, self.choices, ~probes.right, self.families)
        self.inquiry = Inquiry(
            answered,
            states if mappable else None,
            lambda: suggested_by_clusters(answered, probes) if mappable else (),
        )
        answers = [choice_name(*both) for both in zip(self.questions, self.choices, strict=True)]
        golds = [choice_name(question, question.answer or 0) for question in self.questions]
        self._briefs = [
            shorten(one.text[: 2 * _BRIEF_CHARACTERS], _BRIEF_CHARACTERS) for one in self.questions
        ]
        self._answers = [*map(answer_text, self.questions, self.choices)]
        fields = plain_fields(self.questions)
        self._colourings = {"prediction": answers, "right answer": golds} | fields

    def map(self, project: Project, controls: Controls) -> BiasMap:
        layout, probes = self.geometry.lay_out(controls), self.geometry.probes
        vectors, found = self.geometry.vectors(controls), self.geometry.clusters(controls)
        shortcuts = self.inquiry.shortcuts(project, self.run)
        drawn = [
            (one, _rows_of(one.pairs, layout.pairs, self.rows))
            for one in project.patterns.drawn(self.run.id)
        ]
        every = [*found, *(np.sort(rows[rows >= 0]) for _, rows in drawn)]
        tests = confirm(probes, vectors, every, self.families)
        origins: list[DrawnCluster | None] = [*[None] * len(found), *(one for one, _ in drawn)]
        clusters = [
            self._cluster(number, layout.pairs, shortcuts.found, *own)
            for number, own in enumerate(zip(every, tests, origins, strict=True), 1)
        ]
        return BiasMap(
            run=self.run,
            controls=controls,
            layout=layout,
            clusters=clusters,
            shortcuts=shortcuts,
            question_ids=list(self.rows),
            choices=self.choices,
            wrong=~probes.right,
            families=self.families,
            gold_probability=probes.gold_probability,
            briefs=self._briefs,
            answers=self._answers,
            colourings=self._colourings,
            health=self.health,
            diagnosis=self._diagnosis(layout, clusters, shortcuts),
            inductions=project.patterns.inductions(self.run.id),
        )

    def search(self, text: str) -> Indices:
        wanted = text.casefold().split()
        return np.flatnonzero([all(word in own for word in wanted) for own in self._searched])

    @cached_property
    def _searched(self) -> list[str]:
        return ["\n".join([q.id, q.text, *q.choices]).casefold() for q in self.questions]

    def with_patterns(self, project: Project, found: BiasMap) -> BiasMap:
        """The same map, after its patterns have changed."""
        shortcuts, pairs = self.inquiry.shortcuts(project, self.run), found.layout.pairs
        clusters = [
            replace(one, shortcut=_holding_most(shortcuts.found, pairs.wrong[one.rows]))
            for one in found.clusters
        ]
        return replace(
            found,
            clusters=clusters,
            shortcuts=shortcuts,
            diagnosis=self._diagnosis(found.layout, clusters, shortcuts),
            inductions=project.patterns.inductions(self.run.id),
        )

    def _diagnosis(
        self, layout: Layout, clusters: Sequence[Cluster], shortcuts: Shortcuts
    ) -> list[str]:
        confirmed, families = [one.confirmed for one in clusters], len(np.unique(self.families))
        return diagnose(self.health, layout, confirmed, families, bool(shortcuts.found))

    def _cluster(
        self,
        number: int,
        pairs: Pairs,
        shortcuts: Sequence[Shortcut],
        rows: Indices,
        confirmation: Confirmation | None,
        drawn: DrawnCluster | None,
    ) -> Cluster:
        members = pairs.questions(rows)
        return Cluster(
            key=f"drawn {drawn.id}" if drawn else digest(members.tolist()),
            name=drawn.name if drawn else f"Cluster {number}",
            rows=rows,
            questions=len(members),
            confirmation=confirmation,
            traits=traits_of(self.features, pairs, rows),
            shortcut=_holding_most(shortcuts, pairs.wrong[rows]),
            drawn=drawn.id if drawn else None,
        )


def _holding_most(shortcuts: Sequence[Shortcut], errors: Indices) -> Shortcut | None:
    errors = np.unique(errors)
    least = _MOST_ERRORS * len(errors)
    return next((one for one in shortcuts if np.isin(errors, one.rows).sum() > least), None)


def _rows_of(wanted: Sequence[Pair], pairs: Pairs, rows: dict[str, int]) -> Indices:
    """Each pair's row on the map, or -1 where the present controls do not keep it."""
    both = zip(pairs.right.tolist(), pairs.wrong.tolist(), strict=True)
    kept = {pair: row for row, pair in enumerate(both)}
    return np.array([kept.get((rows[right], rows[wrong]), -1) for right, wrong in wanted], np.intp)


def _load_states(project: Project, run: Discovery, rows: dict[str, int]) -> Vectors:
    states = np.zeros((len(rows), 1), np.float32)
    for at, (question_id, state) in enumerate(project.probes.states(run.id)):
        if not at:
            states = np.zeros((len(rows), len(state) // 4), np.float32)
        states[rows[question_id]] = np.frombuffer(state, "<f4")
    return states
