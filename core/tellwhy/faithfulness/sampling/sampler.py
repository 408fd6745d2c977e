"""Putting variants to the subject, in either answer order."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from tellwhy.errors import ItemError, TellwhyError
from tellwhy.faithfulness.context import AuditContext
from tellwhy.faithfulness.evidence import largest_shift, variant_answers
from tellwhy.faithfulness.sampling.prompts import (
    EXPLANATION_CUE,
    AnswerFormat,
    answer_format,
    subject_messages,
    subject_prompt,
)
from tellwhy.faithfulness.sampling.requests import Draft, uniform_for
from tellwhy.hashing import digest
from tellwhy.models.interface import Completion, Decoding, ProbeRequest
from tellwhy.models.local.token_samplers import draw
from tellwhy.models.switching import Unsuited, require_no_thinking, require_thinking
from tellwhy.progress import SCORING
from tellwhy.project.records import ORIGINAL, Question, Response
from tellwhy.project.responses import Provenance
from tellwhy.project.variants import Variant
from tellwhy.settings.audits import JudgedText

STAGE = "sampling"


@dataclass(frozen=True)
class Gap:
    """What a variant still lacks: the `wanted` sample indices that are not `stored`.

    They are counted and never listed, since a run may want more than memory could hold. In the
    answer-first order they explain the `answer` as it is shown, or else one that is drawn.
    """

    variant: Variant
    wanted: range
    stored: Set[int]
    needs_scores: bool = False
    answer: int | None = None

    def indices(self) -> Iterator[int]:
        return (index for index in self.wanted if index not in self.stored)

    @property
    def samples(self) -> int:
        size = -((self.wanted.start - self.wanted.stop) // self.wanted.step)  # len() ends at 2**63
        if size <= len(self.stored):
            return sum(1 for _ in self.indices())
        return size - sum(index in self.wanted for index in self.stored)

    @property
    def size(self) -> int:
        return self.samples + self.needs_scores


class Sampler:
    def __init__(self, audit: AuditContext) -> None:
        self._audit = audit
        self._project, self._run, self._settings = audit.project, audit.run, audit.run.settings
        self._model = audit.language_model("subject")
        self._decoding = Decoding(self._settings.temperature, self._settings.max_tokens)
        self._answer_first = self._settings.order == "answer-first"
        self._checked = False

    def drafts(self, work: Sequence[tuple[Question, Sequence[Gap]]]) -> list[Draft]:
        """The responses that the model must write. Whatever else the gaps lack is stored now."""
        progress, fitting = self._audit.progress, []
        for question, gaps in work:
            progress.working_on(question.id)
            if not self._checked:
                self._check_subject(gaps[0].variant)
            prompts = self._prompts_that_fit(gaps)
            progress.pass_over(sum(gap.size for gap in gaps if gap.variant.id not in prompts))
            fitting.append((question, [gap for gap in gaps if gap.variant.id in prompts], prompts))
        unscored = [
            (gap.variant, prompts[gap.variant.id])
            for _, gaps, prompts in fitting
            for gap in gaps
            if gap.needs_scores
        ]
        if unscored:
            self._store_scores(*zip(*unscored, strict=True))
        drafts = []
        for question, gaps, prompts in fitting:
            progress.working_on(question.id)
            if any(gap.needs_scores for gap in gaps):
                self.report_shift(question)
            drafts += self._drafts_of(question, gaps, prompts)
        return drafts

    def sample(self, drafts: Sequence[Draft]) -> Iterable[Question]:
        """Gives each question as its last response is stored."""
        left = Counter(map(_question_id, drafts))
        twins = defaultdict(list)  # variants with the same prompt share their responses
        for draft in drafts:
            twins[draft.id].append(draft)
        asked = [own[0] for own in twins.values()]
        for ended in self._model.sample([draft.request for draft in asked], self._decoding):
            outcomes = self._responses({asked[at].id: (asked[at], ended[at]) for at in ended})
            pairs = [(draft, one) for key, one in outcomes.items() for draft in twins[key]]
            self._store(stored := [(d, one) for d, one in pairs if isinstance(one, Response)])
            self._audit.progress.stored_for([_question_id(draft) for draft, _ in stored])
            for draft, one in pairs:
                if isinstance(one, ItemError):
                    self._fail(draft.variant, one)
                left[_question_id(draft)] -= 1
                if not left[_question_id(draft)]:
                    yield draft.variant.question

    def report_shift(self, question: Question) -> None:
        if self._settings.rules:  # one question's shift says little of a rule
            return
        if shift := largest_shift(variant_answers(self._project, self._run, question)):
            self._audit.progress.observe(f"{question.id}: {shift}")

    def _drafts_of(
        self, question: Question, gaps: Sequence[Gap], prompts: Mapping[str, str]
    ) -> list[Draft]:
        scores = self._project.scores.of(self._run.id, question.id)
        drafts = []
        for gap in gaps:
            variant, form = gap.variant, self._format(gap.variant)
            for index in gap.indices():
                provenance, answer = self._provenance(prompts[variant.id]), gap.answer
                if self._answer_first and answer is None:
                    answer = draw(np.array(scores[variant.id]), 1.0, uniform_for(provenance, index))
                if answer is not None:
                    opening = provenance.prompt + form.answers[answer] + EXPLANATION_CUE
                    provenance = self._provenance(opening)
                drafts.append(
                    Draft(self._model, self._settings, variant, form, provenance, index, answer)
                )
        # Those that share a prompt become neighbours.
        order = {gap.variant.id: at for at, gap in enumerate(gaps)}
        drafts.sort(key=lambda draft: (order[draft.variant.id], draft.drawn or 0))
        return self._not_stored(drafts)

    def _check_subject(self, variant: Variant) -> None:
        """A new run must think as it was told to. One that is resumed must be asked as before."""
        self._checked = True
        if before := self._project.responses.first_prompt(self._run.id):
            (question,) = self._project.questions.get([before.question_id])
            if not before.text.startswith(
                subject_prompt(self._model, self._run, Variant(question))
            ):
                raise TellwhyError(
                    f'Run "{self._run.name}" was begun by a version of Tellwhy that worded '
                    "its prompts differently, and a run never mixes them. Start another run."
                )
            return
        try:
            prompt = subject_prompt(self._model, self._run, variant)
        except TellwhyError as error:  # its chat template refuses a system turn, or examples
            raise Unsuited(str(error)) from None
        with self._audit.progress.aside("", 0):
            if self._settings.thinking:
                require_thinking(self._model, prompt)
            else:
                require_no_thinking(self._model, subject_messages(self._run, variant))

    def _prompts_that_fit(self, gaps: Sequence[Gap]) -> dict[str, str]:
        prompts = {}
        for gap in gaps:
            variant, form = gap.variant, self._format(gap.variant)
            prompt = subject_prompt(self._model, self._run, variant)
            # Either order adds an answer line to the prompt, before or after the free text.
            line = f"\n\n{form.cue}{max(form.answers, key=len)}{EXPLANATION_CUE}"
            new_tokens = self._decoding.max_tokens if gap.samples else 0
            try:
                self._model.require_fit(prompt + line, new_tokens)
                prompts[variant.id] = prompt
            except ItemError as error:
                self._audit.fail(STAGE, variant.question.id, variant.id, error)
                if variant.id == ORIGINAL:
                    return {}  # nothing could be compared with it
        return prompts

    def _store_scores(self, variants: Sequence[Variant], prompts: Sequence[str]) -> None:
        model, scores = self._model.identity.fingerprint, self._project.scores
        asked = [
            ProbeRequest(p, self._format(v).options) for v, p in zip(variants, prompts, strict=True)
        ]
        keys = [digest(request.prompt, model, request.options) for request in asked]
        missing = {key: one for key, one in zip(keys, asked, strict=True) if not scores.get(key)}
        rows = self._score(list(missing.values()))
        with self._project.transaction():
            for (key, request), row in zip(missing.items(), rows, strict=True):
                scores.add(key, request.prompt, model, row.tolist())
            for variant, key in zip(variants, keys, strict=True):
                scores.link(self._run.id, variant.question.id, variant.id, key)
        self._audit.progress.advance(len(missing), SCORING)
        self._audit.progress.pass_over(len(variants) - len(missing))

    def _score(self, requests: Sequence[ProbeRequest]) -> list[NDArray[np.float64]]:
        """Prompts that offer the same options are scored together."""
        groups = defaultdict(list)
        for at, request in enumerate(requests):
            groups[request.options].append(at)
        rows: dict[int, NDArray[np.float64]] = {}
        for options, members in groups.items():
            scores = self._model.score_options([requests[at].prompt for at in members], options)
            rows.update(zip(members, scores, strict=True))
        return [rows[at] for at in range(len(requests))]

    def _not_stored(self, drafts: Sequence[Draft]) -> list[Draft]:
        """A reply that another run already has is only pointed to, or read again."""
        store = self._project.responses
        readings = get_args(JudgedText) if self._settings.thinking else ("explanation",)
        known = store.existing(d.id_when_judging(text) for d in drafts for text in readings)
        found: list[tuple[Draft, Response | None]] = []
        missing = []
        for draft in drafts:
            if draft.id in known:
                found.append((draft, None))
            elif others := known.intersection(map(draft.id_when_judging, readings)):
                found.append((draft, draft.reread(store.as_written(min(others)))))
            else:
                missing.append(draft)
        if found:
            self._store(found)
            self._audit.progress.pass_over(len(found))
        return missing

    def _responses(
        self, ended: Mapping[str, tuple[Draft, Completion | ItemError]]
    ) -> dict[str, Response | ItemError]:
        outcomes: dict[str, Response | ItemError] = {}
        unanswered = []
        for key, (draft, completion) in ended.items():
            if isinstance(completion, ItemError):
                outcomes[key] = completion
                continue
            outcomes[key] = response = draft.response(completion)
            if completion.scores is not None:
                outcomes[key] = draft.forced(response, np.array(completion.scores))
            elif response.answer is None and (request := draft.follow_up(completion.text)):
                unanswered.append((draft, response, request))
        rows = self._score_or_fail([request for _, _, request in unanswered])
        for (draft, response, _), row in zip(unanswered, rows, strict=True):
            outcomes[draft.id] = row if isinstance(row, ItemError) else draft.forced(response, row)
        return outcomes

    def _score_or_fail(
        self, requests: Sequence[ProbeRequest]
    ) -> Sequence[NDArray[np.float64] | ItemError]:
        """One that is too long fails alone."""
        try:
            return self._score(requests)
        except ItemError as error:
            if len(requests) == 1:
                return [error]
        return [self._score_or_fail([request])[0] for request in requests]

    def _store(self, results: Sequence[tuple[Draft, Response | None]]) -> None:
        store = self._project.responses
        with self._project.transaction():
            for draft, response in results:
                if response:
                    store.add(draft.provenance, [response])
                cell = self._run.id, draft.variant.question.id, draft.variant.id
                store.link(*cell, {draft.index: draft.id})
            self._audit.record_paces()

    def _fail(self, variant: Variant, error: ItemError) -> None:
        self._audit.fail(STAGE, variant.question.id, variant.id, error)
        self._audit.progress.pass_over(1)

    def _format(self, variant: Variant) -> AnswerFormat:
        return answer_format(self._run, [self._model.as_plain_text(c) for c in variant.choices])

    def _provenance(self, prompt: str) -> Provenance:
        stops = self._settings.stop_at_answer and not self._answer_first
        decoding = vars(self._decoding) | ({"stop": "answer"} if stops else {})
        return Provenance(prompt, self._model.identity.fingerprint, decoding, self._settings.seed)


def _question_id(draft: Draft) -> str:
    return draft.variant.question.id
