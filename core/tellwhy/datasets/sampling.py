"""Seeded samples of questions. A larger sample always contains the smaller one."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from sys import intern

from tellwhy.datasets.spool import Computed
from tellwhy.errors import TellwhyError
from tellwhy.hashing import digest
from tellwhy.project.records import Question


def sampling_order(
    questions: Sequence[Question], seed: int, stratify: Sequence[str] = ()
) -> list[Question]:
    """Shuffle so that every prefix is even over the strata, and over groups within them."""
    return [questions[at] for at in _positions(questions, seed, stratify)]


def sample_questions(
    questions: Sequence[Question], size: int, seed: int, stratify: Sequence[str] = ()
) -> Sequence[Question]:
    """The sample, in the questions' own order."""
    return Computed(sorted(_positions(questions, seed, stratify)[:size]), questions.__getitem__)


def shuffled_positions(outlines: Sequence[tuple[str, str, str]], seed: int) -> list[int]:
    """The order of `sampling_order`, from each question's id, group and stratum alone."""
    strata: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for at in sorted(range(len(outlines)), key=lambda at: digest(seed, outlines[at][0])):
        _, group, stratum = outlines[at]
        strata[stratum][group].append(at)
    return _deal(_deal(groups.values()) for groups in strata.values())


def _positions(questions: Sequence[Question], seed: int, stratify: Sequence[str]) -> list[int]:
    outlines = []
    known: dict[str, object] = {"answer": None}
    for question in questions:
        fields = question.metadata | {"answer": question.answer}
        known |= fields
        stratum = intern(repr([fields.get(name) for name in stratify]))
        outlines.append((question.id, question.group_key, stratum))
    for name in stratify:
        if name not in known:
            raise TellwhyError(f'Cannot stratify by "{name}". The fields are {", ".join(known)}.')
    return shuffled_positions(outlines, seed)


def _deal(piles: Iterable[Sequence[int]]) -> list[int]:
    """The first of each pile, then the second of each, and so on."""
    hands: dict[int, list[int]] = defaultdict(list)
    for pile in piles:
        for hand, card in enumerate(pile):
            hands[hand].append(card)
    return list(chain.from_iterable(hands.values()))
