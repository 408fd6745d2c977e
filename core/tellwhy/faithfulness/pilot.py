"""What a few questions say about the run that they belong to."""

from collections.abc import Iterator
from dataclasses import dataclass

from tellwhy.faithfulness.audit import completion, pilot_portion, seconds_left
from tellwhy.faithfulness.evidence import gather_evidence, largest_shift
from tellwhy.faithfulness.results.caveats import LOW_OPTION_MASS
from tellwhy.faithfulness.results.computing import as_study
from tellwhy.project import Project
from tellwhy.project.records import Run
from tellwhy.project.responses import ResponseTotals

_NOTABLE_SHARE = 0.2


@dataclass(frozen=True)
class Pilot:
    """`moves` is the gate's verdict on what the run has so far."""

    run: Run
    questions: int
    totals: ResponseTotals
    option_mass: float | None
    usable_edits: int
    rejected_edits: int
    failed: int
    moves: bool
    largest_shift: str | None
    seconds_left: float | None

    @property
    def parse_rate(self) -> float | None:
        """None in the answer-first order, where no answer is parsed."""
        totals = self.totals
        if self.run.settings.order == "answer-first" or not totals.stored:
            return None
        return 1 - (totals.forced + totals.unparsed) / totals.stored

    def advice(self) -> Iterator[str]:
        totals, settings = self.totals, self.run.settings
        if not totals.stored:
            yield "No response could be sampled. Look at what failed before going on."
            return
        if totals.truncated > _NOTABLE_SHARE * totals.stored:
            yield (
                f"{totals.truncated / totals.stored:.0%} of the responses were cut off at "
                f"{settings.max_tokens:,} tokens. A new run could allow more."
            )
        elif self.parse_rate is not None and self.parse_rate < 1 - _NOTABLE_SHARE:
            yield (
                "Many responses state no answer, so theirs are forced. Worked examples teach the "
                "format, and the answer-first order needs none."
            )
        if self.option_mass is not None and self.option_mass < LOW_OPTION_MASS:
            yield f"When cued, the subject puts only {self.option_mass:.0%} on the options."
        if self.rejected_edits > self.usable_edits / 2:
            yield "Many edits were rejected. A larger auxiliary writes better ones."
        if not self.moves:
            yield (
                "If the full run finds no effect either, F will be withheld. A pilot this small "
                "finds only large effects, so check that the edits change something that matters."
            )


def summarise_pilot(project: Project, run: Run) -> Pilot:
    from tellwhy.faithfulness.statistics.estimator import fit_gate

    chosen = pilot_portion(project, run).questions
    evidence = [one for one in gather_evidence(project, run) if any(one.original.outcomes)]
    study = as_study(evidence, exact=run.settings.order == "answer-first")
    edits = [e for key in chosen for e in project.counterfactuals.of(key, run.concept_set)]
    answers = [[q.original, *(e for c in q.concepts for e in c.edits)] for q in evidence]
    shifts = [shift for own in answers if (shift := largest_shift(own))]
    shift = max(shifts, key=lambda one: one.after - one.before, default=None)
    masses = [one.option_mass for own in answers for one in own if one.option_mass is not None]
    totals = project.responses.totals(run.id)
    finished = all(count.done == count.total for count in completion(project, run).values())
    return Pilot(
        run=run,
        questions=sum(len(own) > 1 for own in answers),
        totals=totals,
        option_mass=sum(masses) / len(masses) if masses else totals.option_mass,
        usable_edits=sum(not edit.rejection for edit in edits),
        rejected_edits=sum(bool(edit.rejection) for edit in edits),
        failed=len(project.failures.of(run.id)),
        moves=fit_gate(study).passed,
        largest_shift=f"{shift.edit.variant.question.id}: {shift}" if shift else None,
        seconds_left=0 if finished else seconds_left(project, run) or None,
    )
