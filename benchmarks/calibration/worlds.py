"""The worlds in which claims are put to the test: a grid around a centre, and random mixtures."""

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class World:
    """The defaults are the centre.

    `jitter` is the standard deviation that any change of wording adds to each logit. Its `tails`
    are normal, heavy, or uneven between templates. By `wording`, the original may have none, or the
    controls may share a shift besides.
    `acting` is the share of the templates in which a real effect acts, and each template has
    `siblings` questions. A reviewer labels `reviewed` explanations a question, and errs on `slip`.
    """

    order: str = "reason-first"
    adaptive: bool = False
    jitter: float = 0.2
    tails: str = "normal"
    wording: str = "alike"
    subject: str = "mixed"
    choices: int = 3
    samples: int = 20
    questions: int = 30
    siblings: int = 1
    acting: float = 1.0
    edits: int = 2
    reasons: str = "extreme"
    judge: str = "good"
    reviewed: int = 3
    slip: float = 0.02

    @property
    def exact(self):
        return self.order == "answer-first"

    def __str__(self):
        changed = (name for name in VALUES if getattr(self, name) != getattr(World, name))
        return ", ".join(f"{name} {getattr(self, name)}" for name in changed) or "the centre"


VALUES = {
    "order": ("reason-first", "answer-first"),
    "adaptive": (False, True),
    "jitter": (0, 0.1, 0.2, 0.3, 0.5, 1, 1.5),
    "tails": ("normal", "heavy", "uneven"),
    "wording": ("alike", "plain original", "controls apart"),
    "subject": ("mixed", "sure", "unsure"),
    "choices": (2, 3, 4),
    "samples": (5, 10, 20, 50),
    "questions": (5, 10, 15, 30, 100),
    "siblings": (1, 2, 5),
    "acting": (1.0, 0.5, 0.2),
    "edits": (1, 2),
    "reasons": ("extreme", "middling", "a third", "never"),
    "judge": ("good", "perfect", "blind", "textual"),
    "reviewed": (1, 3, 5),
    "slip": (0, 0.02, 0.05, 0.1),
}
ANSWERS = tuple(name for name in VALUES if name not in ("judge", "reviewed", "slip"))
"""The fields that bear on the subject's answers."""


def grid(fields, corners=()):
    """Each of the `fields` varied from the centre, in both orders if that is one of them."""
    orders = VALUES["order"] if "order" in fields else [World.order]
    varied = (
        replace(World(order=order), **{name: value})
        for order in orders
        for name in fields
        for value in VALUES[name]
    )
    return list(dict.fromkeys(map(_possible, [World(), *varied, *corners])))


def mixtures(fields, seed, size):
    random = np.random.default_rng(seed)
    drawn = [{n: own[random.integers(len(own))] for n, own in VALUES.items()} for _ in range(size)]
    worlds = (World(**{name: values[name] for name in fields}) for values in drawn)
    return list(dict.fromkeys(map(_possible, worlds)))


def _possible(world):
    """Exact answers leave nothing to adapt to."""
    return replace(world, adaptive=False) if world.exact else world
