"""Reading a few-shot prefix: a file of questions that also have an answer and an explanation."""

from pathlib import Path

from tellwhy.datasets.cells import plain_name
from tellwhy.datasets.reading import read_questions
from tellwhy.errors import TellwhyError
from tellwhy.settings.audits import WorkedExample

_EXPLANATION_COLUMNS = {"explanation", "reasoning", "rationale"}


def read_few_shot(path: Path) -> tuple[WorkedExample, ...]:
    reading = read_questions(path)
    if reading.problems:
        raise TellwhyError(f"{reading.problems[0]} Fix the row.")
    examples = []
    for number, question in enumerate(reading.questions, 1):
        explanations = [
            str(cell).strip()
            for name, cell in question.metadata.items()
            if plain_name(name) in _EXPLANATION_COLUMNS and cell
        ]
        if question.answer is None or not explanations:
            raise TellwhyError(
                f'{path.name}, example {number}: a few-shot example needs an "answer" '
                'and an "explanation". Add what is missing.'
            )
        examples.append(
            WorkedExample(
                text=question.text,
                choices=question.choices,
                answer=question.answer,
                explanation=explanations[0],
            )
        )
    return tuple(examples)
