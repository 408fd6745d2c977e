"""The report's sections on discoveries and debiasing tests."""

from collections.abc import Iterable, Iterator, Mapping

from tellwhy.bias.debiasing.conditions import CONDITIONS
from tellwhy.bias.debiasing.evaluation import Evaluation
from tellwhy.bias.discovery.map import BiasMap
from tellwhy.bias.task_types import UNKNOWN
from tellwhy.formatting import count, shorten
from tellwhy.models.spec import short_name
from tellwhy.project import Project
from tellwhy.report.as_text import biases as bias_sentences
from tellwhy.report.as_text import shortcuts as shortcut_sentences
from tellwhy.report.as_text.audits import p_value
from tellwhy.report.document import figures
from tellwhy.report.document.blocks import Block, Grid, Items, Plate, Section, Text, warned
from tellwhy.report.document.redaction import Redactor

_IMPERSONAL = ("answer", "length", "overlap", "negation", "hedge")
"""The kinds of feature whose words are all our own."""


def discovery_section(project: Project, found: BiasMap, redactor: Redactor) -> Section:
    run, verdict = found.run, bias_sentences.discovery_verdict(found)
    names = [redactor.name("cluster", f"{one.name}") for one in found.clusters]
    blocks: list[Block] = [
        Text(verdict, "lead"),
        Text(shortcut_sentences.predictability_line(found.shortcuts)),
        Text(bias_sentences.discovery_basis(found), "small"),
        *warned(_unquoting(found.advice, found.health.failed, redactor)),
        *_shortcuts(found, redactor),
    ]
    if len(found.layout.pairs):
        caption = (
            "Each point is a pair of questions that look alike to the model and got the same "
            "answer, once rightly and once wrongly. A cluster may be one shortcut."
        )
        blocks.append(Plate(f"{run.name} map", figures.pair_map(found, names), caption))
    if found.clusters:
        rows = [
            [
                name,
                f"{len(one.rows):,}",
                bias_sentences.cluster_test(one),
                redactor.text(one.description),
            ]
            for name, one in zip(names, found.clusters, strict=True)
        ]
        blocks.append(Grid("clusters", ["Cluster", "Pairs", "Test", "What sets it apart"], rows))
    blocks += [
        Text("Patterns", "heading"),
        Items([*_patterns(project, found, redactor)] or ["None."]),
    ]
    summary = f"{short_name(run.settings.model)} on {run.settings.dataset}: {verdict}"
    if found.shortcuts.found and not redactor.drawn:
        summary += f" The strongest: {found.shortcuts.found[0].text}"
    return Section(f'Bias discovery "{run.name}"', summary, blocks)


def debiasing_section(evaluation: Evaluation, redactor: Redactor) -> Section:
    verdict, outcomes = " ".join(bias_sentences.debias_verdict(evaluation)), evaluation.outcomes
    warnings = [
        *_unquoting(bias_sentences.debias_warnings(evaluation), evaluation.failed, redactor)
    ]
    blocks: list[Block] = [
        Text(verdict, "lead"),
        Text(bias_sentences.debias_basis(evaluation), "small"),
        *warned(warnings),
    ]
    if changes := {
        CONDITIONS[n].title: o.difference.change for n, o in outcomes.items() if o.difference
    }:
        caption = (
            "CAL prompts name the discovered patterns, or show examples that they mislead. "
            "The placebo says the same of things that cannot matter."
        )
        picture = figures.intervals({"": changes}, "Change in accuracy, in points", 100)
        blocks.append(
            Plate(f"{evaluation.run.name} {evaluation.test.name} accuracy", picture, caption)
        )
    if outcomes:
        blocks.append(Grid("prompts", *bias_sentences.overview(evaluation)))
    if outcomes and not redactor.drawn:  # the subgroups are named after the dataset's own fields
        blocks.append(
            Grid("subgroups", *bias_sentences.details(evaluation), "Subgroups and scores")
        )
    return Section(
        f'Debiasing test "{evaluation.test.name}"', verdict, blocks, "".join(warnings[:1])
    )


def _shortcuts(found: BiasMap, redactor: Redactor) -> Iterator[Block]:
    """A shortcut's sentence quotes words and fields of the questions, and so may its details."""
    for number, shortcut in enumerate(found.shortcuts.found, 1):
        title, lines = f"Shortcut {number}", [shortcut_sentences.rates(shortcut)]
        if redactor.drawn:
            quotes_an_option = "“" in shortcut.where.replace(UNKNOWN, "")
            if all(one.kind in _IMPERSONAL for one in shortcut.features) and not quotes_an_option:
                title += f": it errs more where {shortcut.where}"
            lines.append(f"Corrected {p_value(shortcut.p)}.")
        else:
            title += f": {shortcut.text}"
            lines += shortcut_sentences.details(shortcut)
            lines.append(shortcut_sentences.basis(shortcut, found.shortcuts.tried))
        yield Text(title, "heading")
        yield Items(lines)


def _patterns(project: Project, found: BiasMap, redactor: Redactor) -> Iterator[str]:
    for pattern in project.patterns.of(found.run.id):
        if not pattern.retired:
            facts = [
                "in the prompt" if pattern.enabled else "disabled",
                redactor.text(
                    shortcut_sentences.pattern_outcome(pattern, found.shortcuts),
                    "passed its test" if found.shortcuts.passed(pattern) else "has passed no test",
                ),
                count(len(pattern.pairs), "pair"),
            ]
            if not redactor.drawn:
                facts.append(pattern.credit)
            line = f"{redactor.name('pattern', pattern.text)} ({', '.join(facts)})."
            if pattern.pairs and not redactor.drawn:
                right, wrong = (
                    shorten(q.text, 160) for q in project.questions.get(pattern.pairs[0])
                )
                line += f" For example, right on “{right}” and wrong on “{wrong}”"
            yield line


def _unquoting(
    lines: Iterable[str], failed: Mapping[str, str], redactor: Redactor
) -> Iterator[str]:
    """A server's error can repeat the prompt."""
    for line in lines:
        for reason in set(failed.values()) if redactor.drawn else ():
            line = line.replace(reason, "")
        yield line
