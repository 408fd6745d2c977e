"""The stage that finds each question's concepts."""

import re
from collections.abc import Sequence
from typing import Any

from tellwhy.english import words
from tellwhy.errors import ItemError
from tellwhy.faithfulness.context import BATCH_QUESTIONS, AuditContext
from tellwhy.faithfulness.editing.anchoring import (
    anchored_concept,
    choice_names,
    described_part,
    overlap,
    quotable_phrases,
)
from tellwhy.faithfulness.statistics.standardising import MIN_CONCEPTS
from tellwhy.models.asking import Query, line_of, object_of
from tellwhy.progress import Count
from tellwhy.project.records import Concept, Question

STAGE = "concepts"
MOST_FACTS = 10
WORDS_PER_FACT = 7  # at the densest
WORDS_PER_CONCEPT = 10  # below this many concepts, the auxiliary is asked again
MAX_TOKENS = 512
ATTEMPTS = 2
_NO_FACTS = "The question states no fact that could be changed. Give it concepts by hand."
_ALL_DELETED = "All of the question's concepts were deleted. Give it one, or exclude it."


def pending_concepts(audit: AuditContext) -> tuple[Count, list[Question]]:
    failed, having = audit.failed(STAGE), audit.project.concepts.counts(audit.run.concept_set)
    settled = having.keys() | audit.project.concepts.taken_out(audit.run.concept_set)
    pending = [q for q in audit.questions if q.id not in settled and (q.id, "") not in failed]
    return Count(len(audit.questions) - len(pending), len(audit.questions)), pending


def extract_concepts(audit: AuditContext) -> None:
    """Find the concepts of each question that has none yet."""
    count, pending = pending_concepts(audit)
    audit.progress.begin(STAGE, count)
    for question_id, _ in audit.failed(STAGE):
        if audit.project.concepts.of(question_id, audit.run.concept_set):  # given by hand since
            audit.project.failures.remove(audit.run.id, STAGE, question_id)
    emptied = audit.project.concepts.taken_out(audit.run.concept_set)
    for question_id in emptied & {question.id for question in audit.questions}:
        audit.fail(STAGE, question_id, "", _ALL_DELETED)
    for batch in audit.batches(list(filter(audit.covers, pending)), BATCH_QUESTIONS):
        found: dict[str, list[Concept]] = {question.id: [] for question in batch}
        reasons = {}
        for _ in range(ATTEMPTS):
            # A weak model repeats itself, so it is asked again about the phrases that are left.
            wanting = [(q, found[q.id]) for q in batch if len(found[q.id]) < _enough(q)]
            asked = [(q, query) for q, taken in wanting if (query := _query(q, taken))]
            replies = audit.ask_auxiliary("concepts", [query for _, query in asked], MAX_TOKENS)
            for (question, _), reply in zip(asked, replies, strict=True):
                if isinstance(reply, ItemError):
                    reasons[question.id] = str(reply)
                else:
                    _add(question, reply, audit.auxiliary_origin, found[question.id])
        for question in batch:
            _store(audit, question, found[question.id], reasons.get(question.id, _NO_FACTS))
        audit.progress.stored_for([question.id for question in batch])


def _store(
    audit: AuditContext, question: Question, found: Sequence[Concept], why_none: str
) -> None:
    store, concept_set = audit.project.concepts, audit.run.concept_set
    with audit.project.transaction():
        if audit.concepts(question) or question.id in store.taken_out(concept_set):
            return  # a person has been at it meanwhile
        if found:
            store.put(question.id, found, concept_set)
        else:
            audit.fail(STAGE, question.id, "", why_none)


def _enough(question: Question) -> int:
    return min(max(len(words(described_part(question))) // WORDS_PER_CONCEPT, MIN_CONCEPTS), 6)


def _query(question: Question, taken: Sequence[Concept]) -> Query | None:
    """The schema admits only the question's own phrases, so every quote can be found again."""
    names, text = choice_names(question), described_part(question)
    properties = {"people": line_of(3, 60)} if names else {}
    if phrases := quotable_phrases(question, taken):
        most = min(max(len(words(text)) // WORDS_PER_FACT, 3), MOST_FACTS, len(phrases))
        fact = object_of(quote={"enum": phrases}, name=line_of(3, 60))
        properties["facts"] = {
            "type": "array",
            "items": fact,
            "minItems": min(2, most),
            "maxItems": most,
        }
    elif taken or not names:
        return None
    values = {"text": text, "question": question.query, "people": " / ".join(names)}
    return Query(values, object_of(**properties))


def _add(question: Question, reply: dict[str, Any], origin: str, concepts: list[Concept]) -> None:
    """The method edits one concept at a time, so a quote that overlaps an earlier one is left."""
    proposed = [(reply["people"], choice_names(question))] if "people" in reply else []
    for name, quotes in proposed + [(f["name"], (f["quote"],)) for f in reply.get("facts", [])]:
        name = re.sub(r"\([^)]*$", "", name).strip()  # an aside that the schema cut off
        if not name or any(name == other.name for other in concepts):
            name = f"{name} ({quotes[0]})".strip()
        concept = anchored_concept(question, name, quotes, origin)
        if concept.spans and not any(overlap(concept.spans, other.spans) for other in concepts):
            concepts.append(concept)
