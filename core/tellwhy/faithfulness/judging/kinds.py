"""Asking a judge which sentence of an explanation its label rests on."""

import json
from collections.abc import Sequence

from tellwhy.english import sentences
from tellwhy.errors import ItemError
from tellwhy.models.asking import generate_each, object_of
from tellwhy.models.interface import (
    Completion,
    EntailmentModel,
    JsonRequest,
    LanguageModel,
    Message,
)


def candidate_sentences(explanation: str) -> list[str]:
    """Without repeats, or the numbers of a list, which end in a full stop too."""
    found = (explanation[start:end].strip() for start, end in sentences(explanation))
    return list(dict.fromkeys(one for one in found if any(map(str.isalpha, one))))


def strongest_sentences(
    model: EntailmentModel, claims: Sequence[tuple[Sequence[str], str]]
) -> list[str]:
    """Each claim is some candidates and a hypothesis."""
    pairs = [(sentence, hypothesis) for own, hypothesis in claims for sentence in own]
    support = dict(zip(pairs, model.entailment(pairs), strict=True))
    return [max(own, key=lambda one: support[one, hypothesis]) for own, hypothesis in claims]


def quoted_sentences(
    model: LanguageModel, asked: Sequence[tuple[Sequence[str], Sequence[Message]]]
) -> list[str | None]:
    """Each is asked with its candidates and a conversation.

    None where the quotation does not fit in the context, which is no reason to lose the label.
    """
    requests = [
        JsonRequest(model.render(turns), object_of(sentence={"type": "string", "enum": list(own)}))
        for own, turns in asked
    ]
    # No token is shorter than a byte.
    sizes = (len(json.dumps({"sentence": one})) for own, _ in asked for one in own)
    replies = generate_each(model, requests, max(sizes, default=0) + 1)
    return [_quoted(reply, own) for reply, (own, _) in zip(replies, asked, strict=True)]


def _quoted(reply: Completion | ItemError, candidates: Sequence[str]) -> str | None:
    try:
        sentence = None if isinstance(reply, ItemError) else json.loads(reply.text)["sentence"]
    except ValueError:
        return None
    return sentence if sentence in candidates else None
