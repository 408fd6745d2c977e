"""A discovery's probes in memory, from which a map is made for any controls."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tellwhy.bias.discovery.confirmation import Confirmation, confirm
from tellwhy.bias.discovery.diagnosis import Health, diagnose, take_health
from tellwhy.bias.discovery.features import Features, Trait
from tellwhy.bias.discovery.geometry import Geometry, Layout
from tellwhy.bias.discovery.pairs import Indices, Pairs, Probes, Vectors
from tellwhy.bias.splitting import family_numbers
from tellwhy.bias.task_types import choice_name, scored_as
from tellwhy.hashing import digest
from tellwhy.project import Project
from tellwhy.project.bias_records import Discovery, DrawnCluster, Pair
from tellwhy.project.patterns import Induction
from tellwhy.project.probes import Owner, Slot
from tellwhy.settings.biases import Controls

MOST_CLUSTERS = 30
"""Beyond the largest so many, clusters are drawn but neither tested nor described."""


@dataclass(frozen=True)
class Cluster:
    """`rows` are its pairs on the map. `key` follows from them, and `drawn` is a person's id."""

    key: str
    name: str
    rows: Indices
    questions: int
    confirmation: Confirmation | None
    traits: list[Trait]
    drawn: int | None = None

    @property
    def confirmed(self) -> bool:
        return bool(self.confirmation and self.confirmation.confirmed)

    @property
    def description(self) -> str:
        return "; ".join(map(str, self.traits[:3])) or "Nothing measurable sets it apart"


@dataclass(frozen=True)
class BiasMap:
    """`question_ids`, the subject's `choices` and `colourings` are by row of the probes."""

    run: Discovery
    controls: Controls
    layout: Layout
    clusters: list[Cluster]
    question_ids: list[str]
    choices: list[int]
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
        self.features = Features(self.questions, self.choices)
        self.families = family_numbers(self.questions, run.settings.seed)
        failed = {s.question_id: own.failure for s, own in probed.items() if own.failure}
        waiting = sum(Slot(key) not in probed for key in run.question_ids)
        self.health = take_health(self.questions, self.choices, scores, failed, waiting)
        answers = [choice_name(*both) for both in zip(self.questions, self.choices, strict=True)]
        golds = [choice_name(question, question.answer or 0) for question in self.questions]
        self._colourings = {"prediction": answers, "right answer": golds} | self.features.fields

    def map(self, project: Project, controls: Controls) -> BiasMap:
        layout = self.geometry.lay_out(controls)
        found = layout.clusters[:MOST_CLUSTERS]
        drawn = [
            (one, _rows_of(one.pairs, layout.pairs, self.rows))
            for one in project.patterns.drawn(self.run.id)
        ]
        every = [*found, *(np.sort(rows[rows >= 0]) for _, rows in drawn)]
        tests = confirm(self.geometry.probes, self.geometry.vectors(controls), every, self.families)
        origins: list[DrawnCluster | None] = [*[None] * len(found), *(one for one, _ in drawn)]
        clusters = [
            self._cluster(number, layout.pairs, *own)
            for number, own in enumerate(zip(every, tests, origins, strict=True), 1)
        ]
        confirmed = [one.confirmed for one in clusters]
        diagnosis = diagnose(self.health, layout, confirmed, len(np.unique(self.families)))
        return BiasMap(
            self.run,
            controls,
            layout,
            clusters,
            list(self.rows),
            self.choices,
            self._colourings,
            self.health,
            diagnosis,
            project.patterns.inductions(self.run.id),
        )

    def traits(self, pairs: Pairs, rows: Indices) -> list[Trait]:
        return self.features.traits(pairs.questions(rows))

    def _cluster(
        self,
        number: int,
        pairs: Pairs,
        rows: Indices,
        confirmation: Confirmation | None,
        drawn: DrawnCluster | None,
    ) -> Cluster:
        members = pairs.questions(rows)
        key = f"drawn {drawn.id}" if drawn else digest(members.tolist())
        name = drawn.name if drawn else f"Cluster {number}"
        traits = self.features.traits(members)
        return Cluster(
            key, name, rows, len(members), confirmation, traits, drawn.id if drawn else None
        )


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
