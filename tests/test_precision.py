"""A run records its precision and resumes in it, and results of two precisions never mix."""

from dataclasses import dataclass, field, replace

import pytest

from tellwhy import TellwhyError, Workbench
from tellwhy.datasets.importing import add_questions
from tellwhy.project import Project
from tests.support.experiments import QUICK
from tests.support.formats import unpacked
from tests.support.scripted import make_questions
from tests.support.triggered import TriggeredLoader, make_reports


@dataclass
class Machine(TriggeredLoader):
    """On which `best` is the faster. Its models say which precision they were loaded in."""

    best: str = "float32"
    loaded: list = field(default_factory=list)

    def best_dtype(self):
        return self.best

    def check(self, name):
        return 0

    def fetch(self, name, progress):
        return None

    def load(self, name, progress, dtype=None):
        model = super().load("scripted/honest" if name.endswith(".gguf") else name, progress)
        if not name.endswith(".gguf"):
            self.loaded.append(dtype or self.best)
            model.identity = replace(model.identity, details={"dtype": self.loaded[-1]})
        return model


def on(path, best):
    bench = Workbench(path, quiet=True)
    bench._loader = Machine(best=best)
    return bench


def sample(bench, run, **settings):
    return bench.audit(run, stop_after="judging", **settings)


def dtype_of(project, run):
    return project.runs.resolve(run).settings.dtype


def forget_dtype(project):
    project._db.execute("UPDATE runs SET settings = json_remove(settings, '$.dtype')")


@pytest.fixture
def path(project):
    add_questions(project, "jobs", make_questions(2))
    return project.path


NEW = QUICK | {"model": "scripted/honest", "dataset": "jobs"}


def test_a_new_run_takes_the_faster_and_keeps_it_on_another_machine(project, path):
    sample(on(path, "bfloat16"), "a", **NEW)
    elsewhere = on(path, "float32")
    assert sample(elsewhere, "a", samples=QUICK["samples"] + 1)["model_calls"] > 0
    assert (dtype_of(project, "a"), set(elsewhere._loader.loaded)) == ("bfloat16", {"bfloat16"})
    with pytest.raises(TellwhyError, match="--dtype was 'bfloat16', not 'float32'"):
        sample(elsewhere, "a", dtype="float32")


def test_runs_share_results_only_within_a_precision(project, path):
    bench = on(path, "float32")
    sample(bench, "full", **NEW)
    sample(bench, "half", dtype="bfloat16", **NEW)
    assert sample(bench, "half again", dtype="bfloat16", **NEW)["model_calls"] == 0
    assert sample(bench, "full again", **NEW)["model_calls"] == 0
    full, half = (project.runs.resolve(name) for name in ("full", "half"))
    ids = [
        {one.id for one in project.responses.of(run.id, "q0", "original")} for run in (full, half)
    ]
    assert ids[0] and ids[0].isdisjoint(ids[1])
    assert project.judges.key(full) != project.judges.key(half)
    assert bench.compare("full", "half")["differences"][0]["differs_in"] == ["dtype"]


def test_a_released_run_stays_float32_and_its_experiments_are_found_again(tmp_path):
    bench = on(unpacked(7, tmp_path), "bfloat16")
    runs = bench.runs()
    assert sample(bench, "honest", samples=QUICK["samples"] + 1)["model_calls"] > 0
    assert bench.fix("test-pattern")["run"] == "test-pattern-fixed"
    test = bench.debias(draws=1)["test"]
    with Project(bench.path) as project:
        project._db.execute("UPDATE debias_tests SET plan = json_remove(plan, '$.settings.dtype')")
    assert bench.debias(draws=1)["test"] == test
    assert bench.runs() == runs
    assert set(bench._loader.loaded) == {"float32"}


def test_a_released_run_that_a_gpu_ran_in_bfloat16_stays_so(project, path):
    """It has the fingerprint of the files alone, and no precision among its settings."""
    bench = on(path, "float32")
    sample(bench, "old", **NEW)
    project._db.execute("""UPDATE models SET details = '{"dtype": "bfloat16"}'""")
    forget_dtype(project)
    assert dtype_of(project, "old") == "bfloat16"
    bench._loader.loaded.clear()
    sample(bench, "old", samples=QUICK["samples"] + 1)
    assert set(bench._loader.loaded) == {"bfloat16"}
    assert sample(bench, "new", dtype="float32", **NEW)["model_calls"] > 0


def test_experiments_keep_the_precision_of_what_they_test(project, path):
    add_questions(project, "reports", make_reports(80))
    first = on(path, "bfloat16")
    sample(first, "a", **NEW)
    first.discover("d", model="scripted/triggered", dataset="reports")
    later = on(path, "float32")
    later.fix("a", general=True)
    assert later.debias(draws=1)["settings"]["dtype"] == "bfloat16"
    assert set(later._loader.loaded) == {"bfloat16"}


def test_a_pattern_s_test_is_found_again_where_another_precision_is_faster(path):
    names = [
        on(path, best).test_pattern("option order", **NEW)["run"]
        for best in ("bfloat16", "float32")
    ]
    assert names == ["test-order"] * 2


def test_a_gguf_file_brings_its_own(project, path):
    bench, files = on(path, "bfloat16"), dict.fromkeys(["model", "auxiliary"], "a.gguf")
    with pytest.raises(TellwhyError, match="brings its own precision"):
        sample(bench, "a", dtype="float32", **NEW | files)
    sample(bench, "a", **NEW | files)
    assert dtype_of(project, "a") is None
    project._db.execute("""UPDATE models SET details = '{"backend": "llama.cpp"}'""")
    forget_dtype(project)
    assert dtype_of(project, "a") is None


def test_other_end_tokens_are_another_model(path, monkeypatch):
    load = Machine.load

    def ending_at(tokens):
        def load_with_ends(*arguments):
            model = load(*arguments)
            model.identity.details["end_tokens"] = tokens
            return model

        monkeypatch.setattr(Machine, "load", load_with_ends)
        return on(path, "float32")

    sample(ending_at([2]), "a", **NEW)
    assert sample(ending_at([2]), "b", **NEW)["model_calls"] == 0
    with pytest.raises(TellwhyError, match="have changed since"):
        sample(ending_at([2, 7]), "a", samples=QUICK["samples"] + 1)
