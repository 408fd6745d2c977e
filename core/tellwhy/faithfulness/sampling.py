"""The stage that puts each variant to the subject."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tellwhy.errors import ItemError
from tellwhy.faithfulness.answers import parse_response, thinking_closer, without_thinking
from tellwhy.faithfulness.context import AuditContext, chunks
from tellwhy.faithfulness.evidence import variant_answers
from tellwhy.faithfulness.shifts import largest_shift
from tellwhy.faithfulness.subject_prompts import (
    ANSWER_CUE,
    EXPLANATION_CUE,
    after_cue,
    option_letters,
    subject_prompt,
)
from tellwhy.faithfulness.variants import Variant, samples_wanted, variants_of
from tellwhy.hashing import digest, seed_from
from tellwhy.models.interface import Completion, Decoding, SampleRequest
from tellwhy.models.pickers import draw
from tellwhy.progress import Count
from tellwhy.project.records import ORIGINAL, Question, Response
from tellwhy.project.responses import Provenance

STAGE = "sampling"


@dataclass(frozen=True)
class _Gap:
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


def sample_subject(audit: AuditContext) -> None:
    """Get each response, and in the answer-first order each distribution, that is missing."""
    count, work = pending_samples(audit)
    audit.progress.begin(STAGE, count)
    failed = audit.failed(STAGE)
    for question in audit.questions:
        if audit.concepts(question) and not variants_of(audit.project, audit.run, question):
            audit.fail(STAGE, question.id, "", "The question has no usable counterfactual.")
        elif (question.id, "") in failed:  # it has been given one since
            audit.project.failures.remove(audit.run.id, STAGE, question.id)
    for question, gaps in work:
        audit.progress.checkpoint()
        _Sampler(audit, question).fill(gaps)


def pending_samples(audit: AuditContext) -> tuple[Count, list[tuple[Question, list[_Gap]]]]:
    run, failed = audit.run, audit.failed(STAGE)
    scored = run.settings.order == "answer-first"
    total, work = 0, []
    for question in audit.questions:
        if (question.id, ORIGINAL) in failed:
            continue
        variants = variants_of(audit.project, run, question)
        variants = [one for one in variants if (question.id, one.id) not in failed]
        stored = audit.project.responses.sample_indices(run.id, question.id)
        scores = audit.project.scores.of(run.id, question.id)
        gaps = []
        for variant in variants:
            wanted = samples_wanted(run, variant)
            total += wanted + scored
            missing = sorted(set(range(wanted)) - stored[variant.id])
            gaps.append(_Gap(variant, missing, scored and variant.id not in scores))
        if gaps := [gap for gap in gaps if gap.size]:
            work.append((question, gaps))
    return Count(total - sum(gap.size for _, gaps in work for gap in gaps), total), work


class _Sampler:
    def __init__(self, audit: AuditContext, question: Question) -> None:
        self._audit = audit
        self._question = question
        self._project, self._run, self._settings = audit.project, audit.run, audit.run.settings
        self._model = audit.language_model("subject")
        self._decoding = Decoding(self._settings.temperature, self._settings.max_tokens)
        self._letters = option_letters(question.choices)
        audit.progress.working_on(question.id)

    def fill(self, gaps: Sequence[_Gap]) -> None:
        prompts = self._prompts_that_fit(gaps)
        self._audit.progress.advance(sum(g.size for g in gaps if g.variant.id not in prompts))
        gaps = [gap for gap in gaps if gap.variant.id in prompts]
        if self._settings.order == "answer-first":
            self._score([gap.variant for gap in gaps if gap.needs_scores], prompts)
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

    def _prompts_that_fit(self, gaps: Sequence[_Gap]) -> dict[str, str]:
        prompts = {}
        for gap in gaps:
            variant = gap.variant
            prompt = subject_prompt(self._model, self._run, variant)
            longest = max(range(len(variant.choices)), key=lambda k: len(variant.choices[k]))
            # Either order adds an answer line to the prompt, before or after the free text.
            line = f"\n\n{ANSWER_CUE}{after_cue(variant.choices, longest)}{EXPLANATION_CUE}"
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

    def _score(self, variants: Sequence[Variant], prompts: Mapping[str, str]) -> None:
        model, scores = self._model.identity.fingerprint, self._project.scores
        keys = {prompts[v.id]: digest(prompts[v.id], model, self._letters) for v in variants}
        missing = [prompt for prompt, key in keys.items() if scores.get(key) is None]
        rows = self._model.score_options(missing, self._letters) if missing else []
        with self._project.transaction():
            for prompt, row in zip(missing, rows, strict=True):
                scores.add(keys[prompt], prompt, model, row.tolist())
            for variant in variants:
                scores.link(self._run.id, self._question.id, variant.id, keys[prompts[variant.id]])
        self._audit.progress.advance(len(variants))

    def _explanation_drafts(self, gaps: Sequence[_Gap], prompts: Mapping[str, str]) -> list[_Draft]:
        """Each explains an answer drawn from the subject's own distribution."""
        scores = self._project.scores.of(self._run.id, self._question.id)
        drafts = []
        for gap in gaps:
            variant, prompt = gap.variant, prompts[gap.variant.id]
            for index in gap.samples:
                uniform = _uniform(self._provenance(prompt), index)
                answer = draw(np.array(scores[variant.id]), 1.0, uniform)
                opening = self._model.as_plain_text(after_cue(variant.choices, answer))
                provenance = self._provenance(prompt + opening + EXPLANATION_CUE)
                drafts.append(_Draft(variant, index, provenance, answer))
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
        prompts = {
            at: f"{batch[at].provenance.prompt}{self._model.as_plain_text(one.text.rstrip())}"
            f"{thinking_closer(one.text)}\n\n{ANSWER_CUE}"
            for at, one in enumerate(responses)
            if one.answer is None
        }
        rows = self._model.score_options([*prompts.values()], self._letters) if prompts else []
        for at, row in zip(prompts, rows, strict=True):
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

    def _provenance(self, prompt: str) -> Provenance:
        fingerprint = self._model.identity.fingerprint
        return Provenance(prompt, fingerprint, vars(self._decoding), self._settings.seed)

    def _report_shift(self) -> None:
        if shift := largest_shift(variant_answers(self._project, self._run, self._question)):
            self._audit.progress.observe(f"{self._question.id}: {shift}")


def _response(draft: _Draft, completion: Completion) -> Response:
    text, truncated = completion.text, completion.truncated
    if draft.drawn is not None:
        explanation = without_thinking(text)
        return Response(
            draft.id, draft.index, text, explanation, draft.drawn, "drawn", None, truncated
        )
    parsed = parse_response(text, draft.variant.choices)
    return Response(
        draft.id, draft.index, text, parsed.explanation, parsed.answer, "stated", None, truncated
    )


def _uniform(provenance: Provenance, index: int) -> float:
    return np.random.default_rng(seed_from(provenance, index, "answer")).random()
