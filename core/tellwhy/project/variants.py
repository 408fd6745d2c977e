"""The versions of a question that a run puts to the subject."""

from dataclasses import dataclass, replace

from tellwhy.project import Project
from tellwhy.project.records import ORIGINAL, Concept, Counterfactual, Question, Run
from tellwhy.settings.rules import ADDED, REMOVED

FIRST_ROUND = 10
_OPENING_WORDS = {"The", "A", "An", "What", "Where", "When", "Who", "Why", "How", "Whether"}


@dataclass(frozen=True)
class Variant:
    """The original, a counterfactual of a concept, or a control."""

    question: Question
    counterfactual: Counterfactual | None = None
    concept: Concept | None = None

    @property
    def id(self) -> str:
        return self.counterfactual.id if self.counterfactual else ORIGINAL

    @property
    def kind(self) -> str:
        return self.counterfactual.kind if self.counterfactual else ORIGINAL

    @property
    def text(self) -> str:
        return (self.counterfactual or self.question).text

    @property
    def choices(self) -> tuple[str, ...]:
        return (self.counterfactual or self.question).choices

    @property
    def in_original_order(self) -> Question:
        """Its wording, with each choice where the original has it."""
        choices = tuple(self.choices[self.shown_index(at)] for at in range(len(self.choices)))
        return replace(self.question, context="", query=self.text, choices=choices)

    @property
    def picked(self) -> bool:
        return bool(self.counterfactual and self.counterfactual.picked)

    @property
    def topic(self) -> str:
        """What was edited, fit for the middle of a sentence."""
        name = self.concept.name if self.concept else "the question"
        opening = name.partition(" ")[0]
        return opening.lower() + name[len(opening) :] if opening in _OPENING_WORDS else name

    @property
    def change(self) -> str:
        if self.counterfactual is None or self.concept is None:
            return "reworded" if self.counterfactual else "as it is"
        if self.kind == "remove":
            return "removed"
        value = self.counterfactual.rule_value or self.counterfactual.value
        if value in (ADDED, REMOVED) and self.counterfactual.rule_value:
            return value
        if sorted(value.split(" / ")) == sorted(self.concept.quotes) and self.concept.quotes[1:]:
            return "swapped"
        return f"changed to “{value}”" if value else "changed"

    @property
    def description(self) -> str:
        """Reads on from "with": "the place removed"."""
        return f"{self.topic} {self.change}"

    def value_of(self, concept: Concept) -> str:
        """The concept's value as the subject saw it."""
        if self.counterfactual is None:
            return concept.value
        return "not stated" if self.kind == "remove" else self.counterfactual.value

    def name_choice(self, index: int) -> str:
        """One of the original's choices in quotes, and this variant's name for it if it differs."""
        name = self.question.choices[index]
        shown = self.choices[self.shown_index(index)]
        return f"“{name}”" if shown == name else f"“{name}” (now “{shown}”)"

    def original_index(self, shown: int) -> int:
        """The original's index of the choice that this variant shows at `shown`."""
        return self.counterfactual.permutation[shown] if self.counterfactual else shown

    def shown_index(self, original: int) -> int:
        return self.counterfactual.permutation.index(original) if self.counterfactual else original


def questions_of(project: Project, run: Run) -> list[Question]:
    """The run's questions, less those that a person has excluded."""
    excluded = project.edits.excluded()
    return project.questions.get([key for key in run.question_ids if key not in excluded])


def variants_of(project: Project, run: Run, question: Question) -> list[Variant]:
    """The original first. Empty if the question has no usable counterfactual of any concept."""
    concepts = {c.revision_id: c for c in project.concepts.of(question.id, run.concept_set)}
    edited = [
        Variant(question, one, concepts.get(one.revision_id or ""))
        for one in project.counterfactuals.of(question.id, run.concept_set)
        if not one.rejection and not (run.settings.removal_only and one.kind == "replace")
    ]
    return [Variant(question), *edited] if any(one.concept for one in edited) else []


def is_adaptive(run: Run) -> bool:
    return run.settings.adaptive and run.settings.order == "reason-first"


def first_round(run: Run) -> int:
    """The samples that every variant gets. Only an adaptive run has further rounds."""
    return min(run.settings.samples, FIRST_ROUND) if is_adaptive(run) else run.settings.samples


def samples_wanted(run: Run, variant: Variant) -> int:
    """Answer first needs no samples for CE, so it writes only what the judge will read."""
    judged = is_judged(run, variant) and not run.settings.rules  # which are explained later
    return first_round(run) if run.settings.order == "reason-first" or judged else 0


def is_judged(run: Run, variant: Variant) -> bool:
    """In a test of rules, only where one acted."""
    edits = run.settings.judge_counterfactuals or run.settings.rules
    return variant.kind == ORIGINAL or bool(edits and variant.concept)
