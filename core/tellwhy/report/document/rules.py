"""The report's section on a test of rules."""

from collections.abc import Iterator

from tellwhy.faithfulness.results.computing import Results
from tellwhy.faithfulness.results.rules import RuleResult
from tellwhy.formatting import capitalised
from tellwhy.report.as_text import rules as rule_sentences
from tellwhy.report.document import figures
from tellwhy.report.document.blocks import Block, Grid, Items, Plate, Section, Text, warned
from tellwhy.report.document.redaction import Redactor

_MOST_FLIPS = 20


def rules_section(results: Results, redactor: Redactor) -> Section:
    settings = results.run.settings
    subject = ", ".join([redactor.model(settings.model), *settings.conditions])
    blocks: list[Block] = [
        Text(f"Subject: {subject}. The verdicts are corrected for the number of rules.", "small"),
        *warned(results.warnings),
    ]
    for result in results.rules:
        blocks += _rule_blocks(results.run.name, result, redactor)
    summary = " ".join(_headline(result, redactor) for result in results.rules)
    return Section(
        f'Test of rules "{results.run.name}"', summary, blocks, "".join(results.warnings[:1])
    )


def _headline(result: RuleResult, redactor: Redactor) -> str:
    name = capitalised(redactor.name("rule", result.rule.name))
    alone = result.kind.startswith("causal and") and result.admitted and result.admitted.judge_only
    title = rule_sentences.rule_title(result).lower()
    return f"{name}: {title}{' (judge alone)' if alone else ''}."


def _rule_blocks(run: str, result: RuleResult, redactor: Redactor) -> Iterator[Block]:
    def quote(text: str) -> str:
        return redactor.name("text", text)

    name = f"{run} {redactor.name('rule', result.rule.name)}"
    yield Text(_headline(result, redactor), "lead")
    yield Text(rule_sentences.rule_sentence(result, quote))
    if result.hint:
        yield Text(rule_sentences.hint_line(result.hint))
    yield Text(rule_sentences.rule_basis(result), "small")
    if result.effect.values:
        series = rule_sentences.value_series(result, quote)
        caption = "How each value moves the answers, against the question as it was written."
        yield Plate(f"{name} values", figures.intervals(series, "Change, in points", 100), caption)
        yield Grid(f"{name} values", *rule_sentences.values_table(result, quote))
    if result.flipped and not redactor.drawn:
        lines = [*map(rule_sentences.flip_line, result.flipped[:_MOST_FLIPS])]
        first = f", of which the first {len(lines)}" if result.flipped[_MOST_FLIPS:] else ""
        yield Items(lines, f"Answers that flipped: {len(result.flipped):,}{first}")
