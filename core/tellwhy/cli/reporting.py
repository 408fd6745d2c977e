"""`report` and `export`."""

from pathlib import Path

import click

from tellwhy.cli.common import PATH, json_option, print_json, project_argument, say
from tellwhy.cli.running import run_watched
from tellwhy.formatting import count

_runs_option = click.option(
    "--run", "runs", metavar="NAME", multiple=True, help="Only this run. It can be repeated."
)


@click.command()
@project_argument
@click.option("-o", "--output", metavar="FILE.html", type=PATH, help="[default: PROJECT.html]")
@_runs_option
@click.option("--redact", is_flag=True, help="Leave out the text of questions and responses.")
@click.option("--title", metavar="TEXT", default="", help="[default: what was audited]")
@click.option("--author", metavar="NAME", default="", help="Who signs it.")
@click.option("--conclusion", metavar="TEXT", default="", help="Yours, for the first page.")
@json_option
def report(
    path: Path,
    output: Path | None,
    runs: tuple[str, ...],
    redact: bool,
    as_json: bool,
    **cover: str,
) -> None:
    """Write one HTML file: a first page for a manager, and all the rest as an appendix."""
    from tellwhy.operations.sharing import WriteReport

    output = output or path.with_suffix(".html")
    written = run_watched(WriteReport(path, output, runs, redact, **cover))
    print_json({"report": str(written)}) if as_json else say(f"Wrote {written}.")


@click.command()
@project_argument
@click.option("-o", "--output", metavar="FOLDER", type=PATH, help="[default: PROJECT-export]")
@click.option(
    "--format",
    "kind",
    type=click.Choice(["csv", "jsonl", "parquet"]),
    default="csv",
    show_default=True,
)
@click.option("--table", "tables", metavar="NAME", multiple=True, help="Only this table.")
@_runs_option
@click.option("--figures", is_flag=True, help="Also save the report's figures as PNG and SVG.")
@json_option
def export(
    path: Path,
    output: Path | None,
    kind: str,
    tables: tuple[str, ...],
    runs: tuple[str, ...],
    figures: bool,
    as_json: bool,
) -> None:
    """Write every table in tidy form, a file for each."""
    from tellwhy.operations.sharing import Export

    folder = output or path.parent / f"{path.stem}-export"
    files = run_watched(Export(path, folder, kind, tables, runs, figures))
    if as_json:
        print_json({"files": [*map(str, files)]})
    else:
        say(f"Wrote {count(len(files), 'file')} to {folder}.")
