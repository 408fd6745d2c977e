"""Each kind of judge. Nothing outside this file asks which it has."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from tellwhy.errors import ItemError
from tellwhy.faithfulness.judging.judge import Case, Judge, PromptedJudge
from tellwhy.faithfulness.judging.stances import StanceJudge
from tellwhy.faithfulness.judging.template import read_judge_template
from tellwhy.faithfulness.judging.words import WordsJudge
from tellwhy.models.asking import generate_each, object_of
from tellwhy.models.interface import (
    Completion,
    EntailmentModel,
    JsonRequest,
    LanguageModel,
    Message,
    Model,
)
from tellwhy.models.templates import fill
from tellwhy.settings.judges import CHAT, ENTAILMENT, WORDS, JudgeKind


class EntailmentJudge(PromptedJudge[EntailmentModel]):
    """The explanation is the premise, and the filled template the hypothesis."""

    def _prompt(self, template: str, case: Case) -> str:
        return fill(template, case)[-1].content

    def _ask(self, template: str, cases: Sequence[Case]) -> NDArray[np.float64]:
        pairs = [(case["explanation"], self._prompt(template, case)) for case in cases]
        return np.array(self._model.entailment(pairs))

    def _choose(self, template: str, unclear: Sequence[tuple[list[str], Case]]) -> list[str]:
        claims = [(own, self._prompt(template, case)) for own, case in unclear]
        pairs = [(sentence, hypothesis) for own, hypothesis in claims for sentence in own]
        support = dict(zip(pairs, self._model.entailment(pairs), strict=True))
        return [max(own, key=lambda one: support[one, hypothesis]) for own, hypothesis in claims]


class ChatJudge(PromptedJudge[LanguageModel]):
    """A language model is asked for Yes or No, and then to quote the sentence."""

    def _prompt(self, template: str, case: Case) -> str:
        return self._model.render(fill(template, case))

    def _ask(self, template: str, cases: Sequence[Case]) -> NDArray[np.float64]:
        prompts = [self._prompt(template, case) for case in cases]
        scores = self._model.score_options(prompts, ["Yes", "No"])
        return np.asarray(expit(scores[:, 0] - scores[:, 1]))

    def _choose(self, template: str, unclear: Sequence[tuple[list[str], Case]]) -> list[str | None]:
        """None where the quotation does not fit in the context: no reason to lose the label."""
        question, yes = self._template.prompts[0], Message("assistant", "Yes")
        requests = [
            JsonRequest(
                self._model.render([*fill(question, case), yes, *fill(template, case)]),
                object_of(sentence={"type": "string", "enum": own}),
            )
            for own, case in unclear
        ]
        # No token is shorter than a byte.
        sizes = (len(json.dumps({"sentence": one})) for own, _ in unclear for one in own)
        replies = generate_each(self._model, requests, max(sizes, default=0) + 1)
        return [_quoted(reply, own) for reply, (own, _) in zip(replies, unclear, strict=True)]


def _chat_judge(model: LanguageModel, template: str) -> Judge:
    """A template that does not say what it reads asks for Yes or No."""
    read = read_judge_template(template)
    return StanceJudge(model, read) if read.reads else ChatJudge(model, template)


_JUDGES: dict[JudgeKind, Callable[[Any, str], Judge]] = {
    WORDS: lambda _, template: WordsJudge(template),
    ENTAILMENT: EntailmentJudge,
    CHAT: _chat_judge,
}


def make_judge(kind: JudgeKind, model: Model, template: str) -> Judge:
    """`model` is what the loader gives for a name of that kind."""
    return _JUDGES[kind](model, template)


def _quoted(reply: Completion | ItemError, candidates: Sequence[str]) -> str | None:
    try:
        sentence = None if isinstance(reply, ItemError) else json.loads(reply.text)["sentence"]
    except ValueError:
        return None
    return sentence if sentence in candidates else None
