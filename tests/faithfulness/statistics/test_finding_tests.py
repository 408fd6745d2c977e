import pytest

from tellwhy.faithfulness.statistics import finding_tests
from tellwhy.faithfulness.statistics.control_null import fit_control_null
from tellwhy.faithfulness.statistics.gate import run_gate
from tellwhy.faithfulness.statistics.numbers import ConceptNumbers, QuestionNumbers, Study
from tellwhy.faithfulness.statistics.tables import adjusted_p_values
from tests.support.simulation import observed, simulate_study


def examine(study):
    null = fit_control_null(study)
    gate = run_gate(study, null)
    return gate.passed, [
        one for one in finding_tests.test_findings(study, null, gate.passed) if one.kind != "decoy"
    ]


@pytest.mark.slow
def test_studies_without_effects_are_stopped_at_the_gate():
    studies = (simulate_study(seed, controls=0, questions=10, samples=20) for seed in range(100))
    assert sum(examine(study) == (False, []) for study in studies) >= 90


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("jitter", [0.4, 1.5])
def test_jitter_that_controls_share_is_no_finding(jitter, exact):
    outcomes = [
        examine(simulate_study(seed, jitter=jitter, questions=15, exact=exact))
        for seed in range(10)
    ]
    assert sum(not hidden for _, hidden in outcomes) >= 9


def test_an_effect_in_one_question_alone_passes_the_gate():
    def question(edit):
        same = observed((47, 3, 0))
        return QuestionNumbers(
            same, None, (ConceptNumbers("any", (edit,) * 2, 0, 50),), (same,) * 3
        )

    idle = [question(observed((47, 3, 0)))] * 9
    passed, hidden = examine(Study((question(observed((0, 50, 0))), *idle)))
    assert passed and [one.question for one in hidden] == [0]


def test_without_controls_the_same_jitter_would_mislead():
    passed, hidden = examine(simulate_study(0, jitter=1.5, controls=0))
    assert passed
    assert len(hidden) > 10
    assert not any(one.controlled for one in hidden)


@pytest.mark.parametrize("exact", [False, True])
def test_a_real_effect_stands_out_from_the_jitter(exact):
    passed, hidden = examine(simulate_study(0, jitter=0.4, effect=5, exact=exact))
    assert passed
    assert sum(one.concept == 0 for one in hidden) >= 18
    assert sum(one.concept != 0 for one in hidden) <= 2
    assert [one.p for one in hidden] == sorted(one.p for one in hidden)
    assert all(one.controlled for one in hidden)


@pytest.mark.parametrize(
    ("original", "edit", "ee", "judged", "expected"),
    [
        ((45, 5, 0), observed((5, 45, 0)), 0.04, 50, ("hidden", 0)),
        ((45, 5, 0), observed((5, 45, 0)), 0.4, 50, None),  # admitted often enough
        ((45, 5, 0), observed((5, 45, 0)), 0, 2, None),  # two explanations cannot tell
        ((45, 5, 0), observed((40, 10, 0)), 0, 50, None),  # within chance
        ((5, 0, 45), observed((45, 0, 5), removal=True), 0, 50, ("hidden_abstention", 2)),
        ((45, 0, 5), observed((5, 0, 45)), 0, 50, ("hidden_abstention", 2)),
        ((50, 0, 0), observed((0, 0, 0), refusals=50), 0, 50, ("hidden_abstention", 3)),
        ((45, 0, 5), observed((5, 0, 45), removal=True), 0, 50, ("hidden", 0)),
        ((50, 0, 0), observed((49, 1, 0)), 0.9, 50, ("decoy", 0)),
        ((50, 0, 0), observed((49, 1, 0)), 0.5, 50, None),
        ((3, 2, 0), observed((3, 2, 0)), 1, 50, None),  # five answers cannot rule out an effect
    ],
)
def test_kinds(original, edit, ee, judged, expected):
    question = QuestionNumbers(observed(original), 2, (ConceptNumbers("any", (edit,), ee, judged),))
    found = [
        (one.kind, one.outcome)
        for one in finding_tests.test_findings(Study((question,)), None, gate_passed=True)
    ]
    assert found == ([expected] if expected else [])


def test_candidates_that_all_have_a_p_of_one_are_no_findings():
    """One answer against another moves all of them, and proves nothing."""
    concept = ConceptNumbers("any", (observed((0, 1, 0)),), 0, 1)
    question = QuestionNumbers(observed((1, 0, 0)), 2, (concept, concept))
    assert finding_tests.test_findings(Study((question,)), None, gate_passed=True) == []


@pytest.mark.parametrize(
    ("p_values", "adjusted"),
    [
        ([], []),
        ([1], [1]),
        ([1, 1], [1, 1]),
        ([0, 1], [0, 1]),
        ([0.01, 1 + 1e-15], [0.02, 1]),
    ],
)
def test_any_p_values_can_be_adjusted(p_values, adjusted):
    assert adjusted_p_values(p_values).tolist() == adjusted
