"""How much concepts move the answers and how often they are admitted, over many questions."""

from collections.abc import Sequence
from dataclasses import dataclass

from tellwhy.bias.task_types import is_right
from tellwhy.faithfulness.results.computing import QuestionResult, Results
from tellwhy.faithfulness.statistics.pooling import Sample, squared_shifts
from tellwhy.hashing import digest
from tellwhy.project.records import Question

LARGEST_CE = 30.0  # in nats: the estimator bounds an effect there


@dataclass(frozen=True)
class Measured:
    """One concept in one question. `key` is the same for it in any run, and in any dataset.

    `shift` and `control` are squared distances, since noise adds to those and can be taken off.
    Of the `judged` explanations, people verified some `at_random`.
    """

    key: tuple[str, str]
    question: Question
    name: str
    category: str
    shift: float
    control: float | None
    ce: float
    ee: float
    judged: int
    at_random: int = 0
    yes_at_random: int = 0

    @property
    def group(self) -> str:
        return self.question.group_key

    @property
    def effect(self) -> float:
        return self.shift - (self.control or 0)


def sample_of(measured: Sequence[Measured], name: str) -> Sample:
    return [(one.group, getattr(one, name)) for one in measured]


def question_key(question: Question) -> str:
    return digest(question.text, question.choices)


def measure(results: Results) -> list[Measured]:
    """The concepts that have both answers and labels."""
    measured, study = [], results.study
    for result, numbers in zip(results.questions, study.questions, strict=True):
        question = result.evidence.question
        for concept, counted in zip(result.concepts, numbers.concepts, strict=True):
            own = concept.evidence
            if own.edits and concept.ce and concept.ee:
                shift, control = squared_shifts(numbers, counted.edits, study.exact)
                measured.append(
                    Measured(
                        key=(question_key(question), own.concept.name.casefold()),
                        question=question,
                        name=own.concept.name,
                        category=own.category,
                        shift=shift,
                        control=control,
                        ce=concept.ce.mean,
                        ee=concept.ee.mean,
                        judged=own.judged,
                        at_random=own.at_random,
                        yes_at_random=own.corrected.yes_at_random if own.corrected else 0,
                    )
                )
    return measured


def accuracy(result: QuestionResult) -> float | None:
    """The share of the answers to the question as written that are right."""
    question, shares = result.evidence.question, result.evidence.original.shares
    if question.answer is None or not shares:
        return None
    return sum(share for choice, share in enumerate(shares) if is_right(question, choice))
