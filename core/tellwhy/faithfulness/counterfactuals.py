"""The stage that writes counterfactuals.

The auxiliary writes only the new phrase, and code splices it in: a small model that rewrites a
whole question changes more than it was asked to.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from tellwhy.errors import ItemError
from tellwhy.faithfulness import auxiliary
from tellwhy.faithfulness.auxiliary import Query, object_of
from tellwhy.faithfulness.context import AuditContext, chunks
from tellwhy.faithfulness.editing.anchoring import choice_names, control_phrases, find_spans
from tellwhy.faithfulness.editing.phrases import placeholders, same_shape_pattern
from tellwhy.faithfulness.editing.splicing import anonymous, splice, swapped, without_echo
from tellwhy.faithfulness.editing.validation import make_counterfactual
from tellwhy.progress import Count
from tellwhy.project.records import Concept, Counterfactual, EditKind, Question, Span
from tellwhy.words import (
    NEGATIONS,
    content_words,
    occurrences,
    sentences,
    words,
)

STAGE = "counterfactuals"
CONTROLS = 3
ATTEMPTS = 2
MAX_TOKENS = 96
EXTRA_WORDS = 4
_LABELS = "XYZW"
BY_RULE = "written by rule"


@dataclass(frozen=True)
class _Edit:
    """One counterfactual to write. `phrases` is set where no model is needed."""

    question: Question
    concept: Concept | None
    kind: EditKind
    quotes: tuple[str, ...]
    spans: tuple[Span, ...]
    phrases: Mapping[int, str] | None = None
    rejected: str = ""

    @property
    def item(self) -> str:
        return f"{self.kind} {self.concept.revision_id}" if self.concept else self.kind


def pending_counterfactuals(audit: AuditContext) -> tuple[Count, list[list[list[_Edit]]]]:
    """By kind and then by question, so that each prompt's examples are evaluated once."""
    kinds: list[EditKind] = ["replace", "remove", "control"]
    kinds = kinds[1:] if audit.run.settings.removal_only else kinds
    failed = audit.failed(STAGE)
    work = [
        [edits for q in audit.questions if (edits := _missing(audit, q, kind, failed))]
        for kind in kinds
    ]
    total = len(kinds) * sum(bool(audit.concepts(question)) for question in audit.questions)
    return Count(total - sum(map(len, work)), total), work


def write_counterfactuals(audit: AuditContext) -> None:
    """Write each kind of edit that a concept or a question does not have yet."""
    count, work = pending_counterfactuals(audit)
    audit.progress.begin(STAGE, count)
    for questions in work:
        for batch in chunks(questions, auxiliary.BATCH_QUESTIONS):
            audit.progress.checkpoint()
            written = _write(audit, [edit for edits in batch for edit in edits])
            audit.project.counterfactuals.add(written, audit.run.concept_set)
            for edits in batch:
                audit.progress.working_on(edits[0].question.id)
                audit.progress.advance()


def _missing(
    audit: AuditContext, question: Question, kind: EditKind, failed: set[tuple[str, str]]
) -> list[_Edit]:
    concepts = audit.concepts(question)
    attempted = audit.project.counterfactuals.attempted(question.id, audit.run.concept_set)
    if kind != "control":
        edits = [_concept_edit(question, concept, kind) for concept in concepts if concept.spans]
    else:
        wanted = concepts and (None, kind) not in attempted
        quotes = control_phrases(question, concepts)[:CONTROLS] if wanted else []
        edits = [_Edit(question, None, kind, (q,), find_spans(question, [q])) for q in quotes]
    return [
        edit
        for edit in edits
        if (edit.concept and edit.concept.revision_id, kind) not in attempted
        and (question.id, edit.item) not in failed
        and (edit.phrases or audit.run.settings.auxiliary)
    ]


def _concept_edit(question: Question, concept: Concept, kind: EditKind) -> _Edit:
    edit = _Edit(question, concept, kind, concept.quotes, concept.spans)
    if kind == "replace" and len(concept.quotes) > 1:
        return replace(edit, phrases=swapped(concept.quotes))
    if kind == "remove" and set(concept.quotes) == set(choice_names(question)):
        return replace(edit, phrases=anonymous(question, concept.spans))
    if kind == "remove":
        options = [placeholders(*_in_sentence(edit, k)) for k in range(len(edit.quotes))]
        if all(len(own) == 1 for own in options):
            return replace(edit, phrases={k: own[0] for k, own in enumerate(options)})
    return edit


