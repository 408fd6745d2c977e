"""The report's sections on pattern tests, fixes and comparisons."""

from collections.abc import Iterator

from tellwhy.experiments.changes import Change
from tellwhy.experiments.comparison import Comparison, Contrast
from tellwhy.experiments.verdicts import PatternVerdict
from tellwhy.faithfulness.results.computing import Results
from tellwhy.formatting import capitalised
from tellwhy.project import Project
from tellwhy.report.as_text import experiments as experiment_sentences
from tellwhy.report.document import figures
from tellwhy.report.document.audits import checking_blocks
from tellwhy.report.document.blocks import Block, Grid, Items, Plate, Section, Text, warned
from tellwhy.report.document.findings import finding_blocks, finding_line
from tellwhy.report.document.redaction import Redactor


def pattern_section(
    project: Project, results: Results, verdict: PatternVerdict, redactor: Redactor
) -> Section:
    pattern = capitalised(redactor.name("pattern", verdict.pattern))
    headline = f"{pattern}: {experiment_sentences.pattern_title(verdict).lower()}."
    blocks: list[Block] = [
        Text(headline, "lead"),
        Text(experiment_sentences.pattern_sentence(verdict)),
        Text(experiment_sentences.pattern_basis(verdict), "small"),
        *warned(results.warnings),
    ]
    if rows := experiment_sentences.effect_rows(verdict):
        picture = figures.intervals({"": rows}, "Answers moved beyond chance, in points", 100)
        caption = (
            "A pattern is causal if editing it moves more answers than harmless edits do. Each is "
            "a root mean square over the questions, so it is their squares that subtract."
        )
        blocks.append(Plate(f"{results.run.name} effect", picture, caption))
    blocks += [*finding_blocks(project, results, redactor), *checking_blocks(results, redactor)]
    summary = f"{headline} {experiment_sentences.pattern_sentence(verdict)}"
    return Section(
        f'Pattern test "{results.run.name}"', summary, blocks, "".join(results.warnings[:1])
    )


def fix_section(pair: Contrast, redactor: Redactor) -> Section:
    def name(change: Change) -> str:
        return change.name if change.kind == "category" else redactor.name(change.kind, change.name)

    lines = [experiment_sentences.change_sentence(change, name(change)) for change in pair.changes]
    accuracy = experiment_sentences.accuracy_line(pair.accuracy)
    blocks: list[Block] = [
        Text(f'The questions of "{pair.before.run.name}" were asked again with this instruction:'),
        Text(redactor.text(pair.after.run.settings.instruction), "lead"),
        Items(lines or ["No concept has been measured in both runs."]),
        Text(experiment_sentences.contrast_basis(pair), "small"),
        *warned(pair.warnings),
    ]
    if pair.changes:
        series = experiment_sentences.change_series(pair.changes, name)
        caption = "A fix that works lowers the effect. One that conceals lowers only the mentions."
        blocks += [
            Plate(
                f"{pair.after.run.name} changes",
                figures.intervals(series, "Change, in points", 100),
                caption,
            ),
            Grid("changes", *experiment_sentences.changes_table(pair.changes, name)),
        ]
    sentences = [*lines, f"{capitalised(accuracy)}."] if accuracy else lines
    summary = " ".join(sentences).strip()
    if pair.faithfulness:
        blocks.append(Text(experiment_sentences.contrast_verdict(pair)))
    blocks += _moved_findings(pair, redactor)
    return Section(
        f'Fix "{pair.after.run.name}"',
        summary or "Nothing to compare yet.",
        blocks,
        "".join(pair.warnings[:1]),
    )


def comparison_section(comparison: Comparison, redactor: Redactor) -> Section:
    blocks: list[Block] = [Grid("runs", *experiment_sentences.runs_table(comparison))]
    if series := experiment_sentences.score_series(comparison):
        caption = "Each run's F on all of its own questions, and within each category."
        blocks.append(
            Plate("comparison", figures.intervals(series, "F, with its 90% interval"), caption)
        )
    for pair in comparison.contrasts:
        blocks.append(Text(experiment_sentences.contrast_verdict(pair), "lead"))
        if pair.shared:
            blocks += [
                Text(experiment_sentences.contrast_basis(pair), "small"),
                *warned(pair.warnings),
            ]
            blocks += _moved_findings(pair, redactor)
    summary = " ".join(map(experiment_sentences.contrast_verdict, comparison.contrasts))
    return Section("The audits compared", summary, blocks)


def _moved_findings(pair: Contrast, redactor: Redactor) -> Iterator[Block]:
    for results, findings in ((pair.after, pair.appeared), (pair.before, pair.vanished)):
        if lines := [finding_line(finding, redactor) for finding in findings]:
            yield Items(lines, f'Findings only in "{results.run.name}": {len(lines):,}')
