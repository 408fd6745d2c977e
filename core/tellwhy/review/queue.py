"""The random queue: explanations drawn by lot, spread evenly over the questions."""

import heapq
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from tellwhy.project.records import ORIGINAL, Place
from tellwhy.review.explanations import Group, RunExplanations


def verified_at_random(explanations: RunExplanations) -> Counter[Group]:
    """The explanations of each group that were drawn at random and have every label settled."""
    sizes: Counter[Group] = Counter()
    for place, entry in explanations.reviewed():
        concepts = explanations.concepts_at(place)
        verdicts = [entry.verdicts.get(concept.revision_id) for concept in concepts]
        if verdicts and all(one and one.random and one.implied is not None for one in verdicts):
            sizes[place.question_id, place.variant] += 1
    return sizes


def queue_order(explanations: RunExplanations) -> list[Group]:
    """Originals first, since one of their explanations verifies every concept."""
    return sorted(
        explanations.groups(), key=lambda group: (group[1] != ORIGINAL, explanations.lot(*group))
    )


def random_queue(
    explanations: RunExplanations,
    reviewer: str | None,
    groups: Sequence[Group] | None = None,
    passed: Collection[Place] = (),
) -> Iterator[Place]:
    """What to review next, always from the group with the fewest verified.

    It leaves out what anyone has labelled, what the reviewer has skipped, and those `passed`.
    """
    done = verified_at_random(explanations)
    groups = queue_order(explanations) if groups is None else groups
    turns = [(done[group], rank) for rank, group in enumerate(groups)]
    heapq.heapify(turns)
    waiting: dict[int, Iterator[Place]] = {}
    while turns:
        size, rank = heapq.heappop(turns)
        if rank not in waiting:
            waiting[rank] = (
                place
                for place in explanations.shuffled(groups[rank])
                if not explanations.is_labelled(place)
                and reviewer not in explanations.ledger[place.response_id].skipped_by
                and place not in passed
            )
        if place := next(waiting[rank], None):
            yield place
            heapq.heappush(turns, (size + 1, rank))
