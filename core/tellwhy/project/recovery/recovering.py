"""Putting together what the file, its copy and its log of decisions still hold."""

import json
import sqlite3
from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from tellwhy.atomic_write import replacing, share_privacy
from tellwhy.errors import TellwhyError
from tellwhy.progress import Progress
from tellwhy.project.backups import log
from tellwhy.project.backups.folder import LOG, Folder, project_of
from tellwhy.project.backups.seal import is_intact
from tellwhy.project.backups.tables import (
    DATED,
    DECISIONS,
    HUMAN,
    LOGGED,
    OUTPUT,
    REMOVABLE,
    UNCHANGING,
    sizes_of,
)
from tellwhy.project.connection import explained
from tellwhy.project.project import Project, require_new
from tellwhy.project.records import LOST_TEXT
from tellwhy.project.recovery.draft import Draft
from tellwhy.project.recovery.salvage import Salvage, newer
from tellwhy.project.schema import FORMAT


@dataclass(frozen=True)
class Recovery:
    """Counts are of rows, by table. One that is `lost` is None where nothing tells how many were.

    `checked` says that every row is as an intact backup has it. `left_out` has the decisions that
    the new project lacks, in each folder of backups that is another file's. `notes` are about the
    backups, where they were not all that they should be.
    """

    path: Path
    recovered: dict[str, int]
    lost: dict[str, int | None]
    checked: bool
    left_out: dict[Path, Counter[str]]
    notes: list[str]

    @property
    def has_every_decision(self) -> bool:
        return not (self.left_out or self.lost.keys() & {*HUMAN})


def recover(source: Path, target: Path, progress: Progress) -> Recovery:
    """`source` is a project, even one that is gone, or a folder of backups or its log."""
    source = source.parent if source.name == LOG else source
    folder = Folder(source, source if source.is_dir() else None)
    if not (source.is_file() or folder.exists()):
        raise TellwhyError(f"There is no project at {source}, and there are no backups of one.")
    require_new(target)
    if (place := target.resolve()) == source.resolve() or project_of(place) != place:
        raise TellwhyError(
            f"The new project needs a place of its own. Name another than {target}, outside any "
            "folder of backups."
        )
    with replacing(target) as file, explained(target):
        share_privacy(source if source.is_file() else _any_backup(folder), file)
        with closing(sqlite3.connect(file, isolation_level=None)) as sql:
            sql.execute("PRAGMA journal_mode = MEMORY")  # a draft that fails is thrown away
            recovery = _Merger(source, folder, Draft(sql), progress).run(target)
    progress.activity("Backing up the new project")
    with Project(target) as project:
        project.require_sound()
        with suppress(TellwhyError):  # the disk may have room for no more
            project.back_up()
    return recovery


