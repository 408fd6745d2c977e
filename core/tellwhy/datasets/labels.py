"""What a file's numbers and truth values stand for, where those are classes and not positions."""

import re
from collections.abc import Collection, Sequence
from shlex import quote

from tellwhy.datasets.cells import TRUTHS, plain_name
from tellwhy.datasets.options import ReadingOptions
from tellwhy.datasets.shapes import Shape
from tellwhy.errors import TellwhyError
from tellwhy.project.records import INFERENCE, PAIRWISE

_THREE_WAY = {"entailment,contradiction,neutral": "if 1 is contradiction, as in CommitmentBank"}
_TWO_WAY = {
    "entailment,not_entailment": "if 1 is no, as in RTE",
    "not_entailment,entailment": "if 1 is yes, as for paraphrases",
}


def implied_choices(answers: Collection[str]) -> tuple[str, ...]:
    words = {TRUTHS.get(answer.casefold(), answer.casefold()) for answer in answers}
    if not words or words - {True, False, "maybe"}:
        return ()
    return ("yes", "no", "maybe") if "maybe" in words else ("yes", "no")


def choice_meant(answer: str, choices: Sequence[str], shape: Shape) -> str:
    """The choice that "model_a" or "TRUE" stands for. Any other answer stays as it is."""
    if answer in choices:
        return answer
    truth = TRUTHS.get(answer.casefold())
    alike = (one for one in choices if truth is not None and TRUTHS.get(one.casefold()) is truth)
    return shape.words.get(plain_name(answer), next(alike, answer))


def label_meanings(
    source: str,
    answers: Collection[str],
    choices: Sequence[str],
    shape: Shape,
    options: ReadingOptions,
    notes: list[str],
) -> dict[str, str]:
    """For those of a file's distinct `answers` that need one. It may share no `choices`."""
    whole = {one: re.fullmatch(r"(\d{1,3})([.,]0+)?", one) for one in answers}
    numbers = {one: int(match[1]) for one, match in whole.items() if match}
    truths = {one: int(TRUTHS[one.casefold()]) for one in answers if one.casefold() in TRUTHS}
    values, order = set(numbers.values()), options.label_order
    start = int(options.answer_form == "number" or (0 not in values and len(order) in values))
    if order:
        known = {choice.casefold() for choice in choices}
        for name in order:
            if known and choice_meant(name, choices, shape).casefold() not in known:
                raise TellwhyError(f'The label "{name}" is none of {", ".join(choices)}.')
        return _meanings(numbers, order, start) | _meanings(truths, order, 0)
    if shape.task == INFERENCE:
        order, others = choices, _THREE_WAY if max(values, default=0) > 1 else _TWO_WAY
    elif shape.task == PAIRWISE:
        order, start = choices, int(0 not in values and options.answer_form != "index")
        others = {"B,A" if len(values) < 3 else "Tie,A,B": "if that is wrong"}
    elif len(choices) == 2 and not options.answer_form and not numbers.keys() & set(choices):
        order = sorted(choices, key=lambda choice: TRUTHS.get(choice.casefold(), False))
        others = {",".join(both): f'if 1 or yes is "{both[1]}"' for both in (order[::-1], order)}
        if values - {0, 1}:
            return {}
        if (values or truths) and len({TRUTHS.get(one.casefold()) for one in order} - {None}) < 2:
            example = f'an answer such as "{min(numbers | truths)}"'
            raise TellwhyError(f"{source}: {example} could mean either choice. {_passing(others)}")
        others.popitem()
    if not (order and values):
        return {}
    read = ", ".join(f"{n} is {order[n - start]}" for n in sorted(values) if n - start < len(order))
    notes.append(f"{source}: its labels are read in the order {read}. {_passing(others)}")
    return _meanings(numbers, order, start)


def _meanings(numbers: dict[str, int], order: Sequence[str], start: int) -> dict[str, str]:
    return {one: order[n - start] for one, n in numbers.items() if 0 <= n - start < len(order)}


def _passing(orders: dict[str, str]) -> str:
    return " ".join(f"Pass --label-order {quote(one)} {when}." for one, when in orders.items())
