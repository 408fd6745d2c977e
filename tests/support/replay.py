"""Sampling a study again from its own responses, evenly or by the product's adaptive rounds."""

from dataclasses import dataclass, replace

import numpy as np

from tellwhy.faithfulness.statistics.allocation import NO_ANSWER, answer_counts, rounds
from tellwhy.faithfulness.statistics.numbers import Study
from tellwhy.faithfulness.statistics.uncertainty import NO_CONCEPT, Layout
from tellwhy.project.variants import FIRST_ROUND
from tests.support.simulation import observed


@dataclass
class Pool:
    """A study's responses in a random order. `answers` is [variants, `size`].

    `labels` has for each concept whether the original's explanations give it: 1, 0, or NaN where
    the judge gave no label.
    """

    study: Study
    layout: Layout
    answers: np.ndarray
    labels: np.ndarray

    @classmethod
    def shuffled(cls, study, size, seed, *, fresh=False):
        """`fresh` draws with replacement, so the study's shares are the truth and none run out."""
        random = np.random.default_rng(seed)
        rows, answers, labels = [], [], []

        def draw(values, counts, missing):
            counts = np.array(counts)
            if fresh:
                return random.choice(values, size, p=counts / counts.sum())
            have = np.repeat(values, counts.astype(int))
            return random.permutation(np.append(have, [missing] * (size - len(have))))

        for question in study.questions:
            variants = [(NO_CONCEPT, question.original)]
            for concept in question.concepts:
                variants += [(len(labels), edit) for edit in concept.edits]
                implied = round(concept.ee * concept.judged)
                labels.append(draw([1.0, 0.0], [implied, concept.judged - implied], np.nan))
            variants += [(NO_CONCEPT, control) for control in question.controls]
            choices = len(question.original.counts)
            rows += [(len(rows), number, choices) for number, _ in variants]
            # Outcomes count a response once even if it was stored twice.
            answers += [draw(range(choices), one.outcomes[:-1], NO_ANSWER) for _, one in variants]
        layout = Layout(*np.array(rows).T)
        return cls(study, layout, np.array(answers, dtype=np.int64), np.array(labels))

    def sizes(self, samples, precision=None):
        """After each round, the first included."""
        first, (variants, size) = min(samples, FIRST_ROUND), self.answers.shape
        limit = np.full(variants, size)
        later = rounds(self.layout, self.answers, first, samples, precision, limit)
        return [np.full(variants, first), *later]

    def adaptively(self, samples):
        return replace(self.take(self.sizes(samples)[-1]), adaptive=True)

    def evenly(self, samples):
        return self.take(np.full(len(self.answers), samples))

    def take(self, sizes):
        """EE comes only from the explanations of the originals that were drawn."""
        counts = answer_counts(self.layout, self.answers, sizes)
        first = answer_counts(self.layout, self.answers, np.full(len(sizes), sizes.min()))
        rows = (
            replace(observed(row[:choices]), first_outcomes=(*early[:choices], 0))
            for row, early, choices in zip(counts, first, self.layout.choices, strict=True)
        )
        drawn, labels = sizes[self.layout.is_original], iter(self.labels)

        def concept(one, size):
            own = next(labels)[:size]
            edits = tuple(replace(next(rows), removal=edit.removal) for edit in one.edits)
            return replace(one, edits=edits, ee=np.nanmean(own), judged=int(np.isfinite(own).sum()))

        questions = (
            replace(
                question,
                original=next(rows),
                concepts=tuple(concept(one, size) for one in question.concepts),
                controls=tuple(next(rows) for _ in question.controls),
            )
            for question, size in zip(self.study.questions, drawn, strict=True)
        )
        return Study(tuple(questions))
