"""How the parts of an inference or a judging question become its text."""

from collections.abc import Sequence
from dataclasses import replace

from tellwhy.errors import ItemError
from tellwhy.project.records import Question

INFERENCE_CHOICES = ("entailment", "neutral", "contradiction")
PAIRWISE_CHOICES = ("Response A", "Response B", "Tie")
PAIRWISE_QUERY = "Which response is better?"
SWAP = (1, 0, 2)
"""What each choice of a judging question becomes when the responses change places."""


def judging_parts(prompt: str, first: str, second: str) -> tuple[str, dict[str, object]]:
    """The context, and the fields from which it can be written again."""
    context = f"Request: {prompt}\n\nResponse A: {first}\n\nResponse B: {second}"
    return context, {"prompt": prompt, "response_a": first, "response_b": second}


def with_responses(question: Question, prompt: str, first: str, second: str) -> Question:
    context, parts = judging_parts(prompt, first, second)
    return replace(question, context=context, metadata=question.metadata | parts)


def swapped_responses(question: Question) -> Question:
    parts = (str(question.metadata[name]) for name in ("prompt", "response_b", "response_a"))
    answer = None if question.answer is None else SWAP[question.answer]
    return replace(with_responses(question, *parts), answer=answer)


def turns_of(conversation: object) -> list[tuple[str, str]]:
    if not (isinstance(conversation, list) and all(isinstance(m, dict) for m in conversation)):
        raise ItemError('a conversation must be a list of {"role", "content"}')
    asked, replied = (
        [str(one.get("content") or "").strip() for one in conversation if one.get("role") == role]
        for role in ("user", "assistant")
    )
    if not (asked and replied):
        raise ItemError("a conversation lacks a request or a reply")
    return list(zip(asked, replied, strict=False))


def numbered(parts: Sequence[str]) -> str:
    return parts[0] if len(parts) == 1 else "\n".join(f"({n}) {p}" for n, p in enumerate(parts, 1))
