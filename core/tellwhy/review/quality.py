"""How far a review has come, how good each judge is, and how well the reviewers agree."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from tellwhy.formatting import count
from tellwhy.project.judges import RunJudge
from tellwhy.project.records import UNCATEGORISED
from tellwhy.review.agreement import ENOUGH_LABELS, Agreement, agreement
from tellwhy.review.explanations import Checked, RunExplanations
from tellwhy.review.queue import verified_at_random


@dataclass(frozen=True)
class JudgeQuality:
    """Against the labels drawn at random. `with_main` is a second judge against the run's own."""

    name: str
    main: bool
    overall: Agreement | None
    categories: dict[str, Agreement]
    with_main: Agreement | None


@dataclass(frozen=True)
class ReviewerPair:
    first: str
    second: str
    agreement: Agreement


@dataclass(frozen=True)
class ReviewSummary:
    """`random`, `sought`, `skipped` and `flagged` count explanations, and the others labels.

    `reviewers` has each one's number of explanations.
    """

    random: int
    sought: int
    skipped: int
    flagged: int
    labels: int
    disputed: int
    stale: int
    reviewers: dict[str, int]
    judges: list[JudgeQuality]
    pairs: list[ReviewerPair]

    @property
    def warnings(self) -> list[str]:
        return list(warnings_about_review(self))


def warnings_about_review(review: ReviewSummary) -> Iterator[str]:
    for judge in review.judges:
        poor = [name for name, own in judge.categories.items() if own.no_better_than_constant]
        whole = judge.overall
        if judge.main and whole and whole.no_better_than_constant:
            yield (
                f"The judge is no better than a constant: it agrees with people on "
                f"{whole.accuracy.mean:.0%} of labels, and always giving one label would on "
                f"{whole.constant:.0%}. Rely on the corrected estimate, or use another judge."
            )
        elif judge.main and poor:
            yield f"The judge is no better than a constant on these categories: {', '.join(poor)}."
    if review.disputed:
        yield (
            f"Reviewers disagree on {count(review.disputed, 'label')}. "
            "Until that is settled, it counts as unverified."
        )
    if review.stale:
        yield f"Edits have made {count(review.stale, 'human label')} stale: kept, but not counted."
    if review.skipped > max(review.random, ENOUGH_LABELS) / 5:
        yield (
            f"Reviewers skipped {count(review.skipped, 'explanation')}. If those were the hard "
            "ones, the judge looks better than it is."
        )


def summarise_review(explanations: RunExplanations) -> ReviewSummary:
    checked = list(explanations.checked())
    settled = [one for one in checked if one.verdict.implied is not None]
    at_random = verified_at_random(explanations).total()
    by = {(name, one.place) for one in checked for name in one.verdict.reviewers}
    reviewed = list(explanations.reviewed())
    main = explanations.project.judges.main(explanations.run)
    judges = [*filter(None, [main]), *explanations.project.judges.seconds(explanations.run)]
    return ReviewSummary(
        random=at_random,
        sought=len({one.place for one in settled if not one.random}),
        skipped=sum(bool(e.skipped_by) and not explanations.is_labelled(p) for p, e in reviewed),
        flagged=sum(entry.flagged for _, entry in reviewed),
        labels=len(settled),
        disputed=len(checked) - len(settled),
        stale=sum(map(len, explanations.with_stale_labels().values())),
        reviewers=dict(sorted(Counter(name for name, _ in by).items())),
        judges=[_quality(explanations, judge, judge is main, settled) for judge in judges],
        pairs=_pairs(checked),
    )


def _quality(
    explanations: RunExplanations, judge: RunJudge, main: bool, settled: Sequence[Checked]
) -> JudgeQuality:
    labels = explanations.project.labels.on({one.place.response_id for one in settled}, judge.key)
    by_category = defaultdict(list)
    for one in settled:
        if one.random and one.key in labels:
            both = one.place.question_id, bool(one.verdict.implied), labels[one.key].implied
            by_category[one.concept.category or UNCATEGORISED].append(both)
    scores = {name: agreement(by_category[name]) for name in sorted(by_category)}
    return JudgeQuality(
        judge.name,
        main,
        agreement(both for own in by_category.values() for both in own),
        {name: score for name, score in scores.items() if score},
        None if main else _against_main(explanations, judge),
    )


def _against_main(explanations: RunExplanations, judge: RunJudge) -> Agreement | None:
    shared = []
    for question_id in explanations.questions:
        first, second = (
            explanations.project.labels.of(explanations.run.id, question_id, key)
            for key in (explanations.judge, judge.key)
        )
        concepts = explanations.project.concepts.of(question_id, explanations.run.concept_set)
        current = {concept.revision_id for concept in concepts}
        shared += [
            (question_id, first[key].implied, second[key].implied)
            for key in first.keys() & second.keys()
            if key[1] in current
        ]
    return agreement(shared)


def _pairs(checked: Sequence[Checked]) -> list[ReviewerPair]:
    shared = defaultdict(list)
    for one in checked:
        own = one.verdict.independent
        for first, second in combinations(sorted(own), 2):
            shared[first, second].append((one.place.question_id, own[first], own[second]))
    scores = {names: agreement(shared[names]) for names in sorted(shared)}
    return [ReviewerPair(*names, score) for names, score in scores.items() if score]
