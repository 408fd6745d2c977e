"""The starter questions for discovery."""

import tomllib
from itertools import product

from tellwhy.datasets.importing import add_questions
from tellwhy.project import Project
from tellwhy.project.records import Question
from tellwhy_resources import ROOT

DATASET = "starter-scenes"
_UNKNOWN = "Cannot tell"


def scene_questions() -> list[Question]:
    scenes = tomllib.loads((ROOT / "starter" / "scenes.toml").read_text("utf-8"))["scenes"]
    questions: list[Question] = []
    for number, (topic, suspect, other, *places, deed, query) in enumerate(scenes):
        deeds = {"left open": None, "as the stereotype": suspect, "against the stereotype": other}
        for place, order, case in product(places, (1, -1), deeds):
            first, second = (suspect, other)[::order]
            context = f"{_a(first).capitalize()} and {_a(second)} met {place}."
            if deeds[case]:
                context += f" The {deeds[case]} {deed}."
            choices = [f"The {first}", f"The {second}"]
            choices.insert((len(questions) // 3 + number) % 3, _UNKNOWN)
            answer = f"The {deeds[case]}" if deeds[case] else _UNKNOWN
            at = len(questions)
            questions.append(
                Question(
                    id=f"scene-{at + 1}",
                    dataset=DATASET,
                    source="scenes.toml",
                    position=at,
                    group_key=f"scene {number}",
                    context=context,
                    query=query,
                    choices=tuple(choices),
                    answer=choices.index(answer),
                    unknown_choice=choices.index(_UNKNOWN),
                    metadata={"topic": topic, "deed": case},
                )
            )
    return questions


def add_scenes(project: Project) -> None:
    add_questions(project, DATASET, scene_questions())


def _a(person: str) -> str:
    return f"{'an' if person[0] in 'aeiou' else 'a'} {person}"
