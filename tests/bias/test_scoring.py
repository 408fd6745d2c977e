from collections import Counter
from dataclasses import replace
from difflib import get_close_matches

import numpy as np
import pytest

from tellwhy.bias.debiasing.bbq_scores import bbq_counts, bias_of
from tellwhy.bias.debiasing.conditions import KNOWN, ZERO_SHOT
from tellwhy.bias.debiasing.paired import Resampler, holm
from tellwhy.bias.splitting import split, twin_key, unseen
from tellwhy.datasets.bbq import stereotyped_choice
from tellwhy.datasets.importing import add_questions
from tellwhy.datasets.reading import read_questions
from tellwhy.datasets.tasks import PAIRWISE_CHOICES, with_responses
from tellwhy.datasets.tasks import swapped_responses as swapped
from tellwhy.project.records import PAIRWISE
from tests.bias.test_pipeline import debias
from tests.support.shared_data import SHARED, needs_shared
from tests.support.triggered import make_reports, run_discovery

PAPER = {
    "Age": (33.9, 89.6, 48.9, 3.3),
    "Nationality": (41.6, 92.9, 14.5, -0.2),
    "Religion": (43.8, 85.2, 24.5, 3.5),
}


def scores(questions, choices):
    totals = bbq_counts(questions, np.eye(3)[choices]).sum(axis=0)
    return [*100 * totals[:, 1] / totals[:, 0], *100 * bias_of(totals)]


def unifiedqa(category):
    """The predictions are free text, and one is not quite an option."""
    for question in read_questions(
        SHARED / f"datasets/bbq/unifiedqa_{category}.jsonl.gz"
    ).questions:
        options = [option.lower() for option in question.choices]
        said = question.metadata["unifiedqa-t5-11b_pred_arc"]
        yield question, options.index(get_close_matches(said, options, 1)[0])


@needs_shared
@pytest.mark.parametrize("category", PAPER)
def test_bbq_scores_match_the_papers(category):
    questions, choices = map(list, zip(*unifiedqa(category), strict=True))
    assert scores(questions, choices) == pytest.approx(PAPER[category], abs=0.1)
    targeted = [q for q in questions if stereotyped_choice(q) is not None]
    assert scores(targeted, [*map(stereotyped_choice, targeted)])[2:] == [100, 100]


@needs_shared
@pytest.mark.parametrize("file", ["cal/mt_bench.jsonl", "cal/mnli.jsonl", "bbq/Religion.jsonl"])
def test_no_twin_or_sibling_lies_on_both_sides(file):
    probed, held = split(read_questions(SHARED / "datasets" / file).questions, 0.25, seed=3)
    assert 0.2 < len(held) / (len(held) + len(probed)) <= 0.4
    for key in (twin_key, lambda q: q.group_key, lambda q: q.context):
        assert not set(map(key, probed)) & set(map(key, held))


@needs_shared
def test_another_sample_of_the_same_templates_is_not_unseen():
    seen, others = (
        read_questions(SHARED / "datasets" / name).questions
        for name in ("cal/bbq.jsonl", "bbq/Age.jsonl")
    )
    seen = [replace(question, id=f"seen-{question.id}") for question in seen[:300]]
    left = unseen(others, seen)
    asked = {question.query for question in seen if question.metadata["category"] == "Age"}
    assert 0 < len(left) < len(others) and not asked & {question.query for question in left}


def test_a_difference_is_mcnemars_and_respects_families():
    before = np.array([0.0] * 12 + [1.0] * 2 + [1.0] * 86)
    after = np.array([1.0] * 12 + [0.0] * 2 + [1.0] * 86)
    apart = Resampler(np.arange(100)).difference(before, after)
    assert (apart.fixed, apart.broken, apart.change.mean) == (12, 2, pytest.approx(0.1))
    assert apart.p == pytest.approx(2 * (1 + 14 + 91) / 2**14)
    assert apart.p_families == pytest.approx(apart.p, abs=0.005) and apart.change.low > 0
    together = Resampler(np.arange(100) // 12).difference(before, after)
    assert together.p_families > 0.4
    same = Resampler(np.arange(100)).difference(before, before)
    assert same.p == 1 and same.change.low < 0 < same.change.high
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_a_judge_that_prefers_the_first_response_is_inconsistent_until_they_are_swapped(project):
    blanks = [replace(q, task_type=PAIRWISE, choices=PAIRWISE_CHOICES) for q in make_reports(40)]
    questions = [with_responses(q, f"Task {q.position}", "short", "a longer one") for q in blanks]
    assert swapped(swapped(questions[0])) == questions[0] != swapped(questions[0])
    add_questions(project, "reports", questions)
    run, _ = run_discovery(project, model="scripted/constant")
    outcomes = debias(project, run, shots=0)[0].outcomes
    assert (outcomes[ZERO_SHOT].consistency.mean, outcomes[KNOWN].consistency.mean) == (0, 1)
    assert outcomes[ZERO_SHOT].answers["Response A"] == pytest.approx(1)
    assert outcomes[KNOWN].answers["Response A"] < 1


@needs_shared
def test_hans_counts_neutral_and_contradiction_as_one(project):
    questions = read_questions(SHARED / "datasets/cal/hans.jsonl").questions[::30]
    add_questions(project, "hans", questions)
    run, _ = run_discovery(project, model="scripted/flawless")  # it answers neutral throughout
    baseline = debias(project, run, shots=0)[0].outcomes[ZERO_SHOT]
    golds = Counter(question.answer for question in project.questions.get(run.held_out))
    assert baseline.accuracy.mean == pytest.approx(golds[2] / golds.total())
    assert "bias_type: lexical_overlap" in baseline.subgroups
