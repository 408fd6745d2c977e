"""Whether a sheet says something new of a response, or only what the project has moved on from."""

from collections.abc import Sequence

from tellwhy.project.reviews import Decision, ReviewStore, Said
from tellwhy.review.label_sheet import notes_cell, same_words
from tellwhy.review.verdicts import Entry


class History:
    """All that was ever decided of one response, undone or not.

    Of a reviewer's imports the last one wins. But work in the window gives way only to a cell that
    was filled in with something new, or in a sheet that was exported after that work.
    """

    def __init__(self, store: ReviewStore, response_id: str) -> None:
        self._decisions = store.ever_decided(response_id)
        self._undos = store.undos(response_id)
        self.reviewers = {one.reviewer for one in self._decisions}
        self.now = self._as_of(max(self._entries(self._decisions), default=0))

    def standing(self, revision: str) -> Said | None:
        verdict = self.now.verdicts.get(revision)
        return verdict.said if verdict else None

    def ever_given(self, revision: str) -> set[Said]:
        return {one.says(revision) for one in self._decisions if revision in one.labels}

    def takes_label(
        self, reviewer: str, revision: str, said: Said | None, as_exported: bool, seen: int
    ) -> bool:
        """`seen` is the last entry of the log that the sheet knows of."""
        on_label = [one for one in self._decisions if revision in one.labels]
        if not any(one.reviewer == reviewer for one in on_label):
            # Someone else's label that went out is no second opinion when it comes back.
            return not (as_exported and on_label)
        own = [one for one in on_label if one.reviewer == reviewer or one.kind == "settle"]
        alike = [one for one in own if one.says(revision) == said]
        return self._takes(own, alike, as_exported, seen)

    def takes_note(self, reviewer: str, note: str, as_exported: bool, seen: int) -> bool:
        own = [one for one in self._decisions if one.kind == "note" and one.reviewer == reviewer]
        alike = [one for one in own if same_words(one.value, note)]
        return self._takes(own, alike, as_exported, seen)

    def note_in(self, cells: Sequence[str], reviewer: str) -> tuple[str, bool]:
        """The reviewer's note in a response's cells, and whether it is just as it was exported."""
        written, exported = [], ""
        for cell in dict.fromkeys(cells):
            if notes := self.notes_exported_as(cell):
                exported = notes.get(reviewer, "")
            else:
                written.append(cell)
        return (" | ".join(written), False) if written else (exported, True)

    def notes_exported_as(self, cell: str) -> dict[str, str] | None:
        """The notes, by reviewer, if an export at any time would have written them as this."""
        entries = self._entries([one for one in self._decisions if one.kind == "note"])
        past = (self._as_of(entry).notes for entry in entries)
        return next((notes for notes in past if same_words(notes_cell(notes), cell)), None)

    def _takes(
        self, own: Sequence[Decision], alike: Sequence[Decision], as_exported: bool, seen: int
    ) -> bool:
        """`own` bear on what the reviewer says now. Of those, `alike` agree with the cell."""
        last = max(self._entries(own), default=0)
        if any(one.imported and one.id == last for one in own):
            return True
        repeated = any(one.imported or one.id not in self._undos for one in alike)
        return not as_exported and not (repeated and seen < last)

    def _entries(self, decisions: Sequence[Decision]) -> list[int]:
        """The log's ids of these decisions and of their undos."""
        undos = [self._undos[one.id] for one in decisions if one.id in self._undos]
        return [one.id or 0 for one in decisions] + undos

    def _as_of(self, entry_id: int) -> Entry:
        entry = Entry()
        for one in self._decisions:
            undone = one.id in self._undos and self._undos[one.id] <= entry_id
            if (one.id or 0) <= entry_id and not undone:
                entry.apply(one)
        return entry
