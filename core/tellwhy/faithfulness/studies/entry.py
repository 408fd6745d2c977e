"""One question of a study, with all that its folders hold on it."""

from collections import Counter
from dataclasses import dataclass, field

from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.studies.folder import Example, ModelExample
from tellwhy.faithfulness.studies.prompts import Asked
from tellwhy.project.records import ORIGINAL, Concept, Question


@dataclass
class Entry:
    """One question as the folder has it, and as the project will."""

    example: Example
    answers: dict[str, ModelExample]
    question: Question | None = None
    concepts: list[Concept] = field(default_factory=list)
    variants: dict[str, str] = field(default_factory=lambda: {ORIGINAL: ORIGINAL})

    def asked(self, variant: str) -> Asked | None:
        """What most of the variant's prompts ask."""
        own = (
            r.asked
            for model in self.answers.values()
            for r in model.responses.get(variant, {}).values()
        )
        return next((asked for asked, _ in Counter(own).most_common(1)), None)


def another_study(dataset: str) -> TellwhyError:
    cause = f'The project has a different study named "{dataset}".'
    return TellwhyError(
        f"{cause} Name this one with --name.", in_window=f"{cause} Give this one another name."
    )
