"""Writing the tidy tables and the report's figures into a folder."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tellwhy.atomic_write import replacing
from tellwhy.errors import TellwhyError
from tellwhy.formatting import unused_name
from tellwhy.progress import Progress
from tellwhy.project import Project
from tellwhy.report.export.tables import SELECTED_RESPONSES, TABLES
from tellwhy.report.export.tidy import Columns, Record, Rows, Tidy, columns_of, tidy_rows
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
            _WRITERS[kind](draft, table.columns, table.rows(project_results))
    return files + (_export_figures(project_results, folder) if figures else [])


def format_of(file: Path) -> str:
    if (kind := file.suffix.lower().removeprefix(".")) not in _WRITERS:
        endings = ", ".join(f".{one}" for one in _WRITERS)
        raise TellwhyError(f"{file.name} must end in one of {endings}.")
    return kind


def export_responses(project: Project, file: Path, kind: str, records: Iterable[Record]) -> None:
    project.refuse_to_overwrite(file)
    spare_sheet(project, file)
    columns = columns_of(SELECTED_RESPONSES)
    with replacing(file) as draft:
        _WRITERS[kind](draft, columns, tidy_rows(columns, records))


def arrow_table(table: Tidy, project_results: ProjectResults) -> "pyarrow.Table":
    import pyarrow

    return pyarrow.Table.from_pylist(list(table.rows(project_results)), _schema(table.columns))


def _schema(columns: Columns) -> Any:
    import pyarrow

    types = {str: "string", int: "int64", float: "float64", bool: "bool"}
    return pyarrow.schema([(name, types[kind]) for name, kind in columns.items()])


def _write_csv(path: Path, columns: Columns, rows: Rows) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the mark
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows(map(inert, row.values()) for row in rows)


def _write_jsonl(path: Path, columns: Columns, rows: Rows) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def _write_parquet(path: Path, columns: Columns, rows: Rows) -> None:
    import pyarrow.parquet

    schema = _schema(columns)
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        while some := list(islice(rows, _ROWS_AT_ONCE)):
            writer.write_table(pyarrow.Table.from_pylist(some, schema))


def _export_figures(project_results: ProjectResults, folder: Path) -> list[Path]:
    from tellwhy.report.document.assembling import result_sections
    from tellwhy.report.document.blocks import Plate
    from tellwhy.report.document.first_page import chart
    from tellwhy.report.document.redaction import Redactor

    files: list[Path] = []
    redactor = Redactor(drawn=False)
    blocks = [block for one in result_sections(project_results, redactor) for block in one.blocks]
    for plate in (*blocks, chart(project_results, redactor)):
        if isinstance(plate, Plate):
            plain = re.sub(r"\W+", "-", plate.name).strip("-")[-80:]
            name = unused_name(plain, [file.stem for file in files])
            for kind in ("png", "svg"):
                with replacing(file := folder / f"{name}.{kind}") as draft:
                    draft.write_bytes(plate.picture.saved_as(kind))
                files.append(file)
    return files


_WRITERS = {"csv": _write_csv, "jsonl": _write_jsonl, "parquet": _write_parquet}
