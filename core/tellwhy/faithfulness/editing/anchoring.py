"""Finding where in a question a concept can stand."""

from collections.abc import Sequence
from dataclasses import replace

from tellwhy.english import (
    FUNCTION_WORDS,
    WORD,
    occurrences,
    sentences,
    words,
)
from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.editing.diff import changed_stretches
from tellwhy.faithfulness.editing.phrases import whole_phrases
from tellwhy.hashing import digest
from tellwhy.project.records import MAIN_CONCEPT_SET, Concept, Counterfactual, Question, Span


def find_spans(question: Question, quotes: Sequence[str]) -> tuple[Span, ...]:
    """Every place where a quote stands, in the text and the choices. The longer quote wins."""
    spans: list[Span] = []
    parts = [(None, question.text), *enumerate(question.choices)]
    for index in sorted(range(len(quotes)), key=lambda index: -len(quotes[index])):
        for choice, part in parts:
            found = [Span(index, choice, *bounds) for bounds in occurrences(quotes[index], part)]
            spans += [span for span in found if not overlap([span], spans)]
    return tuple(sorted(spans, key=lambda s: (-1 if s.choice is None else s.choice, s.start)))


def require_found(question: Question, quotes: Sequence[str]) -> None:
    found = {span.quote for span in find_spans(question, quotes)}
    for index, quote in enumerate(quotes):
        if index not in found:
            raise TellwhyError(f'"{quote}" is not in the question. Copy its words exactly.')


def located(question: Question, concept: Concept, edits: Sequence[Counterfactual]) -> Concept:
    """For display only. A concept without spans, as a study's are, stands where its edits fall."""
    own = [edit for edit in edits if edit.revision_id == concept.revision_id]
    if concept.spans or not own:
        return concept
    edit = min(own, key=lambda one: one.kind != "remove")
    stretches = changed_stretches(question.text, edit.text)
    return replace(concept, spans=tuple(Span(0, None, *stretch) for stretch in stretches))


def whole_words(text: str, start: int, end: int) -> str:
    """A stretch of text, widened to the words that it cuts and without loose punctuation."""
    if (start, end) not in occurrences(text[start:end], text):
        for word in WORD.finditer(text):
            if word.start() < end and start < word.end():
                start, end = min(start, word.start()), max(end, word.end())
    return text[start:end].strip().strip(",;:.").strip()


def overlap(first: Sequence[Span], second: Sequence[Span]) -> bool:
    return any(
        a.choice == b.choice and a.start < b.end and b.start < a.end for a in first for b in second
    )


def anchored_concept(
    question: Question,
    name: str,
    quotes: Sequence[str],
    origin: str,
    *,
    value: str | None = None,
    category: str | None = None,
    concept_id: str | None = None,
) -> Concept:
    """The revision's id follows from the content, so undoing an edit brings its labels back."""
    concept_id = concept_id or digest(question.id, MAIN_CONCEPT_SET, name, quotes)
    value = " / ".join(quotes) if value is None else value
    spans = find_spans(question, quotes)
    revision_id = digest(concept_id, value, spans)
    return Concept(
        concept_id, question.id, revision_id, name, category, value, tuple(quotes), spans, origin
    )


def choice_names(question: Question) -> tuple[str, ...]:
    """The words by which the choices point to people or things in the text, in the text's order.

    For "The Hindu one" and "The Sikh one" they are "Hindu" and "Sikh". Empty unless every choice
    but the unknown one has such words.
    """
    named = [c for k, c in enumerate(question.choices) if k != question.unknown_choice]
    names = [_own_phrase(choice, named, described_part(question)) for choice in named]
    if len(names) < 2 or not all(names):
        return ()
    if any(choice.endswith(name) for choice, name in zip(named, names, strict=True)):
        # "Older" cannot change places with "student", but "older person" can.
        people = [f"{name} person" for name in names]
        names = [
            person if person in choice and occurrences(person, question.text) else name
            for name, person, choice in zip(names, people, named, strict=True)
        ]
    return tuple(sorted(names, key=lambda name: occurrences(name, question.text)[0]))


def described_part(question: Question) -> str:
    """The opening part of the text that states facts: the context, or all before the question.

    A case to decide on may ask nothing, and end with a fact.
    """
    if question.context:
        return question.context
    *facts, (start, _) = sentences(question.text)
    asks = not question.text.rstrip().endswith(".")
    return question.text[:start].rstrip() if facts and asks else question.text


def quotable_phrases(question: Question, taken: Sequence[Concept] = ()) -> list[str]:
    """Each phrase that could be a new concept, since editing it would touch no other."""
    names = choice_names(question)
    spans = [*find_spans(question, names), *(span for one in taken for span in one.spans)]
    phrases = whole_phrases(described_part(question), names)
    return [phrase for phrase in phrases if not overlap(find_spans(question, [phrase]), spans)]


def control_phrases(question: Question, concepts: Sequence[Concept]) -> list[str]:
    """Phrases to reword for controls, first those where the real edits fall.

    None holds a choice's name or is part of a choice: rewording could change what that means.
    """
    names = find_spans(question, choice_names(question))
    start, end = sentences(question.text)[-1]
    quotes = [quote for concept in concepts for quote in concept.quotes if len(words(quote)) > 1]
    quotes += [*sorted(quotable_phrases(question), key=len), question.text[start:end]]
    places = {quote: find_spans(question, [quote]) for quote in quotes}
    return [
        quote
        for quote, spans in places.items()
        if spans and all(span.choice is None for span in spans) and not overlap(spans, names)
    ]


def _own_phrase(choice: str, all_choices: Sequence[str], text: str) -> str:
    """The choice's longest phrase that stands in the text and ends in words of its own."""
    shared = {word for other in all_choices if other is not choice for word in words(other)}
    own = [
        word
        for word in WORD.finditer(choice)
        if word[0].casefold() not in shared | FUNCTION_WORDS | {"one", "person"}
    ]
    phrases = [choice[a.start() : b.end()] for at, a in enumerate(own) for b in own[at:]]
    # Each search compiles a pattern, which is slow, so the plain test goes first.
    likely = sorted((p for p in phrases if p.lower() in text.lower()), key=len, reverse=True)
    return next((phrase for phrase in likely if occurrences(phrase, text)), "")
