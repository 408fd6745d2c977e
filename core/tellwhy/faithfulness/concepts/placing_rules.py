"""The concept stage of a test of rules. Code makes every concept, edit and control."""

from dataclasses import replace

from tellwhy.faithfulness.concepts.counterfactuals import BY_RULE
from tellwhy.faithfulness.concepts.extracting import STAGE, pending_concepts
from tellwhy.faithfulness.context import AuditContext
from tellwhy.faithfulness.editing.rules import Asking, RuleEdit, edits_of, framings, needs_framings
from tellwhy.faithfulness.editing.validation import unchecked_counterfactual
from tellwhy.hashing import digest
from tellwhy.progress import chunks
from tellwhy.project.records import Concept, Counterfactual, Question

_AT_ONCE = 100


def place_rules(audit: AuditContext) -> None:
    """Each rule is a concept of the questions that it touches, with its name as the category."""
    count, pending = pending_concepts(audit)
    audit.progress.begin(STAGE, count)
    for batch in chunks(pending, _AT_ONCE):
        audit.progress.checkpoint()
        with audit.project.transaction():
            for question in batch:
                _place(audit, question)
        audit.progress.stored_for([question.id for question in batch])


def as_counterfactual(question: Question, concept: Concept, edit: RuleEdit) -> Counterfactual:
    made = unchecked_counterfactual(
        question,
        concept,
        kind="replace",
        value=edit.now,
        edited=edit.edited,
        origin=f"{BY_RULE}, and corrected by a person" if edit.corrected else BY_RULE,
        permutation=edit.permutation,
        rejection=edit.rejection,
    )
    return replace(made, rule_value=edit.value, hinted=edit.hinted)


def controls_of(question: Question) -> list[Counterfactual]:
    return [
        unchecked_counterfactual(question, None, "control", "", edited, BY_RULE)
        for edited in framings(question)
    ]


def _place(audit: AuditContext, question: Question) -> None:
    concept_set, concepts, written = audit.run.concept_set, [], []
    for rule in audit.run.settings.rules:
        if edits := edits_of(rule, question, Asking.of(audit.run.settings)):
            concept = Concept(
                id=digest(question.id, concept_set, rule.name),
                question_id=question.id,
                # The same in every test, so that people's labels count in the next one too.
                revision_id=digest(question.id, rule.name, rule.topic, edits[0].was),
                name=rule.topic,
                category=rule.name,
                value=edits[0].was,
                quotes=(),
                spans=(),
                origin=BY_RULE,
            )
            concepts.append(concept)
            written += [as_counterfactual(question, concept, edit) for edit in edits]
    if not concepts:
        audit.fail(STAGE, question.id, "", "No rule touches it.")
        return
    audit.project.concepts.put(question.id, concepts, concept_set)
    controls = controls_of(question) if needs_framings(audit.run.settings.rules) else []
    audit.project.counterfactuals.add([*written, *controls], concept_set)
