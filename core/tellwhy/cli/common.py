"""Arguments and output that the commands share."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from tellwhy.formatting import printable

PATH = click.Path(path_type=Path)

project_argument = click.argument("path", metavar="PROJECT", type=PATH)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
run_option = click.option("--run", metavar="NAME", help="The run, if there are several.")
dataset_option = click.option(
    "--dataset", metavar="NAME", help="The dataset, if there are several."
)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2, allow_nan=False))


def say(text: str = "") -> None:
    click.echo(printable(text))


def note(text: str) -> None:
    click.echo(printable(text), err=True)


def print_section(title: str, lines: Sequence[str]) -> None:
    if lines:
        say("\n  ".join([f"\n{title}", *lines]))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(*map(printable, header), box=None)
    for row in rows:
        table.add_row(*map(printable, row))
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 200
    console.print(table)
