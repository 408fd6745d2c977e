"""Finding what an edit is about, which someone else may have changed since it was shown."""

from tellwhy.errors import TellwhyError
from tellwhy.project import Project
from tellwhy.project.records import Concept, Counterfactual, Question


def find_question(project: Project, question_id: str) -> Question:
    for question in project.questions.get([question_id]):
        return question
    raise TellwhyError(f'The project has no question "{question_id}".')


def current_concept(project: Project, concept: Concept) -> Concept:
    for one in project.concepts.of(concept.question_id):
        if one.id == concept.id:
            return one
    raise TellwhyError(f"The concept “{concept.name}” has been deleted in the meantime.")


def concept_of(project: Project, counterfactual: Counterfactual) -> Concept | None:
    """None for a control. Fails unless the counterfactual is still one of its question's."""
    question_id = counterfactual.question_id
    if all(one.id != counterfactual.id for one in project.counterfactuals.of(question_id)):
        raise TellwhyError(
            "This counterfactual has been changed in the meantime. Look at it again."
        )
    concepts = {concept.revision_id: concept for concept in project.concepts.of(question_id)}
    return concepts.get(counterfactual.revision_id or "")
