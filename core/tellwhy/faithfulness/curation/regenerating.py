"""Asking the auxiliary for another counterfactual in the place of one."""

from dataclasses import replace

from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.concepts.counterfactuals import ask_phrases, checked_counterfactual
from tellwhy.faithfulness.context import AuditContext
from tellwhy.faithfulness.curation.counterfactuals import (
    describe,
    substitute,
)
from tellwhy.faithfulness.curation.history import Receipt, editing
from tellwhy.faithfulness.curation.lookup import concept_of, find_question
from tellwhy.faithfulness.editing.anchoring import control_phrases, find_spans
from tellwhy.faithfulness.editing.planned import PlannedEdit
from tellwhy.faithfulness.editing.validation import stays_within
from tellwhy.project import Project
from tellwhy.project.records import Concept, Counterfactual, Question, Run

ATTEMPTS = 6


def run_with_auxiliary(project: Project, question_id: str, preferred: str | None) -> Run:
    """The run whose auxiliary and prompts to use: if possible, one that has the question."""
    runs = [run for run in reversed(project.runs.all()) if run.settings.auxiliary]
    if not runs:
        raise TellwhyError(
            "Regenerating needs an auxiliary, and no run of this project has one. "
            "Start a run with an auxiliary, or edit the counterfactual by hand."
        )
    return max(runs, key=lambda run: (question_id in run.question_ids, run.name == preferred))


def plan_regeneration(project: Project, old: Counterfactual) -> PlannedEdit:
    """Fails if no model could help, so that none is loaded in vain."""
    question, concept = find_question(project, old.question_id), concept_of(project, old)
    quotes = concept.quotes if concept else _reworded(project, question, old)
    if not quotes:
        raise TellwhyError(
            "The auxiliary rewrites a concept's own words, and none are marked for this one. "
            "Edit the counterfactual by hand."
        )
    tried = [one.value for one in _past(project, old)] + [old.value]
    phrases = dict.fromkeys(phrase for value in tried for phrase in value.split(" / "))
    spans = find_spans(question, quotes)
    edit = PlannedEdit(question, concept, old.kind, quotes, spans, avoid=tuple(phrases))
    if edit.exhausted:
        raise TellwhyError(
            "Every way that Tellwhy knows to leave these words out has been tried. "
            "Edit the removal by hand."
        )
    return edit


def regenerate_counterfactual(
    audit: AuditContext, author: str, old: Counterfactual, edit: PlannedEdit
) -> Receipt:
    """The new one differs from all that the concept has had. It is a model's, so not accepted."""
    project = audit.project
    audit.language_model("auxiliary")
    audit.progress.activity("Writing another counterfactual")
    # Every text that was tried counts as taken, the rejected ones too.
    taken = [replace(one, rejection=None) for one in _past(project, old)]
    reason = ""
    for _ in range(ATTEMPTS):
        audit.progress.checkpoint()
        others = [*taken, *project.counterfactuals.of(old.question_id)]
        (phrases,) = ask_phrases(audit, [edit])
        if isinstance(phrases, TellwhyError):
            raise phrases
        new = checked_counterfactual(audit, edit, phrases, others)
        if not new.rejection:
            return _store(project, author, edit.question, edit.concept, old, new)
        edit, reason = edit.avoiding(new.value), f" Of its last, “{new.value}”: {new.rejection}."
        if edit.exhausted:
            break
    raise TellwhyError(f"The auxiliary found no other usable phrase.{reason} Edit it by hand.")


def _store(
    project: Project,
    author: str,
    question: Question,
    concept: Concept | None,
    old: Counterfactual,
    new: Counterfactual,
) -> Receipt:
    description = f"Regenerated {describe(old.kind, concept)}"
    with editing(project, author, [question.id], description) as receipt:
        concept_of(project, old)  # a person may have edited it while the model wrote
        substitute(project, old, new, accepted=False)
    return receipt


def _past(project: Project, edit: Counterfactual) -> list[Counterfactual]:
    ever = project.counterfactuals.ever_had(edit.question_id)
    return [one for one in ever if (one.revision_id, one.kind) == (edit.revision_id, edit.kind)]


def _reworded(project: Project, question: Question, control: Counterfactual) -> tuple[str, ...]:
    """The shortest phrase that holds all that the control changed, or else any that suits one."""
    phrases = control_phrases(question, project.concepts.of(question.id))
    holding = [p for p in phrases if stays_within(question, find_spans(question, [p]), control)]
    return tuple((sorted(holding, key=len) or phrases)[:1])
