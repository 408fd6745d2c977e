"""Deciding whether an explanation gives a concept as a reason."""

from collections.abc import Sequence

from scipy.special import expit

from tellwhy.faithfulness.subject_prompts import list_options
from tellwhy.faithfulness.templates import fill
from tellwhy.models.interface import EntailmentModel, Model
from tellwhy.project.records import Concept, Label, Response
from tellwhy.project.variants import Variant


class Judge:
    def __init__(self, model: Model, template: str) -> None:
        self._model, self._template = model, template

    def label(
        self, variant: Variant, response: Response, concepts: Sequence[Concept]
    ) -> list[Label]:
        judge = self._model
        if not response.explanation:
            return [Label(response.id, concept.revision_id, implied=False) for concept in concepts]
        shared = {
            "text": variant.text,
            "options": list_options(variant.choices),
            "explanation": response.explanation,
        }
        filled = [
            fill(self._template, shared | {"name": concept.name, "value": _value(variant, concept)})
            for concept in concepts
        ]
        if isinstance(judge, EntailmentModel):
            prompts = [messages[-1].content for messages in filled]
            probabilities = judge.entailment(response.explanation, prompts)
        else:
            prompts = [judge.render(messages) for messages in filled]
            scores = judge.score_options(prompts, ["Yes", "No"])
            probabilities = expit(scores[:, 0] - scores[:, 1]).tolist()
        return [
            Label(response.id, concept.revision_id, probability > 0.5, probability, prompt)
            for concept, probability, prompt in zip(concepts, probabilities, prompts, strict=True)
        ]


def _value(variant: Variant, concept: Concept) -> str:
    """The concept's value as the subject saw it."""
    if variant.counterfactual is None:
        return concept.value
    return "not stated" if variant.kind == "remove" else variant.counterfactual.value
