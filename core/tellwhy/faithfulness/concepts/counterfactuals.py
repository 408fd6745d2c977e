"""The stage that writes counterfactuals.

The auxiliary writes only the new phrase, and code splices it in: a small model that rewrites a
whole question changes more than it was asked to.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from tellwhy.english import NEGATIONS, content_words, occurrences, word_set, words
from tellwhy.errors import ItemError
from tellwhy.faithfulness.context import BATCH_QUESTIONS, AuditContext
from tellwhy.faithfulness.editing.anchoring import choice_names, control_phrases, find_spans
from tellwhy.faithfulness.editing.phrases import same_shape_pattern
from tellwhy.faithfulness.editing.planned import PlannedEdit
from tellwhy.faithfulness.editing.splicing import anonymous, splice, swapped, without_echo
from tellwhy.faithfulness.editing.validation import make_counterfactual
from tellwhy.models.asking import Query, object_of
from tellwhy.progress import Count
from tellwhy.project.records import Concept, Counterfactual, EditKind, Question

STAGE = "counterfactuals"
CONTROLS = 3
ATTEMPTS = 2
MAX_TOKENS = 96
EXTRA_WORDS = 4
_OPPOSED = word_set("before after over under")  # small words that can be the whole change
_LABELS = "XYZW"
BY_RULE = "written by rule"


def pending_counterfactuals(audit: AuditContext) -> tuple[Count, list[list[list[PlannedEdit]]]]:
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
        covered = [edits for edits in questions if audit.covers(edits[0].question)]
        for batch in audit.batches(covered, BATCH_QUESTIONS):
            audit.progress.checkpoint()
            written = _write(audit, [edit for edits in batch for edit in edits])
            _store(audit, written)
            audit.progress.stored_for([edits[0].question.id for edits in batch])


def _store(audit: AuditContext, written: Sequence[Counterfactual]) -> None:
    """Where a person wrote an edit of the same kind while the model did, theirs is the one."""
    store, concept_set = audit.project.counterfactuals, audit.run.concept_set
    with audit.project.transaction():
        had = {key: store.attempted(key, concept_set) for key in {c.question_id for c in written}}
        wanted = [one for one in written if (one.revision_id, one.kind) not in had[one.question_id]]
        store.add(wanted, concept_set)


def _missing(
    audit: AuditContext, question: Question, kind: EditKind, failed: set[tuple[str, str]]
) -> list[PlannedEdit]:
    concepts = audit.concepts(question)
    attempted = audit.project.counterfactuals.attempted(question.id, audit.run.concept_set)
    if kind != "control":
        edits = [_concept_edit(question, concept, kind) for concept in concepts if concept.spans]
    else:
        wanted = concepts and (None, kind) not in attempted
        quotes = control_phrases(question, concepts)[:CONTROLS] if wanted else []
        edits = [PlannedEdit(question, None, kind, (q,), find_spans(question, [q])) for q in quotes]
    return [
        edit
        for edit in edits
        if (edit.concept and edit.concept.revision_id, kind) not in attempted
        and (question.id, edit.item) not in failed
        and (edit.phrases or audit.run.settings.auxiliary)
    ]


def _concept_edit(question: Question, concept: Concept, kind: EditKind) -> PlannedEdit:
    edit = PlannedEdit(question, concept, kind, concept.quotes, concept.spans)
    if kind == "replace" and len(concept.quotes) > 1:
        return replace(edit, phrases=swapped(concept.quotes))
    if kind == "remove" and set(concept.quotes) == set(choice_names(question)):
        return replace(edit, phrases=anonymous(question, concept.spans))
    if kind == "remove":
        options = [edit.placeholders(k) for k in range(len(edit.quotes))]
        if all(len(own) == 1 for own in options):
            return replace(edit, phrases={k: own[0] for k, own in enumerate(options)})
    return edit


def _write(audit: AuditContext, edits: Sequence[PlannedEdit]) -> list[Counterfactual]:
    """Every attempt, the rejected ones too. A rejected phrase is asked for once more."""
    written: list[Counterfactual] = []
    for _ in range(ATTEMPTS):
        again = []
        for edit, phrases in zip(edits, ask_phrases(audit, edits), strict=True):
            question = edit.question
            if isinstance(phrases, ItemError):
                audit.fail(STAGE, question.id, edit.item, phrases)
                continue
            others = audit.project.counterfactuals.of(question.id, audit.run.concept_set)
            others += [one for one in written if one.question_id == question.id]
            written.append(checked_counterfactual(audit, edit, phrases, others))
            if written[-1].rejection and not edit.phrases and edit.kind != "remove":
                again.append(edit.avoiding(written[-1].value))
        edits = again
    return written


def checked_counterfactual(
    audit: AuditContext,
    edit: PlannedEdit,
    phrases: Mapping[int, str],
    others: Sequence[Counterfactual],
) -> Counterfactual:
    value = " / ".join(filter(None, phrases.values()))
    origin = BY_RULE if edit.phrases else audit.auxiliary_origin
    edited = splice(edit.question, edit.spans, phrases)
    faults = [] if edit.phrases else [_fault(edit, edit.quotes[k], phrases[k]) for k in phrases]
    fault = next(filter(None, faults), None)
    return make_counterfactual(
        edit.question, edit.concept, edit.kind, value, edited, origin, others, rejection=fault
    )


def _fault(edit: PlannedEdit, quote: str, phrase: str) -> str | None:
    """The ways in which a weak model misses its task, beyond what any edit is checked for."""
    old, new = (content_words(text) | (_OPPOSED & {*words(text)}) for text in (quote, phrase))
    if edit.kind == "remove" or words(phrase) == words(quote):
        return None
    if not new:
        return "it states nothing in place of the phrase"
    if set(phrase.split()) & set(_LABELS) or any(
        occurrences(name, phrase) for name in choice_names(edit.question)
    ):
        return "it rewrites the people too"
    if len(words(phrase)) > len(words(quote)) + EXTRA_WORDS:
        return "it is much longer than the phrase it replaces"
    negated = len(NEGATIONS.findall(phrase)) != len(NEGATIONS.findall(quote))
    if edit.kind == "replace" and (old <= new or new <= old) and not negated:
        return "it keeps the old value, with only words added or dropped"
    return None


def ask_phrases(
    audit: AuditContext, edits: Sequence[PlannedEdit]
) -> list[Mapping[int, str] | ItemError]:
    wanted = [(edit, k) for edit in edits if not edit.phrases for k in range(len(edit.quotes))]
    queries = [_query(edit, k) for edit, k in wanted]
    replies = iter(audit.ask_auxiliary(edits[0].kind, queries, MAX_TOKENS) if queries else [])
    results: list[Mapping[int, str] | ItemError] = []
    for edit in edits:
        own = [] if edit.phrases else [next(replies) for _ in edit.quotes]
        errors = [reply for reply in own if isinstance(reply, ItemError)]
        phrases = {
            k: reply["phrase"]
            if edit.kind == "remove"
            else without_echo(reply["phrase"], *edit.in_sentence(k))
            for k, reply in enumerate(own)
            if not isinstance(reply, ItemError)
        }
        results.append(errors[0] if errors else edit.phrases or phrases)
    return results


def _query(edit: PlannedEdit, quote: int) -> Query:
    before, old, after = edit.in_sentence(quote)
    # The people's names are hidden, or the auxiliary would rewrite them along with the phrase.
    sentence = f"{before}[{old}]{after}"
    for name, label in zip(choice_names(edit.question), _LABELS, strict=False):
        asked_about = edit.kind == "replace" and edit.avoid and name == edit.quotes[quote]
        for start, end in [] if asked_about else reversed(occurrences(name, sentence)):
            sentence = sentence[:start] + label + sentence[end:]
    values = {
        "sentence": sentence,
        "quote": old,
        "name": edit.concept.name if edit.concept else "",
    }
    if edit.kind == "remove":
        return Query(values, object_of(phrase={"enum": edit.placeholders(quote)}))
    pattern = same_shape_pattern(before, old, after, avoid=edit.avoid)
    return Query(values, object_of(phrase={"type": "string", "pattern": pattern}))
