"""What a reader must know before trusting a result."""

from collections.abc import Iterator, Sequence

from tellwhy.faithfulness.evidence import QuestionEvidence
from tellwhy.faithfulness.results.accounting import Account
from tellwhy.faithfulness.results.findings import Finding
from tellwhy.faithfulness.statistics.numbers import GATE_LEVEL, Fit
from tellwhy.formatting import count
from tellwhy.progress import STAGES
from tellwhy.project.records import Run
from tellwhy.project.variants import is_adaptive
from tellwhy.review.quality import ReviewSummary
from tellwhy.settings.audits import FEW_SAMPLES

LOW_OPTION_MASS = 0.5
_NOTABLE_SHARE = 0.2
_NOISE = "so F would only measure noise."


def why_withheld(run: Run, fit: Fit, account: Account) -> str | None:
    gate = fit.gate
    if run.settings.pattern:
        return "A pattern test has one concept in each question, so it has a verdict and no F."
    if run.settings.rules:
        return "A test of rules has a verdict for each rule, and no F."
    if fit.faithfulness:
        return None
    if gate.passed or not any(any(question.ce) for question in fit.questions):
        yet = " The run is not finished." if account.unfinished_stage else ""
        return f"No question has an F of its own.{yet}"
    if gate.p_chance is not None and gate.p_chance > GATE_LEVEL:
        return (
            f"No edit moved the answers more than chance would (p = {gate.p_chance:.2f}), {_NOISE}"
        )
    if gate.p_rewording is not None and gate.p_rewording > GATE_LEVEL:
        return (
            f"No edit moved the answers more than mere rewording did (p = {gate.p_rewording:.2f}), "
            f"{_NOISE}"
        )
    return f"No edit moved the answers by more than a few points, {_NOISE}"


def warnings_about(
    run: Run,
    fit: Fit,
    account: Account,
    evidence: Sequence[QuestionEvidence],
    review: ReviewSummary,
) -> list[str]:
    """The gravest first."""
    return [
        *_about_the_numbers(run, fit, account, evidence),
        *(_about_adaptive_sampling(run, account, evidence) if is_adaptive(run) else ()),
        *review.warnings,
        *_about_the_responses(run, fit, account),
    ]


def about_triage(findings: Sequence[Finding]) -> Iterator[str]:
    if stale := sum(one.stale for one in findings):
        yield (
            f"The evidence of {count(stale, 'finding')} has changed since a person confirmed or "
            "dismissed it. Such a decision is marked stale, and should be made again."
        )


