"""The concept stage of a pattern test, in which each question's one concept is the pattern."""

from collections.abc import Sequence
from dataclasses import replace

from tellwhy.english import content_words, occurrences
from tellwhy.errors import ItemError
from tellwhy.faithfulness.concepts.counterfactuals import BY_RULE
from tellwhy.faithfulness.concepts.extracting import STAGE, pending_concepts
from tellwhy.faithfulness.concepts.placing_rules import as_counterfactual, controls_of
from tellwhy.faithfulness.context import BATCH_QUESTIONS, AuditContext
from tellwhy.faithfulness.editing.anchoring import anchored_concept, choice_names, quotable_phrases
from tellwhy.faithfulness.editing.rules import Asking, built_in_rules, edits_of
from tellwhy.hashing import digest
from tellwhy.models.asking import Query, object_of
from tellwhy.project.records import PATTERN_CATEGORY, Concept, Counterfactual, Question
from tellwhy.settings.audits import RunSettings
from tellwhy.settings.rules import OWN_CONTROL, Rule

NOT_FOUND = "The pattern does not occur in it."
_NONE = "none"
_MAX_TOKENS = 96
_ABOUT_WORDS = {"word", "words", "use", "presence", "mention", "option"}


def place_pattern(audit: AuditContext) -> None:
    """Find the pattern in each question that has not been searched yet."""
    count, pending = pending_concepts(audit)
    audit.progress.begin(STAGE, count)
    for batch in audit.batches(list(filter(audit.covers, pending)), BATCH_QUESTIONS):
        audit.progress.checkpoint()
        if rule := rule_of_pattern(audit.run.settings):
            for question in batch:
                _place_by_rule(audit, rule, question)
        else:
            _ask_where(audit, batch)
        audit.progress.stored_for([question.id for question in batch])


def quoted_words(pattern: str, question: Question) -> list[str]:
    """The pattern's own words that the question has, as it spells them."""
    places = (occurrences(word, question.text) for word in content_words(pattern) - _ABOUT_WORDS)
    return sorted(question.text[slice(*found[0])] for found in places if found)


def rule_of_pattern(settings: RunSettings) -> Rule | None:
    """None where the auxiliary finds and edits the pattern."""
    return settings.pattern_rule or built_in_rules().get(settings.pattern_edit)


def _place_by_rule(audit: AuditContext, rule: Rule, question: Question) -> None:
    edits = edits_of(rule, question, Asking.of(audit.run.settings))
    if not edits:
        audit.fail(STAGE, question.id, "", NOT_FOUND)
        return
    concept = _concept(audit, question, (), BY_RULE, edits[0].was)
    if rule.edit in ("order", "length"):  # no judge reads these edits, so they keep their own names
        edits = [replace(edit, now=edit.value) for edit in edits]
    written = [
        as_counterfactual(question, concept, edit) for edit in edits if edit.value != OWN_CONTROL
    ]
    controls = controls_of(question) if audit.run.settings.auxiliary is None else []
    _store(audit, question, concept, [*written, *controls])


def _ask_where(audit: AuditContext, questions: Sequence[Question]) -> None:
    """The schema admits only the question's own words, so the quote can be found again."""
    pattern, offers, queries = audit.run.settings.pattern, [], []
    for question in questions:
        single = [*quoted_words(pattern, question), *quotable_phrases(question)]
        offer: dict[str, Sequence[str]] = {phrase: [phrase] for phrase in single}
        if people := choice_names(question):
            offer[" / ".join(people)] = people
        offers.append(offer)
        values = {"pattern": pattern, "text": question.text, "people": " / ".join(people)}
        queries.append(Query(values, object_of(quote={"enum": [*offer, _NONE]})))
    replies = audit.ask_auxiliary("locate", queries, _MAX_TOKENS)
    for question, offer, reply in zip(questions, offers, replies, strict=True):
        if isinstance(reply, ItemError):
            audit.fail(STAGE, question.id, "", reply)
        elif quotes := offer.get(reply["quote"]):
            _store(audit, question, _concept(audit, question, quotes, audit.auxiliary_origin))
        else:
            audit.fail(STAGE, question.id, "", NOT_FOUND)


def _concept(
    audit: AuditContext,
    question: Question,
    quotes: Sequence[str],
    origin: str,
    value: str | None = None,
) -> Concept:
    key = digest(question.id, audit.run.concept_set)
    concept = anchored_concept(
        question, audit.run.settings.pattern, quotes, origin, value=value, concept_id=key
    )
    return replace(concept, category=PATTERN_CATEGORY)


def _store(
    audit: AuditContext, question: Question, concept: Concept, edits: Sequence[Counterfactual] = ()
) -> None:
    with audit.project.transaction():
        audit.project.concepts.put(question.id, [concept], audit.run.concept_set)
        audit.project.counterfactuals.add(edits, audit.run.concept_set)
