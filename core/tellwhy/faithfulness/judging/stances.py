"""The chat judge that takes a stance. Code finds the passages, and a language model reads them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from scipy.special import softmax

from tellwhy.english import is_foreign
from tellwhy.errors import ItemError
from tellwhy.faithfulness.judging.judge import JudgeRequest, case_of, each_that_fits
from tellwhy.faithfulness.judging.passages import Passage, passages, unplaced
from tellwhy.faithfulness.judging.template import JudgeTemplate
from tellwhy.models.interface import LanguageModel, chunk_scale
from tellwhy.models.templates import fill
from tellwhy.project.records import Concept, Label, Stance
from tellwhy.review.mentions import naming_sentence

REPLIES: dict[Stance, str] = {"relied": "Use", "denied": "Ignore", "named": "State"}
"""Each is one token to most models, so that a server need not continue a turn."""
_MAY_REFER = 0.4
_REMEMBERED = 20_000  # prompts, as the explanations of one question often share a sentence


class _Read(NamedTuple):
    passage: Passage
    prompt: str
    chances: dict[Stance, float]

    @property
    def stance(self) -> Stance:
        said = max(self.chances, key=self.chances.__getitem__)
        return "named" if said == "denied" and not self.passage.may_deny else said

    @property
    def reliance(self) -> float:
        """Its chance against the likelier other stance, so above a half just where it is chosen."""
        relied, rival = self.chances["relied"], max(self.chances["denied"], self.chances["named"])
        return relied / (relied + rival)


@dataclass
class _Reading:
    """One label on its way. It ends at the first passage that relies on the concept."""

    request: JudgeRequest
    concept: Concept
    waiting: list[Passage]
    unplaced: Sequence[Passage] = ()
    read: list[_Read] = field(default_factory=list)

    @property
    def is_open(self) -> bool:
        return not any(one.stance == "relied" for one in self.read)

    def label(self) -> Label:
        keys = self.request.response.id, self.concept.revision_id
        named = naming_sentence(
            self.request.variant, self.concept, self.request.response.explanation
        )
        stance: Stance = "named" if named else "absent"
        if not self.read:
            return Label(*keys, implied=False, sentence=named, stance=stance)
        likeliest = max(self.read, key=lambda one: one.reliance)
        denials = (one for one in self.read if self.is_open and one.stance == "denied")
        chosen = next(denials, likeliest)
        if chosen.stance != "named":
            stance, named = chosen.stance, chosen.passage.sentence or named
        chance = likeliest.reliance
        return Label(*keys, stance == "relied", chance, chosen.prompt, named, stance)


class StanceJudge:
    def __init__(self, model: LanguageModel, template: JudgeTemplate) -> None:
        self._model, self._template = model, template
        # Enough to share each concept's words, and few enough for a CPU to show progress.
        self.batch_size = 8 if model.identity.details.get("device") == "cpu" else 32
        self.batch_size *= chunk_scale(model)
        self._known: dict[str, list[float]] = {}

    def calibrate(self) -> None:
        pass

    def label_all(self, requests: Sequence[JudgeRequest]) -> Sequence[list[Label] | ItemError]:
        return each_that_fits(self._label, requests)

    def _label(self, requests: Sequence[JudgeRequest]) -> list[list[Label]]:
        readings = [[self._reading(r, concept) for concept in r.concepts] for r in requests]
        every = [one for own in readings for one in own]
        self._read(every)
        if self._template.paraphrase_prompt:
            self._add_paraphrases(every, self._template.paraphrase_prompt)
            self._read(every)
        return [[one.label() for one in own] for own in readings]

    def _reading(self, request: JudgeRequest, concept: Concept) -> _Reading:
        explanation = request.response.explanation
        # Code can choose among English sentences only.
        if self._template.reads == "sentences" and not is_foreign(explanation):
            about = request.variant, concept, explanation
            return _Reading(request, concept, passages(*about), unplaced(*about))
        return _Reading(request, concept, [Passage(None, explanation)] if explanation else [])

    def _add_paraphrases(self, readings: Sequence[_Reading], template: str) -> None:
        """Ask whether each sentence that argues in words of its own refers to the concept."""
        asked = [(one, own) for one in readings if one.is_open for own in one.unplaced]
        prompts = [self._prompt(template, one, passage) for one, passage in asked]
        for (one, passage), (yes, _) in zip(asked, self._ask(prompts, ["Yes", "No"]), strict=True):
            if yes > _MAY_REFER:
                one.waiting.append(passage)

    def _read(self, readings: Sequence[_Reading]) -> None:
        while due := [one for one in readings if one.waiting and one.is_open]:
            asked = [(one, one.waiting.pop(0)) for one in due]
            prompts = [self._prompt(self._template.prompts[0], *pair) for pair in asked]
            replies = zip(asked, prompts, self._ask(prompts, [*REPLIES.values()]), strict=True)
            for (one, passage), prompt, reply in replies:
                chances = dict(zip(REPLIES, reply, strict=True))
                chances["relied"] *= passage.odds
                one.read.append(_Read(passage, prompt, chances))

    def _prompt(self, template: str, reading: _Reading, passage: Passage) -> str:
        case = case_of(reading.request.variant, reading.concept, passage.text)
        return self._model.render(fill(template, case))

    def _ask(self, prompts: Sequence[str], replies: Sequence[str]) -> list[list[float]]:
        """The chances of the replies to each prompt."""
        if len(self._known) > _REMEMBERED:
            self._known.clear()
        if new := [one for one in dict.fromkeys(prompts) if one not in self._known]:
            chances = softmax(self._model.score_options(new, replies), axis=1)
            self._known |= zip(new, chances.tolist(), strict=True)
        return [self._known[one] for one in prompts]
