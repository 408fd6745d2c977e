"""What the reviewers' decisions add up to, response by response."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from tellwhy.project import Project
from tellwhy.project.reviews import Decision, Said


@dataclass
class Verdict:
    """People's word on one concept in one explanation.

    `votes` are the labels that count: a settlement replaces those before it, though not the list of
    `reviewers`. Agreement is measured on the `independent` ones, given without sight of another's.
    `denials` are the voters who say that the explanation denies the concept.
    """

    votes: dict[str, bool] = field(default_factory=dict)
    independent: dict[str, bool] = field(default_factory=dict)
    reviewers: set[str] = field(default_factory=set)
    random: bool = False
    denials: set[str] = field(default_factory=set)

    @property
    def implied(self) -> bool | None:
        """None while the reviewers disagree, which counts as unverified."""
        values = set(self.votes.values())
        return values.pop() if len(values) == 1 else None

    @property
    def said(self) -> Said | None:
        """A denial is easily overlooked, so one reviewer's mark is enough."""
        if self.implied is None:
            return None
        return "yes" if self.implied else "denied" if self.denials else "no"

    def said_by(self, reviewer: str) -> Said:
        """A settlement stands in for the label that it replaced."""
        voter = reviewer if reviewer in self.votes else next(iter(self.votes))
        return "yes" if self.votes[voter] else "denied" if voter in self.denials else "no"


@dataclass
class Entry:
    """All that people have said of one response. `verdicts` are by concept revision."""

    verdicts: dict[str, Verdict] = field(default_factory=dict)
    skipped_by: set[str] = field(default_factory=set)
    notes: dict[str, str] = field(default_factory=dict)
    flagged: bool = False
    last: int = 0

    def apply(self, decision: Decision) -> None:
        reviewer, self.last = decision.reviewer, decision.id or 0
        for revision, implied in decision.labels.items():
            verdict = self.verdicts.setdefault(revision, Verdict())
            if decision.kind == "settle":
                verdict.votes.clear()
                verdict.denials.clear()
            elif verdict.reviewers <= {reviewer} or (
                decision.blind and reviewer not in verdict.reviewers
            ):
                verdict.independent[reviewer] = implied
            verdict.reviewers.add(reviewer)
            verdict.votes[reviewer] = implied
            verdict.denials.discard(reviewer)
            if revision in decision.denied:
                verdict.denials.add(reviewer)
            # How an explanation was drawn does not change when its label does.
            verdict.random |= decision.drawn == "random"
            self.skipped_by.discard(reviewer)
        if decision.kind == "skip":
            self.skipped_by.add(reviewer)
        elif decision.kind == "flag":
            self.flagged = bool(decision.value)
        elif decision.kind == "note" and decision.value:
            self.notes[reviewer] = str(decision.value)
        elif decision.kind == "note":
            self.notes.pop(reviewer, None)

    def labels_by(self, reviewer: str) -> dict[str, Said]:
        return {
            revision: verdict.said_by(reviewer)
            for revision, verdict in self.verdicts.items()
            if reviewer in verdict.reviewers
        }


class Ledger:
    """The project's entries, which runs share as they share responses."""

    def __init__(self, project: Project) -> None:
        self._store = project.reviews
        self._version = self._store.version()
        self.entries = _entries(self._store.decisions())

    def __getitem__(self, response_id: str) -> Entry:
        return self.entries.get(response_id) or Entry()

    def catch_up(self) -> set[str]:
        """Read what anyone has decided since. Gives the responses concerned."""
        version = self._store.version()
        touched = self._store.touched_since(self._version)
        for response_id in touched:
            self.entries[response_id] = _entries(self._store.decisions(response_id))[response_id]
        self._version = version
        return touched


def _entries(decisions: Iterable[Decision]) -> dict[str, Entry]:
    entries: dict[str, Entry] = defaultdict(Entry)
    for decision in decisions:
        entries[decision.response_id].apply(decision)
    return entries
