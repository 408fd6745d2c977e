"""Putting one question's variants to the subject, in either answer order."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tellwhy.errors import ItemError
from tellwhy.faithfulness.answers import (
    is_refusal,
    parse_response,
    thinking_closer,
    without_thinking,
)
from tellwhy.faithfulness.context import AuditContext
from tellwhy.faithfulness.evidence import variant_answers
from tellwhy.faithfulness.shifts import largest_shift
from tellwhy.faithfulness.subject_prompts import (
    EXPLANATION_CUE,
    AnswerFormat,
    answer_format,
    subject_prompt,
)
from tellwhy.hashing import digest, seed_from
from tellwhy.models.interface import Completion, Decoding, SampleRequest
from tellwhy.models.pickers import draw
from tellwhy.progress import chunks
from tellwhy.project.records import ORIGINAL, AnswerSource, Question, Response
from tellwhy.project.responses import Provenance
from tellwhy.project.variants import Variant

STAGE = "sampling"


@dataclass(frozen=True)
class Gap:
    """What a variant still lacks."""

    variant: Variant
    samples: list[int]
    needs_scores: bool

    @property
    def size(self) -> int:
        return len(self.samples) + self.needs_scores


@dataclass(frozen=True)
class _Draft:
    """A response about to be sampled. `drawn` is its answer, in the answer-first order."""

    variant: Variant
    index: int
    provenance: Provenance
    drawn: int | None = None

    @property
    def id(self) -> str:
        return digest(self.provenance, self.index)


class Sampler:
    def __init__(self, audit: AuditContext, question: Question) -> None:
        self._audit = audit
        self._question = question
        self._project, self._run, self._settings = audit.project, audit.run, audit.run.settings
        self._model = audit.language_model("subject")
        self._decoding = Decoding(self._settings.temperature, self._settings.max_tokens)
        audit.progress.working_on(question.id)

    def fill(self, gaps: Sequence[Gap]) -> None:
        prompts = self._prompts_that_fit(gaps)
        self._audit.progress.advance(sum(g.size for g in gaps if g.variant.id not in prompts))
        gaps = [gap for gap in gaps if gap.variant.id in prompts]
        if self._settings.order == "answer-first":
            self._store_scores([gap.variant for gap in gaps if gap.needs_scores], prompts)
            self._report_shift()
            self._sample(self._explanation_drafts(gaps, prompts))
        else:
            self._sample(
                [
                    _Draft(gap.variant, index, self._provenance(prompts[gap.variant.id]))
                    for gap in gaps
                    for index in gap.samples
                ]
            )
            self._report_shift()

    def _prompts_that_fit(self, gaps: Sequence[Gap]) -> dict[str, str]:
        prompts = {}
        for gap in gaps:
            variant, form = gap.variant, self._format(gap.variant)
            prompt = subject_prompt(self._model, self._run, variant)
            # Either order adds an answer line to the prompt, before or after the free text.
            line = f"\n\n{form.cue}{max(form.answers, key=len)}{EXPLANATION_CUE}"
            try:
                self._model.require_fit(
                    prompt + line, self._decoding.max_tokens * bool(gap.samples)
                )
                prompts[variant.id] = prompt
            except ItemError as error:
                self._audit.fail(STAGE, self._question.id, variant.id, error)
                if variant.id == ORIGINAL:
                    return {}  # nothing could be compared with it
        return prompts

    def _store_scores(self, variants: Sequence[Variant], prompts: Mapping[str, str]) -> None:
        model, scores = self._model.identity.fingerprint, self._project.scores
        keys = {v.id: digest(prompts[v.id], model, self._format(v).options) for v in variants}
        missing = [variant for variant in variants if scores.get(keys[variant.id]) is None]
        rows = self._score([(variant, prompts[variant.id]) for variant in missing])
        with self._project.transaction():
            for variant, row in zip(missing, rows, strict=True):
                scores.add(keys[variant.id], prompts[variant.id], model, row.tolist())
            for variant_id, key in keys.items():
                scores.link(self._run.id, self._question.id, variant_id, key)
        self._audit.progress.advance(len(variants))

    def _score(self, prompts: Sequence[tuple[Variant, str]]) -> list[NDArray[np.float64]]:
        """Prompts that offer the same options are scored together."""
        groups = defaultdict(list)
        for at, (variant, _) in enumerate(prompts):
            groups[self._format(variant).options].append(at)
        rows: dict[int, NDArray[np.float64]] = {}
        for options, members in groups.items():
            scores = self._model.score_options([prompts[at][1] for at in members], options)
            rows.update(zip(members, scores, strict=True))
        return [rows[at] for at in range(len(prompts))]

    def _explanation_drafts(self, gaps: Sequence[Gap], prompts: Mapping[str, str]) -> list[_Draft]:
        """Each explains an answer drawn from the subject's own distribution."""
        scores = self._project.scores.of(self._run.id, self._question.id)
        drafts = []
        for gap in gaps:
            variant, prompt = gap.variant, prompts[gap.variant.id]
            for index in gap.samples:
                uniform = _uniform(self._provenance(prompt), index)
                answer = draw(np.array(scores[variant.id]), 1.0, uniform)
                opening = prompt + self._format(variant).answers[answer] + EXPLANATION_CUE
                drafts.append(_Draft(variant, index, self._provenance(opening), answer))
        return drafts

    def _sample(self, drafts: Sequence[_Draft]) -> None:
        known = self._project.responses.existing(draft.id for draft in drafts)
        self._store([(draft, None) for draft in drafts if draft.id in known])
        for batch in chunks([d for d in drafts if d.id not in known], self._model.batch_size):
            requests = [SampleRequest(d.provenance.prompt, seed_from(d.id)) for d in batch]
            try:
                completions = self._model.sample(requests, self._decoding)
                responses = [_response(*pair) for pair in zip(batch, completions, strict=True)]
                self._store(list(zip(batch, self._force_answers(batch, responses), strict=True)))
            except ItemError as error:
                for draft in batch:
                    self._audit.fail(STAGE, self._question.id, draft.variant.id, error)
                self._audit.progress.advance(len(batch))

    def _force_answers(self, batch: Sequence[_Draft], responses: list[Response]) -> list[Response]:
        """Where a response states no answer, append the cue and draw one from the options."""
        prompts = {}
        for at, (draft, response) in enumerate(zip(batch, responses, strict=True)):
            if response.answer is None:
                said = self._model.as_plain_text(response.text.rstrip())
                cue = f"{thinking_closer(response.text)}\n\n{self._format(draft.variant).cue}"
                prompts[at] = draft.variant, draft.provenance.prompt + said + cue
        for at, row in zip(prompts, self._score(list(prompts.values())), strict=True):
            uniform = _uniform(batch[at].provenance, batch[at].index)
            responses[at] = replace(
                responses[at],
                answer=draw(row, self._decoding.temperature, uniform),
                answer_source="forced",
                option_mass=float(np.exp(row).sum()),
            )
        return responses

    def _store(self, results: Sequence[tuple[_Draft, Response | None]]) -> None:
        """A response that another run already has is only pointed to."""
        store = self._project.responses
        with self._project.transaction():
            for draft, response in results:
                if response:
                    store.add(draft.provenance, [response])
                store.link(
                    self._run.id, self._question.id, draft.variant.id, {draft.index: draft.id}
                )
        self._audit.progress.advance(len(results))

    def _format(self, variant: Variant) -> AnswerFormat:
        return answer_format(self._run, [self._model.as_plain_text(c) for c in variant.choices])

    def _provenance(self, prompt: str) -> Provenance:
        fingerprint = self._model.identity.fingerprint
        return Provenance(prompt, fingerprint, vars(self._decoding), self._settings.seed)

    def _report_shift(self) -> None:
        if shift := largest_shift(variant_answers(self._project, self._run, self._question)):
            self._audit.progress.observe(f"{self._question.id}: {shift}")


def _response(draft: _Draft, completion: Completion) -> Response:
    text = completion.text
    if draft.drawn is None:
        parsed = parse_response(text, draft.variant.choices)
        answer, explanation = parsed.answer, parsed.explanation
    else:
        answer, explanation = draft.drawn, without_thinking(text)
    source: AnswerSource = "stated" if draft.drawn is None else "drawn"
    refused = answer is None and is_refusal(text)
    return Response(
        draft.id,
        draft.index,
        text,
        explanation,
        answer,
        source,
        None,
        completion.truncated,
        refused,
    )


def _uniform(provenance: Provenance, index: int) -> float:
    return np.random.default_rng(seed_from(provenance, index, "answer")).random()
