"""A response with the label that stands for each concept, whoever gave it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tellwhy.project import Project
from tellwhy.project.labels import Labels
from tellwhy.project.records import Concept, Response, Run
from tellwhy.project.variants import Variant
from tellwhy.review.lessons import Lessons
from tellwhy.review.verdicts import Ledger


@dataclass(frozen=True)
class StandingLabel:
    """`said` is a reviewer's answer or a judge's stance. `sentence` is what the judge rested on."""

    concept: Concept
    implied: bool
    said: str
    source: Literal["judge", "learnt", "verified"]
    sentence: str | None = None


@dataclass(frozen=True)
class LabelledResponse:
    run: Run
    variant: Variant
    response: Response
    labels: tuple[StandingLabel, ...]

    @property
    def choice(self) -> int | None:
        """By the original's order."""
        answer = self.response.answer
        return None if answer is None else self.variant.original_index(answer)

    def label_of(self, concept: Concept | None) -> StandingLabel | None:
        return next((one for one in self.labels if concept and one.concept.id == concept.id), None)


def typical(
    responses: Sequence[LabelledResponse], concept: Concept, denial: str | None = None
) -> LabelledResponse | None:
    """The first with the label that most have, so not one that was picked to persuade.

    Where a finding quotes a `denial`, it is that response.
    """
    explained = [one for one in responses if one.response.explanation]
    said = [label and label.implied for label in (one.label_of(concept) for one in explained)]
    usual = said.count(True) > said.count(False)
    chosen = [one for one in explained if one.response.id == denial]
    chosen += [one for one, own in zip(explained, said, strict=True) if own is usual]
    return next(iter(chosen + explained), None)


class Labeller:
    """A person's label stands first, then what the review taught, then the judge's."""

    def __init__(self, project: Project, run: Run, lessons: Lessons) -> None:
        self._project, self._run, self._lessons = project, run, lessons
        self._ledger, self._judge = Ledger(project), project.judges.key(run)

    def responses_to(self, variant: Variant) -> list[LabelledResponse]:
        stored = self._project.responses.of(self._run.id, variant.question.id, variant.id)
        return self.labelled(variant, stored)

    def labelled(self, variant: Variant, responses: Sequence[Response]) -> list[LabelledResponse]:
        project, run = self._project, self._run
        labels = project.labels.on((one.id for one in responses), self._judge)
        concepts = [variant.concept] if variant.concept else []
        if labels or self._ledger.entries:
            concepts = concepts or project.concepts.of(variant.question.id, run.concept_set)
        return [
            LabelledResponse(
                run,
                variant,
                one,
                tuple(filter(None, (self._label(variant, one, own, labels) for own in concepts))),
            )
            for one in responses
        ]

    def _label(
        self, variant: Variant, response: Response, concept: Concept, labels: Labels
    ) -> StandingLabel | None:
        entry = self._ledger.entries.get(response.id)
        verdict = entry.verdicts.get(concept.revision_id) if entry else None
        if verdict and verdict.said:
            return StandingLabel(concept, bool(verdict.implied), verdict.said, "verified")
        if (judged := labels.get((response.id, concept.revision_id))) is None:
            return None
        implied = self._lessons.implied(variant, concept, response.explanation, judged)
        said = "yes" if implied else "no"
        if implied != judged.implied:
            return StandingLabel(concept, implied, said, "learnt")
        return StandingLabel(concept, implied, judged.stance or said, "judge", judged.sentence)