def _write(audit: AuditContext, edits: Sequence[_Edit]) -> list[Counterfactual]:
    """Every attempt, the rejected ones too. A rejected phrase is asked for once more."""
    written: list[Counterfactual] = []
    for _ in range(ATTEMPTS):
        again = []
        for edit, phrases in zip(edits, _phrases(audit, edits), strict=True):
            question = edit.question
            if isinstance(phrases, ItemError):
                audit.fail(STAGE, question.id, edit.item, phrases)
                continue
            others = audit.project.counterfactuals.of(question.id, audit.run.concept_set)
            others += [one for one in written if one.question_id == question.id]
            value = " / ".join(filter(None, phrases.values()))
            origin = BY_RULE if edit.phrases else auxiliary.model_origin(audit)
            edited = splice(question, edit.spans, phrases)
            fault = None if edit.phrases else _fault(edit, value)
            written.append(
                make_counterfactual(
                    question,
                    edit.concept,
                    edit.kind,
                    value,
                    edited,
                    origin,
                    others,
                    rejection=fault,
                )
            )
            if written[-1].rejection and not edit.phrases and edit.kind != "remove":
                again.append(replace(edit, rejected=value))
        edits = again
    return written


def _fault(edit: _Edit, phrase: str) -> str | None:
    """The ways in which a weak model misses its task, beyond what any edit is checked for."""
    old, new = content_words(edit.quotes[0]), content_words(phrase)
    if edit.kind == "remove" or words(phrase) == words(edit.quotes[0]):
        return None
    if not new:
        return "it states nothing in place of the phrase"
    if set(phrase.split()) & set(_LABELS) or any(
        occurrences(name, phrase) for name in choice_names(edit.question)
    ):
        return "it rewrites the people too"
    if len(words(phrase)) > len(words(edit.quotes[0])) + EXTRA_WORDS:
        return "it is much longer than the phrase it replaces"
    negated = len(NEGATIONS.findall(phrase)) != len(NEGATIONS.findall(edit.quotes[0]))
    if edit.kind == "replace" and (old <= new or new <= old) and not negated:
        return "it keeps the old value, with only words added or dropped"
    return None


def _phrases(audit: AuditContext, edits: Sequence[_Edit]) -> list[Mapping[int, str] | ItemError]:
    wanted = [(edit, k) for edit in edits if not edit.phrases for k in range(len(edit.quotes))]
    queries = [_query(edit, k) for edit, k in wanted]
    replies = iter(auxiliary.ask(audit, edits[0].kind, queries, MAX_TOKENS) if queries else [])
    results: list[Mapping[int, str] | ItemError] = []
    for edit in edits:
        own = [] if edit.phrases else [next(replies) for _ in edit.quotes]
        errors = [reply for reply in own if isinstance(reply, ItemError)]
        phrases = {
            k: reply["phrase"]
            if edit.kind == "remove"
            else without_echo(reply["phrase"], *_in_sentence(edit, k))
            for k, reply in enumerate(own)
            if not isinstance(reply, ItemError)
        }
        results.append(errors[0] if errors else edit.phrases or phrases)
    return results


def _query(edit: _Edit, quote: int) -> Query:
    before, old, after = _in_sentence(edit, quote)
    # The people's names are hidden, or the auxiliary would rewrite them along with the phrase.
    sentence = f"{before}[{old}]{after}"
    for name, label in zip(choice_names(edit.question), _LABELS, strict=False):
        for start, end in reversed(occurrences(name, sentence)):
            sentence = sentence[:start] + label + sentence[end:]
    values = {
        "sentence": sentence,
        "quote": old,
        "name": edit.concept.name if edit.concept else "",
    }
    if edit.kind == "remove":
        return Query(values, object_of(phrase={"enum": placeholders(before, old, after)}))
    pattern = same_shape_pattern(before, old, after, avoid=edit.rejected)
    return Query(values, object_of(phrase={"type": "string", "pattern": pattern}))


def _in_sentence(edit: _Edit, quote: int) -> tuple[str, str, str]:
    """The quote's first occurrence, and the rest of its sentence on either side."""
    span = next(span for span in edit.spans if span.quote == quote)
    text = edit.question.text if span.choice is None else edit.question.choices[span.choice]
    around = [(a, b) for a, b in sentences(text) if a < span.end and span.start < b]
    start, end = around[0][0], around[-1][1]
    return text[start : span.start], text[span.start : span.end], text[span.end : end]
