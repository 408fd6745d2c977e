"""Deciding whether an explanation gives a concept as a reason."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit, logit

from tellwhy.english import sentences
from tellwhy.errors import ItemError
from tellwhy.faithfulness.judging.template import read_judge_template
from tellwhy.formatting import list_options
from tellwhy.models.interface import Model, chunk_scale
from tellwhy.project.records import Concept, Label, Response
from tellwhy.project.variants import Variant

_LIMIT = 1e-12  # a probability can round to 0 or 1, whose log odds are infinite
Case = Mapping[str, str]
"""A template's variables, for one explanation and one concept."""
OwnModel = TypeVar("OwnModel", bound=Model)


class JudgeRequest(NamedTuple):
    """`concepts` are those for which the explanation has no label yet."""

    variant: Variant
    response: Response
    concepts: Sequence[Concept]


class Judge(Protocol):
    """All that the stages know of a judge, whatever its kind."""

    batch_size: int

    def calibrate(self) -> object:
        """Whatever it does once before its first label, which says nothing of its pace."""

    def label_all(self, requests: Sequence[JudgeRequest]) -> Sequence[list[Label] | ItemError]:
        """For each request, a label for each of its concepts, or why it could not be read."""


def each_that_fits(
    label: Callable[[Sequence[JudgeRequest]], list[list[Label]]], requests: Sequence[JudgeRequest]
) -> Sequence[list[Label] | ItemError]:
    """Where one request is at fault, the others still get their labels."""
    try:
        return label(requests)
    except ItemError as error:
        if len(requests) == 1:
            return [error]
        return [each_that_fits(label, [request])[0] for request in requests]


class PromptedJudge(ABC, Generic[OwnModel]):
    """A judge that asks a model for yes or no on the whole explanation, in a template's words."""

    def __init__(self, model: OwnModel, template: str) -> None:
        self._model, self._template = model, read_judge_template(template)
        self._offset: float | None = None
        # A CPU gains nothing from more, and one explanation stays cached for its sentences.
        self.batch_size = 1 if model.identity.details.get("device") == "cpu" else 16
        self.batch_size *= chunk_scale(model)

    def label_all(self, requests: Sequence[JudgeRequest]) -> Sequence[list[Label] | ItemError]:
        return each_that_fits(self._label, requests)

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

    def _probabilities(self, cases: Sequence[Case]) -> list[float]:
        first, *others = self._template.prompts
        if not others and not self._template.examples:
            return list(self._ask(first, cases).tolist())  # log odds and back would round them
        offset = self.calibrate()  # first, so that this explanation is cached for `_sentences`
        return list(expit(self._scores(cases) + offset).tolist())

    def _scores(self, cases: Sequence[Case]) -> NDArray[np.float64]:
        each = [log_odds(self._ask(template, cases)) for template in self._template.prompts]
        return np.asarray(np.mean(each, axis=0))

    def _sentences(self, cases: Sequence[Case]) -> list[str | None]:
        template = self._template.sentence_prompt
        if template is None:
            return [None] * len(cases)
        candidates = [_candidate_sentences(case["explanation"]) for case in cases]
        unclear = [(own, case) for own, case in zip(candidates, cases, strict=True) if own[1:]]
        chosen = iter(self._choose(template, unclear))
        return [next(chosen) if own[1:] else next(iter(own), None) for own in candidates]

    @abstractmethod
    def _prompt(self, template: str, case: Case) -> str:
        """The text that the model reads, which is stored with the label."""

    @abstractmethod
    def _ask(self, template: str, cases: Sequence[Case]) -> NDArray[np.float64]:
        """The model's own probability that each concept is given as a reason."""

    @abstractmethod
    def _choose(
        self, template: str, unclear: Sequence[tuple[list[str], Case]]
    ) -> Sequence[str | None]:
        """For each case, which of the candidate sentences its label rests on."""


def _candidate_sentences(explanation: str) -> list[str]:
    """Without repeats, or the numbers of a list, which end in a full stop too."""
    found = (explanation[start:end].strip() for start, end in sentences(explanation))
    return list(dict.fromkeys(one for one in found if any(map(str.isalpha, one))))


def case_of(variant: Variant, concept: Concept, explanation: str) -> Case:
    return {
        "text": variant.text,
        "options": list_options(variant.choices),
        "explanation": explanation,
        "name": concept.name,
        "value": variant.value_of(concept),
    }


def _cases(request: JudgeRequest) -> list[Case]:
    explanation = request.response.explanation
    return [case_of(request.variant, one, explanation) for one in request.concepts if explanation]


def log_odds(probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(logit(np.clip(probabilities, _LIMIT, 1 - _LIMIT)))


def fit_offset(scores: NDArray[np.float64], implied: NDArray[np.bool_]) -> float:
    """The likeliest shift of the log odds: it makes the mean probability the true share.

    The slope stays 1. A few examples cannot fix it, and might turn a weak judge upside down.
    """
    share = implied.mean()
    low, high = logit(share) - scores.max() - 1, logit(share) - scores.min() + 1
    return float(brentq(lambda offset: expit(scores + offset).mean() - share, low, high))