class _Merger:
    """Backups that are intact overrule the file, in which a changed byte may go unnoticed."""

    def __init__(self, source: Path, folder: Folder, draft: Draft, progress: Progress) -> None:
        self._source, self._folder, self._draft, self._progress = source, folder, draft, progress
        self._file = Salvage(source, draft.sql, progress)
        self._copy = Salvage(folder.copy, draft.sql, progress)
        self._copy_is_intact = is_intact(folder.copy)
        self._notes: list[str] = []

    def run(self, target: Path) -> Recovery:
        draft = self._draft
        self._progress.activity("Reading what is left of the project")
        for entry in self._file.entries():
            draft.put(entry, overrule=False)
        self._progress.activity("Reading its backups")
        logged = log.read(self._folder.log)
        if logged.end and logged.end.format > FORMAT:
            raise newer(self._folder.log)
        usable = self._are_its_own(logged)
        current = usable and self._merge_backups(logged)
        self._progress.activity("Checking the new project")
        draft.finish()
        recovered = {table: draft.count(table) for table in (*LOGGED, *OUTPUT)}
        if not any(recovered.values()):
            raise TellwhyError(
                f"Nothing of a project is left in {self._source}, or in backups beside it. If it "
                f"was moved or renamed, its folder {self._folder.path.name} has to go with it."
            )
        lost = self._lost_decisions(current) | self._lost_output(self._sizes() if usable else {})
        copied = all(
            last <= self._copy.last_rows.get(table, 0)
            for table, last in sizes_of(draft.sql).items()
        )
        checked = current and self._copy_is_intact and copied
        return Recovery(target, recovered, lost, checked, self._left_out(usable), self._notes)

    def _left_out(self, usable: bool) -> dict[Path, Counter[str]]:
        earlier = self._folder.earlier()
        others = earlier if usable else [*earlier, self._folder.path]
        left_out = {one: lacking for one in others if (lacking := self._lacking(one / LOG))}
        if earlier and earlier[-1] not in left_out:
            self._notes.append(
                f"Another file had this name before, and its backups are in {earlier[-1]}. "
                "Recover that folder to get what they hold."
            )
        return left_out

    def _lacking(self, path: Path) -> Counter[str]:
        same = "id = ? AND created_at = ?"
        return Counter(
            one.table
            for one in log.read(path).entries
            if one.table in DATED
            and not self._draft.count(one.table, same, one.rowid, one.values["created_at"])
        )

    def _are_its_own(self, logged: log.Contents) -> bool:
        if not self._folder.exists():
            self._notes.append(f"There are no backups in {self._folder.path}.")
            self._notes += [
                f"{one.name} has no project beside it. If this is that project under a new name, "
                f"rename the folder to {self._folder.path.name} and recover again."
                for one in self._folder.orphans()
            ]
            return False
        other = logged.end and self._file.project not in (None, logged.end.after.project)
        another = "id = ? AND created_at != ? AND created_at LIKE '____-__-__T%Z'"
        contradicted = (
            self._draft.count(one.table, another, one.rowid, stamp)
            for one in logged.entries
            if one.table in DATED and (stamp := one.values["created_at"])
        )
        if other or any(contradicted):
            self._notes.append(
                f"The backups in {self._folder.path} are of another project, or of a copy that "
                "was worked on apart, and were left out. That folder can be recovered by itself."
            )
            return False
        return True

    def _merge_backups(self, logged: log.Contents) -> bool:
        """Whether the log is known to have every decision."""
        draft = self._draft
        behind = logged.end is not None and self._is_behind(logged)
        current = logged.whole and not behind
        if current:
            for table in REMOVABLE:
                draft.clear(table)
        else:
            state = "is older than the project" if behind else "is damaged or missing"
            self._notes.append(f"The log of decisions in {self._folder.path} {state}.")
        if self._folder.copy.exists() and not self._copy_is_intact:
            self._notes.append(
                f"The copy in {self._folder.path} is damaged, and was used only to fill gaps."
            )
        for entry in self._copy.entries():
            if entry.table not in LOGGED:
                draft.put(entry, overrule=self._copy_is_intact and entry.table in UNCHANGING)
            elif not current and entry.table in self._file.broken:
                draft.put(entry, overrule=False)
        for entry in logged.entries:
            # Without all of the log, a row in it may have changed since, in a file that is whole.
            if current or entry.table in self._file.broken:
                draft.put(entry, overrule=not behind)
            elif entry.table not in REMOVABLE:
                draft.put(entry, overrule=False)
        return current

    def _is_behind(self, logged: log.Contents) -> bool:
        """As when the project was worked on elsewhere, and came back without its backups."""
        assert logged.end
        mark = logged.end.after
        last_ids = (int(latest.split()[0]) if latest else 0 for latest in mark.latest)
        return (self._file.count or 0) > mark.count or any(
            self._draft.count(table, "id > ?", last)
            for table, last in zip(DECISIONS, last_ids, strict=True)
        )

    def _sizes(self) -> dict[str, int]:
        try:
            noted = json.loads(self._folder.sizes.read_bytes())
            return {table: int(noted[table]) for table in OUTPUT}
        except (OSError, ValueError, KeyError, TypeError):
            return {}

    def _lost_decisions(self, current: bool) -> dict[str, int | None]:
        lost: dict[str, int | None] = {}
        for table in LOGGED:
            if table in self._file.broken and not current:
                lost[table] = None
            elif self._draft.dropped[table]:
                lost[table] = self._draft.dropped[table]
        return lost

    def _lost_output(self, sizes: dict[str, int]) -> dict[str, int | None]:
        lost = {table: self._missing(table, sizes.get(table)) for table in OUTPUT}
        if stand_ins := self._draft.count("prompts", "text = ?", LOST_TEXT):
            lost["prompts"] = None if lost["prompts"] is None else max(lost["prompts"], stand_ins)
        return {table: missing for table, missing in lost.items() if missing != 0}

    def _missing(self, table: str, last: int | None) -> int | None:
        """Rows are numbered as they come, up to `last`. The gaps among those that a whole table
        has were deleted, and those after it were lost."""
        whole = [one for one in (self._file, self._copy) if table not in one.broken]
        if last is None:
            return self._draft.dropped[table] if self._file in whole else None
        first = max((one.last_rows.get(table, 0) for one in whole), default=0)
        found = self._draft.count(table, "rowid > ? AND rowid <= ?", first, last)
        return max(last - first - found, self._draft.dropped[table])


def _any_backup(folder: Folder) -> Path:
    return folder.log if folder.log.exists() else folder.copy
