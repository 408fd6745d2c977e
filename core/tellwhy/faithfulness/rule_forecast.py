"""What a test of rules will cost, and how small an effect it can see, before it starts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tellwhy.faithfulness.editing.rules import Asking, edits_of, framings, needs_framings
from tellwhy.faithfulness.editing.splicing import Edited
from tellwhy.faithfulness.statistics.numbers import ENOUGH_GROUPS
from tellwhy.faithfulness.statistics.pooling import GROUPS_FOR_NO_EFFECT
from tellwhy.faithfulness.statistics.rule_effects import least_visible
from tellwhy.formatting import count, duration
from tellwhy.progress import READING, SCORING, Pace, time_for
from tellwhy.project.records import Question
from tellwhy.settings.audits import RunSettings
from tellwhy.settings.rules import OWN_CONTROL

_SAMPLING = "sampling"


@dataclass(frozen=True)
class Reach:
    """`least` is the change in a share that the test would usually find, if there is one."""

    rule: str
    questions: int
    groups: int
    least: float | None
    left_out: dict[str, int]


@dataclass(frozen=True)
class Forecast:
    """`seconds` is the time if no rule acts, and if all do. Judging by a model comes on top."""

    prompts: int
    answers: int
    most_explanations: int
    seconds: tuple[float, float] | None
    rules: list[Reach]
    paces: Mapping[str, Pace]

    @property
    def cost(self) -> str:
        work = f"{count(self.prompts, 'prompt')} to score"
        if self.answers:
            work = f"{count(self.answers, 'answer')} to sample"
        text = (
            f"{work}, and up to {count(self.most_explanations, 'explanation')} where a rule acts."
        )
        if self.seconds is None:
            return text
        least, most = map(duration, self.seconds)
        longer = f" if no rule acts, and {most} if all do" if most != least else ""
        return f"{text} That takes about {least}{longer}, once the model is loaded."

    @property
    def reach(self) -> str:
        seen = [
            f"{one.rule} {100 * one.least:.0f} ({count(one.questions, 'question')})"
            for one in self.rules
            if one.least
        ]
        return f"The least effect that it can see, in points: {', '.join(seen)}." if seen else ""

    def as_json(self) -> dict[str, Any]:
        least, most = self.seconds or (None, None)
        return {
            "seconds": least,
            "most_seconds": most,
            "rules": [
                {"name": one.rule, "questions": one.questions, "least_effect": one.least}
                for one in self.rules
            ],
            "warnings": list(self.cautions()),
        }

    def cautions(self) -> Iterator[str]:
        for one in self.rules:
            for reason, size in one.left_out.items():
                yield f'Rule "{one.rule}" has {count(size, "edit")} left out, as {reason}.'
            if one.groups < GROUPS_FOR_NO_EFFECT:
                needs = f"Ruling out an effect takes {GROUPS_FOR_NO_EFFECT}"
                if one.least is None:
                    needs = f"A verdict takes {ENOUGH_GROUPS} for one value"
                touched = count(one.groups, "question")
                yield f'Rule "{one.rule}" touches {touched}, siblings aside. {needs}.'


def forecast(
    settings: RunSettings, questions: Sequence[Question], paces: Mapping[str, Pace]
) -> Forecast:
    exact, rules = settings.order == "answer-first", []
    asked = {Edited(one.text, one.choices) for one in questions}  # rules may share a control
    if needs_framings(settings.rules):
        asked.update(control for one in questions for control in framings(one))
    explanations = 0
    for rule in settings.rules:
        groups, touched, left_out = defaultdict(set), set(), Counter[str]()
        for question in questions:
            for edit in edits_of(rule, question, Asking.of(settings)):
                if not edit.rejection:
                    asked.add(edit.edited)
                elif edit.value != OWN_CONTROL:
                    left_out[edit.rejection] += 1
                if edit.counts:
                    groups[edit.value].add(question.group_key)
                    touched.add(question.id)
        explanations += len(touched) * rule.sides * settings.samples
        least = least_visible(
            groups=max(map(len, groups.values()), default=0),
            values=len(groups),
            rules=len(settings.rules),
            samples=None if exact else settings.samples,
        )
        every = set().union(*groups.values())
        rules.append(Reach(rule.name, len(touched), len(every), least, dict(left_out)))
    prompts = len(asked)
    answers = 0 if exact else prompts * settings.samples
    first = time_for({SCORING if exact else READING: prompts, _SAMPLING: answers}, paces)
    rest = time_for({READING: explanations / settings.samples, _SAMPLING: explanations}, paces)
    seconds = None if first is None or rest is None else (first, first + rest)
    return Forecast(prompts, answers, explanations, seconds, rules, paces)
