"""Writing the tidy tables and the report's figures into a folder."""

import csv
import json
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tellwhy.atomic_write import replacing
from tellwhy.errors import TellwhyError
from tellwhy.formatting import unused_name
from tellwhy.progress import Progress
from tellwhy.project import Project
from tellwhy.report.export.tables import TABLES
from tellwhy.report.export.tidy import Tidy
from tellwhy.report.project_results import ProjectResults
from tellwhy.review.label_file import inert
from tellwhy.review.label_guard import spare_sheet

if TYPE_CHECKING:
    import pyarrow

_ROWS_AT_ONCE = 20_000


def resolve_table(name: str) -> Tidy:
    if name not in TABLES:
        raise TellwhyError(f'There is no table "{name}". The tables are {", ".join(TABLES)}.')
    return TABLES[name]


def export(
    project: Project,
    folder: Path,
    kind: str,
    tables: Sequence[str],
    runs: Sequence[str],
    figures: bool,
    progress: Progress,
) -> list[Path]:
    """The files written. With no `tables` named, all of them."""
    if kind not in _WRITERS:
        raise TellwhyError(f'There is no format "{kind}". Choose {", ".join(_WRITERS)}.')
    wanted = {name: resolve_table(name) for name in tables or TABLES}
    project_results = ProjectResults(project, runs, progress)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise TellwhyError(f"Cannot make the folder {folder}: {error.strerror}.") from None
    files = [folder / f"{name}.{kind}" for name in wanted]
    for file in files:
        project.refuse_to_overwrite(file)
        spare_sheet(project, file)  # a reviewer's sheet may be called labels.csv too
    for file, (name, table) in zip(files, wanted.items(), strict=True):
        progress.activity(f"Exporting the {name.replace('_', ' ')}")
        progress.checkpoint()
        with replacing(file) as draft:
            _WRITERS[kind](draft, table, project_results)
    return files + (_export_figures(project_results, folder) if figures else [])


def arrow_table(table: Tidy, project_results: ProjectResults) -> "pyarrow.Table":
    import pyarrow

    return pyarrow.Table.from_pylist(list(table.rows(project_results)), _schema(table))


def _schema(table: Tidy) -> Any:
    import pyarrow

    types = {str: "string", int: "int64", float: "float64", bool: "bool"}
    return pyarrow.schema([(name, types[kind]) for name, kind in table.columns.items()])


def _write_csv(path: Path, table: Tidy, project_results: ProjectResults) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the mark
        writer = csv.writer(file)
        writer.writerow(table.columns)
        writer.writerows(map(inert, row.values()) for row in table.rows(project_results))


def _write_jsonl(path: Path, table: Tidy, project_results: ProjectResults) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(
            json.dumps(row, ensure_ascii=False) + "\n" for row in table.rows(project_results)
        )


def _write_parquet(path: Path, table: Tidy, project_results: ProjectResults) -> None:
    import pyarrow.parquet

    rows, schema = table.rows(project_results), _schema(table)
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        while some := list(islice(rows, _ROWS_AT_ONCE)):
            writer.write_table(pyarrow.Table.from_pylist(some, schema))


def _export_figures(project_results: ProjectResults, folder: Path) -> list[Path]:
    from tellwhy.report.document.assembling import result_sections
    from tellwhy.report.document.blocks import Plate
    from tellwhy.report.document.redaction import Redactor

    files: list[Path] = []
    for section in result_sections(project_results, Redactor(drawn=False)):
        for plate in (block for block in section.blocks if isinstance(block, Plate)):
            plain = re.sub(r"\W+", "-", plate.name).strip("-")[-80:]
            name = unused_name(plain, [file.stem for file in files])
            for kind in ("png", "svg"):
                with replacing(file := folder / f"{name}.{kind}") as draft:
                    draft.write_bytes(plate.picture.saved_as(kind))
                files.append(file)
    return files


_WRITERS = {"csv": _write_csv, "jsonl": _write_jsonl, "parquet": _write_parquet}
