"""Reading a labels file back. One bad row stops it, and nothing is stored."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tellwhy.datasets.cells import TRUTHS
from tellwhy.datasets.tables import read_table
from tellwhy.errors import TellwhyError
from tellwhy.formatting import count, shorten
from tellwhy.project.records import ORIGINAL, Place
from tellwhy.project.reviews import Decision, Drawn, Said
from tellwhy.review.explanations import Group, RunExplanations
from tellwhy.review.label_history import History
from tellwhy.review.label_sheet import KEY_MARKS, Key, cells_of, has_label, name_mark, same_words
from tellwhy.review.reviewers import reviewer_name

_NEEDED = ("question", "sample", "concept", "human")
_VALUES = TRUTHS | {f"{digit}{end}": bool(digit) for digit in (0, 1) for end in ("", ".0", ",0")}


@dataclass(frozen=True)
class ImportedLabels:
    """`stale` of the `labels` are on concepts edited since the export: kept, but not counted.

    `passed_over` of the `unchanged` differ from the label that stands, which is newer.
    """

    labels: int
    explanations: int
    unchanged: int
    empty: int
    stale: int
    passed_over: int
    notes_passed_over: int

    def __str__(self) -> str:
        labels, explanations = count(self.labels, "label"), count(self.explanations, "explanation")
        parts = [f"Imported {labels} on {explanations}."]
        if same := self.unchanged - self.passed_over:
            parts.append(f"{same:,} were there already.")
        if self.empty:
            parts.append(f"{count(self.empty, 'row')} had no label.")
        if self.stale:
            parts.append(f"{self.stale:,} are stale, as their concepts were edited since.")
        if self.warning:
            parts.append(self.warning)
        return " ".join(parts)

    @property
    def warning(self) -> str | None:
        if older := labels_and_notes(self.passed_over, self.notes_passed_over):
            return (
                f"Passed over {older} that the project has since changed or taken back. "
                "To overrule that, export a new sheet and edit it."
            )
        return None


@dataclass(frozen=True)
class SheetRow:
    place: Place
    revision: str
    said: Said | None
    cells: Mapping[str, str]

    @property
    def key(self) -> Key:
        return Key.parse(self.cells.get("key", ""))

    @property
    def as_exported(self) -> bool:
        return self.said is not None and self.key.human == KEY_MARKS[self.said]


@dataclass
class Pending:
    """What importing a sheet would store, with `notes` by response, and what it would pass over."""

    labels: list[SheetRow] = field(default_factory=list)
    notes: dict[str, str] = field(default_factory=dict)
    passed_over: int = 0
    notes_passed_over: int = 0


def import_labels(explanations: RunExplanations, path: Path, reviewer: str) -> ImportedLabels:
    reviewer = reviewer_name(reviewer)
    rows, empty = _read(explanations, path)
    given = _labelled(rows)
    from_queue = not any("drawn" in row.cells for row in given) and _head_of_queue(
        explanations, given
    )
    blind = not any("judge" in row.cells for row in rows)
    new: dict[tuple[Place, Drawn], dict[str, Said]] = defaultdict(dict)
    with explanations.project.transaction():
        pending = find_pending(rows, histories_of(explanations, rows), reviewer)
        for row in pending.labels:
            random = from_queue or row.cells.get("drawn", "").lower() == "random"
            new[row.place, "random" if random else "sought"][row.revision] = row.said or "no"
        for (place, drawn), labels in new.items():
            decision = Decision(place.response_id, reviewer, "label", drawn=drawn).saying(labels)
            explanations.project.reviews.add(replace(decision, value="imported", blind=blind))
        for response, note in pending.notes.items():
            explanations.project.reviews.add(
                Decision(response, reviewer, "note", value=note, blind=blind)
            )
    explanations.catch_up()
    stored = sum(map(len, new.values()))
    stale = sum(
        len(labels.keys() & explanations.stale(place)) for (place, _), labels in new.items()
    )
    return ImportedLabels(
        labels=stored,
        explanations=len({place for place, _ in new}),
        unchanged=len(given) - stored,
        empty=empty,
        stale=stale,
        passed_over=pending.passed_over,
        notes_passed_over=pending.notes_passed_over,
    )


def labels_and_notes(labels: int, notes: int) -> str:
    sizes = {"label": labels, "note": notes}
    return " and ".join(count(size, noun) for noun, size in sizes.items() if size)


def read_row(explanations: RunExplanations, cells: Mapping[str, str]) -> SheetRow:
    place, revision = _identify(explanations, cells)
    return SheetRow(place, revision, _said(cells), cells)


def histories_of(explanations: RunExplanations, rows: Sequence[SheetRow]) -> dict[str, History]:
    responses = {row.place.response_id for row in rows}
    return {response: History(explanations.project.reviews, response) for response in responses}


def find_pending(
    rows: Sequence[SheetRow], histories: Mapping[str, History], reviewer: str
) -> Pending:
    pending = Pending()
    for row in _labelled(rows):
        history = histories[row.place.response_id]
        if history.now.labels_by(reviewer).get(row.revision) == row.said:
            continue
        if history.takes_label(reviewer, row.revision, row.said, row.as_exported, row.key.seen):
            pending.labels.append(row)
        elif not (row.as_exported and history.standing(row.revision) == row.said):
            pending.passed_over += 1
    noted = defaultdict(list)
    for row in rows:
        if row.cells.get("note"):
            noted[row.place.response_id].append(row)
    for response, own in noted.items():
        history = histories[response]
        note, as_exported = history.note_in([row.cells["note"] for row in own], reviewer)
        if not note or same_words(note, history.now.notes.get(reviewer, "")):
            continue
        if history.takes_note(reviewer, note, as_exported, own[0].key.seen):
            pending.notes[response] = note
        else:
            pending.notes_passed_over += 1
    return pending


def _labelled(rows: Sequence[SheetRow]) -> list[SheetRow]:
    """A row for each label, however often the sheet repeats it."""
    first: dict[tuple[Place, str], SheetRow] = {}
    for row in rows:
        if row.said:
            first.setdefault((row.place, row.revision), row)
    return list(first.values())


def _read(explanations: RunExplanations, path: Path) -> tuple[list[SheetRow], int]:
    """The rows that hold a label or a note, and how many hold no label."""
    table = read_table(path, holding="labels")
    columns = {name.strip().lower() for name in table.columns}
    if missing := [name for name in _NEEDED if name not in columns]:
        raise TellwhyError(
            f'{path.name} has no column "{missing[0]}". Start from `tellwhy labels export`.'
        )
    rows, empty = [], 0
    values: dict[tuple[Place, str], Said] = {}
    for line in table.rows:
        cells = cells_of(line)
        try:
            if line.problem:
                raise TellwhyError(f"{line.problem}.")
            empty += _said(cells) is None
            if has_label(cells) or cells.get("note"):
                rows.append(row := read_row(explanations, cells))
                label = row.place, row.revision
                if row.said and values.setdefault(label, row.said) != row.said:
                    raise TellwhyError("an earlier row gives this label the other value.")
        except TellwhyError as error:
            raise TellwhyError(
                f"{path.name}, {line.place}: {error} Nothing was imported."
            ) from None
    return rows, empty


def _said(cells: Mapping[str, str]) -> Said | None:
    human, denied = _value(cells, "human"), _value(cells, "denied")
    if human and denied:
        raise TellwhyError('"human" and "denied" are both 1, but a denial is no reason. Clear one.')
    if human is None and not denied:
        return None
    return "yes" if human else "denied" if denied else "no"


def _value(cells: Mapping[str, str], column: str) -> bool | None:
    if (cell := cells.get(column, "")) and cell.lower() not in _VALUES:
        raise TellwhyError(f'"{column}" is "{shorten(cell, 30)}". Write 1 or 0, or leave it empty.')
    return _VALUES.get(cell.lower())


def _identify(explanations: RunExplanations, cells: Mapping[str, str]) -> tuple[Place, str]:
    question, name = _question(explanations, cells.get("question", "")), cells.get("concept", "")
    variant, sample = cells.get("variant") or ORIGINAL, cells.get("sample", "").removesuffix(".0")
    responses = explanations.project.responses.ids(explanations.run.id, question, variant)
    response = responses.get(int(sample)) if sample.isdecimal() and len(sample) < 10 else None
    if response is None:
        of = "" if variant == ORIGINAL else f' of a variant "{shorten(variant, 30)}"'
        raise TellwhyError(f'question "{question}" has no sample "{shorten(sample, 30)}"{of}.')
    place = Place(question, variant, response)
    if cells.get("key"):
        key = Key.parse(cells["key"])
        revision = explanations.project.reviews.revision(key.revision)
        if key.response != response:
            raise TellwhyError(
                f'its "key" is not that of this sample in run "{explanations.run.name}". '
                "The file may be another run's, or a column may have been sorted alone."
            )
        own = revision and revision.question_id == question
        if revision and own and (name_mark(name) == key.name_mark or name == revision.name):
            return place, key.revision
        raise TellwhyError(f'its "key" is not that of the concept "{shorten(name, 60)}".')
    named = [one for one in explanations.concepts(question, variant) if one.name.strip() == name]
    if len(named) != 1:
        how = "several concepts" if named else "no concept"
        raise TellwhyError(f'question "{question}" has {how} named "{shorten(name, 60)}".')
    return place, named[0].revision_id


def _question(explanations: RunExplanations, cell: str) -> str:
    """A spreadsheet turns the id 007 into 7."""
    ids = explanations.run.question_ids
    alike = [cell] if cell in ids else [i for i in ids if cell and i.lstrip("0") == cell]
    if len(alike) != 1:
        raise TellwhyError(f'run "{explanations.run.name}" has no question "{shorten(cell, 60)}".')
    return alike[0]


def _head_of_queue(explanations: RunExplanations, rows: Sequence[SheetRow]) -> bool:
    """For a file that has lost its "drawn" column: whether it holds just what the queue drew."""
    groups: dict[Group, set[Place]] = defaultdict(set)
    for row in rows:
        groups[row.place.question_id, row.place.variant].add(row.place)
    for group, places in groups.items():
        line = [
            one
            for one in explanations.shuffled(group)
            if one in places or not explanations.is_labelled(one)
        ]
        if set(line[: len(places)]) - places:
            return False
    return True
