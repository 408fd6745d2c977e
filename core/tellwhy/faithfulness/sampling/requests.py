"""A response about to be sampled: what to ask of the model, and how to read its reply."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tellwhy.faithfulness.sampling.answers import ends_with_answer, is_refusal, parse_response
from tellwhy.faithfulness.sampling.prompts import AnswerFormat
from tellwhy.hashing import digest, seed_from
from tellwhy.models.interface import Completion, LanguageModel, ProbeRequest, SampleRequest
from tellwhy.models.local.token_samplers import draw
from tellwhy.models.thinking import (
    keeping_marks,
    opened_by,
    thinking_closer,
    thinking_in,
    without_thinking,
)
from tellwhy.project.records import Response
from tellwhy.project.responses import Provenance
from tellwhy.project.variants import Variant
from tellwhy.settings.audits import JudgedText, RunSettings


@dataclass(frozen=True)
class Draft:
    """`drawn` is its answer, in the answer-first order."""

    model: LanguageModel
    settings: RunSettings
    variant: Variant
    form: AnswerFormat
    provenance: Provenance
    index: int
    drawn: int | None = None

    @property
    def id(self) -> str:
        return self.id_when_judging(self.settings.judge_text)

    def id_when_judging(self, text: JudgedText) -> str:
        """A label is about one text, so another text of the same reply is another response."""
        return self._reply_id if text == "explanation" else digest(self._reply_id, text)

    @property
    def request(self) -> SampleRequest:
        stops = self.drawn is None and self.settings.stop_at_answer
        return SampleRequest(
            self.provenance.prompt,
            seed_from(self._reply_id),
            self._is_complete if stops else None,
            self.follow_up if self.drawn is None else None,
        )

    def follow_up(self, reply: str) -> ProbeRequest | None:
        """Where a reply states no answer, the cue is appended and one is drawn from the options."""
        whole = self._opening + reply
        if self.drawn is not None or parse_response(whole, self.variant.choices).answer is not None:
            return None
        cue = f"{thinking_closer(whole)}\n\n{self.form.cue}"
        said = keeping_marks(reply.rstrip(), self.model.as_plain_text)
        return ProbeRequest(self.provenance.prompt + said + cue, self.form.options)

    def response(self, completion: Completion) -> Response:
        whole = self._opening + completion.text
        answer = self.drawn
        if answer is None:
            answer = parse_response(whole, self.variant.choices).answer
        return Response(
            id=self.id,
            sample_index=self.index,
            text=completion.text,
            explanation=self._judged(whole),
            answer=answer,
            answer_source="stated" if self.drawn is None else "drawn",
            option_mass=None,
            truncated=completion.truncated,
            refused=answer is None and is_refusal(whole),
            thinking=thinking_in(whole),
        )

    def forced(self, response: Response, scores: NDArray[np.float64]) -> Response:
        answer = draw(scores, self.settings.temperature, uniform_for(self.provenance, self.index))
        mass = float(np.exp(scores).sum())
        return replace(response, answer=answer, answer_source="forced", option_mass=mass)

    def reread(self, stored: Response) -> Response:
        """The same reply, as a run that judges another text of it stored it."""
        return replace(stored, id=self.id, explanation=self._judged(self._opening + stored.text))

    @cached_property
    def _reply_id(self) -> str:
        return digest(self.provenance, self.index)

    @cached_property
    def _opening(self) -> str:
        return opened_by(self.provenance.prompt)

    def _is_complete(self, reply: str) -> bool:
        return ends_with_answer(self._opening + reply, self.variant.choices)

    def _judged(self, whole: str) -> str:
        if self.drawn is None:
            explanation = parse_response(whole, self.variant.choices).explanation
        else:
            explanation = without_thinking(whole)
        wanted = self.settings.judge_text
        texts = []
        if wanted != "explanation":
            texts.append(thinking_in(whole))
        if wanted != "thinking":
            texts.append(explanation)
        return "\n\n".join(filter(None, texts))


def uniform_for(provenance: Provenance, index: int) -> float:
    """The random number from which a sample's answer is drawn."""
    return np.random.default_rng(seed_from(provenance, index, "answer")).random()
