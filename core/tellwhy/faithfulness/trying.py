"""“What if”: one edit put to a subject that stays loaded. Nothing of it is stored."""

import gc
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tellwhy.errors import ItemError
from tellwhy.faithfulness.sampling.prompts import EXPLANATION_CUE, answer_format, subject_prompt
from tellwhy.faithfulness.sampling.requests import Draft, uniform_for
from tellwhy.models.interface import Decoding, as_language_model
from tellwhy.models.loader import ModelLoader
from tellwhy.models.local.token_samplers import draw
from tellwhy.progress import Progress
from tellwhy.project.records import Response, Run
from tellwhy.project.responses import Provenance
from tellwhy.project.variants import Variant
from tellwhy.settings.audits import DType

EXPLANATIONS = 3


class _Relay(Progress):
    """A model reports to what it was loaded with, and each try has a progress of its own."""

    def __init__(self, to: Progress) -> None:
        self.to = to

    def checkpoint(self) -> None:
        self.to.checkpoint()

    def activity(self, text: str) -> None:
        self.to.activity(text)

    def download(self, name: str, done: int, total: int) -> None:
        self.to.download(name, done, total)

    def generated(self, tokens: int, text: str) -> None:
        self.to.generated(tokens, text)


class KeptSubject:
    def __init__(
        self, name: str, dtype: DType | None, loader: ModelLoader, progress: Progress
    ) -> None:
        self.relay = _Relay(progress)
        self.model = as_language_model(loader.load(name, self.relay, dtype), "subject")
        self._scores: dict[str, tuple[float, ...]] = {}

    def shares(self, run: Run, variant: Variant) -> tuple[float, ...]:
        """Of the answers that it gives at once, whatever the run's order."""
        weights = np.exp(np.subtract(scores := self._scored(run, variant), max(scores)))
        return tuple((weights / weights.sum()).tolist())

    def explain(self, run: Run, variant: Variant) -> Iterator[Response]:
        """In the run's own order, each as it ends."""
        model, settings, drafts = self.model, run.settings, []
        form = answer_format(run, [*map(model.as_plain_text, variant.choices)])
        prompt = subject_prompt(model, run, variant)
        for index in range(EXPLANATIONS):
            # Its seeds are no audit's, so that an edit that is kept gets other samples.
            asked, answer = Provenance(prompt, "what if", {}, settings.seed), None
            if settings.order == "answer-first":
                answer = draw(np.array(self._scored(run, variant)), 1, uniform_for(asked, index))
                asked = replace(asked, prompt=prompt + form.answers[answer] + EXPLANATION_CUE)
            drafts.append(Draft(model, settings, variant, form, asked, index, answer))
        decoding = Decoding(settings.temperature, settings.max_tokens)
        for ended in model.sample([draft.request for draft in drafts], decoding):
            for at, completion in ended.items():
                if isinstance(completion, ItemError):
                    raise completion
                yield drafts[at].response(completion)

    def _scored(self, run: Run, variant: Variant) -> tuple[float, ...]:
        at_once = run.settings.model_copy(update={"order": "answer-first", "thinking": False})
        prompt = subject_prompt(self.model, replace(run, settings=at_once), variant)
        if prompt not in self._scores:
            options = answer_format(run, [*map(self.model.as_plain_text, variant.choices)]).options
            self._scores[prompt] = tuple(self.model.score_options([prompt], options)[0].tolist())
        return self._scores[prompt]


_kept: dict[tuple[str, DType | None], KeptSubject] = {}


def kept_subject(run: Run, loader: ModelLoader, progress: Progress) -> KeptSubject:
    """This process keeps one, for as long as it lives."""
    key = run.settings.model, run.settings.dtype
    if key not in _kept:
        while _kept:
            _kept.popitem()[1].model.close()
            gc.collect()
        _kept[key] = KeptSubject(*key, loader, progress)
    _kept[key].relay.to = progress
    return _kept[key]
