"""Moving a concept's counterfactuals to its new revision."""

from collections.abc import Collection, Sequence

from tellwhy.faithfulness.editing.splicing import Edited
from tellwhy.faithfulness.editing.validation import (
    leftover_quote,
    stays_within,
    unchecked_counterfactual,
)
from tellwhy.project import Project
from tellwhy.project.concepts import CURRENT, RETIRED
from tellwhy.project.records import MAIN_CONCEPT_SET, Concept, Counterfactual, Question


def carry_over(
    project: Project, question: Question, old: Concept, new: Concept, own: Sequence[Counterfactual]
) -> None:
    """Give the new revision each counterfactual that still holds, and each that a person chose."""
    accepted = project.counterfactuals.accepted(question.id)
    same_place = new.spans == old.spans or not old.spans
    if same_place:  # the new revision may be an earlier one, whose own have been edited since
        for one in project.counterfactuals.of(question.id):
            if one.revision_id == new.revision_id:
                project.edits.put("counterfactual", one.id, RETIRED)
        _keep_out(project, question, old, new, {one.kind for one in own})
    for one in own:
        if same_place or one.id in accepted or _holds(question, new, one):
            key = _copy(project, question, new, one, CURRENT)
            project.edits.put("accepted", key, int(one.id in accepted))


def _keep_out(
    project: Project, question: Question, old: Concept, new: Concept, in_use: Collection[str]
) -> None:
    """A kind of edit that a person took out is not written for the new revision either."""
    attempted = project.counterfactuals.attempted(question.id, MAIN_CONCEPT_SET)
    for one in project.counterfactuals.ever_had(question.id):
        taken_out = (one.revision_id, one.kind) in attempted and one.kind not in in_use
        if one.revision_id == old.revision_id and taken_out:
            _copy(project, question, new, one, RETIRED)


def _copy(
    project: Project, question: Question, concept: Concept, edit: Counterfactual, state: int
) -> str:
    copy = unchecked_counterfactual(
        question,
        concept,
        kind=edit.kind,
        value=edit.value,
        edited=Edited(edit.text, edit.choices),
        origin=edit.origin,
        permutation=edit.permutation,
        rejection=edit.rejection,
    )
    copy = project.counterfactuals.as_stored(copy)
    project.counterfactuals.add([copy])
    project.edits.put_order(copy)
    project.edits.put("counterfactual", copy.id, state)
    return copy.id


def _holds(question: Question, concept: Concept, edit: Counterfactual) -> bool:
    left = edit.kind == "remove" and leftover_quote(concept, edit)
    return stays_within(question, concept.spans, edit) and not left
