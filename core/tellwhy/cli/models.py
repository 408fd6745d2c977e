"""`models`: those on this machine, and whether they fit in its memory."""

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
@json_option
def models(folders: tuple[Path, ...], as_json: bool) -> None:
    """List the models on this machine, and whether each fits in memory.

    Searches the Hugging Face cache, the usual places, the folders in TELLWHY_MODELS and each
    FOLDER.
    """
    from tellwhy.formatting import file_size
    from tellwhy.models.weights.inventory import CUT_SHORT, KINDS
    from tellwhy.models.weights.memory_needs import ALLOWANCE, VERDICTS
    from tellwhy.operations.upkeep import FindModels
    from tellwhy.report.as_json.upkeep import inventory_as_json

    inventory = run_quickly(FindModels(folders))
    if not inventory.complete:
        note(f"{CUT_SHORT} Name a folder nearer to them.")
    if as_json:
        print_json(inventory_as_json(inventory))
        return
    # The name comes last and is never cut to fit, since it is there to be copied.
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
        widths = [max(len(row[at]) for row in rows) for at in range(4)]
        for *cells, name in rows:
            say("  ".join([*map(str.ljust, cells, widths), name]))
        say(f"\n{inventory.machine}\n{ALLOWANCE}")
    else:
        say("No models were found. Name a folder to search: tellwhy models FOLDER")
    print_section("Left out", inventory.left_out)
