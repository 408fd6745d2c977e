"""Seeded samples of questions. A larger sample always contains the smaller one."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from itertools import zip_longest

from tellwhy.errors import TellwhyError
from tellwhy.hashing import digest
from tellwhy.project.records import Question


def sampling_order(
    questions: Sequence[Question], seed: int, stratify: Sequence[str] = ()
) -> list[Question]:
    """Shuffle so that every prefix is even over the strata, and over groups within them."""
    for name in stratify:
        if name != "answer" and not any(name in question.metadata for question in questions):
            known = dict.fromkeys(key for question in questions for key in question.metadata)
            raise TellwhyError(
                f'Cannot stratify by "{name}". The fields are {", ".join(["answer", *known])}.'
            )

    def stratum(question: Question) -> str:
        fields = question.metadata | {"answer": question.answer}
        return repr([fields.get(name) for name in stratify])

    shuffled = sorted(questions, key=lambda question: digest(seed, question.id))
    strata = _split(shuffled, stratum)
    return _deal([_deal(_split(part, lambda question: question.group_key)) for part in strata])


def sample_questions(
    questions: Sequence[Question], size: int, seed: int, stratify: Sequence[str] = ()
) -> list[Question]:
    """The sample, in the questions' own order."""
    chosen = {question.id for question in sampling_order(questions, seed, stratify)[:size]}
    return [question for question in questions if question.id in chosen]


def _split(
    questions: Sequence[Question], key: Callable[[Question], Hashable]
) -> list[list[Question]]:
    parts = defaultdict(list)
    for question in questions:
        parts[key(question)].append(question)
    return list(parts.values())


def _deal(piles: Sequence[Sequence[Question]]) -> list[Question]:
    return [question for hand in zip_longest(*piles) for question in hand if question is not None]
