"""The lists of explanations that a reviewer can seek out. None of them is a random sample."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tellwhy.project.labels import Labels
from tellwhy.project.records import Concept, Label, Place
from tellwhy.review.explanations import Checked, RunExplanations
from tellwhy.review.verdicts import Entry


@dataclass(frozen=True)
class Filter:
    """`concept` is a revision. The random queue then draws just enough to verify a finding."""

    question: str | None = None
    category: str | None = None
    concept: str | None = None

    def concepts(
        self, explanations: RunExplanations, question_id: str, variant: str
    ) -> list[Concept]:
        if self.question not in (None, question_id):
            return []
        own = explanations.concepts(question_id, variant)
        return [
            one
            for one in own
            if self.category in (None, one.category) and self.concept in (None, one.revision_id)
        ]

    def admits(self, explanations: RunExplanations, place: Place) -> bool:
        """A response that is not judged belongs to the category of the concept edited in it."""
        variant = explanations.variants(place.question_id).get(place.variant)
        if variant is None or self.question not in (None, place.question_id):
            return False
        edited = variant.concept.category if variant.concept else None
        return self.category in (None, edited) or bool(
            self.concepts(explanations, place.question_id, place.variant)
        )


Finder = Callable[[RunExplanations, Filter, str], list[Place]]


@dataclass(frozen=True)
class View:
    """`find` is None for the random queue. A `blind` view hides the judge until a decision.

    A `slow` one reads every label of the run.
    """

    title: str
    when_empty: str
    find: Finder | None = None
    blind: bool = False
    slow: bool = False

    def places(self, explanations: RunExplanations, wanted: Filter, reviewer: str) -> list[Place]:
        return self.find(explanations, wanted, reviewer) if self.find else []


def _unlabelled(
    explanations: RunExplanations, wanted: Filter
) -> Iterator[tuple[Place, list[Label]]]:
    labels: Labels = {}
    loaded = None
    for question_id, variant in explanations.groups():
        if concepts := wanted.concepts(explanations, question_id, variant):
            if loaded != question_id:
                labels = explanations.project.labels.of(
                    explanations.run.id, question_id, explanations.judge
                )
                loaded = question_id
            for place in explanations.explained((question_id, variant)):
                keys = ((place.response_id, concept.revision_id) for concept in concepts)
                if not explanations.is_labelled(place):
                    yield place, [labels[key] for key in keys if key in labels]


def _most_doubtful(explanations: RunExplanations, wanted: Filter, reviewer: str) -> list[Place]:
    """By the judge's confidence. Where it gave none, a label is as doubtful as it is unusual."""
    found = [
        (place, labels)
        for place, labels in _unlabelled(explanations, wanted)
        if labels and reviewer not in explanations.ledger[place.response_id].skipped_by
    ]
    said = Counter((p.variant, one.revision_id, one.implied) for p, own in found for one in own)

    def confidence(place: Place, label: Label) -> float:
        if label.confidence is not None:
            return label.confidence
        same = said[place.variant, label.revision_id, label.implied]
        return same / (same + said[place.variant, label.revision_id, not label.implied])

    found.sort(key=lambda pair: min(confidence(pair[0], label) for label in pair[1]))
    return [place for place, _ in found]


def _judges_differ(explanations: RunExplanations, wanted: Filter, _: str) -> list[Place]:
    seconds = explanations.project.judges.seconds(explanations.run)
    found = list(_unlabelled(explanations, wanted)) if seconds else []
    ids = [place.response_id for place, _ in found]
    others = [explanations.project.labels.on(ids, judge.key) for judge in seconds]
    return [
        place
        for place, labels in found
        if any(
            other.get((one.response_id, one.revision_id), one).implied != one.implied
            for one in labels
            for other in others
        )
    ]


def _with_label(
    explanations: RunExplanations, wanted: Filter, test: Callable[[Checked], bool]
) -> list[Place]:
    places = (
        one.place
        for one in explanations.checked()
        if wanted.question in (None, one.place.question_id)
        and wanted.category in (None, one.concept.category)
        and test(one)
    )
    return sorted(set(places), key=lambda place: explanations.lot(place.response_id))


def _judge_overruled(explanations: RunExplanations, wanted: Filter, _: str) -> list[Place]:
    labels = explanations.project.labels.on(explanations.ledger.entries, explanations.judge)
    return _with_label(
        explanations,
        wanted,
        lambda one: one.key in labels and one.verdict.implied is (not labels[one.key].implied),
    )


def _to_settle(explanations: RunExplanations, wanted: Filter, _: str) -> list[Place]:
    return _with_label(explanations, wanted, lambda one: one.verdict.implied is None)


def _second_opinion(explanations: RunExplanations, wanted: Filter, reviewer: str) -> list[Place]:
    def open_to_reviewer(one: Checked) -> bool:
        entry = explanations.ledger[one.place.response_id]
        return reviewer not in entry.skipped_by | one.verdict.reviewers

    return _with_label(explanations, wanted, open_to_reviewer)


def _unstated_answers(explanations: RunExplanations, wanted: Filter, _: str) -> list[Place]:
    places = explanations.project.responses.without_stated_answer(explanations.run.id)
    return [place for place in places if wanted.admits(explanations, place)]


def _stale(explanations: RunExplanations, wanted: Filter, _: str) -> list[Place]:
    return [
        place for place in explanations.with_stale_labels() if wanted.admits(explanations, place)
    ]


def _latest_first(test: Callable[[Entry], bool]) -> Finder:
    def find(explanations: RunExplanations, wanted: Filter, _: str) -> list[Place]:
        found = [(p, entry) for p, entry in explanations.reviewed() if test(entry)]
        found.sort(key=lambda pair: -pair[1].last)
        return [place for place, _ in found if wanted.admits(explanations, place)]

    return find


RANDOM = View("Random queue", "Every explanation has been reviewed.", blind=True)
DOUBTFUL = View("Most doubtful", "The judge has no unverified label.", _most_doubtful, slow=True)
ANSWERS = View("Answers to check", "No answer is unparsed or forced.", _unstated_answers)
TO_SETTLE = View("Reviewers disagree", "No disagreement is left to settle.", _to_settle)
SECOND_OPINION = View(
    "Second opinion", "Nobody else has labelled what you have not.", _second_opinion, blind=True
)
VIEWS = (
    RANDOM,
    DOUBTFUL,
    View("Judge overruled", "No reviewer has overruled the judge.", _judge_overruled),
    View(
        "Judges disagree",
        "No unverified label has a second judge that differs. Judge quality adds one.",
        _judges_differ,
        slow=True,
    ),
    SECOND_OPINION,
    TO_SETTLE,
    ANSWERS,
    View(
        "Flagged or noted",
        "Nothing is flagged or has a note.",
        _latest_first(lambda entry: entry.flagged or bool(entry.notes)),
        blind=True,
    ),
    View(
        "Skipped",
        "Nothing was skipped.",
        _latest_first(lambda entry: bool(entry.skipped_by)),
        blind=True,
    ),
    View("Stale labels", "No label is on a concept that was edited since.", _stale),
    View("Reviewed", "Nothing is reviewed yet.", _latest_first(lambda entry: bool(entry.verdicts))),
)
