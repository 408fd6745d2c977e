"""A run's explanations, as the things to review."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tellwhy.hashing import digest
from tellwhy.project import Project
from tellwhy.project.records import ORIGINAL, Concept, Label, Place, Response, Run
from tellwhy.project.variants import Variant, is_judged, questions_of, variants_of
from tellwhy.review.lessons import Lessons
from tellwhy.review.verdicts import Entry, Ledger, Verdict

Group = tuple[str, str]
"""A question and one of its variants. Explanations are drawn at random within each."""


@dataclass(frozen=True)
class Item:
    """One response with all that a reviewer needs. The judges' labels are by concept revision.

    `learnt` are the judge's labels as the review so far would have them.
    """

    place: Place
    variant: Variant
    response: Response
    concepts: tuple[Concept, ...]
    judged: dict[str, Label]
    second_judged: list[dict[str, Label]]
    entry: Entry
    learnt: dict[str, bool]


@dataclass(frozen=True)
class Checked:
    """A human label that is current. An explanation that is empty was never drawn at random."""

    place: Place
    concept: Concept
    verdict: Verdict
    explained: bool

    @property
    def key(self) -> tuple[str, str]:
        return self.place.response_id, self.concept.revision_id

    @property
    def random(self) -> bool:
        return self.verdict.random and self.explained


class RunExplanations:
    """It reads each question once, when first needed. Make another after concepts are edited."""

    def __init__(self, project: Project, run: Run) -> None:
        self.project, self.run = project, run
        self.questions = {question.id: question for question in questions_of(project, run)}
        self.judge = project.judges.key(run)
        self._seconds = project.judges.seconds(run)
        self.ledger = Ledger(project)
        self.lessons = Lessons()
        self._variants: dict[str, dict[str, Variant]] = {}
        self._concepts: dict[str, tuple[Concept, ...]] = {}
        self._acted: dict[str, dict[Place, set[str]]] = {}
        self._places = project.responses.places(run.id, self.ledger.entries)

    def catch_up(self) -> None:
        self._places |= self.project.responses.places(self.run.id, self.ledger.catch_up())

    def has_responses(self) -> bool:
        store, run = self.project.responses, self.run
        if run.settings.rules:
            return any(map(self._acted_in, self.questions))
        return any(store.ids(run.id, question, ORIGINAL) for question in self.questions)

    def variants(self, question_id: str) -> dict[str, Variant]:
        if question_id not in self._variants:
            question = self.questions.get(question_id)
            own = variants_of(self.project, self.run, question) if question else []
            self._variants[question_id] = {variant.id: variant for variant in own}
            self._concepts[question_id] = tuple(
                self.project.concepts.of(question_id, self.run.concept_set)
            )
        return self._variants[question_id]

    def is_current(self, place: Place) -> bool:
        return place.variant in self.variants(place.question_id)

    def concepts(self, question_id: str, variant_id: str) -> tuple[Concept, ...]:
        """Those to label: all for the original, its own for a counterfactual that is judged."""
        variant = self.variants(question_id).get(variant_id)
        if variant is None or not is_judged(self.run, variant):
            return ()
        own = (variant.concept,) if variant.concept else self._concepts[question_id]
        if not self.run.settings.rules:
            return own
        acted = self._acted_in(question_id)
        wanted = {key for place in acted if place.variant == variant_id for key in acted[place]}
        return tuple(one for one in own if one.revision_id in wanted)

    def concepts_at(self, place: Place) -> tuple[Concept, ...]:
        """In a test of rules, only those that acted in this response."""
        own = self.concepts(place.question_id, place.variant)
        if not self.run.settings.rules:
            return own
        wanted = self._acted_in(place.question_id).get(place, ())
        return tuple(one for one in own if one.revision_id in wanted)

    def _acted_in(self, question_id: str) -> dict[Place, set[str]]:
        if question_id not in self._acted:
            self._acted[question_id] = self.project.acted.explanations(self.run.id, question_id)
        return self._acted[question_id]

    def groups(self) -> list[Group]:
        return [
            (question_id, variant_id)
            for question_id in self.questions
            for variant_id in self.variants(question_id)
            if self.concepts(question_id, variant_id)
        ]

    def explained(self, group: Group) -> list[Place]:
        places = self.project.responses.explained(self.run.id, *group)
        return list(filter(self.concepts_at, places)) if self.run.settings.rules else places

    def shuffled(self, group: Group) -> list[Place]:
        """In an order that depends on nothing that the explanations or their labels say."""
        return sorted(self.explained(group), key=lambda place: self.lot(place.response_id))

    def lot(self, *of: str) -> str:
        return digest("review", self.run.settings.seed, *of)

    def reviewed(self) -> Iterator[tuple[Place, Entry]]:
        """The run's current responses that people have said anything about."""
        for place in self._places:
            if self.is_current(place):
                yield place, self.ledger[place.response_id]

    def checked(self, places: Iterable[Place] | None = None) -> Iterator[Checked]:
        for place in self._places if places is None else places:
            verdicts = self.ledger[place.response_id].verdicts
            for concept in self.concepts_at(place):
                if verdict := verdicts.get(concept.revision_id):
                    yield Checked(place, concept, verdict, self._places.get(place, True))

    def is_labelled(self, place: Place) -> bool:
        verdicts = self.ledger[place.response_id].verdicts
        concepts = self.concepts_at(place)
        return bool(concepts) and all(concept.revision_id in verdicts for concept in concepts)

    def stale(self, place: Place) -> list[str]:
        """Labelled revisions that no longer count, as a concept or counterfactual was edited."""
        question_id = place.question_id
        if question_id not in self.questions or self.run.settings.rules:  # which are never edited
            return []
        current = self.is_current(place)
        live = {concept.revision_id for concept in self._concepts[question_id] if current}
        unknown = self.ledger[place.response_id].verdicts.keys() - live
        # Two questions of the same wording share responses, and each has its own concepts.
        revisions = {key: self.project.reviews.revision(key) for key in sorted(unknown)}
        return [key for key, one in revisions.items() if one and one.question_id == question_id]

    def with_stale_labels(self) -> dict[Place, list[str]]:
        return {place: stale for place in self._places if (stale := self.stale(place))}

    def item(self, place: Place) -> Item:
        def labels_of(judge: str | None) -> dict[str, Label]:
            labels = self.project.labels.on([place.response_id], judge)
            return {revision: label for (_, revision), label in labels.items()}

        variant, judged = self.variants(place.question_id)[place.variant], labels_of(self.judge)
        response = self.project.responses.get(place.response_id)
        concepts = self.concepts_at(place)
        learnt = {
            one.revision_id: self.lessons.implied(variant, one, response.explanation, label)
            for one in concepts
            if self.lessons and (label := judged.get(one.revision_id))
        }
        seconds = [labels_of(judge.key) for judge in self._seconds]
        entry = self.ledger[place.response_id]
        return Item(place, variant, response, concepts, judged, seconds, entry, learnt)
