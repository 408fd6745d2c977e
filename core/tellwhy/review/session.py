"""One reviewer's way through a run, apart from any window. Each decision is stored at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from tellwhy.errors import TellwhyError
from tellwhy.project.records import Label, Place
from tellwhy.project.reviews import Decision, Drawn, Kind, Said
from tellwhy.review.explanations import Item, RunExplanations
from tellwhy.review.filters import RANDOM, TO_SETTLE, Filter, View
from tellwhy.review.queue import queue_order, random_queue
from tellwhy.review.reviewers import reviewer_name
from tellwhy.settings.review import LABELS_TO_VERIFY


@dataclass(frozen=True)
class _Visit:
    place: Place
    drawn: Drawn


class ReviewSession:
    """`item` is None past the end. `draft` is what confirming would store, by concept revision.

    One that `defers` does not find a slow view's list. It is `waiting` until it is given that.
    """

    def __init__(
        self,
        explanations: RunExplanations,
        reviewer: str,
        *,
        blind: bool = True,
        defers: bool = False,
    ) -> None:
        self._defers, self.waiting = defers, False
        self.explanations, self.reviewer, self.blind = explanations, reviewer_name(reviewer), blind
        self.item: Item | None = None
        self.draft: dict[str, Said] = {}
        self._revealed: set[str] = set()
        self.show(RANDOM, Filter())

    @property
    def hides_judge(self) -> bool:
        if self.item is None or not (self.blind and self.view.blind):
            return False
        own = self.item.entry.labels_by(self.reviewer)
        return any(concept.revision_id not in own for concept in self.item.concepts)

    @property
    def is_verifying(self) -> bool:
        """Whether a finding's explanations are still being labelled."""
        return self.view is RANDOM and bool(self.wanted.concept and self.item)

    @property
    def position(self) -> tuple[int, int] | None:
        """The item's number and the list's length. The random queue has neither, unless it is
        narrowed to one concept."""
        if self.view is RANDOM and self.wanted.concept:
            return min(self._verified_up_to(self._at), LABELS_TO_VERIFY) + 1, LABELS_TO_VERIFY
        return None if self.view is RANDOM else (self._at + 1, len(self._visits))

    def show(self, view: View, wanted: Filter) -> None:
        self.view, self.wanted = view, wanted
        self.explanations.catch_up()
        self._visits: list[_Visit] = []
        self._find()
        self._go_to(0)

    def switch_to(self, explanations: RunExplanations) -> None:
        """Follow a run that has grown or been edited, keeping the place and the draft."""
        self.explanations = explanations
        at = sum(explanations.is_current(visit.place) for visit in self._visits[: self._at])
        self._visits = [visit for visit in self._visits if explanations.is_current(visit.place)]
        self._find()
        self._stay_at(at)

    def receive(self, found: Sequence[Place]) -> None:
        """The list that it was waiting for."""
        self.waiting = False
        self._append([place for place in found if self.explanations.is_current(place)])
        self._stay_at(self._at)

    def set_blind(self, blind: bool) -> None:
        self.blind = blind
        self._go_to(self._at)

    def toggle(self, index: int, mark: Said = "yes") -> None:
        """Give a concept this mark, or take it away."""
        if self.item and index < len(self.item.concepts):
            revision = self.item.concepts[index].revision_id
            self.draft[revision] = "no" if self.draft[revision] == mark else mark

    def confirm(self) -> Item | None:
        """Store the draft and move on. Gives the item as it now stands."""
        if self.item is None:
            return None
        visit, own = self._visits[self._at], self.item.entry.labels_by(self.reviewer)
        place, settling = visit.place, self.view is TO_SETTLE
        changed = {key: said for key, said in self.draft.items() if own.get(key) != said}
        if changed or (settling and self.draft):
            labels = self.draft if settling or visit.drawn == "random" else changed
            blind = place.response_id not in self._revealed
            decision = self._decision("settle" if settling else "label")
            self._store(replace(decision.saying(labels), drawn=visit.drawn, blind=blind))
        self._revealed.add(place.response_id)
        self._go_to(self._at + 1)
        return self._item(place)

    def skip(self) -> None:
        if self.item:
            entry = self.item.entry
            labelled = self.draft and self.draft.keys() <= entry.labels_by(self.reviewer).keys()
            if not labelled and self.reviewer not in entry.skipped_by:
                self._store(self._decision("skip"))
            self._go_to(self._at + 1)

    def flag(self) -> None:
        if self.item:
            self._annotate("flag", not self.item.entry.flagged)

    def note(self, text: str) -> None:
        if self.item and text.strip() != self.item.entry.notes.get(self.reviewer, ""):
            self._annotate("note", text.strip())

    def correct_answer(self, choice: int | None) -> None:
        """`choice` indexes the choices as the subject saw them. None means that it gave none."""
        if self.item is None:
            return
        if self.item.response.answer_source == "drawn":
            raise TellwhyError(
                "This answer was drawn before the explanation, and cannot be misread."
            )
        if choice is not None and not 0 <= choice < len(self.item.variant.choices):
            raise TellwhyError(f"The question has only {len(self.item.variant.choices)} choices.")
        self._annotate("answer", choice)

    def confirm_answer(self) -> None:
        """Vouch for a forced or unparsed answer as it stands, and move on."""
        if self.item and self.item.response.answer_source in ("forced", "unparsed"):
            self.correct_answer(self.item.response.answer)
        self._go_to(self._at + 1)

    def back(self) -> None:
        self._go_to(max(self._at - 1, 0))

    def forward(self) -> None:
        """In the random queue only up to the first undecided item: passing one is a skip."""
        if self.view is not RANDOM or self._at + 1 < len(self._visits):
            self._go_to(self._at + 1)

    def undo(self) -> Decision | None:
        """Take back the reviewer's last decision on this run, and return to its explanation."""
        store = self.explanations.project.reviews
        self.explanations.catch_up()
        current = {place.response_id: place for place, _ in self.explanations.reviewed()}
        current |= {visit.place.response_id: visit.place for visit in self._visits}
        last = next((own for own in store.latest_first(self.reviewer) if own[1] in current), None)
        if last is None:
            return None
        place = current[last[1]]
        decision = next(one for one in store.decisions(last[1]) if one.id == last[0])
        draft = self.draft if self.item and self.item.place == place else {}
        store.undo(decision)
        self.explanations.catch_up()
        self._return_to(place, was_random=decision.drawn == "random")
        self._restore(draft | {key: decision.says(key) for key in decision.labels})
        return decision

    def _return_to(self, place: Place, was_random: bool) -> None:
        visited = [visit.place for visit in self._visits]
        if place in visited:
            self._at = visited.index(place)
            was_random |= self._visits.pop(self._at).drawn == "random"
        elif self.view is RANDOM:
            group = place.question_id, place.variant
            was_random |= place == next(
                random_queue(self.explanations, self.reviewer, [group]), None
            )
        self._visits.insert(self._at, _Visit(place, "random" if was_random else "sought"))
        self._go_to(self._at)

    def _find(self) -> None:
        self.waiting = self._defers and self.view.slow
        if not self.waiting:
            self._append(self.view.places(self.explanations, self.wanted, self.reviewer))
        groups = queue_order(self.explanations) if self.view is RANDOM else []
        self._groups = [
            group for group in groups if self.wanted.concepts(self.explanations, *group)
        ]

    def _append(self, found: Sequence[Place]) -> None:
        listed = {visit.place for visit in self._visits}
        self._visits += [_Visit(place, "sought") for place in found if place not in listed]

    def _stay_at(self, at: int) -> None:
        draft, before = self.draft, self.item
        self._go_to(at)
        if before and self.item and before.place == self.item.place:
            self._restore(draft)

    def _go_to(self, at: int) -> None:
        if at >= len(self._visits) and self.view is RANDOM and (place := self._draw()):
            self._visits.append(_Visit(place, "random"))
        self._at = min(at, len(self._visits))
        visits = self._visits[self._at : self._at + 1]
        self.item = self._item(visits[0].place) if visits else None
        self.draft = self._first_draft(self.item) if self.item else {}

    def _draw(self) -> Place | None:
        passed = {visit.place for visit in self._visits}
        if self.wanted.concept and self._verified_up_to(len(self._visits)) >= LABELS_TO_VERIFY:
            return None
        queue = random_queue(self.explanations, self.reviewer, self._groups, passed)
        return next((one for one in queue if not self._is_verified(one)), None)

    def _is_verified(self, place: Place) -> bool:
        """Whether the one concept that is wanted has a label there."""
        return self.wanted.concept in self.explanations.ledger[place.response_id].verdicts

    def _verified_up_to(self, at: int) -> int:
        return sum(self._is_verified(visit.place) for visit in self._visits[:at])

    def _item(self, place: Place) -> Item:
        """With one concept wanted, confirming must say nothing of the others."""
        item = self.explanations.item(place)
        own = tuple(one for one in item.concepts if one.revision_id == self.wanted.concept)
        return replace(item, concepts=own) if own else item

    def _first_draft(self, item: Item) -> dict[str, Said]:
        """Blind, it starts from the reviewer's own labels alone."""
        said: dict[str, Said] = {}
        if not self.hides_judge:
            self._revealed.add(item.response.id)
            said = {key: _as_said(one, item.learnt.get(key)) for key, one in item.judged.items()}
            said |= {key: one.said for key, one in item.entry.verdicts.items() if one.said}
        said |= item.entry.labels_by(self.reviewer)
        return {one.revision_id: said.get(one.revision_id, "no") for one in item.concepts}

    def _restore(self, labels: Mapping[str, Said]) -> None:
        self.draft |= {key: said for key, said in labels.items() if key in self.draft}

    def _annotate(self, kind: Kind, value: str | int | None) -> None:
        self._store(replace(self._decision(kind), value=value))
        self.item = self._item(self._visits[self._at].place)

    def _decision(self, kind: Kind) -> Decision:
        return Decision(self._visits[self._at].place.response_id, self.reviewer, kind)

    def _store(self, decision: Decision) -> None:
        self.explanations.project.reviews.add(decision)
        self.explanations.catch_up()


def _as_said(label: Label, learnt: bool | None) -> Said:
    if label.implied if learnt is None else learnt:
        return "yes"
    return "denied" if label.stance == "denied" else "no"
