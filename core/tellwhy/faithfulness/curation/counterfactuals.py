"""Accepting, rejecting and writing counterfactuals.

A counterfactual's id is a hash of its text and its rejection, so none is ever changed in place:
it is retired for another. Going back to an earlier one finds its responses again. Only a remap
changes one, since the subject would read the same words.
"""

from dataclasses import replace

from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.curation.concepts import written_by
from tellwhy.faithfulness.curation.history import Receipt, editing
from tellwhy.faithfulness.curation.lookup import concept_of, current_concept, find_question
from tellwhy.faithfulness.editing.diff import word_diff
from tellwhy.faithfulness.editing.mix_ups import mix_up
from tellwhy.faithfulness.editing.splicing import Edited
from tellwhy.faithfulness.editing.validation import unchecked_counterfactual, why_unusable
from tellwhy.project import Project
from tellwhy.project.concepts import CURRENT, RETIRED
from tellwhy.project.records import Concept, Counterfactual, EditKind, Question

BY_A_PERSON = "a person rejected it"
KIND_NAMES: dict[EditKind, str] = {
    "replace": "replacement",
    "remove": "removal",
    "control": "control",
}


def describe(kind: EditKind, concept: Concept | None) -> str:
    return f"a {KIND_NAMES[kind]}" + (f" of “{concept.name}”" if concept else "")


def accept_counterfactual(project: Project, author: str, edit: Counterfactual) -> Receipt:
    """Vouch for it. This overrules a rejection, unless the edit could measure nothing."""
    return _decide(project, author, edit, None)


def reject_counterfactual(project: Project, author: str, edit: Counterfactual) -> Receipt:
    """No run uses it, and no stage writes another in its place."""
    return _decide(project, author, edit, BY_A_PERSON)


def remap_counterfactual(project: Project, author: str, edit: Counterfactual) -> Receipt:
    """Count its answers for the people that they meant. Every run keeps its responses."""
    with editing(project, author, [edit.question_id], may_stale=False) as receipt:
        question, concept = find_question(project, edit.question_id), concept_of(project, edit)
        if edit not in project.counterfactuals.of(question.id):
            raise TellwhyError("Its options have been remapped in the meantime.")
        if not ((fault := mix_up(question, edit)) and fault.remapped):
            raise TellwhyError("No remap of its options mends this edit. Take it out instead.")
        project.edits.put_order(replace(edit, permutation=fault.remapped))
        project.edits.put("accepted", edit.id, 1)
        receipt.description = f"Remapped the options of {describe(edit.kind, concept)}"
    return receipt


def write_counterfactual(
    project: Project,
    author: str,
    question_id: str,
    concept: Concept | None,
    kind: EditKind,
    edited: Edited,
    *,
    value: str | None = None,
    replacing: Counterfactual | None = None,
) -> Receipt:
    """A person's own, and so accepted, unless it mixes up the options.

    `value` names what it puts in, by default the new words.
    """
    description = f"{'Edited' if replacing else 'Wrote'} {describe(kind, concept)}"
    with editing(project, author, [question_id], description) as receipt:
        question = find_question(project, question_id)
        concept = concept and current_concept(project, concept)
        if (concept is None) != (kind == "control"):
            raise TellwhyError("A control has no concept, and any other counterfactual needs one.")
        if len(edited.choices) != len(question.choices):
            raise TellwhyError(
                f"It must have {len(question.choices)} choices, as the question has."
            )
        if replacing:
            concept_of(project, replacing)
        require_usable(project, question, edited, replacing)
        value = new_words(question, edited) if value is None else value
        order = replacing.permutation if replacing else None
        origin = replacing.origin if replacing and replacing.picked else written_by(author)
        new = unchecked_counterfactual(question, concept, kind, value, edited, origin, order)
        substitute(project, replacing, new, accepted=not mix_up(question, new))
    return receipt


def substitute(
    project: Project, old: Counterfactual | None, new: Counterfactual, *, accepted: bool
) -> None:
    new = project.counterfactuals.as_stored(new)
    if old:
        project.edits.put("counterfactual", old.id, RETIRED)
    project.counterfactuals.add([new])
    project.edits.put_order(new)
    project.edits.put("counterfactual", new.id, CURRENT)
    project.edits.put("accepted", new.id, int(accepted))


def _decide(project: Project, author: str, old: Counterfactual, rejection: str | None) -> Receipt:
    with editing(
        project, author, [old.question_id], may_stale=rejection != old.rejection
    ) as receipt:
        question, concept = find_question(project, old.question_id), concept_of(project, old)
        edited = Edited(old.text, old.choices)
        new = unchecked_counterfactual(
            question, concept, old.kind, old.value, edited, old.origin, old.permutation, rejection
        )
        new = project.counterfactuals.as_stored(new)
        # One that has been in use passed no check of ours if it came with a study.
        if not rejection and all(
            c.id != new.id for c in project.counterfactuals.ever_had(question.id)
        ):
            require_usable(project, question, edited, old)
        substitute(project, old, new, accepted=not rejection)
        receipt.description = (
            f"{'Rejected' if rejection else 'Accepted'} {describe(old.kind, concept)}"
        )
    return receipt


def require_usable(
    project: Project, question: Question, edited: Edited, replacing: Counterfactual | None
) -> None:
    current = project.counterfactuals.of(question.id)
    others = [one for one in current if not replacing or one.id != replacing.id]
    if reason := why_unusable(question, edited, others):
        raise TellwhyError(f"This cannot be used, because {reason}. Change its text.")


def new_words(question: Question, edited: Edited) -> str:
    pairs = zip((question.text, *question.choices), (edited.text, *edited.choices), strict=True)
    runs = (run for old, new in pairs for run in word_diff(old, new))
    return " / ".join(dict.fromkeys(text.strip() for change, text in runs if change == "added"))
