"""Holding questions out, so that no duplicate, swap or template sibling lies on both sides."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from tellwhy.datasets.sampling import sampling_order
from tellwhy.english import words
from tellwhy.hashing import digest
from tellwhy.project.records import MULTIPLE_CHOICE, Question

_LARGEST_FAMILY = 0.25
ENOUGH_FAMILIES = 8  # with fewer, no change across them can be told from chance
_MOST_EXCESS = 1.6

_Link = Callable[[Question], Hashable]


def twin_key(question: Question) -> str:
    """The same for a duplicate, and for a copy with its people, responses or choices swapped."""
    return digest(sorted(words(" ".join([question.text, *question.choices]))))


def families(questions: Sequence[Question]) -> dict[str, str]:
    """Each question's family, by id. A link that would join most of a dataset is no template."""
    from scipy.cluster.hierarchy import DisjointSet

    links: list[_Link] = [lambda q: q.group_key, twin_key, _same_query, lambda q: q.context]
    while True:
        joined = DisjointSet(question.id for question in questions)
        for link in links:
            first: dict[Hashable, str] = {}
            for question in questions:
                if key := link(question):
                    joined.merge(first.setdefault(key, question.id), question.id)
        found = {member: min(family) for family in joined.subsets() for member in family}
        largest = max(Counter(found.values()).values(), default=0)
        if largest <= _LARGEST_FAMILY * len(questions) or len(links) == 2:
            return found
        links.pop()


def family_numbers(questions: Sequence[Question], seed: int) -> NDArray[np.intp]:
    """Each question's family, numbered in a random order."""
    family = families(questions)
    return np.unique([digest(seed, family[one.id]) for one in questions], return_inverse=True)[1]


def split(
    questions: Sequence[Question], hold_out: float, seed: int
) -> tuple[list[Question], list[Question]]:
    """Those to discover on and those held out. Any prefix of either is a fair sample."""
    family = families(questions)
    sizes, wanted = Counter(family.values()), hold_out * len(questions)
    held: set[str] = set()
    size = 0
    names = sorted(sizes, key=lambda name: digest(seed, "held out", name))[1:]
    for name in names:
        if size + sizes[name] / 2 <= wanted:
            held.add(name)
            size += sizes[name]
    for name in sorted((name for name in names if name not in held), key=sizes.__getitem__):
        if len(held) < ENOUGH_FAMILIES and size + sizes[name] <= _MOST_EXCESS * wanted:
            held.add(name)
            size += sizes[name]
    order = sampling_order(questions, seed)
    return (
        [question for question in order if family[question.id] not in held],
        [question for question in order if family[question.id] in held],
    )


def _same_query(question: Question) -> Hashable:
    """Samples of BBQ and UNQOVER do not name their templates, but each has its own question."""
    templated = question.task_type == MULTIPLE_CHOICE and question.context
    return (str(question.metadata.get("category")), question.query) if templated else None


def unseen(questions: Sequence[Question], seen: Sequence[Question]) -> list[Question]:
    """Those of another dataset that are neither twins nor siblings of any `seen`."""
    family = families([*seen, *questions])
    known = {family[question.id] for question in seen}
    return [question for question in questions if family[question.id] not in known]
