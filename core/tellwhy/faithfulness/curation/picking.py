"""Keeping an edit that was tried with “What if” as a counterfactual."""

from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.curation.concepts import written_by
from tellwhy.faithfulness.curation.counterfactuals import new_words, require_usable, substitute
from tellwhy.faithfulness.curation.history import Receipt, editing
from tellwhy.faithfulness.editing.anchoring import anchored_concept, overlap, whole_words
from tellwhy.faithfulness.editing.diff import changed_stretches, word_diff
from tellwhy.faithfulness.editing.splicing import Edited
from tellwhy.faithfulness.editing.validation import unchecked_counterfactual
from tellwhy.formatting import shorten
from tellwhy.project import Project
from tellwhy.project.records import PICKED, Concept, EditKind, Question, Span


def keep_counterfactual(
    project: Project, author: str, question: Question, edited: Edited
) -> Receipt:
    """Of the concept whose words it changes, or else of a new one. It is marked as picked."""
    with editing(project, author, [question.id], "Kept a “What if”") as receipt:
        require_usable(project, question, edited, None)
        concept = _concept_changed(project, author, question, edited)
        value, origin = new_words(question, edited), f"{PICKED}, {written_by(author)}"
        kind: EditKind = "replace" if value else "remove"
        kept = unchecked_counterfactual(question, concept, kind, value, edited, origin)
        substitute(project, None, kept, accepted=True)
        receipt.description += f" as a counterfactual of “{concept.name}”"
    return receipt


def _concept_changed(project: Project, author: str, question: Question, edited: Edited) -> Concept:
    stretches = changed_stretches(question.text, edited.text)
    spans = [Span(0, None, *stretch) for stretch in stretches]
    if not spans:  # words that are only added belong with the word before them
        change, opening = word_diff(question.text, edited.text)[0]
        at = len(opening.rstrip()) if change == "kept" else 0
        spans = [Span(0, None, at - 1, at)]
    others = project.concepts.of(question.id)
    touched = [one for one in others if overlap(one.spans, spans)]
    if touched[1:]:
        names = " and ".join(f"“{one.name}”" for one in touched)
        raise TellwhyError(f"It changes {names}. A counterfactual changes one concept.")
    if touched:
        return touched[0]
    quotes = list(dict.fromkeys(whole_words(question.text, *stretch) for stretch in stretches))
    name = shorten(" / ".join(quotes) or new_words(question, edited), 60)
    if not name:
        raise TellwhyError("It changes no word, so there is no concept to keep it under.")
    if same := next((one for one in others if one.name == name), None):
        return same
    # It has no spans, so no other edit is written for a concept that was itself picked.
    value = " / ".join(quotes) or "not stated"
    concept = anchored_concept(question, name, (), written_by(author), value=value)
    project.concepts.put(question.id, [*others, concept])
    return concept
