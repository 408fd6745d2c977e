"""`responses`."""

from pathlib import Path
from typing import Any

import click

from tellwhy.cli.common import PATH, json_option, print_json, project_argument, say
from tellwhy.cli.running import run_quickly
from tellwhy.formatting import count
from tellwhy.settings.responses import ANSWERS, LABELS, VARIANTS, ResponseFilters

SHOWN = 10


@click.command()
@project_argument
@click.option("--run", metavar="NAME", help="Only this run.  [default: all]")
@click.option(
    "--search", metavar="TEXT", help="Found in the response or its thinking, in any case."
)
@click.option("--question", metavar="ID", help="Only this question.")
@click.option("--concept", metavar="NAME", help="Its counterfactuals, and their originals.")
@click.option("--category", metavar="NAME", help="The same for all of a category's concepts.")
@click.option("--variant", metavar="KIND", help=f"An id, or one of {', '.join(VARIANTS)}.")
@click.option(
    "--answer", metavar="ANSWER", help=f"A letter, a choice's text, or one of {', '.join(ANSWERS)}."
)
@click.option("--label", type=click.Choice(list(LABELS)), help="Of the concept, or of any.")
@click.option(
    "--limit", type=click.IntRange(0), help=f"At most so many.  [default: {SHOWN} as text, or all]"
)
@click.option("--prompt", is_flag=True, help="Show each one's exact prompt.")
@click.option("-o", "--output", metavar="FILE", type=PATH, help="Write a .csv, .jsonl or .parquet.")
@json_option
def responses(
    path: Path, limit: int | None, prompt: bool, output: Path | None, as_json: bool, **given: Any
) -> None:
    """Search and filter the subject's responses."""
    from tellwhy.operations.responses import ListResponses

    filters = ResponseFilters(**{name: value or "" for name, value in given.items()})
    most = SHOWN if limit is None and not (as_json or output) else limit
    listed = run_quickly(ListResponses(path, filters, most, output))
    if output and as_json:
        print_json({"file": str(output), "responses": listed.total})
    elif output:
        say(f"Wrote {count(listed.total, 'response')} to {output}.")
    elif as_json:
        print_json(listed.responses)
    else:
        for one in listed.responses:
            _print_response(one, prompt)
        more = " --limit shows more." if len(listed.responses) < listed.total else ""
        say(f"Shown: {len(listed.responses):,} of {count(listed.total, 'response')}.{more}")


def _print_response(one: dict[str, Any], prompt: bool) -> None:
    variant = f"{one['kind']} “{one['concept']}”" if one["concept"] else one["kind"]
    answer = "refused" if one["refused"] else f"answer: {one['answer'] or 'none'}"
    say(
        f"{one['run']} · question {one['question']} · {variant} · sample {one['sample']} · {answer}"
    )
    reasons = [label["concept"] for label in one["labels"] if label["implied"]]
    for caption, text in (
        ("Prompt", prompt and one["prompt"]),
        ("Thinking", one["thinking"]),
        ("Response", one["text"].strip()),
        ("Given as reasons", one["labels"] and ("; ".join(reasons) or "none")),
    ):
        if text:
            say(f"  {caption}: {text}".replace("\n", "\n    "))
    say()
