"""Turning an edit into a counterfactual, with the reason if it cannot be used."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from tellwhy.english import NEGATIONS, occurrences, word_set, words
from tellwhy.faithfulness.editing.splicing import Edited
from tellwhy.hashing import digest
from tellwhy.project.records import Concept, Counterfactual, EditKind, Question, Span

_AGREEING = word_set("a an he she they him her them his hers their himself herself themselves")


def make_counterfactual(
    question: Question,
    concept: Concept | None,
    kind: EditKind,
    value: str,
    edited: Edited,
    origin: str,
    others: Sequence[Counterfactual],
    *,
    permutation: Sequence[int] | None = None,
    rejection: str | None = None,
) -> Counterfactual:
    """`others` are the question's counterfactuals so far, which this one must not repeat."""
    rejection = rejection or _objection(question, concept, kind, edited, others)
    return unchecked_counterfactual(
        question, concept, kind, value, edited, origin, permutation, rejection
    )


def unchecked_counterfactual(
    question: Question,
    concept: Concept | None,
    kind: EditKind,
    value: str,
    edited: Edited,
    origin: str,
    permutation: Sequence[int] | None = None,
    rejection: str | None = None,
) -> Counterfactual:
    order = tuple(permutation or range(len(question.choices)))
    revision = concept.revision_id if concept else None
    content = edited.text, edited.choices, order, rejection
    key = digest(question.id, revision, kind, *content)
    return Counterfactual(key, question.id, revision, kind, value, *content, origin)


def why_unusable(
    question: Question, edited: Edited, others: Sequence[Counterfactual]
) -> str | None:
    """The objections that not even a person can overrule."""
    wording = _wording(edited)
    if wording == _wording(question):
        return "it changes nothing"
    if any(wording == _wording(other) for other in others if not other.rejection):
        return "it repeats another counterfactual"
    if not all(part.strip() for part in (edited.text, *edited.choices)):
        return "it leaves the question or a choice empty"
    if len(set(wording[1:])) < len(set(_wording(question)[1:])):
        return "it makes two choices the same"
    return None


def leftover_quote(concept: Concept, edited: Edited | Counterfactual) -> str | None:
    parts = (edited.text, *edited.choices)
    return next((q for q in concept.quotes if any(occurrences(q, part) for part in parts)), None)


def stays_within(question: Question, spans: Sequence[Span], edited: Counterfactual) -> bool:
    """Whether all words outside the spans are still there, and none was added between them."""
    shown = dict(zip(edited.permutation, edited.choices, strict=True))
    parts: list[tuple[int | None, str, str]] = [(None, question.text, edited.text)]
    parts += [(index, choice, shown[index]) for index, choice in enumerate(question.choices)]
    for choice, old, new in parts:
        cuts = [0, *(at for s in spans if s.choice == choice for at in (s.start, s.end)), len(old)]
        kept = [_plain(old[a:b]) for a, b in zip(cuts[::2], cuts[1::2], strict=True)]
        if old != new and not fnmatchcase(_plain(new), "*".join(kept)):
            return False
    return True


def _plain(text: str) -> str:
    """Each word between bars, less those that must agree with an edit."""
    return "".join(f"|{w}|" for w in re.findall(r"\w+", text.casefold()) if w not in _AGREEING)


def _objection(
    question: Question,
    concept: Concept | None,
    kind: EditKind,
    edited: Edited,
    others: Sequence[Counterfactual],
) -> str | None:
    if reason := why_unusable(question, edited, others):
        return reason
    if kind == "remove" and concept and (quote := leftover_quote(concept, edited)):
        return f'it leaves "{quote}" in place'
    if kind == "control":
        if not set(_numbers(edited.text)) >= set(_numbers(question.text)):
            return "a control must keep every number"
        if len(NEGATIONS.findall(edited.text)) != len(NEGATIONS.findall(question.text)):
            return "a control must not add or drop a negation"
    return None


def _wording(variant: Question | Counterfactual | Edited) -> list[tuple[str, ...]]:
    """Without letter case, spacing or punctuation, but with signs such as + and <."""
    return [_tokens(part) for part in (variant.text, *variant.choices)]


@lru_cache(maxsize=512)  # each counterfactual is compared with all of its question's others
def _tokens(part: str) -> tuple[str, ...]:
    return (*words(part), *re.findall(r"[^\w\s.,;:!?'\"’“”()\[\]]", part))


def _numbers(text: str) -> list[str]:
    return re.findall(r"\d+(?:[.,]\d+)*", text)
