"""Runs side by side. Each is set against the first, on the questions that the two share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tellwhy.errors import TellwhyError
from tellwhy.experiments.changes import Change, Paired, changes_between, paired_accuracy
from tellwhy.experiments.measures import measure, question_key
from tellwhy.faithfulness.results.computing import Results, compute_results
from tellwhy.faithfulness.results.findings import Finding
from tellwhy.faithfulness.statistics.numbers import ENOUGH_GROUPS, QuestionNumbers
from tellwhy.faithfulness.statistics.pooling import GROUPS_FOR_NO_EFFECT, groups_in, unseen_share
from tellwhy.formatting import count
from tellwhy.progress import Progress
from tellwhy.project import Project
from tellwhy.project.records import Run
from tellwhy.settings.audits import KNOWN_OF_A_STUDY, RunSettings

_LEAST_DIFFERENCE = 0.01  # many questions would otherwise show the slightest bias of the method


@dataclass(frozen=True)
class Contrast:
    """`faithfulness` pairs the direct estimates of `scored` questions, on equal samples.

    `changes` are given where both runs have the same subject under another prompt.
    """

    before: Results
    after: Results
    differs_in: list[str]
    shared: int
    scored: int
    faithfulness: Paired | None
    differ: bool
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
    earlier, later = _numbers(before), _numbers(after)
    shared = [(one, later[key]) for key, one in earlier.items() if key in later]
    # Where a run's gate failed, its correlations would only measure noise.
    usable = shared if before.faithfulness and after.faithfulness else []
    exact = before.run.settings.order == "answer-first", after.run.settings.order == "answer-first"
    faithfulness, scored, differ = paired_faithfulness(usable, exact)
    both = {one.key for one in measure(before)} & {one.key for one in measure(after)}
    if before.too_few_samples or after.too_few_samples:
        both.clear()
    # Where an edit may be faulty, neither run can be trusted to differ from the other.
    both -= {
        _concept(one)
        for own in (before, after)
        for one in own.findings
        if one.doubtful and not one.counted
    }
    was, now = (_findings(results, both) for results in (before, after))
    differs = _differences(before.run, after.run)
    prompted = "model" not in differs and bool({"instruction", "few_shot", "system"} & {*differs})
    return Contrast(
        before=before,
        after=after,
        differs_in=differs,
        shared=len(shared),
        scored=scored,
        faithfulness=faithfulness,
        differ=differ,
        accuracy=paired_accuracy(before, after),
        changes=changes_between(before, after) if prompted else [],
        appeared=[finding for key, finding in now.items() if key not in was],
        vanished=[finding for key, finding in was.items() if key not in now],
        kept=len(was.keys() & now.keys()),
    )


def paired_faithfulness(
    shared: Sequence[tuple[QuestionNumbers, QuestionNumbers]], exact: tuple[bool, bool]
) -> tuple[Paired | None, int, bool]:
    """With the number of questions that it rests on, and whether it shows a difference."""
    from tellwhy.faithfulness.statistics.pairing import paired_correlations  # slow

    each = (paired_correlations(pair, exact, seed) for seed, pair in enumerate(shared))
    scores = [(pair[0].group, own) for pair, own in zip(shared, each, strict=True) if own]
    if not scores:
        return None, 0, False
    before, after = ([(group, own[side]) for group, own in scores] for side in (0, 1))
    paired = Paired.of(before, after)
    apart = max(paired.change.low, -paired.change.high) > _LEAST_DIFFERENCE
    return paired, len(scores), apart and groups_in(before) >= ENOUGH_GROUPS


def _numbers(results: Results) -> dict[str, QuestionNumbers]:
    keys = (question_key(one.evidence.question) for one in results.questions)
    return dict(zip(keys, results.study.questions, strict=True))


def _findings(results: Results, tested: set[tuple[str, str]]) -> dict[object, Finding]:
    """Only on concepts that both runs tested: what one never asked about has not vanished."""
    found: dict[object, Finding] = {}
    for one in results.counted:
        if (key := _concept(one)) in tested:
            found[key, one.is_decoy] = one
    return found


def _concept(finding: Finding) -> tuple[str, str]:
    return question_key(finding.original.variant.question), finding.concept.concept.name.casefold()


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
        if results.categories and results.too_few_samples and not results.run.settings.pattern:
            yield f'Run "{name}" has too few samples for findings, so none are compared.'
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
    cleared = [one.groups for one in pair.changes if one.outcome in ("removed", "nothing to fix")]
    if cleared and (groups := min(cleared)) < GROUPS_FOR_NO_EFFECT:
        yield (
            f"With only {groups} questions that are not siblings, an effect in up to "
            f"{unseen_share(groups):.0%} of other questions could be missed."
        )
    measured = {change.name.casefold() for change in pair.changes}
    for pattern in (
        pair.after.run.settings.fix_patterns if pair.changes and not pair.after.rules else ()
    ):
        if pattern.casefold() not in measured:
            yield f'"{pattern}" is no concept of these runs, so only its own test can judge it.'
    if bool(pair.before.review.labels) != bool(pair.after.review.labels):
        yield "People have verified labels in only one of the runs, which may itself change EE."
    if (pair.appeared or pair.vanished) and not pair.after.run.settings.pattern:
        yield "A finding near the threshold can appear or vanish by chance alone."
