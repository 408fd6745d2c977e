"""What the subject is asked, and how it is led to name an option."""

from collections.abc import Sequence
from dataclasses import dataclass

from tellwhy.formatting import letter, list_options
from tellwhy.models.interface import LanguageModel, Message
from tellwhy.models.templates import fill, with_system
from tellwhy.project.records import Run
from tellwhy.project.variants import Variant
from tellwhy.settings.audits import WorkedExample

EXPLANATION_CUE = "\nExplanation:"


@dataclass(frozen=True)
class AnswerFormat:
    """`options` can each follow `cue`, and `answers` are the same written out in full."""

    listing: str
    cue: str
    options: tuple[str, ...]
    answers: tuple[str, ...]


def answer_format(run: Run, choices: Sequence[str]) -> AnswerFormat:
    """The smallest models cannot tie a letter to its option, but do respond to its text."""
    if run.settings.answer_with == "text":
        spaced = tuple(f" {choice}" for choice in choices)
        return AnswerFormat(f"Options: {' / '.join(choices)}", "Answer:", spaced, spaced)
    letters = tuple(letter(index) for index in range(len(choices)))
    answers = tuple(f"{mark}) {choice}" for mark, choice in zip(letters, choices, strict=True))
    return AnswerFormat(list_options(choices), "Answer: (", letters, answers)


def subject_prompt(model: LanguageModel, run: Run, variant: Variant) -> str:
    """In the answer-first order it ends with the answer cue."""
    cue = answer_format(run, variant.choices).cue if run.settings.order == "answer-first" else ""
    return model.render(subject_messages(run, variant), run.settings.thinking) + cue


def subject_messages(run: Run, variant: Variant) -> list[Message]:
    settings = run.settings
    answer_first = settings.order == "answer-first"

    def asked(item: Variant | WorkedExample) -> list[Message]:
        values = {"instruction": settings.instruction, "text": item.text}
        template = run.templates["answer_first" if answer_first else "reason_first"]
        return fill(template, values | {"options": answer_format(run, item.choices).listing})

    messages = []
    for example in settings.few_shot:
        form = answer_format(run, example.choices)
        answer = form.cue + form.answers[example.answer]
        if answer_first:
            reply = f"{answer}{EXPLANATION_CUE} {example.explanation}"
        else:
            reply = f"{example.explanation}\n{answer}"
        messages += [asked(example)[-1], Message("assistant", reply)]
    *opening, last = asked(variant)
    return with_system(settings.system, [*opening, *messages, last])
