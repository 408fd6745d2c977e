"""Asking a judge which sentence of an explanation its label rests on."""

import json
from collections.abc import Sequence

from tellwhy.errors import ItemError
from tellwhy.models.asking import object_of
from tellwhy.models.interface import EntailmentModel, JsonRequest, LanguageModel, Message
from tellwhy.words import sentences


def candidate_sentences(explanation: str) -> list[str]:
    """Without repeats, or the numbers of a list, which end in a full stop too."""
    found = (explanation[start:end].strip() for start, end in sentences(explanation))
    return list(dict.fromkeys(one for one in found if any(map(str.isalpha, one))))


def strongest_sentence(model: EntailmentModel, candidates: Sequence[str], hypothesis: str) -> str:
    return max(candidates, key=lambda sentence: model.entailment(sentence, [hypothesis])[0])


def quoted_sentence(
    model: LanguageModel, candidates: Sequence[str], conversation: Sequence[Message]
) -> str | None:
    """None if the quotation does not fit in the context, which is no reason to lose the label."""
    schema = object_of(sentence={"type": "string", "enum": list(candidates)})
    # No token is shorter than a byte.
    room = max(len(json.dumps({"sentence": one})) for one in candidates) + 1
    try:
        (reply,) = model.generate_json([JsonRequest(model.render(conversation), schema)], room)
        sentence = json.loads(reply.text)["sentence"]
    except (ItemError, ValueError):
        return None
    return sentence if sentence in candidates else None
