"""`rules` and `test-rules`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tellwhy.cli.common import (
    PATH,
    dataset_option,
    json_option,
    print_json,
    print_section,
    print_table,
    project_argument,
    say,
)
from tellwhy.cli.queue import enqueue, queue_option
from tellwhy.cli.running import run_quickly, run_watched
from tellwhy.cli.settings import setting_options
from tellwhy.formatting import shorten
from tellwhy.settings.audits import RunSettings
from tellwhy.settings.rules import RULE_QUESTIONS, RULE_SAMPLES, RULES_SETTINGS

if TYPE_CHECKING:
    from tellwhy.operations.outcomes import Results
    from tellwhy.operations.rules import ListedRule

_EDITS_SHOWN, _FLIPS_SHOWN = 12, 3
_HELPS = dict.fromkeys(RULES_SETTINGS, "As for audit.") | {
    "dataset": "The dataset, if there are several.",
    "model": "The subject.",
    "judge": "Reads the explanations.  [default: words]",
    "questions": f"How many to test on.  [default: {RULE_QUESTIONS}]",
    "samples": "Explanations where a rule acts, and in the reason-first order answers per variant "
    "too.  [default: {answer-first}, or reason first {reason-first}]".format_map(RULE_SAMPLES),
    "order": "[default: answer-first, or reason-first with --thinking or a server]",
    "thinking": "Let a reasoning model think, and judge its thinking apart.",
}


@click.command()
@click.argument("path", metavar="[PROJECT]", type=PATH, required=False)
@click.argument("rule", required=False)
@dataset_option
@click.option("--add", metavar="FILE", type=PATH, help="Keep this rule in the project.")
@click.option("--delete", metavar="NAME", help="Take one of the project's rules out.")
@click.option("--author", metavar="NAME", help="Who edits.  [default: your login]")
@json_option
def rules(path: Path | None, rule: str | None, as_json: bool, **request: Any) -> None:
    """List the built-in rules and the project's, or preview the edits of one.

    RULE is a rule's name, or a TOML file.
    """
    from tellwhy.operations.rules import ListRules
    from tellwhy.report.as_text.rules import definition

    listed = run_quickly(ListRules(path, rule, **request))
    if as_json:
        print_json([one.as_json() for one in listed])
    elif rule is not None:
        _print_edits(listed[0])
    else:
        rows = [[one.rule.name, _touched(one), definition(one.rule)] for one in listed]
        print_table(["Rule", "Questions", "What it does"], rows)


@click.command("test-rules")
@project_argument
@click.argument("named", metavar="RULE...", nargs=-1, required=True)
@click.option("--run", metavar="NAME", help="The test's name.")
@setting_options(RunSettings, only=_HELPS)
@click.option("--forecast", is_flag=True, help="Only say what it would cost, and could see.")
@queue_option
@json_option
def test_rules(
    path: Path,
    named: tuple[str, ...],
    run: str | None,
    forecast: bool,
    queue: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Test whether each rule's edits move the answers, and whether the explanations say so.

    RULE is a name from `tellwhy rules`, or a TOML file. The same command again resumes.
    """
    from tellwhy.operations.rules import ForecastRules, TestRules
    from tellwhy.report.as_json.rules import rules_test_as_json

    if forecast and queue:
        raise click.UsageError("Give --forecast or --queue, not both.")
    test = TestRules(path, named, run, settings)
    if queue:
        enqueue(test, as_json)
    elif forecast:
        expected = run_watched(ForecastRules(test, timed=True))
        if as_json:
            print_json(expected.as_json())
        else:
            say("\n".join(filter(None, [expected.cost, expected.reach, *expected.cautions()])))
    else:
        outcome = run_watched(test)
        results = run_watched(outcome.analysis)
        if as_json:
            print_json(rules_test_as_json(results) | outcome.work_as_json())
        else:
            print_rules_test(results)


def print_rules_test(results: "Results") -> None:
    from tellwhy.report.as_text import rules as rule_sentences
    from tellwhy.report.as_text.audits import failure_lines

    print_section("Left out", failure_lines(results.account.failed[:10]))
    for result in results.rules:
        title, *lines = rule_sentences.rule_lines(result)
        print_section(
            title, [*lines, *map(rule_sentences.flip_line, result.flipped[:_FLIPS_SHOWN])]
        )
        if result.effect.values:
            print_table(*rule_sentences.values_table(result))
    settings = results.run.settings
    say(f'\nTest "{results.run.name}": ' + ", ".join([settings.model, *settings.conditions]))
    say("Changes are in points, with 90% intervals. Verdicts are corrected for their number.")
    for warning in results.warnings:
        say(f"Note: {warning}")


def _touched(listed: "ListedRule") -> str:
    preview = listed.preview
    return f"{preview.questions:,} of {preview.asked:,}" if preview else "–"


def _print_edits(listed: "ListedRule") -> None:
    from tellwhy.report.as_text.rules import definition, edit_in_brief, touches

    say(f"{listed.rule.name}: {definition(listed.rule)}.")
    if not (preview := listed.preview):
        return
    for question, edit in preview.edits[:_EDITS_SHOWN]:
        why = f" (left out: {edit.rejection})" if edit.rejection else ""
        lines = edit_in_brief(question, edit.edited)
        print_section(f"[{question.id}] {shorten(edit.value, 60)}{why}", lines)
    say(f"\n{touches(preview)}")
    if preview.edits[_EDITS_SHOWN:]:
        say(f"These are its first {_EDITS_SHOWN} edits. --json and the window show the rest.")
