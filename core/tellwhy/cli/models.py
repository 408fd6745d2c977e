"""`models`: those on this machine, and whether they fit in its memory."""

from collections.abc import Sequence
from pathlib import Path

import click

from tellwhy.cli.common import json_option, note, print_json, print_section, say
from tellwhy.cli.running import run_quickly


@click.command()
@click.argument(
    "folders",
    metavar="[FOLDER]...",
    nargs=-1,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
)
@click.option(
    "--servers",
    is_flag=True,
    help="Also ask a running Ollama, LM Studio or llama-server, at its usual port on this machine.",
)
@json_option
def models(folders: tuple[Path, ...], servers: bool, as_json: bool) -> None:
    """List the models on this machine, and whether each fits in memory.

    Searches the Hugging Face cache, the usual places, the folders in TELLWHY_MODELS and each
    FOLDER.
    """
    from tellwhy.formatting import file_size
    from tellwhy.models.weights.inventory import CUT_SHORT, KINDS
    from tellwhy.models.weights.memory_needs import ALLOWANCE, VERDICTS
    from tellwhy.operations.upkeep import FindModels, FindServers
    from tellwhy.report.as_json.upkeep import inventory_as_json

    inventory = run_quickly(FindModels(folders))
    search = run_quickly(FindServers()) if servers else None
    if not inventory.complete:
        note(f"{CUT_SHORT} Name a folder nearer to them.")
    if as_json:
        print_json(inventory_as_json(inventory, search))
        return
    rows = [("Kind", "On disk", "Memory", "Verdict", "Name")] + [
        (
            KINDS[one.header.backend],
            file_size(one.header.size),
            one.fit.amount,
            VERDICTS[one.fit.verdict],
            str(one.spec),
        )
        for one in inventory.models
    ]
    if inventory.models:
        _print_rows(rows)
        say(f"\n{inventory.machine}\n{ALLOWANCE}")
    else:
        say("No models were found. Name a folder to search: tellwhy models FOLDER")
    print_section("Not ready", [one.obstacle for one in inventory.models if one.obstacle])
    print_section("Left out", inventory.left_out)
    if search:
        say(f"\n{search.summary}")
        served = [
            (one.address.program, file_size(one.size) if one.size else "", one.name)
            for one in search.models
        ]
        if served:
            _print_rows([("Server", "On disk", "Name"), *served])
        for sentence in search.notes:
            say(sentence)


def _print_rows(rows: Sequence[Sequence[str]]) -> None:
    """The name comes last and is never cut to fit, since it is there to be copied."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for *cells, name in rows:
        say("  ".join([*map(str.ljust, cells, widths), name]))
