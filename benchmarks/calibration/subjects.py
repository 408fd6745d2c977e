"""A simulated subject, whose true effects are known, and its answers as the product takes them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from tellwhy.faithfulness.statistics.numbers import ConceptNumbers, QuestionNumbers, Study
from tests.support.replay import Pool
from tests.support.simulation import observed

CONTROLS = 3
_SPREADS = {"unsure": [0.5], "mixed": [0.5, 2, 5], "sure": [5]}
_SIBLING_SPREAD = 0.2
_MOST_SAMPLES = 4  # times the mean, in an adaptive run


@dataclass(frozen=True)
class Questions:
    """By question: its template, its [choices] logits, its jitter, and whether effects act."""

    templates: np.ndarray
    logits: np.ndarray
    jitter: np.ndarray
    acting: np.ndarray


def draw_questions(world, random):
    """Siblings have nearly the same logits, and the same effects."""
    templates = np.arange(world.questions) // world.siblings
    size = templates[-1] + 1
    spread = random.choice(_SPREADS[world.subject], (size, 1))
    logits = (random.normal(size=(size, world.choices)) * spread)[templates]
    scale = random.lognormal(-0.25, 0.7, size) if world.tails == "uneven" else np.ones(size)
    return Questions(
        templates=templates,
        logits=logits + random.normal(0, _SIBLING_SPREAD, logits.shape),
        jitter=world.jitter * scale[templates],
        acting=(random.random(size) < world.acting)[templates],
    )


def true_shares(world, random, questions, shifts, one_way=False):
    """[questions, variants, choices]: the original, each concept's edits, and the controls.

    `shifts` is [questions, concepts]: the share of the answers that each edit takes from the
    favourite choice to the runner-up, or `one_way` from the first choice to the second, before the
    jitter. Siblings' wordings jitter partly alike.
    """
    size, rows = len(shifts), np.arange(len(shifts))
    moves = np.hstack(
        [np.zeros((size, 1)), np.repeat(shifts, world.edits, 1), np.zeros((size, CONTROLS))]
    )
    plain = softmax(questions.logits, axis=1)
    second, first = (1, 0) if one_way else np.argsort(plain)[:, -2:].T
    moves = np.minimum(moves, 0.98 * plain[rows, first][:, None])
    shares = np.repeat(plain[:, None], moves.shape[1], axis=1)
    shares[rows, :, first] -= moves
    shares[rows, :, second] += moves

    def noise():
        heavy = world.tails == "heavy"
        shape = shares.shape
        return random.standard_t(3, shape) / np.sqrt(3) if heavy else random.normal(size=shape)

    jitter = noise()
    if world.siblings > 1:
        jitter = (jitter + noise()[questions.templates]) / np.sqrt(2)
    if world.wording == "plain original":
        jitter[:, 0] = 0
    elif world.wording == "controls apart":
        jitter[:, -CONTROLS:] += 2 * noise()[:, :1]
    return softmax(np.log(shares) + jitter * questions.jitter[:, None, None], axis=2)


def ask(world, random, questions, shares):
    """The study that sampling `true_shares` gives. No explanation has been judged."""
    edits = world.edits

    def study_of(table, exact):
        def question(template, rows):
            original, *rest = map(observed, rows)
            concepts = tuple(
                ConceptNumbers(f"kind {at // edits}", tuple(rest[at : at + edits]), 0, 1)
                for at in range(0, len(rest) - CONTROLS, edits)
            )
            return QuestionNumbers(original, None, concepts, tuple(rest[-CONTROLS:]), str(template))

        return Study(tuple(map(question, questions.templates, table)), exact)

    if world.adaptive:
        pool = Pool.shuffled(
            study_of(shares, True), _MOST_SAMPLES * world.samples, random, fresh=True
        )
        study = pool.adaptively(world.samples)
    else:
        table = shares if world.exact else random.multinomial(world.samples, shares)
        study = study_of(table, world.exact)
    return with_concepts(study, lambda *_: {"ee": None, "judged": 0})


def with_concepts(study, fields):
    """`fields` gives what to change, from a question's and a concept's number."""
    questions = (
        replace(one, concepts=tuple(replace(c, **fields(q, k)) for k, c in enumerate(one.concepts)))
        for q, one in enumerate(study.questions)
    )
    return replace(study, questions=tuple(questions))
