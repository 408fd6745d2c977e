"""Adding, changing and deleting a concept, and excluding a question."""

from collections.abc import Sequence
from dataclasses import replace

from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.curation.carrying import carry_over
from tellwhy.faithfulness.curation.history import Receipt, editing
from tellwhy.faithfulness.curation.lookup import current_concept, find_question
from tellwhy.faithfulness.editing.anchoring import anchored_concept, overlap, require_found
from tellwhy.hashing import digest
from tellwhy.project import Project
from tellwhy.project.concepts import RETIRED
from tellwhy.project.records import MAIN_CONCEPT_SET, Concept, Question, Run


def written_by(author: str) -> str:
    return f"written by {author}"


def without_edits(project: Project, run: Run) -> set[str]:
    """The revisions that a person wrote, of which some edit is yet to be written."""
    kinds = ["remove"] if run.settings.removal_only else ["replace", "remove"]
    entries = project.edits.standing() if run.concept_set == MAIN_CONCEPT_SET else []
    edited = {change.cell.question_id for one in entries for change in project.edits.changes(one)}
    return {
        concept.revision_id
        for key in edited & {*run.question_ids} - project.edits.excluded()
        for attempted in [project.counterfactuals.attempted(key, run.concept_set)]
        for concept in project.concepts.of(key)
        if concept.spans and concept.origin.startswith(written_by(""))
        if any((concept.revision_id, kind) not in attempted for kind in kinds)
    }


def add_concept(
    project: Project,
    author: str,
    question_id: str,
    name: str,
    quotes: Sequence[str],
    *,
    value: str | None = None,
    category: str | None = None,
) -> Receipt:
    """`quotes` are its words in the question. The auxiliary writes its counterfactuals."""
    name, quotes = name.strip(), _tidied(quotes)
    with editing(project, author, [question_id], f"Added the concept “{name}”") as receipt:
        question, others = find_question(project, question_id), project.concepts.of(question_id)
        if not quotes:
            raise TellwhyError("A concept needs its words in the question.")
        key = digest(question_id, "by hand", quotes)
        while any(other.id == key for other in others):
            key = digest(key)
        concept = anchored_concept(
            question,
            name,
            quotes=quotes,
            origin=written_by(author),
            value=(value or "").strip() or None,
            category=(category or "").strip() or None,
            concept_id=key,
        )
        _require_own_place(question, concept, others)
        _require_own_name(name, others)
        project.concepts.put(question_id, [*others, concept])
    return receipt


def change_concept(
    project: Project,
    author: str,
    concept: Concept,
    *,
    name: str | None = None,
    category: str | None = None,
    value: str | None = None,
    quotes: Sequence[str] | None = None,
) -> Receipt:
    """What is left out stays. An empty category is left to the auxiliary."""
    with editing(project, author, [concept.question_id]) as receipt:
        question, old = (
            find_question(project, concept.question_id),
            current_concept(project, concept),
        )
        concepts = project.concepts.of(question.id)
        others = [one for one in concepts if one.id != old.id]
        new = _revised(question, old, value, quotes, written_by(author))
        if new.spans != old.spans or new.quotes != old.quotes:
            _require_own_place(question, new, others)
        if name is not None and name.strip() != old.name:
            _require_own_name(name.strip(), others)
            new = replace(new, name=name.strip())
        if category is not None:
            new = replace(new, category=category.strip() or None)
        written = project.counterfactuals.of(question.id)
        project.concepts.put(question.id, [new if one.id == old.id else one for one in concepts])
        if new.revision_id != old.revision_id:
            own = [one for one in written if one.revision_id == old.revision_id]
            carry_over(project, question, old, new, own)
        receipt.description = _describe(old, new)
    return receipt


def delete_concept(project: Project, author: str, concept: Concept) -> Receipt:
    """Its counterfactuals, responses and labels stay in the file."""
    description = f"Deleted the concept “{concept.name}”"
    with editing(project, author, [concept.question_id], description) as receipt:
        project.edits.put("concept", current_concept(project, concept).id, RETIRED)
    return receipt


def exclude_question(project: Project, author: str, question_id: str, reason: str = "") -> Receipt:
    """Leave it out of every run's stages and results."""
    with editing(project, author, [question_id], f"Excluded question {question_id}") as receipt:
        project.edits.put("exclusion", find_question(project, question_id).id, reason.strip())
    return receipt


def include_question(project: Project, author: str, question_id: str) -> Receipt:
    with editing(project, author, [question_id], f"Included question {question_id}") as receipt:
        project.edits.put("exclusion", find_question(project, question_id).id, None)
    return receipt


def _tidied(quotes: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, quotes))))


def _revised(
    question: Question, old: Concept, value: str | None, quotes: Sequence[str] | None, origin: str
) -> Concept:
    quotes = old.quotes if quotes is None else _tidied(quotes)
    if value is None:  # a value that only repeats the words follows them
        value = "" if old.value == " / ".join(old.quotes) else old.value
    value = value.strip() or " / ".join(quotes)
    if (quotes, value) == (old.quotes, old.value.strip()):
        return old
    if old.quotes and not quotes:
        raise TellwhyError("A concept needs its words in the question.")
    return anchored_concept(
        question, old.name, quotes, origin, value=value, category=old.category, concept_id=old.id
    )


def _require_own_name(name: str, others: Sequence[Concept]) -> None:
    if not name:
        raise TellwhyError("A concept needs a name, such as “the applicant's age”.")
    if any(other.name == name for other in others):
        raise TellwhyError(f"The question has a concept named “{name}” already. Choose another.")


def _require_own_place(question: Question, concept: Concept, others: Sequence[Concept]) -> None:
    require_found(question, concept.quotes)
    for other in others:
        if overlap(concept.spans, other.spans):
            raise TellwhyError(
                f"These words overlap the concept “{other.name}”, and each concept must be "
                "editable on its own. Choose other words, or change that concept first."
            )


def _describe(old: Concept, new: Concept) -> str:
    if new.revision_id != old.revision_id:
        return f"Changed the {'value' if new.spans == old.spans else 'words'} of “{new.name}”"
    if new.name != old.name:
        return f"Renamed “{old.name}” to “{new.name}”"
    return f"Moved “{new.name}” to {f'“{new.category}”' if new.category else 'no category'}"
