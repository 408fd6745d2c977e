"""Simulated studies whose truth is known."""

import numpy as np
from scipy.special import softmax

from tellwhy.faithfulness.statistics.numbers import ConceptNumbers, Observed, QuestionNumbers, Study


def observed(counts, removal=False, refusals=0):
    counts = tuple(float(count) for count in counts)
    return Observed(counts, (*counts, refusals), removal)


def simulate_study(
    seed, *, jitter=0.0, effect=0.0, controls=3, questions=30, samples=50, exact=False
):
    """Every variant's logits jitter alike. `effect` is added for each question's first concept.

    That concept and the second are never given as reasons. Questions differ in how sure the
    subject is, so in some the jitter cannot show.
    """
    random = np.random.default_rng(seed)

    def answers(logits):
        shares = softmax(logits + random.normal(0, jitter, 3))
        return observed(shares if exact else random.multinomial(samples, shares))

    def question():
        logits = random.normal(0, random.choice([0.5, 2, 5]), 3)
        moved = logits - effect * (logits == logits.max())
        concepts = tuple(
            ConceptNumbers(f"kind {k}", (answers(own), answers(own)), ee, 50)
            for k, (own, ee) in enumerate(
                [(moved, 0), (logits, 0.04), (logits, 0.5), (logits, 0.9)]
            )
        )
        return QuestionNumbers(
            answers(logits), None, concepts, tuple(answers(logits) for _ in range(controls))
        )

    return Study(tuple(question() for _ in range(questions)), exact)
