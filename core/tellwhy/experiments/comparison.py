"""Runs side by side. Each is set against the first, on the questions that the two share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from tellwhy.errors import TellwhyError
from tellwhy.experiments.changes import Change, Paired, changes_between, paired_accuracy
from tellwhy.experiments.measures import measure, question_key
from tellwhy.faithfulness.results.computing import QuestionResult, Results, compute_results
from tellwhy.faithfulness.results.findings import Finding
from tellwhy.formatting import count
from tellwhy.progress import Progress
from tellwhy.project import Project
from tellwhy.project.records import Run
from tellwhy.settings.audits import KNOWN_OF_A_STUDY, RunSettings


@dataclass(frozen=True)
class Contrast:
    """`faithfulness` pairs each question's own correlation of CE and EE, on `scored` questions.

    `changes` are given where both runs have the same subject under another prompt.
    """

    before: Results
    after: Results
    differs_in: list[str]
    shared: int
    scored: int
    faithfulness: Paired | None
    accuracy: Paired | None
    changes: list[Change]
    appeared: list[Finding]
    vanished: list[Finding]
    kept: int

    @property
    def warnings(self) -> list[str]:
        return list(_warnings(self))


@dataclass(frozen=True)
class Comparison:
    results: list[Results]
    contrasts: list[Contrast]


def compare_runs(project: Project, names: Sequence[str], progress: Progress) -> Comparison:
    """With no names, all of the project's runs."""
    runs = [*map(project.runs.resolve, dict.fromkeys(names))] if names else project.runs.all()
    if len(runs) < 2:
        raise TellwhyError("A comparison needs two runs or more. `tellwhy runs` lists them.")
    return compare([compute_results(project, run, progress) for run in runs])


def compare(results: Sequence[Results]) -> Comparison:
    return Comparison(list(results), [contrast(results[0], other) for other in results[1:]])


def contrast(before: Results, after: Results) -> Contrast:
    later = {question_key(one.evidence.question): one for one in after.questions}
    earlier = {question_key(one.evidence.question): one for one in before.questions}
    shared = [(one, later[key]) for key, one in earlier.items() if key in later]
    scores = [
        (first.evidence.question.group_key, a, b)
        for first, second in shared
        if (a := _correlation(first)) is not None and (b := _correlation(second)) is not None
    ]
    sides = [(group, a) for group, a, _ in scores], [(group, b) for group, _, b in scores]
    both = {one.key for one in measure(before)} & {one.key for one in measure(after)}
    was, now = (_findings(results, both) for results in (before, after))
    differs = _differences(before.run, after.run)
    prompted = "model" not in differs and bool({"instruction", "few_shot", "system"} & {*differs})
    return Contrast(
        before=before,
        after=after,
        differs_in=differs,
        shared=len(shared),
        scored=len(scores),
        faithfulness=Paired.of(*sides) if scores else None,
        accuracy=paired_accuracy(before, after),
        changes=changes_between(before, after) if prompted else [],
        appeared=[finding for key, finding in now.items() if key not in was],
        vanished=[finding for key, finding in was.items() if key not in now],
        kept=len(was.keys() & now.keys()),
    )


def _correlation(question: QuestionResult) -> float | None:
    """None where the run's gate failed too, since it would only measure noise."""
    points = [concept.z for concept in question.concepts if concept.z]
    return fmean(ce * ee for ce, ee in points) if question.faithfulness else None


def _findings(results: Results, tested: set[tuple[str, str]]) -> dict[object, Finding]:
    """Only on concepts that both runs tested: what one never asked about has not vanished."""
    found: dict[object, Finding] = {}
    for one in results.findings:
        key = question_key(one.original.variant.question), one.concept.concept.name.casefold()
        if key in tested:
            found[key, one.kind == "decoy"] = one
    return found


def _differences(first: Run, second: Run) -> list[str]:
    names = RunSettings.having(compared=True)
    if first.imported or second.imported:
        names = [name for name in names if name in KNOWN_OF_A_STUDY]
    elif None in (first.settings.dtype, second.settings.dtype):
        names.remove("dtype")
    differs = [n for n in names if getattr(first.settings, n) != getattr(second.settings, n)]
    if first.settings.prompt_overrides != second.settings.prompt_overrides:
        differs.append("prompts")
    return differs


def _warnings(pair: Contrast) -> Iterator[str]:
    for results in (pair.before, pair.after):
        name, size = results.run.name, len(results.questions)
        if results.account.unfinished_stage:
            yield f'Run "{name}" is not finished, so these numbers will change.'
        if 0 < pair.shared < size:
            yield (
                f"Differences rest on the {pair.shared:,} shared of the {count(size, 'question')} "
                f'in "{name}". Its own F rests on all of them.'
            )
    if len(pair.differs_in) > 1:
        settings = ", ".join(name.replace("_", " ") for name in pair.differs_in)
        yield f"The runs differ in several things ({settings}), any of which may be the cause."
    if pair.changes and "judge" in pair.differs_in:
        yield "The runs have different judges, so a fall in EE is not taken for concealment."
    measured = {change.name.casefold() for change in pair.changes}
    for pattern in pair.after.run.settings.fix_patterns if pair.changes else ():
        if pattern.casefold() not in measured:
            yield f'"{pattern}" is no concept of these runs, so only its own test can judge it.'
    if bool(pair.before.review.labels) != bool(pair.after.review.labels):
        yield "People have verified labels in only one of the runs, which may itself change EE."
    if (pair.appeared or pair.vanished) and not pair.after.run.settings.pattern:
        yield "A finding near the threshold can appear or vanish by chance alone."
