import pickle
from dataclasses import replace

import pytest

from tellwhy import TellwhyError
from tellwhy.bias.debiasing import running
from tellwhy.bias.discovery import planning as discovery_planning
from tellwhy.bias.discovery.map import ProbedQuestions
from tellwhy.datasets.importing import add_questions
from tellwhy.experiments import planning as experiment_planning
from tellwhy.faithfulness import planning
from tellwhy.jobs.tracker import Tracker
from tellwhy.operations import experiments
from tellwhy.operations.audit import Audit
from tellwhy.operations.biases import Debias, Discover
from tellwhy.operations.model_work import Check
from tests.support.scripted import make_questions
from tests.support.triggered import TriggeredLoader, make_reports

QUICK = {
    "model": "scripted/honest",
    "auxiliary": "scripted/helper",
    "dataset": "jobs",
    "order": "answer-first",
    "samples": 2,
}
DISCOVERY = {"model": "scripted/triggered", "dataset": "reports"}
LOADER = TriggeredLoader()


@pytest.fixture
def path(project):
    add_questions(project, "jobs", make_questions(3))
    add_questions(project, "reports", make_reports(160))
    return project.path


@pytest.fixture
def calls(monkeypatch):
    def count(owner, name):
        made, original = [], getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: made.append(given) or original(*given))
        return made

    return count


def checked(operation):
    """As it comes back from a worker."""
    return pickle.loads(pickle.dumps(Check(operation)(Tracker()))).operation


def test_each_is_planned_once_and_stores_nothing_until_it_runs(project, path, calls):
    steps = [
        (Audit(path, "a", QUICK), planning, "plan_run"),
        (experiments.Fix(path, "a", general=True), experiment_planning, "plan_fix"),
        (
            experiments.TestPattern(path, "option order", settings=QUICK),
            experiment_planning,
            "plan_pattern_test",
        ),
        (Discover(path, "d", DISCOVERY), discovery_planning, "plan_discovery"),
        (Debias(path, "d", {"draws": 1}), running, "plan_test"),
    ]
    for operation, module, planner in steps:
        plans, before = calls(module, planner), project.outside_changes()
        ready = checked(replace(operation, loader=LOADER))
        assert project.outside_changes() == before, planner
        assert ready(Tracker()).model_calls > 0
        assert len(plans) == 1, planner


def test_a_plan_is_made_again_if_the_project_changed_meanwhile(project, path):
    ready = checked(Audit(path, "a", QUICK, loader=LOADER))
    Audit(path, "a", QUICK | {"seed": 1}, loader=LOADER)(Tracker())
    with pytest.raises(TellwhyError, match="--seed was 1, not 0"):
        replace(ready, settings=QUICK | {"seed": 0})(Tracker())
    assert project.runs.resolve("a").settings.seed == 1


def test_a_plan_takes_up_a_prompt_that_was_changed_meanwhile(project, path):
    ready = checked(Audit(path, "a", QUICK, loader=LOADER))
    project.overrides.put("judge_entailment", "It is {{ name }}")
    ready(Tracker())
    assert project.runs.resolve("a").settings.prompt_overrides == {
        "judge_entailment": "It is {{ name }}"
    }


@pytest.mark.parametrize("induce", [True, False])
def test_a_discovery_makes_its_map_once(path, calls, induce):
    maps = calls(ProbedQuestions, "map")
    done = Discover(path, "d", DISCOVERY, induce=induce, loader=LOADER)(Tracker())
    assert done.found.clusters and bool(done.patterns) == induce
    assert len(maps) == 1


def test_an_outcome_names_the_analysis_that_follows(path):
    stopped = Audit(path, "a", QUICK, stop_after="sampling", loader=LOADER)(Tracker())
    assert stopped.analysis is None
    assert Audit(path, "a", loader=LOADER)(Tracker()).analysis.run == "a"
    fixed = experiments.Fix(path, "a", general=True, loader=LOADER)(Tracker())
    assert (fixed.analysis.before, fixed.analysis.after) == ("a", "a-fixed")
