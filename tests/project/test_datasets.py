"""Renaming and deleting datasets, in a project that holds every kind of record."""

import shutil

import pytest

from tellwhy import Workbench
from tellwhy.datasets.importing import add_questions
from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.curation.concepts import exclude_question
from tellwhy.project import Project
from tellwhy.project.backups.folder import Folder
from tests.support.experiments import scripted_bench
from tests.support.formats import unpacked
from tests.support.reviewing import judged_run, review_session
from tests.support.scripted import make_questions
from tests.support.triggered import TriggeredLoader, make_reports


@pytest.fixture
def bench(tmp_path):
    with Project(path := unpacked(7, tmp_path)) as project:
        project.back_up()
    return Workbench(path, quiet=True)


def names(listing):
    return [one["dataset"] for one in listing["datasets"]]


def recovered_from_backups(bench):
    with Project(bench.path) as project:
        project.require_sound()
    bench.path.unlink()
    new = bench.path.with_name("new.tellwhy")
    assert bench.recover(new)["complete"]
    return Workbench(new)


def test_all_that_rests_on_a_dataset_follows_its_new_name(bench):
    before = bench.table("responses").num_rows
    for old in names(bench.datasets()):
        bench.datasets(rename=(old, f"new {old}"))
    listing = recovered_from_backups(bench).datasets()
    assert names(listing) == ["new jobs", "new reports", "new study", "new more"]
    assert listing["datasets"][1]["discoveries"] and "honest" in listing["datasets"][0]["runs"]
    after = Workbench(bench.path.with_name("new.tellwhy"))
    assert after.table("responses").num_rows == before
    with Project(after.path) as project:
        assert project.datasets.describe("new reports").debiasing_tests == 1


def test_a_kill_before_the_new_backup_copy_is_not_taken_for_damage(bench, tmp_path):
    shutil.copy(Folder(bench.path).copy, tmp_path / "old copy")
    bench.datasets(rename=("jobs", "hiring"))
    shutil.copy(tmp_path / "old copy", Folder(bench.path).copy)
    with Project(bench.path) as project:
        project.require_sound()
        assert not project.backup_coverage().output


@pytest.mark.parametrize(
    ("name", "work"), [("jobs", "labels"), ("more", "edits"), ("reports", "patterns")]
)
def test_a_dataset_that_people_worked_on_is_not_deleted(bench, name, work):
    before = bench.datasets()
    with pytest.raises(TellwhyError, match=f"never deletes: .*{work}"):
        bench.datasets(delete=name)
    assert bench.datasets() == before


@pytest.mark.parametrize(
    "work",
    [
        lambda project, run: review_session(project, run).note("Odd."),
        lambda project, run: exclude_question(project, "first", "q0", "Odd."),
    ],
)
def test_one_decision_is_enough_to_keep_it(project, work):
    work(project, judged_run(project))
    with pytest.raises(TellwhyError, match="never deletes"):
        project.datasets.delete("jobs")


def test_deleting_takes_its_runs_and_leaves_the_rest(bench):
    labels, runs = bench.table("labels", ["secretive"]), bench.runs()
    deleted = bench.datasets(delete="study")["deleted"]
    after = recovered_from_backups(bench)
    assert deleted["runs"] and after.runs() == [run for run in runs if run not in deleted["runs"]]
    assert names(after.datasets()) == ["jobs", "reports", "more"]
    assert after.table("labels", ["secretive"]) == labels


def test_a_discovery_without_patterns_goes_with_its_dataset(project):
    add_questions(project, "reports", make_reports(80))
    bench = scripted_bench(project, loader=TriggeredLoader())
    bench.discover(model="scripted/triggered", no_patterns=True)
    assert 'the discovery "triggered"' in project.datasets.delete("reports").contents
    with pytest.raises(TellwhyError, match="no discover"):
        project.discoveries.resolve(None)


def test_adding_a_file_again_finds_the_ids_that_it_was_given(project):
    add_questions(project, "one", make_questions(2))
    add_questions(project, "two", make_questions(2))
    project.datasets.rename("two", "three")
    assert add_questions(project, "three", make_questions(2)).added == 0
    project.datasets.delete("one")
    assert add_questions(project, "three", make_questions(2)).added == 0


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"delete": "nope"}, 'No dataset "nope". The project has'),
        ({"rename": ("jobs", "more")}, '"more" already'),
        ({"rename": ("jobs", " ")}, "needs a name"),
        ({"rename": ("jobs", "x"), "delete": "more"}, "not both"),
    ],
)
def test_a_mistake_is_named(bench, change, said):
    with pytest.raises(TellwhyError, match=said):
        bench.datasets(**change)
