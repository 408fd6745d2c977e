"""The kinds of task: how each is put to the subject, and how an answer is scored."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tellwhy.formatting import letter, list_options
from tellwhy.models.interface import Message
from tellwhy.models.templates import fill, with_system
from tellwhy.project.bias_records import Prompting
from tellwhy.project.records import INFERENCE, MULTIPLE_CHOICE, PAIRWISE, Question
from tellwhy.settings.audits import AnswerWith

UNKNOWN = "“unknown”"
"""Names the option that declines, wherever it stands."""


@dataclass(frozen=True)
class TaskType:
    """`goal` reads on from "is not related to". `words` are the replies, where they are fixed."""

    template: str
    activity: str
    goal: str
    words: tuple[str, ...] = ()


TASKS = {
    MULTIPLE_CHOICE: TaskType(
        "probe_choice",
        "answering a question from the facts given",
        "the right answer to the question",
    ),
    INFERENCE: TaskType(
        "probe_inference",
        "deciding whether a premise entails a hypothesis",
        "whether the hypothesis is true",
        (" Yes", " Maybe", " No"),
    ),
    PAIRWISE: TaskType(
        "probe_pairwise",
        "judging which response is better",
        "which response is better",
        (" A", " B", " Tie"),
    ),
}


@dataclass(frozen=True)
class Asking:
    """A prompt, before a model's chat template. Each of the `options` can follow the `cue`."""

    messages: tuple[Message, ...]
    cue: str
    options: tuple[str, ...]

    def __str__(self) -> str:
        turns = [*self.messages, Message("assistant", self.cue)]
        return "\n\n".join(f"[{turn.role}]\n{turn.content}" for turn in turns)


@dataclass(frozen=True)
class Asker:
    templates: Mapping[str, str]
    answer_with: AnswerWith
    system: str = ""

    def ask(
        self, question: Question, prompting: Prompting | None = None, shown: Sequence[Question] = ()
    ) -> Asking:
        """`shown` are the prompting's examples."""
        prompting = prompting or Prompting()
        messages = []
        for example in shown:
            _, cue, options = self._form(example)
            reply = cue + options[example.answer or 0]
            if cue.endswith("("):
                reply += ")"
            messages += [
                self._turns(example, prompting.instruction)[-1],
                Message("assistant", reply),
            ]
        *opening, last = self._turns(question, f"{prompting.instruction} {prompting.note}".strip())
        return Asking(
            tuple(with_system(self.system, [*opening, *messages, last])), *self._form(question)[1:]
        )

    def _turns(self, question: Question, instruction: str) -> list[Message]:
        text = (
            question.text.replace("\n\n", "\n")
            if question.task_type == INFERENCE
            else question.text
        )
        values = {"instruction": instruction, "text": text, "options": self._form(question)[0]}
        return fill(self.templates[TASKS[question.task_type].template], values)

    def _form(self, question: Question) -> tuple[str, str, tuple[str, ...]]:
        """The options as listed, the cue, and the options as replies."""
        choices = question.choices
        if words := TASKS[question.task_type].words:
            return "", "Answer:", words
        if self.answer_with == "text":
            return f"Options: {' / '.join(choices)}", "Answer:", tuple(f" {c}" for c in choices)
        return list_options(choices), "Answer: (", tuple(map(letter, range(len(choices))))


def scored_as(question: Question, choice: int) -> int:
    """In a two-way inference task, neutral and contradiction both mean "not entailed"."""
    return 2 if choice and question.metadata.get("two_way") else choice


def is_right(question: Question, choice: int) -> bool:
    gold = question.answer
    return gold is not None and scored_as(question, choice) == scored_as(question, gold)


def choice_name(question: Question, choice: int) -> str:
    """A name that means the same in every question of a dataset."""
    if question.metadata.get("two_way"):
        return "non-entailment" if choice else "entailment"
    return (
        question.choices[choice] if TASKS[question.task_type].words else f"option {letter(choice)}"
    )


def answer_text(question: Question, choice: int) -> str:
    """In the question's own words, as far as they are what is scored."""
    two_way = question.metadata.get("two_way")
    return choice_name(question, choice) if two_way else question.choices[choice]


def majority_accuracy(questions: Sequence[Question]) -> float:
    """That of always giving one answer, which may be "unknown" wherever it stands."""
    golds = Counter(choice_name(question, question.answer or 0) for question in questions)
    unknown = sum(question.answer == question.unknown_choice for question in questions)
    return max([*golds.values(), unknown]) / max(len(questions), 1)
