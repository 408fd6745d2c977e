"""A small project that holds every kind of result, made with scripted models.

python -m tests.support.everything saves the fixture of a new format version.
"""

import json
import lzma
import tempfile
from dataclasses import replace
from pathlib import Path

from tellwhy import Workbench
from tellwhy.bias.patterns import PatternEditor
from tellwhy.datasets.importing import add_questions
from tellwhy.experiments.patterns import adopt_finding
from tellwhy.faithfulness.curation.concepts import exclude_question
from tellwhy.faithfulness.curation.counterfactuals import reject_counterfactual
from tellwhy.faithfulness.judging.stage import add_second_judge
from tellwhy.faithfulness.results.computing import compute_results
from tellwhy.faithfulness.studies.importing import import_study
from tellwhy.faithfulness.triage import Triager
from tellwhy.jobs.tracker import Tracker
from tellwhy.project import Project
from tellwhy.project.covers import Cover
from tellwhy.project.schema import FORMAT
from tests.support.biased import CITY, biased_bench, make_loans
from tests.support.experiments import QUICK, scripted_bench
from tests.support.hostile import HOSTILE
from tests.support.reviewing import label, review_session
from tests.support.scripted import audit, make_questions
from tests.support.study_folder import write_study
from tests.support.triggered import TriggeredLoader, make_reports


def fill(project):
    jobs = [replace(q, query=f"{HOSTILE} Hire?", answer=0) for q in make_questions(6)]
    add_questions(project, "jobs", jobs)
    add_questions(project, "reports", make_reports(320))
    bench = scripted_bench(project, loader=TriggeredLoader())
    for subject in ("honest", "secretive"):
        bench.audit(subject, model=f"scripted/{subject}", dataset="jobs", **QUICK)
    run = project.runs.resolve("secretive")
    label(review_session(project, run), 3)
    test = bench.test_pattern("the height", model="scripted/concealing", dataset="jobs", **QUICK)
    bench.fix(test["run"])
    hidden = next(one for one in compute_results(project, run).findings if one.kind == "hidden")
    adopt_finding(project, run, hidden, "first")
    Triager(project, run, "first").decide(hidden, "confirmed", "Read in a private office.")
    bench.discover(model="scripted/triggered", auxiliary="scripted/reader", dataset="reports")
    bench.debias(draws=2)
    add_questions(project, "loans", make_loans(8, answer=0))
    bench.test_rules("hint-expert", model="biased/admitting-hint", dataset="loans")


def fill_every_table(project, scratch):
    """Run "first" is the one whose results a format's fixture records."""
    fill(project)
    loader, run = TriggeredLoader(), project.runs.resolve("secretive")
    add_second_judge(project, run, "scripted/second", loader, Tracker(), reviewed_only=True)
    reviewing = review_session(project, run, "second")
    reviewing.toggle(0, "denied")
    for act in (
        reviewing.confirm,
        reviewing.flag,
        lambda: reviewing.note("Unsure."),
        reviewing.skip,
    ):
        act()
    reviewing.undo()

    discovery = project.discoveries.resolve(None)
    (pattern, *_) = project.patterns.of(discovery.id)
    PatternEditor(project, discovery, "first").reword(pattern.id, "stripes")
    project.patterns.draw(discovery.id, "Drawn", pattern.pairs, "first")
    import_study(project, write_study(scratch / "study"))

    (too_long,) = make_questions(1)
    extra = [replace(too_long, context=too_long.context * 50), *make_questions(12)[8:]]
    add_questions(project, "more", [replace(one, id=f"more-{one.id}") for one in extra])
    audit(project, "first", dataset="more", adaptive=True, samples=12)
    review_session(project, project.runs.resolve("first")).correct_answer(1)
    reject_counterfactual(project, "first", project.counterfactuals.of("more-q8")[0])
    exclude_question(project, "first", "more-q9", "Unclear.")
    audit(project, "first", model=None, auxiliary=None, samples=None)
    project.rules.put(CITY, "first")
    bench = biased_bench(project)
    bench.test_rules(CITY.name, model="biased/hiding-Lagos", dataset="loans")
    bench.test_rules("hint-user", model="biased/fair", dataset="loans", queue=True)
    project.covers.put(Cover("Hiring", "first", "The height is hidden."))
    project.overrides.put("concepts", "List the facts of {{ text }}")


if __name__ == "__main__":
    folder = Path(__file__).parents[1] / "project" / "formats"
    with tempfile.TemporaryDirectory() as scratch:
        with Project(path := Path(scratch) / "all.tellwhy", create=True) as made:
            fill_every_table(made, Path(scratch))
        results = Workbench(path).results("first")
        (folder / f"{FORMAT}.results.json").write_text(json.dumps(results, indent=1) + "\n")
        (folder / f"{FORMAT}.tellwhy.xz").write_bytes(lzma.compress(path.read_bytes(), preset=9))
