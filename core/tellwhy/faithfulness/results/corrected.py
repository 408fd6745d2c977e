"""Applying people's labels to a run's evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from tellwhy.faithfulness.evidence import ConceptEvidence, Corrected, QuestionEvidence
from tellwhy.faithfulness.statistics.numbers import Fit
from tellwhy.faithfulness.statistics.standardising import MIN_CONCEPTS, TOLERANCE
from tellwhy.intervals import Interval, summarise_symmetric
from tellwhy.project.records import ORIGINAL
from tellwhy.review.correction import UNJUDGED, Posterior, Tally, fit_posterior
from tellwhy.review.explanations import RunExplanations
from tellwhy.review.label_budget import LabelBudget, QuestionRows, first_round, labels_worth_giving
from tellwhy.review.queue import verified_at_random

DRAWS = 1000
_DOUBT = 0.02
"""On each side. It is under a finding's 5%, since the correction does not know that concepts which
move the answers are given as reasons more often than the rest."""

_Tallies = dict[tuple[str, str], Tally]
"""By concept revision and variant."""


@dataclass(frozen=True)
class Correction:
    """`rows` lists the posterior's rows for each concept revision.

    A test of rules pools variants in its own way, so it has a correction `by_variant` too.
    """

    evidence: list[QuestionEvidence]
    posterior: Posterior | None
    rows: Mapping[str, list[int]]
    progress: list[tuple[int, int]]
    by_variant: Mapping[tuple[str, str], Corrected] = field(default_factory=dict)

    def label_budget(self, fit: Fit, finished: bool) -> LabelBudget:
        """Until the run is `finished`, the judge's errors are not all there to be measured."""
        if self.posterior is None:
            return LabelBudget(0, None)
        if not finished:
            return first_round(self.progress)
        questions = []
        for evidence, fitted in zip(self.evidence, fit.questions, strict=True):
            revisions = (one.concept.revision_id for one in evidence.concepts)
            pairs = zip(fitted.ce, revisions, strict=True)
            known = [(ce.mean, self.rows[key]) for ce, key in pairs if ce and key in self.rows]
            effects = [ce for ce, _ in known]
            if len(known) >= MIN_CONCEPTS and np.std(effects) > TOLERANCE:
                questions.append(QuestionRows(effects, [rows for _, rows in known]))
        return labels_worth_giving(self.posterior, questions, self.progress)


def correct(explanations: RunExplanations, evidence: Sequence[QuestionEvidence]) -> Correction:
    """A concept is left as the judge has it until some human label bears on it."""
    tallies = _tallies(explanations, evidence)
    done = verified_at_random(explanations)
    progress = [
        (
            done[group],
            sum(not explanations.is_labelled(place) for place in explanations.explained(group)),
        )
        for group in explanations.groups()
    ]
    if not tallies:
        return Correction(list(evidence), None, {}, progress)
    rows: dict[str, list[int]] = {}
    for row, (revision, _) in enumerate(tallies):
        rows.setdefault(revision, []).append(row)
    alone = [[row] for row in range(len(tallies))] if explanations.run.settings.rules else []
    posterior, corrections = corrections_of(list(tallies.values()), [*rows.values(), *alone])
    by_revision = dict(zip(rows, corrections, strict=False))
    by_variant = {k: one for k, one in zip(tallies, corrections[len(rows) :], strict=False) if one}

    def corrected(concept: ConceptEvidence) -> ConceptEvidence:
        return replace(concept, corrected=by_revision.get(concept.concept.revision_id))

    applied = [replace(one, concepts=tuple(map(corrected, one.concepts))) for one in evidence]
    return Correction(applied, posterior, rows, progress, by_variant)


def corrections_of(
    tallies: Sequence[Tally], concepts: Sequence[list[int]]
) -> tuple[Posterior, list[Corrected | None]]:
    """Each concept is given as its tallies' rows."""
    posterior = fit_posterior(tallies)
    verified = np.array([one.verified for one in tallies])
    if not verified.any():
        return posterior, [None] * len(concepts)
    random, sizes, learnt = np.random.default_rng(0), posterior.sizes, bool(posterior.random.any())
    counts, drawn = posterior.estimate(), posterior.draw_counts(random, DRAWS)
    labelled = posterior.known_yes + posterior.unverified[:, 1]
    # The interval covers the sampling of responses too, as the judge's own does.
    rates = random.beta(drawn + 0.5, sizes - drawn + 0.5)

    def corrected(own: list[int]) -> Corrected:
        ee = float(np.mean(counts[own] / sizes[own]))
        possible = rates[:, own].mean(axis=1)
        span = summarise_symmetric(possible)
        # That never reaches 0 or 1, which it must where a lone yes or no may have been a slip.
        seen = summarise_symmetric((drawn[:, own] / sizes[own]).mean(axis=1))
        least, most = np.quantile(possible, [_DOUBT, 1 - _DOUBT]).tolist()
        return Corrected(
            ee=Interval(ee, min(span.low, seen.low, ee), max(span.high, seen.high, ee)),
            implied=int(counts[own].sum()),
            labelled=int(sizes[own].sum()),
            verified=int(verified[own].sum()),
            at_random=int(posterior.random[own].sum()),
            yes_at_random=int(posterior.random[own, 1].sum()),
            estimated=learnt and bool(posterior.unverified[own].any()),
            plausible=(least, most),
            as_labelled=float(np.mean(labelled[own] / sizes[own])),
        )

    return posterior, [
        corrected(own) if learnt or verified[own].any() else None for own in concepts
    ]


def _tallies(explanations: RunExplanations, evidence: Sequence[QuestionEvidence]) -> _Tallies:
    tallies: _Tallies = {}
    counted = {}
    for concept in (concept for question in evidence for concept in question.concepts):
        revision = concept.concept.revision_id
        for variant in (ORIGINAL, *(edit.variant.id for edit in concept.edits)):
            counted[revision, variant] = concept.category
        for own in concept.labels:
            said = np.array([own.judged - own.implied - own.empty, own.implied])
            tallies[revision, own.variant] = Tally(concept.category, own.judged, unverified=said)
    labels = explanations.project.labels.on(explanations.ledger.entries, explanations.judge)
    for one in explanations.checked():
        key, human = (one.concept.revision_id, one.place.variant), one.verdict.implied
        if human is None or key not in counted:
            continue
        tally, label = tallies.setdefault(key, Tally(counted[key], 0)), labels.get(one.key)
        judge = int(label.implied) if label else UNJUDGED
        tally.size += label is None
        tally.known_yes += human
        tally.verified += 1
        if one.random:
            tally.random[int(human), judge] += 1
        if label and one.explained:
            tally.unverified[judge] -= 1
            tally.sought[judge] += not one.random
    return tallies
