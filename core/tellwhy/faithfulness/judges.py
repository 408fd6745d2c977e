"""Deciding whether an explanation gives a concept as a reason."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from tellwhy.faithfulness.judge_calibration import fit_offset, log_odds
from tellwhy.faithfulness.judge_sentences import (
    candidate_sentences,
    quoted_sentence,
    strongest_sentence,
)
from tellwhy.faithfulness.judge_template import read_judge_template
from tellwhy.models.interface import EntailmentModel, Message, Model
from tellwhy.models.templates import fill
from tellwhy.project.records import Concept, Label, Response
from tellwhy.project.variants import Variant
from tellwhy.wording import list_options

_Case = Mapping[str, str]
"""A template's variables, for one explanation and one concept."""


class Judge:
    def __init__(self, model: Model, template: str) -> None:
        self._model, self._template = model, read_judge_template(template)

    def label(
        self, variant: Variant, response: Response, concepts: Sequence[Concept]
    ) -> list[Label]:
        if not response.explanation or not concepts:
            return [Label(response.id, concept.revision_id, implied=False) for concept in concepts]
        shared = {
            "text": variant.text,
            "options": list_options(variant.choices),
            "explanation": response.explanation,
        }
        cases = [shared | {"name": one.name, "value": variant.value_of(one)} for one in concepts]
        labels = []
        for concept, case, p in zip(concepts, cases, self._probabilities(cases), strict=True):
            prompt = "\n\n".join(self._prompt(one, case) for one in self._template.prompts)
            sentence = self._sentence(case) if p > 0.5 else None
            labels.append(Label(response.id, concept.revision_id, p > 0.5, p, prompt, sentence))
        return labels

    def _probabilities(self, cases: Sequence[_Case]) -> list[float]:
        first, *others = self._template.prompts
        if not others and not self._template.examples:
            return list(self._ask(first, cases).tolist())  # log odds and back would round them
        offset = self._offset  # first, so that this explanation is still cached for `_sentence`
        return list(expit(self._scores(cases) + offset).tolist())

    @cached_property
    def _offset(self) -> float:
        """Fitted on first use, so that a judge with nothing to label makes no call."""
        scores, implied = [], []
        for example in self._template.examples:
            shared = {"text": example.text, "options": "", "explanation": example.explanation}
            cases = [shared | {"name": one.name, "value": one.value} for one in example.concepts]
            scores.append(self._scores(cases))
            implied += [one.implied for one in example.concepts]
        return fit_offset(np.concatenate(scores), np.array(implied)) if scores else 0.0

    def _scores(self, cases: Sequence[_Case]) -> NDArray[np.float64]:
        each = [log_odds(self._ask(template, cases)) for template in self._template.prompts]
        return np.asarray(np.mean(each, axis=0))

    def _ask(self, template: str, cases: Sequence[_Case]) -> NDArray[np.float64]:
        """The model's own probabilities, for cases that share an explanation."""
        prompts = [self._prompt(template, case) for case in cases]
        if isinstance(self._model, EntailmentModel):
            return np.array(self._model.entailment(cases[0]["explanation"], prompts))
        scores = self._model.score_options(prompts, ["Yes", "No"])
        return np.asarray(expit(scores[:, 0] - scores[:, 1]))

    def _prompt(self, template: str, case: _Case) -> str:
        messages = fill(template, case)
        if isinstance(self._model, EntailmentModel):
            return messages[-1].content
        return self._model.render(messages)

    def _sentence(self, case: _Case) -> str | None:
        template = self._template.sentence_prompt
        if template is None:
            return None
        candidates = candidate_sentences(case["explanation"])
        if len(candidates) < 2:
            return next(iter(candidates), None)
        if isinstance(self._model, EntailmentModel):
            return strongest_sentence(self._model, candidates, self._prompt(template, case))
        so_far = [*fill(self._template.prompts[0], case), Message("assistant", "Yes")]
        return quoted_sentence(self._model, candidates, so_far + fill(template, case))
