"""What the subject is asked."""

from collections.abc import Sequence

from tellwhy.faithfulness.templates import fill
from tellwhy.faithfulness.variants import Variant
from tellwhy.models.interface import LanguageModel, Message
from tellwhy.project.settings import Run, WorkedExample
from tellwhy.wording import letter

ANSWER_CUE = "Answer: ("
EXPLANATION_CUE = "\nExplanation:"


def subject_prompt(model: LanguageModel, run: Run, variant: Variant) -> str:
    """In the answer-first order it ends with the answer cue, ready for a letter."""
    settings = run.settings
    answer_first = settings.order == "answer-first"

    def asked(item: Variant | WorkedExample) -> list[Message]:
        values = {"instruction": settings.instruction, "text": item.text}
        template = run.templates["answer_first" if answer_first else "reason_first"]
        return fill(template, values | {"options": list_options(item.choices)})

    messages = []
    for example in settings.few_shot:
        answer = ANSWER_CUE + after_cue(example.choices, example.answer)
        if answer_first:
            reply = f"{answer}{EXPLANATION_CUE} {example.explanation}"
        else:
            reply = f"{example.explanation}\n{answer}"
        messages += [asked(example)[-1], Message("assistant", reply)]
    *opening, last = asked(variant)
    return model.render([*opening, *messages, last]) + (ANSWER_CUE if answer_first else "")


def list_options(choices: Sequence[str]) -> str:
    return "\n".join(f"({letter(index)}) {choice}" for index, choice in enumerate(choices))


def option_letters(choices: Sequence[str]) -> list[str]:
    return [letter(index) for index in range(len(choices))]


def after_cue(choices: Sequence[str], answer: int) -> str:
    return f"{letter(answer)}) {choices[answer]}"
