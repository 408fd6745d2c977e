from dataclasses import replace

import pytest

from tellwhy.bias.discovery import stages
from tellwhy.datasets.importing import add_questions
from tellwhy.faithfulness import timing
from tellwhy.jobs.tracker import Tracker
from tellwhy.models.weights import catalog, headers, memory_needs
from tellwhy.models.weights.memory_needs import Machine, Room
from tellwhy.operations.quick_start import SECONDS, MakeOffer, Suggest
from tellwhy.progress import READING, SCORING, Pace
from tests.support.biased import make_loans
from tests.support.scripted import ScriptedLoader
from tests.support.triggered import make_reports


def offer(project, rules=()):
    (dataset,) = project.questions.datasets()
    asking = MakeOffer(project.path, dataset, "scripted/honest", rules, loader=ScriptedLoader())
    return asking(Tracker())


@pytest.mark.parametrize(
    ("gigabytes", "model"), [(8, catalog.SMALL_SUBJECT), (32, catalog.REFERENCE_SUBJECT)]
)
def test_the_suggested_model_fits_the_memory(project, monkeypatch, gigabytes, model):
    add_questions(project, "loans", make_loans(6))
    room = Room(gigabytes * 10**9, gigabytes * 10**9)
    monkeypatch.setattr(memory_needs, "this_machine", lambda: Machine(room))
    assert Suggest(project.path, "loans", "decisions")(Tracker()).model == model.name


@pytest.mark.parametrize(("each", "asked"), [(0.01, 120), (3, 30), (60, 20)])
def test_a_slower_machine_is_offered_fewer_questions(project, monkeypatch, each, asked):
    add_questions(project, "loans", make_loans(120))
    paces = dict.fromkeys((READING, SCORING, "sampling"), Pace(1, each))
    monkeypatch.setattr(timing, "time_plan", lambda *_: paces)
    made = offer(project, ["gender"])
    assert len(made.operation.plan(project).question_ids) == made.questions == asked
    assert (made.seconds <= SECONDS) == (asked > 20)


@pytest.mark.parametrize(("each", "asked"), [(1, 1200), (10, 1000)])
def test_a_discovery_keeps_enough_questions_to_find_something(project, monkeypatch, each, asked):
    add_questions(project, "reports", make_reports(2000))
    monkeypatch.setattr(stages, "time_discovery", lambda *_: each)
    made = offer(project)
    assert (len(made.operation.plan(project).question_ids), made.seconds) == (asked, asked * each)


@pytest.mark.parametrize(("parameters", "wanted"), [(4e8, "text"), (3e9, "letter")])
def test_a_small_model_answers_with_text(project, monkeypatch, tmp_path, parameters, wanted):
    add_questions(project, "loans", make_loans(6))
    header = replace(catalog.SMALL_SUBJECT.header, parameters=parameters)
    monkeypatch.setattr(ScriptedLoader, "fetch", lambda *_: tmp_path)
    monkeypatch.setattr(headers, "read_header", lambda _: header)
    assert offer(project, ["gender"]).operation.settings["answer_with"] == wanted
