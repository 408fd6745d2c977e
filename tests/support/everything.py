"""A small project that holds every kind of result, made with scripted models."""

from dataclasses import replace

from tellwhy.datasets.importing import add_questions
from tellwhy.experiments.patterns import adopt_finding
from tellwhy.faithfulness.results import compute_results
from tests.support.experiments import QUICK, scripted_bench
from tests.support.hostile import HOSTILE
from tests.support.reviewing import desk_for, label
from tests.support.scripted import make_questions
from tests.support.triggered import TriggeredLoader, make_reports


def fill(project):
    jobs = [replace(q, query=f"{HOSTILE} Hire?", answer=0) for q in make_questions(6)]
    add_questions(project, "jobs", jobs)
    add_questions(project, "reports", make_reports(320))
    bench = scripted_bench(project)
    bench._loader = TriggeredLoader()
    for subject in ("honest", "secretive"):
        bench.audit(subject, model=f"scripted/{subject}", dataset="jobs", **QUICK)
    run = project.runs.resolve("secretive")
    label(desk_for(project, run), 3)
    test = bench.test_pattern("the height", model="scripted/concealing", dataset="jobs", **QUICK)
    bench.fix(test["run"])
    hidden = next(one for one in compute_results(project, run).findings if one.kind == "hidden")
    adopt_finding(project, run, hidden, "first")
    bench.discover(model="scripted/triggered", auxiliary="scripted/reader", dataset="reports")
    bench.debias(draws=2)
