"""Reading a labels file back. One bad row stops it, and nothing is stored."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tellwhy.datasets.tables import read_table
from tellwhy.errors import TellwhyError
from tellwhy.hashing import digest
from tellwhy.project.records import ORIGINAL, Place
from tellwhy.project.reviews import Decision, Drawn
from tellwhy.review.label_file import name_mark, unescaped
from tellwhy.review.reviewers import reviewer_name
from tellwhy.review.scope import Group, Scope
from tellwhy.wording import count, shorten

_NEEDED = ("question", "sample", "concept", "human")
_VALUES = dict.fromkeys(("1", "1.0", "1,0", "yes", "y", "true"), True) | dict.fromkeys(
    ("0", "0.0", "0,0", "no", "n", "false"), False
)


@dataclass(frozen=True)
class ImportedLabels:
    """`stale` of the `labels` are on concepts edited since the export: kept, but not counted."""

    labels: int
    explanations: int
    unchanged: int
    empty: int
    stale: int

    def __str__(self) -> str:
        return (
            f"Imported {count(self.labels, 'label')} on {count(self.explanations, 'explanation')}."
            + f" {self.unchanged:,} were there already." * bool(self.unchanged)
            + f" {count(self.empty, 'row')} had no label." * bool(self.empty)
            + f" {self.stale:,} are stale, as their concepts were edited since." * bool(self.stale)
        )


@dataclass(frozen=True)
class _Row:
    place: Place
    revision: str
    implied: bool | None
    cells: Mapping[str, str]


def import_labels(scope: Scope, path: Path, reviewer: str) -> ImportedLabels:
    reviewer = reviewer_name(reviewer)
    rows, empty = _read(scope, path)
    given = [row for row in rows if row.implied is not None]
    from_queue = not any("drawn" in row.cells for row in given) and _head_of_queue(scope, given)
    blind = not any("judge" in row.cells for row in given)
    by_place = defaultdict(list)
    for row in given:
        by_place[row.place].append((row.revision, row.implied))
    marks = {place: digest(sorted(own)) for place, own in by_place.items()}
    new: dict[tuple[Place, Drawn], dict[str, bool]] = defaultdict(dict)
    for row in given:
        if not _is_known(scope, row, reviewer, marks):
            random = from_queue or row.cells.get("drawn", "").lower() == "random"
            new[row.place, "random" if random else "sought"][row.revision] = bool(row.implied)
    with scope.project.transaction():
        for (place, drawn), labels in new.items():
            decision = Decision(place.response_id, reviewer, "label", labels, drawn)
            scope.project.reviews.add(replace(decision, value=marks[place], blind=blind))
        for response_id, note in _new_notes(scope, rows, reviewer).items():
            scope.project.reviews.add(Decision(response_id, reviewer, "note", value=note))
    scope.catch_up()
    stored = sum(map(len, new.values()))
    stale = sum(len(labels.keys() & scope.stale(place)) for (place, _), labels in new.items())
    return ImportedLabels(
        stored, len({place for place, _ in new}), len(given) - stored, empty, stale
    )


def _read(scope: Scope, path: Path) -> tuple[list[_Row], int]:
    """The rows that hold a label or a note, and how many hold no label."""
    table = read_table(path, holding="labels")
    columns = {name.strip().lower() for name in table.columns}
    if missing := [name for name in _NEEDED if name not in columns]:
        raise TellwhyError(
            f'{path.name} has no column "{missing[0]}". Start from `tellwhy labels export`.'
        )
    rows: dict[tuple[Place, str], _Row] = {}
    empty = 0
    for line in table.rows:
        cells = {
            name.strip().lower(): unescaped("" if cell is None else str(cell)).strip()
            for name, cell in line.cells.items()
        }
        try:
            if line.problem:
                raise TellwhyError(f"{line.problem}.")
            empty += not cells.get("human")
            if cells.get("human") or cells.get("note"):
                row = _Row(*_identify(scope, cells), _value(cells.get("human", "")), cells)
                first = rows.setdefault((row.place, row.revision), row)
                if first.implied is None:
                    rows[row.place, row.revision] = row
                elif row.implied is (not first.implied):
                    raise TellwhyError("an earlier row gives this label the other value.")
        except TellwhyError as error:
            raise TellwhyError(
                f"{path.name}, {line.place}: {error} Nothing was imported."
            ) from None
    return list(rows.values()), empty


def _value(cell: str) -> bool | None:
    if cell and cell.lower() not in _VALUES:
        raise TellwhyError(f'"human" is "{shorten(cell, 30)}". Write 1 or 0, or leave it empty.')
    return _VALUES.get(cell.lower())


def _identify(scope: Scope, cells: Mapping[str, str]) -> tuple[Place, str]:
    question, name = _question(scope, cells.get("question", "")), cells.get("concept", "")
    variant, sample = cells.get("variant") or ORIGINAL, cells.get("sample", "").removesuffix(".0")
    responses = scope.project.responses.ids(scope.run.id, question, variant)
    response = responses.get(int(sample)) if sample.isdecimal() and len(sample) < 10 else None
    if response is None:
        raise TellwhyError(f'question "{question}" has no sample "{shorten(sample, 30)}".')
    place = Place(question, variant, response)
    if key := cells.get("key"):
        keyed, revision_id, mark = [*key.split("/"), "", ""][:3]
        revision = scope.project.reviews.revision(revision_id)
        if keyed != response:
            raise TellwhyError(
                f'its "key" is not that of this sample in run "{scope.run.name}". The file may be '
                "another run's, or a column may have been sorted alone."
            )
        own = revision and revision.question_id == question
        if revision and own and (name_mark(name) == mark or name == revision.name):
            return place, revision_id
        raise TellwhyError(f'its "key" is not that of the concept "{shorten(name, 60)}".')
    named = [one for one in scope.concepts(question, variant) if one.name.strip() == name]
    if len(named) != 1:
        how = "several concepts" if named else "no concept"
        raise TellwhyError(f'question "{question}" has {how} named "{shorten(name, 60)}".')
    return place, named[0].revision_id


def _question(scope: Scope, cell: str) -> str:
    """A spreadsheet turns the id 007 into 7."""
    ids = scope.run.question_ids
    alike = [cell] if cell in ids else [i for i in ids if cell and i.lstrip("0") == cell]
    if len(alike) != 1:
        raise TellwhyError(f'run "{scope.run.name}" has no question "{shorten(cell, 60)}".')
    return alike[0]


def _is_known(scope: Scope, row: _Row, reviewer: str, marks: Mapping[Place, str]) -> bool:
    """What merely went out and came back, or came in before, must not reverse later work."""
    response, store = row.place.response_id, scope.project.reviews
    untouched = row.cells.get("key", "").split("/")[3:] == [str(int(bool(row.implied)))]
    return (
        scope.ledger[response].labels_by(reviewer).get(row.revision) == row.implied
        or (untouched and store.was_labelled(response, row.revision))
        or store.was_imported(response, reviewer, marks[row.place])
    )


def _head_of_queue(scope: Scope, rows: Sequence[_Row]) -> bool:
    """For a file that has lost its "drawn" column: whether it holds just what the queue drew."""
    groups: dict[Group, set[Place]] = defaultdict(set)
    for row in rows:
        groups[row.place.question_id, row.place.variant].add(row.place)
    for group, places in groups.items():
        line = [one for one in scope.shuffled(group) if one in places or not scope.is_labelled(one)]
        if set(line[: len(places)]) - places:
            return False
    return True


def _new_notes(scope: Scope, rows: Sequence[_Row], reviewer: str) -> dict[str, str]:
    written: dict[str, dict[str, None]] = defaultdict(dict)
    for row in rows:
        known = scope.ledger[row.place.response_id].notes
        note = row.cells.get("note", "")
        if note and note != " | ".join(f"{name}: {text}" for name, text in known.items()):
            written[row.place.response_id][note] = None
    notes = {response_id: " | ".join(own) for response_id, own in written.items()}
    return {
        key: note for key, note in notes.items() if scope.ledger[key].notes.get(reviewer) != note
    }
