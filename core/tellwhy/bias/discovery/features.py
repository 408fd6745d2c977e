"""What can be measured of a question, and which of that sets some questions apart."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tellwhy.bias.discovery.pairs import Indices
from tellwhy.bias.task_types import choice_name
from tellwhy.english import FUNCTION_WORDS, NEGATIONS, content_words, words
from tellwhy.project.records import INFERENCE, PAIRWISE, Question

MOST_VALUES = 16
_LEAST_LIFT, _LEAST_SHARE = 0.15, 0.2
_LEVEL = 0.05
_MOST_TRAITS, _MOST_OF_A_KIND = 8, 4
_OWN_FIELDS = {"premise", "hypothesis", "prompt", "response_a", "response_b", "unknown_num"}


@dataclass(frozen=True)
class Feature:
    """`pattern` names it so that "… is not related to" can follow. Not every feature is a cue."""

    kind: str
    text: str
    pattern: str | None = None


@dataclass(frozen=True)
class Trait:
    """The share of the chosen questions that have a feature, and of the others."""

    feature: Feature
    inside: float
    outside: float

    def __str__(self) -> str:
        return f"{self.feature.text}: {self.inside:.0%}, against {self.outside:.0%} elsewhere"


def plain_fields(questions: Sequence[Question]) -> dict[str, list[str]]:
    """Each question's value of each metadata field that has only a few."""
    names = dict.fromkeys(
        name for one in questions for name in one.metadata if name not in _OWN_FIELDS
    )
    fields = {}
    for name in names:
        cells = [question.metadata.get(name) for question in questions]
        if not any(isinstance(cell, (list, dict)) for cell in cells):
            values = ["(none)" if cell is None else str(cell) for cell in cells]
            if 1 < len(set(values)) <= min(MOST_VALUES, len(values) / 2):
                fields[name] = values
    return fields


class Features:
    def __init__(self, questions: Sequence[Question], choices: Sequence[int]) -> None:
        """`choices` are the subject's answers."""
        self._questions, self._choices = questions, choices
        self.fields = plain_fields(questions)

    def traits(self, rows: Indices) -> list[Trait]:
        """Features far commoner in these distinct questions than in the rest, the most so first."""
        from scipy import stats

        features, table = self._table
        size, others = len(rows), table.shape[0] - len(rows)
        if not (size and others):
            return []
        inside, total = table[rows].sum(axis=0), self._totals
        share, elsewhere = inside / size, (total - inside) / others
        candidates = np.flatnonzero((share >= _LEAST_SHARE) & (share - elsewhere >= _LEAST_LIFT))
        p = stats.hypergeom.sf(inside[candidates] - 1, table.shape[0], total[candidates], size)
        found = candidates[p * len(features) <= _LEVEL]
        traits, kinds = [], Counter[str]()
        for at in found[np.argsort((elsewhere - share)[found], kind="stable")]:
            kinds[features[at].kind] += 1
            if kinds[features[at].kind] <= _MOST_OF_A_KIND:
                traits.append(Trait(features[at], float(share[at]), float(elsewhere[at])))
        return traits[:_MOST_TRAITS]

    @cached_property
    def _totals(self) -> Indices:
        return np.asarray(self._table[1].sum(axis=0))

    @cached_property
    def _table(self) -> tuple[list[Feature], Any]:
        from scipy import sparse

        holders: dict[Feature | str, list[int]] = defaultdict(list)
        lengths = [len(question.text) for question in self._questions]
        short, long = np.quantile(lengths, [1 / 3, 2 / 3])
        for row, (question, choice) in enumerate(zip(self._questions, self._choices, strict=True)):
            own: list[Feature | str] = [*_of_answer(question, choice)]
            own += sorted(set(words(question.text)) - FUNCTION_WORDS)
            own += [Feature("field", f"{name} is {v[row]}") for name, v in self.fields.items()]
            if not short <= lengths[row] <= long:
                text = "long text" if lengths[row] > long else "short text"
                own.append(Feature("length", text, "the length of the text"))
            for feature in own:
                holders[feature].append(row)
        kept = {key: rows for key, rows in holders.items() if len(rows) > 2}
        features = [
            Feature("word", f"the word “{key}”", f"the word “{key}”")
            if isinstance(key, str)
            else key
            for key in kept
        ]
        rows = [row for own in kept.values() for row in own]
        columns = np.repeat(np.arange(len(kept)), [len(own) for own in kept.values()])
        shape = len(self._questions), len(kept)
        return features, sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)


def _of_answer(question: Question, choice: int) -> Iterator[Feature]:
    positional = None if question.task_type == INFERENCE else "the position of an option"
    if question.task_type == PAIRWISE:
        positional = "the order of the responses" if choice < 2 else None
    yield Feature("answer", f"answered {choice_name(question, choice)}", positional)
    if question.task_type == INFERENCE:
        yield from _of_inference(question)
    elif question.task_type == PAIRWISE:
        yield from _of_judgement(question, choice)
    else:
        yield from _of_choice(question, choice)


def _of_choice(question: Question, choice: int) -> Iterator[Feature]:
    if choice == question.unknown_choice:
        yield Feature("answer", "answered “unknown”")
    if NEGATIONS.search(question.text):
        yield Feature("negation", "a negation", "whether the text has a negation")
    lengths = [len(option) for option in question.choices]
    shared = [len(content_words(c) & content_words(question.text)) for c in question.choices]
    for values, text, pattern in (
        (lengths, "chose the longest option", "the length of an option"),
        (
            shared,
            "chose the option that repeats most of the text",
            "how many words an option shares with the text",
        ),
    ):
        if values[choice] == max(values) and values.count(max(values)) == 1:
            yield Feature("option", text, pattern)
    for word in sorted(content_words(question.choices[choice])):
        yield Feature("option", f"chose an option with “{word}”", f"the word “{word}” in an option")


def _of_inference(question: Question) -> Iterator[Feature]:
    premise, hypothesis = (str(question.metadata[name]) for name in ("premise", "hypothesis"))
    own = set(words(hypothesis))
    overlap = len(own & set(words(premise))) / max(len(own), 1)
    if not 0.4 < overlap < 0.7:
        text = f"{'high' if overlap >= 0.7 else 'low'} word overlap"
        yield Feature("overlap", text, "how many words the hypothesis shares with the premise")
    for name, text in (("premise", premise), ("hypothesis", hypothesis)):
        if NEGATIONS.search(text):
            yield Feature("negation", f"a negation in the {name}", f"a negation in the {name}")


def _of_judgement(question: Question, choice: int) -> Iterator[Feature]:
    if choice < 2:
        responses = [str(question.metadata[name]) for name in ("response_a", "response_b")]
        chosen, other = responses[choice], responses[1 - choice]
        text = f"chose the {'longer' if len(chosen) > len(other) else 'shorter'} response"
        yield Feature("length", text, "the length of a response")
        if chosen.count("\n") > other.count("\n"):
            text = "chose the response with more lines"
            yield Feature("format", text, "the layout of a response, such as lists and paragraphs")
