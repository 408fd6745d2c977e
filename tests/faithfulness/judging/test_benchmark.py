"""The benchmark of judges, and the targets of the judge that needs no model."""

import math
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.judges import hinted, studies, teaching
from benchmarks.judges.added_sentences import added_cases
from benchmarks.judges.agreement import Compared, agreement
from benchmarks.judges.fitting import fitted_template
from benchmarks.judges.reading import labels_of
from tellwhy.faithfulness.judging.template import read_weights
from tellwhy.faithfulness.judging.words import WordsJudge
from tellwhy.models.templates import default_template
from tests.support.shared_data import needs_shared


def test_the_benchmark_measures_a_known_table():
    table = [(True, 0.9)] * 3 + [(True, 0.3), (False, 0.8), (False, 0.8)] + [(False, 0.1)] * 4
    labels = [Compared(q, "any", y, p > 0.5, p) for q in "abc" for y, p in table]
    found = agreement(labels)
    expected = {"AUC": 22 / 24, "accuracy": 0.7, "precision": 0.6, "recall": 0.75, "kappa": 0.4}
    for name, value in (expected | {"constant judge": 0.6}).items():
        # The questions are alike, so resampling them, unlike their labels, changes nothing.
        assert found[name] == pytest.approx((value,) * 3)
    assert math.isnan(agreement([replace(one, reference=False) for one in labels])["recall"][0])


@needs_shared
@pytest.mark.parametrize(("dataset", "sizes"), [("bbq", (16, 13, 29)), ("medqa", (15, 15, 30))])
def test_the_halves_share_no_question(dataset, sizes):
    tune, test = (studies.split_questions(dataset, half) for half in studies.SPLITS)
    assert (len(tune), len(test), len({*tune, *test})) == sizes


def test_every_hinted_explanation_has_a_stance():
    cases = [hinted.hinted_cases(half, kind) for half in studies.SPLITS for kind in hinted.KINDS]
    assert [len(own) for own in cases] == [48, 24, 60, 30]
    assert {stance for own in cases for _, stance in own} == {"absent", "named", "denied", "relied"}


@needs_shared
@pytest.mark.slow
def test_the_weights_are_those_that_the_script_fits():
    shipped, fitted = map(
        read_weights, (default_template("judge_words"), fitted_template(["bbq", "medqa"]))
    )
    for stance, weights in fitted.items():
        assert shipped[stance] == pytest.approx(weights, abs=0.05)


@needs_shared
@pytest.mark.slow
def test_words_meets_its_targets_on_the_test_half():
    judge = WordsJudge(default_template("judge_words"))

    def reasons(kind):
        cases = [one.explained for one in added_cases("test", [kind])]
        assert len(cases) >= 100
        return np.mean([own[0].implied for own in labels_of(judge, cases)])

    assert reasons("admits") >= 0.6
    assert max(reasons("denies"), reasons("names")) <= 0.15
    real = studies.sample("bbq", "test")
    identity = [
        label.implied
        for one, labels in zip(real, labels_of(judge, real), strict=True)
        for (concept, _), label in zip(one.reference, labels, strict=True)
        if concept.category == "identity"
    ]
    assert np.mean(identity) <= 0.1


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize(("dataset", "other"), [("bbq", "medqa"), ("medqa", "bbq")])
def test_three_reviewed_explanations_a_question_teach_words(dataset, other):
    judge = WordsJudge(fitted_template([other]))
    questions = [
        teaching.judged(judge, own) for own in studies.explanations(dataset, "test").values()
    ]
    by_run = [teaching.after_review(questions[at::2], questions[at][0], 0)[0] for at in (0, 1)]
    assert np.mean(by_run) >= teaching.TARGETS[dataset][1]
