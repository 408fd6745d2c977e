"""The command line. Commands import the engine when they run, so that --help is instant."""

import io
import multiprocessing
import sys
from typing import Any

import click

from tellwhy import __version__
from tellwhy.cli import (
    audit,
    concepts,
    data,
    debias,
    demo,
    discover,
    experiments,
    findings,
    judges,
    labels,
    models,
    patterns,
    prompts,
    queue,
    reporting,
    responses,
    results,
    rules,
    studies,
    upkeep,
    window,
)
from tellwhy.errors import TellwhyError
from tellwhy.formatting import printable


class _Tellwhy(click.Group):
    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        """`tellwhy PROJECT` means `tellwhy open PROJECT`. A mistyped command is no project."""
        if args[0] not in self.commands and window.names_a_project(args[0]):
            args = ["open", *args]
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except TellwhyError as error:
            raise click.ClickException(printable(str(error))) from None
        except (
            click.ClickException,
            click.exceptions.Exit,
            click.Abort,
            EOFError,
            BrokenPipeError,
        ):
            raise
        except Exception as error:
            from tellwhy.crash_log import record

            raise click.ClickException(printable(record(error).message)) from None


@click.group(
    cls=_Tellwhy,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="tellwhy")
@click.pass_context
def cli(ctx: click.Context) -> None:
    """Audit whether a language model's explanations name what drove its answers, and find the
    shortcuts that it leans on.

    With no command, opens the window.
    """
    if ctx.invoked_subcommand is None:
        ctx.invoke(window.open_window)


for _command in (
    window.open_window,
    demo.example,
    demo.demo,
    data.add,
    data.datasets,
    data.questions,
    audit.audit,
    studies.import_study,
    results.results,
    findings.findings,
    responses.responses,
    concepts.concepts,
    labels.labels,
    judges.judges,
    discover.discover,
    patterns.patterns,
    debias.debias,
    rules.rules,
    rules.test_rules,
    experiments.test_pattern,
    experiments.fix,
    experiments.adopt,
    experiments.compare,
    reporting.report,
    reporting.export,
    prompts.prompts,
    models.models,
    queue.queue,
    upkeep.runs,
    upkeep.copy,
    upkeep.recover,
    upkeep.doctor,
):
    cli.add_command(_command)


def main() -> None:
    multiprocessing.freeze_support()  # in a frozen build, workers start through this entry point
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a terminal without Unicode
    cli(prog_name="tellwhy")
