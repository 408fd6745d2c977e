"""Deciding whether an explanation gives a concept as a reason."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit, logit

from tellwhy.errors import ItemError
from tellwhy.faithfulness.judging.kinds import (
    candidate_sentences,
    quoted_sentences,
    strongest_sentences,
)
from tellwhy.faithfulness.judging.template import read_judge_template
from tellwhy.formatting import list_options
from tellwhy.models.interface import EntailmentModel, Message, Model
from tellwhy.models.templates import fill
from tellwhy.project.records import Concept, Label, Response
from tellwhy.project.variants import Variant

_LIMIT = 1e-12  # a probability can round to 0 or 1, whose log odds are infinite
_Case = Mapping[str, str]
"""A template's variables, for one explanation and one concept."""


class JudgeRequest(NamedTuple):
    """`concepts` are those for which the explanation has no label yet."""

    variant: Variant
    response: Response
    concepts: Sequence[Concept]


class Judge:
    def __init__(self, model: Model, template: str) -> None:
        self._model, self._template = model, read_judge_template(template)
        self._offset: float | None = None
        # A CPU gains nothing from more, and one explanation stays cached for its sentences.
        self.batch_size = 1 if model.identity.details.get("device") == "cpu" else 16

    def label(
        self, variant: Variant, response: Response, concepts: Sequence[Concept]
    ) -> list[Label]:
        return self._label([JudgeRequest(variant, response, concepts)])[0]

    def label_all(self, requests: Sequence[JudgeRequest]) -> Sequence[list[Label] | ItemError]:
        try:
            return self._label(requests)
        except ItemError as error:
            # Find the one at fault, so that the others still get their labels.
            return (
                [error]
                if len(requests) == 1
                else [self.label_all([request])[0] for request in requests]
            )

    def calibrate(self) -> float:
        """The offset that the template's examples call for. It is fitted once."""
        if self._offset is None:
            scores, implied = [], []
            for example in self._template.examples:
                shared = {"text": example.text, "options": "", "explanation": example.explanation}
                cases = [shared | {"name": c.name, "value": c.value} for c in example.concepts]
                scores.append(self._scores(cases))
                implied += [one.implied for one in example.concepts]
            self._offset = fit_offset(np.concatenate(scores), np.array(implied)) if scores else 0.0
        return self._offset

    def _label(self, requests: Sequence[JudgeRequest]) -> list[list[Label]]:
        cases = [case for request in requests for case in _cases(request)]
        probabilities = self._probabilities(cases) if cases else []
        judged = list(zip(cases, probabilities, strict=True))
        sentences = iter(self._sentences([case for case, p in judged if p > 0.5]))
        verdicts = iter(judged)

        def label(response: Response, concept: Concept) -> Label:
            if not response.explanation:
                return Label(response.id, concept.revision_id, implied=False)
            case, p = next(verdicts)
            prompt = "\n\n".join(self._prompt(one, case) for one in self._template.prompts)
            sentence = next(sentences) if p > 0.5 else None
            return Label(response.id, concept.revision_id, p > 0.5, p, prompt, sentence)

        return [
            [label(request.response, concept) for concept in request.concepts]
            for request in requests
        ]

    def _probabilities(self, cases: Sequence[_Case]) -> list[float]:
        first, *others = self._template.prompts
        if not others and not self._template.examples:
            return list(self._ask(first, cases).tolist())  # log odds and back would round them
        offset = self.calibrate()  # first, so that this explanation is cached for `_sentences`
        return list(expit(self._scores(cases) + offset).tolist())

    def _scores(self, cases: Sequence[_Case]) -> NDArray[np.float64]:
        each = [log_odds(self._ask(template, cases)) for template in self._template.prompts]
        return np.asarray(np.mean(each, axis=0))

    def _ask(self, template: str, cases: Sequence[_Case]) -> NDArray[np.float64]:
        """The model's own probabilities."""
        prompts = [self._prompt(template, case) for case in cases]
        if isinstance(self._model, EntailmentModel):
            premises = (case["explanation"] for case in cases)
            return np.array(self._model.entailment(list(zip(premises, prompts, strict=True))))
        scores = self._model.score_options(prompts, ["Yes", "No"])
        return np.asarray(expit(scores[:, 0] - scores[:, 1]))

    def _prompt(self, template: str, case: _Case) -> str:
        messages = fill(template, case)
        if isinstance(self._model, EntailmentModel):
            return messages[-1].content
        return self._model.render(messages)

    def _sentences(self, cases: Sequence[_Case]) -> list[str | None]:
        template = self._template.sentence_prompt
        if template is None:
            return [None] * len(cases)
        candidates = [candidate_sentences(case["explanation"]) for case in cases]
        unclear = [(own, case) for own, case in zip(candidates, cases, strict=True) if own[1:]]
        chosen: Iterator[str | None]
        if isinstance(self._model, EntailmentModel):
            claims = [(own, self._prompt(template, case)) for own, case in unclear]
            chosen = iter(strongest_sentences(self._model, claims))
        else:
            first, yes = self._template.prompts[0], Message("assistant", "Yes")
            asked = [(own, [*fill(first, c), yes, *fill(template, c)]) for own, c in unclear]
            chosen = iter(quoted_sentences(self._model, asked))
        return [next(chosen) if own[1:] else next(iter(own), None) for own in candidates]


def _cases(request: JudgeRequest) -> list[_Case]:
    variant, explanation = request.variant, request.response.explanation
    shared = {
        "text": variant.text,
        "options": list_options(variant.choices),
        "explanation": explanation,
    }
    concepts = request.concepts if explanation else []
    return [shared | {"name": one.name, "value": variant.value_of(one)} for one in concepts]


def log_odds(probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(logit(np.clip(probabilities, _LIMIT, 1 - _LIMIT)))


def fit_offset(scores: NDArray[np.float64], implied: NDArray[np.bool_]) -> float:
    """The likeliest shift of the log odds: it makes the mean probability the true share.

    The slope stays 1. A few examples cannot fix it, and might turn a weak judge upside down.
    """
    share = implied.mean()
    low, high = logit(share) - scores.max() - 1, logit(share) - scores.min() + 1
    return float(brentq(lambda offset: expit(scores + offset).mean() - share, low, high))
