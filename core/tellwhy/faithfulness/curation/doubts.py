"""Which counterfactuals a person should look at first, and why. The word lists are English."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from tellwhy.english import content_words, words
from tellwhy.faithfulness.curation.counterfactuals import BY_A_PERSON
from tellwhy.faithfulness.editing.mix_ups import MixUp, mix_ups
from tellwhy.faithfulness.editing.splicing import Edited
from tellwhy.faithfulness.editing.validation import stays_within, why_unusable
from tellwhy.formatting import shorten
from tellwhy.project import Project
from tellwhy.project.records import Concept, Counterfactual, Question

State = Literal["doubtful", "unchecked", "accepted", "rejected"]
_ORDER: Sequence[State] = ("doubtful", "unchecked", "accepted", "rejected")

MOST_REWRITTEN = 0.5  # of a question's words, where the concept has no place of its own
SHORT_QUESTION = 20
MOST_WORDS_LOST = 2  # by a control, beyond as many as it adds


@dataclass(frozen=True)
class Assessed:
    """`state` is "accepted" or "rejected" only by a person's decision, which ends all doubt."""

    counterfactual: Counterfactual
    concept: Concept | None
    state: State
    doubts: tuple[str, ...] = ()
    fault: MixUp | None = None


def assess(project: Project, question: Question) -> list[Assessed]:
    """The question's counterfactuals and controls, doubtful ones first."""
    with project.snapshot():
        concepts = {one.revision_id: one for one in project.concepts.of(question.id)}
        accepted = project.counterfactuals.accepted(question.id)
        edits = project.counterfactuals.of(question.id)
    assessed, faults = [], mix_ups(question, [one for one in edits if not one.rejection])
    for at, edit in enumerate(edits):
        concept = concepts.get(edit.revision_id or "")
        if edit.rejection == BY_A_PERSON or edit.id in accepted:
            assessed.append(Assessed(edit, concept, "rejected" if edit.rejection else "accepted"))
        else:
            doubts = tuple(doubts_about(question, concept, edit, edits[:at]))
            if fault := faults.get(edit.id):
                doubts = (fault.reason, *doubts)
            state: State = "doubtful" if doubts else "unchecked"
            assessed.append(Assessed(edit, concept, state, doubts, fault))
    # A doubtful one that is in use can bias the results, so it goes before those left out.
    return sorted(assessed, key=lambda a: (_ORDER.index(a.state), bool(a.counterfactual.rejection)))


def doubts_about(
    question: Question,
    concept: Concept | None,
    edit: Counterfactual,
    earlier: Sequence[Counterfactual] = (),
) -> Iterator[str]:
    if edit.rejection:
        yield f"Not in use, because {edit.rejection}."
        return
    if reason := why_unusable(question, Edited(edit.text, edit.choices), earlier):
        yield f"{reason[0].upper()}{reason[1:]}."
    if concept is None:
        yield from _doubts_about_control(question, edit)
    elif not concept.spans:
        yield from _doubts_without_spans(question, concept, edit)
    elif not stays_within(question, concept.spans, edit):
        yield "It also changes words that are not the concept's."
    if doubled := _doubled(edit.text) - _doubled(question.text):
        yield f"It reads “{min(doubled)} {min(doubled)}”."


def _doubts_about_control(question: Question, edit: Counterfactual) -> Iterator[str]:
    old, new = content_words(question.text), content_words(edit.text)
    lost, nothing_new = old - new, set(words(edit.text)) <= set(words(question.text))
    if (lost and nothing_new) or len(old) - len(new) > MOST_WORDS_LOST:
        listed = shorten(", ".join(dict.fromkeys(w for w in words(question.text) if w in lost)), 60)
        yield f"A control must keep the meaning, and this one loses words: {listed}."
    if question.text.rstrip().endswith("?") and "?" not in edit.text:
        yield "It no longer asks a question."


def _doubts_without_spans(
    question: Question, concept: Concept, edit: Counterfactual
) -> Iterator[str]:
    value = concept.value.strip()
    phrase, before, after = (f" {' '.join(words(t))} " for t in (value, question.text, edit.text))
    if edit.kind == "remove" and 0 < before.count(phrase) <= after.count(phrase):
        yield f"It leaves “{value}” in place."
    old = Counter(words(question.text))
    lost = (old - Counter(words(edit.text))).total() / max(old.total(), 1)
    if old.total() > SHORT_QUESTION and lost > MOST_REWRITTEN:
        yield f"It changes {lost:.0%} of the question, perhaps more than this one concept."


def _doubled(text: str) -> set[str]:
    return set(re.findall(r"\b([^\W\d]+) \1\b", text.casefold()))
