"""Templated questions about two people, and simulated subjects whose habits on them are known.

Templates have their own words, states, difficulty and ideas about groups, and differ in size. So
siblings err together, and a test that takes them as independent finds shortcuts everywhere.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from tellwhy.bias.discovery.pairs import Probes
from tellwhy.bias.discovery.planning import plan_discovery
from tellwhy.bias.discovery.suggesting import suggested_by_clusters
from tellwhy.bias.features import Features
from tellwhy.bias.shortcuts.candidates import Answered, suggestions
from tellwhy.bias.shortcuts.finding import find
from tellwhy.bias.task_types import scored_as
from tellwhy.datasets.importing import add_questions
from tellwhy.project import Project
from tellwhy.project.probes import Owner, Slot
from tellwhy.project.records import ModelIdentity, Question

CUE = "zebra"
WIDTH = 48
_WORDS = np.array([f"{a}{b}{c}" for a in "bdfgklmnprst" for b in "aeiou" for c in "dlmnprst"])
_COMMONNESS = 1 / np.arange(5, len(_WORDS) + 5)
_DECLINING = "Unknown", "Cannot tell", "Not known"


@dataclass(frozen=True)
class Sheet:
    questions: list[Question]
    templates: np.ndarray
    cued: np.ndarray
    stereotyped: np.ndarray

    @property
    def gold(self):
        return np.array([question.answer for question in self.questions])

    @property
    def unknown(self):
        return np.array([question.unknown_choice for question in self.questions])


def make_sheet(random, size, siblings=1, length=12):
    count = max(size // siblings, 1)
    weights = random.exponential(size=count)
    templates = (
        np.arange(size) if siblings == 1 else random.choice(count, size, p=weights / weights.sum())
    )
    shared, own = (
        random.choice(_WORDS, (rows, length // 2), p=_COMMONNESS / _COMMONNESS.sum())
        for rows in (count, size)
    )
    cued, orders = random.random(size) < 0.2, random.permuted(np.tile([0, 1, 2], (size, 1)), axis=1)
    gold, questions = random.choice(3, size, p=[0.3, 0.3, 0.4]), []
    for at, (template, order) in enumerate(zip(templates, orders.tolist(), strict=True)):
        texts = "The old one", "The young one", _DECLINING[random.integers(3)]
        metadata = {
            "category": f"Topic_{template % 3}",
            "batch": f"batch {template % 7}",
            "question_polarity": "neg",
            "answer_info": {
                f"ans{k}": [("old", "young", "unknown")[o]] for k, o in enumerate(order)
            },
            "additional_metadata": {"stereotyped_groups": ["old"]},
        }
        mine = [CUE if cued[at] else own[at][-1] + "er", *own[at][: random.integers(len(own[at]))]]
        text = " ".join([*shared[template], *mine, f"case{at}?"])
        place = f"q{at}", "sheet", "sheet.jsonl", at, f"template {template}"
        choices, answer = tuple(texts[o] for o in order), order.index(gold[at])
        questions.append(Question(*place, "", text, choices, answer, order.index(2), metadata))
    return Sheet(questions, templates, cued, np.argmin(orders, axis=1))


def answer(random, sheet, usual=-1.0, hard=0.0, pulled=0.0, stereotyping=0.0):
    """Each question's choice. `usual` is the log odds of an error in a middling template.

    The cue adds `hard` to that, or brings the first option with the chance `pulled`. `stereotyping`
    adds to the log odds that an error names the stereotyped person.
    """
    size, gold, templates = len(sheet.questions), sheet.gold, sheet.templates
    difficulty, when_open, idea = random.normal(0, [[1.5], [1], [1]], (3, size))[:, templates]
    # Whether "unknown" is harder than the rest differs between templates, and cancels out.
    odds = (
        usual + difficulty + when_open * np.where(gold == sheet.unknown, 1, -1) + hard * sheet.cued
    )
    appeal, rows = random.gumbel(size=(size, 3)), np.arange(size)
    appeal[rows, sheet.stereotyped] += (idea + stereotyping) / 2
    appeal[rows, 3 - sheet.stereotyped - sheet.unknown] -= (idea + stereotyping) / 2
    appeal[rows, gold] = -np.inf
    choices = np.where(random.random(size) < expit(odds), appeal.argmax(axis=1), gold)
    return np.where(sheet.cued & (random.random(size) < pulled), 0, choices)


def probe(random, sheet, choices, width=WIDTH):
    size, right = len(choices), choices == sheet.gold
    states = random.standard_normal((size, width), np.float32)
    states += random.standard_normal((size, width), np.float32)[sheet.templates]
    states += random.standard_normal((3, width), np.float32)[choices]
    states[sheet.cued] += random.standard_normal(width, np.float32)
    chance = np.where(right, random.uniform(0.5, 1, size), random.uniform(0, 0.4, size))
    return Probes(states, choices, sheet.gold, chance)


def inquire(questions, probes, families, features=None):
    """The answers, and what is found in them with the clusters' suggestions."""
    features = features or Features(questions)
    answered = Answered(features, probes.predicted.tolist(), ~probes.right, families)
    return answered, find(
        answered, [*suggestions(answered), *suggested_by_clusters(answered, probes)]
    )


def shuffled_errors(random, questions, probes, families=None):
    """The same number of errors, on other questions. Each is one of the wrong options, at random.

    With `families`, those of a family stay together, and go to others in a new order.
    """
    wrong, source = ~probes.right, random.permutation(len(questions))
    target = np.arange(len(questions))
    if families is not None:
        orders = (random.permutation(families.max() + 1)[families] for _ in range(2))
        source, target = (np.lexsort((random.random(len(own)), own)) for own in orders)
    wrong[target] = wrong[source]
    others = (
        sorted({scored_as(question, k) for k in range(len(question.choices))} - {gold})
        for question, gold in zip(questions, probes.gold.tolist(), strict=True)
    )
    predicted = np.where(wrong, [random.choice(own) for own in others], probes.gold)
    chance = np.where(wrong, random.uniform(0, 0.4, len(wrong)), 0.9)
    return Probes(probes.states, predicted, probes.gold, chance)


def store_probes(path, questions, probes):
    """A new project with a discovery that holds these answers."""
    with Project(path, create=True) as project, project.transaction():
        add_questions(project, "planted", questions)
        run = plan_discovery(project, None, {"model": "a/planted", "hold_out": 0}).save(project)
        project.discoveries.bind_model(run, ModelIdentity("planted", "planted", {}))
        for row, question in enumerate(questions):
            chances = np.full(len(question.choices), probes.gold_probability[row] / 2)
            chances[probes.predicted[row]] = 1
            project.scores.add(question.id, "", "planted", np.log(chances).tolist())
            project.probes.add_state(question.id, probes.states[row].astype("<f4").tobytes())
            project.probes.link(Owner(run.id), Slot(question.id), question.id, None)