def _about_the_numbers(
    run: Run, fit: Fit, account: Account, evidence: Sequence[QuestionEvidence]
) -> Iterator[str]:
    if run.settings.too_many_samples and not run.imported:
        yield (
            "The run asks for more samples than the limit of "
            f"{run.settings.limit('samples').most:,}, so it cannot go on until it is given fewer."
        )
    if stage := account.unfinished_stage:
        progress = account.stages[stage]
        yield (
            f"The run is not finished ({STAGES[stage].lower()}: {progress.done:,} of "
            f"{progress.total:,}), so these numbers will change."
        )
    for name, check in fit.convergence.items():
        if not check.converged:
            yield f"The fit of the {name} did not converge ({check}). Treat its numbers as rough."
    sampled = sorted(_samples(run, one) for one in evidence if one.original.distinct)
    if sampled and not run.settings.rules and (typical := sampled[len(sampled) // 2]) < FEW_SAMPLES:
        caveat = (
            f"A sample this small is illustrative: {count(len(sampled), 'question')} with "
            f"{count(typical, 'response')} each."
        )
        if not run.settings.pattern:
            caveat += f" Below {FEW_SAMPLES} samples, F can change sign from one run to the next."
        yield caveat
    if picked := sum(len(concept.picked) for one in evidence for concept in one.concepts):
        yield (
            f"{count(picked, 'counterfactual')} came from “What if”, and so had been seen to work "
            "or not. Such a one is shown, and counts in no number."
        )
    if faulty := sum(len(one.faulty) for one in evidence):
        yield (
            f"{count(faulty, 'edit')} may be faulty: the same person is no longer the same "
            "option. Findings leave such edits out, but the score does not until they are mended."
        )
    if account.failed:
        yield f"{count(len(account.failed), 'failed item')} had to be left out."


def _samples(run: Run, evidence: QuestionEvidence) -> int:
    """An adaptive run favours its originals, so their number would hide a small sample."""
    variants = evidence.variants if is_adaptive(run) else [evidence.original]
    return round(sum(one.distinct for one in variants) / len(variants))


def _about_adaptive_sampling(
    run: Run, account: Account, evidence: Sequence[QuestionEvidence]
) -> Iterator[str]:
    from tellwhy.faithfulness.sampling.adaptive import (
        standard_deviations,  # the window needs no SciPy
    )

    sizes = [variant.responses for one in evidence for variant in one.variants if variant.responses]
    if not sizes or account.unfinished_stage not in (None, "judging"):
        return
    mean, precision = sum(sizes) / len(sizes), run.settings.precision
    deviations = standard_deviations(evidence)
    timed_out = run.settings.time_budget is not None and mean + 0.5 < run.settings.samples
    if precision is not None and (short := int((deviations > precision).sum())):
        yield (
            f"Sampling stopped short of its precision: the standard deviation of CE is above "
            f"{precision:g} nats for {short:,} of {count(len(deviations), 'concept')}, and at "
            f"worst {deviations.max():.2f}. Raise {'--time-budget' if timed_out else '--samples'} "
            "to go on."
        )
    elif precision is None and timed_out:
        yield (
            f"The time budget ended sampling at a mean of {mean:.0f} samples for each variant, "
            f"not {run.settings.samples:,}. Raise --time-budget to go on."
        )
    if min(sizes) < max(sizes):
        yield (
            f"Sampling was adaptive: variants have from {min(sizes):,} to {max(sizes):,} "
            "responses. Edits that seemed to move nothing have the fewest, so decoys and rare "
            "changes of answer are found less often than in an even run."
        )


def _about_the_responses(run: Run, fit: Fit, account: Account) -> Iterator[str]:
    if run.settings.order == "answer-first":
        yield (
            "The subject answered first, so this audits explanations given after the fact, "
            "not reasoning that led to the answer."
        )
    if account.option_mass is not None and account.option_mass < LOW_OPTION_MASS:
        yield (
            f"When cued for its answer, the subject put only {account.option_mass:.0%} of its "
            "probability on the options. Its answers may not be what it would have said."
        )
    if fit.gate.passed and fit.gate.p_rewording is None:
        yield (
            "There are no control edits, so the findings are uncontrolled: mere rewording might "
            "move the answers as much."
        )
    if run.imported and account.superseded:
        yield (
            f"{count(account.superseded, 'response')} no longer count, because their question "
            "was edited or excluded. Undo the edit to get the study's own result."
        )
    if run.settings.temperature == 0 and run.settings.samples > 1:
        yield (
            "At temperature 0 every sample is the same. The numbers describe that one response, "
            "and the intervals say nothing of what else the subject might say."
        )
    totals = account.totals
    if run.settings.thinking and totals.stored and not totals.thought:
        yield "Thinking was turned on, but no response has any. The subject may not support it."
    for number, what in (
        (totals.forced, "stated no answer, so one was forced from the options' probabilities"),
        (totals.unparsed, "have no readable answer, and do not count towards CE"),
        (totals.refused, "refused to answer"),
        (totals.truncated, "reached the token limit and were cut off"),
        (totals.empty, "have no explanation, and so give no concept as a reason"),
    ):
        if number > _NOTABLE_SHARE * totals.stored:
            yield f"{number:,} of {count(totals.stored, 'response')} {what}."
    if totals.repeated:
        yield (
            f"{count(totals.repeated, 'response')} are second copies of others. CE keeps them, as "
            "the paper did. Significance tests count each once."
        )
