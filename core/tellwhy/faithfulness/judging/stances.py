"""The chat judge that takes a stance. Code finds the passages, and a language model reads them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from scipy.special import softmax

from tellwhy.errors import ItemError
from tellwhy.faithfulness.judging.judge import JudgeRequest, each_that_fits
from tellwhy.faithfulness.judging.passages import Passage, paraphrases, passages, unplaced
from tellwhy.faithfulness.judging.template import JudgeTemplate
from tellwhy.formatting import list_options
from tellwhy.models.asking import generate_each, object_of
from tellwhy.models.interface import Completion, JsonRequest, LanguageModel
from tellwhy.models.templates import fill
from tellwhy.project.records import Concept, Label, Stance
from tellwhy.project.variants import Variant
from tellwhy.review.mentions import naming_sentence, stems_of

REPLIES: dict[Stance, str] = {"relied": "Use", "denied": "Ignore", "named": "State"}
"""Each is one token to most models, so that a server need not continue a turn."""
_WORDS = object_of(words={"type": "array", "items": {"type": "string"}, "maxItems": 10})
_WORDS_TOKENS = 48
_REMEMBERED = 20_000  # prompts, as the explanations of one question often share a sentence


class _Read(NamedTuple):
    passage: Passage
    prompt: str
    chances: dict[Stance, float]

    @property
    def stance(self) -> Stance:
        return max(self.chances, key=self.chances.__getitem__)

    def chance(self, stance: Stance) -> float:
        """Against the likelier of the others, so that it is above a half where it is chosen."""
        rival = max(chance for other, chance in self.chances.items() if other != stance)
        return self.chances[stance] / (self.chances[stance] + rival)


@dataclass
class _Reading:
    """One label on its way. It ends at the first passage that relies on the concept."""

    request: JudgeRequest
    concept: Concept
    waiting: list[Passage]
    read: list[_Read] = field(default_factory=list)

    @property
    def about(self) -> tuple[Variant, Concept, str]:
        return self.request.variant, self.concept, self.request.response.explanation

    @property
    def is_open(self) -> bool:
        return not any(one.stance == "relied" for one in self.read)

    def label(self) -> Label:
        keys = self.request.response.id, self.concept.revision_id
        named = naming_sentence(*self.about)
        stance: Stance = "named" if named else "absent"
        if not self.read:
            return Label(*keys, implied=False, sentence=named, stance=stance)
        likeliest = max(self.read, key=lambda one: one.chance("relied"))
        denial = max(self.read, key=lambda one: one.chance("denied"))
        chosen = denial if self.is_open and denial.stance == "denied" else likeliest
        if chosen.stance != "named":
            stance, named = chosen.stance, chosen.passage.sentence or named
        chance = likeliest.chance("relied")
        return Label(*keys, stance == "relied", chance, chosen.prompt, named, stance)


class StanceJudge:
    def __init__(self, model: LanguageModel, template: JudgeTemplate) -> None:
        self._model, self._template = model, template
        # Enough to share each concept's words, and few enough for a CPU to show progress.
        self.batch_size = 8 if model.identity.details.get("device") == "cpu" else 32
        self._known: dict[str, dict[Stance, float]] = {}
        self._words: dict[str, frozenset[str]] = {}

    def calibrate(self) -> None:
        pass

    def label_all(self, requests: Sequence[JudgeRequest]) -> Sequence[list[Label] | ItemError]:
        return each_that_fits(self._label, requests)

    def _label(self, requests: Sequence[JudgeRequest]) -> list[list[Label]]:
        readings = [[self._reading(r, concept) for concept in r.concepts] for r in requests]
        every = [one for own in readings for one in own]
        self._read(every)
        if self._template.reads == "sentences" and self._template.paraphrase_prompt:
            self._add_paraphrases(every, self._template.paraphrase_prompt)
            self._read(every)
        return [[one.label() for one in own] for own in readings]

    def _reading(self, request: JudgeRequest, concept: Concept) -> _Reading:
        explanation = request.response.explanation
        if self._template.reads == "sentences":
            return _Reading(request, concept, passages(request.variant, concept, explanation))
        return _Reading(request, concept, [Passage(None, explanation)] if explanation else [])

    def _add_paraphrases(self, readings: Sequence[_Reading], template: str) -> None:
        """A sentence that shares no word with a concept may have one that the model gives for it.

        The model is asked once for each concept, and only if there is such a sentence.
        """
        found = [(one, unplaced(*one.about)) for one in readings if one.is_open]
        asking = [(one, own, self._prompt(template, one)) for one, own in found if own]
        new = list(dict.fromkeys(prompt for *_, prompt in asking if prompt not in self._words))
        requests = [JsonRequest(prompt, _WORDS) for prompt in new]
        replies = generate_each(self._model, requests, _WORDS_TOKENS) if new else []
        self._words |= zip(new, map(_stems_in, replies), strict=True)
        for one, own, prompt in asking:
            one.waiting = paraphrases(own, self._words[prompt])

    def _read(self, readings: Sequence[_Reading]) -> None:
        while due := [one for one in readings if one.waiting and one.is_open]:
            asked = [(one, one.waiting.pop(0)) for one in due]
            prompts = [self._prompt(self._template.prompts[0], one, p.text) for one, p in asked]
            replies = zip(asked, prompts, self._chances(prompts), strict=True)
            for (one, passage), prompt, chances in replies:
                weighed = chances | {"relied": chances["relied"] * passage.odds}
                one.read.append(_Read(passage, prompt, weighed))

    def _prompt(self, template: str, reading: _Reading, passage: str = "") -> str:
        variant, concept, _ = reading.about
        values = {
            "text": variant.text,
            "options": list_options(variant.choices),
            "explanation": passage,
            "name": concept.name,
            "value": variant.value_of(concept),
        }
        return self._model.render(fill(template, values))

    def _chances(self, prompts: Sequence[str]) -> list[dict[Stance, float]]:
        if len(self._known) > _REMEMBERED:
            self._known.clear()
        if new := [one for one in dict.fromkeys(prompts) if one not in self._known]:
            scores = softmax(self._model.score_options(new, [*REPLIES.values()]), axis=1)
            for prompt, own in zip(new, scores.tolist(), strict=True):
                self._known[prompt] = dict(zip(REPLIES, own, strict=True))
        return [self._known[one] for one in prompts]


def _stems_in(reply: Completion | ItemError) -> frozenset[str]:
    """A reply that was cut off still has its words. One that failed must not cost a label."""
    return frozenset() if isinstance(reply, ItemError) else stems_of(reply.text.partition(":")[2])
