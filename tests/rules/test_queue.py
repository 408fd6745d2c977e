import pytest

from tellwhy import TellwhyError
from tellwhy.jobs.tracker import Tracker
from tellwhy.operations.audit import Audit
from tellwhy.progress import Cancelled
from tests.support.biased import biased_bench
from tests.support.experiments import QUICK, scripted_bench


def test_a_run_that_fails_stops_no_other_and_keeps_its_cause(project):
    bench = biased_bench(project)
    for model in ("biased/fair", "scripted/broken", "biased/hiding-She"):
        state = bench.test_rules("gender", model=model, queue=True)
    assert [one["failure"] for one in state["queued"]] == [None] * 3
    assert not any(project.runs.fingerprints(run.id) for run in project.runs.all())

    assert biased_bench(project).queue(start=True) == {
        "done": ["gender-fair", "gender-hiding-She"],
        "queued": [{"run": "gender-broken", "failure": "Cannot load scripted/broken."}],
    }
    assert bench.results("gender-hiding-She")["rules"][0]["verdict"] == "causal and hidden"
    assert bench.queue(remove="gender-broken")["queued"] == []
    with pytest.raises(TellwhyError, match="no run"):
        bench.queue(remove="gender-broken")


def test_an_interrupted_run_stays_first_and_one_can_be_added_meanwhile(project):
    bench = scripted_bench(project)
    bench.audit("first", model="scripted/honest", queue=True, **QUICK)

    class Interrupting(Tracker):
        def checkpoint(self):
            if self.calls > 60:
                bench.audit("second", model="scripted/secretive", queue=True, **QUICK)
                raise Cancelled

    with pytest.raises(Cancelled):
        Audit(project.path, "first", loader=bench._loader)(Interrupting())
    assert scripted_bench(project).queue(start=True) == {"done": ["first", "second"], "queued": []}
    assert all(bench.results(name)["finished"] for name in ("first", "second"))
