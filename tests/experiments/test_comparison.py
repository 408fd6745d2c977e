import pytest

from tellwhy import TellwhyError
from tellwhy.datasets.importing import add_questions
from tests.support.experiments import QUICK, scripted_bench
from tests.support.scripted import make_questions


def test_runs_that_share_some_questions_are_paired_on_those(project):
    bench = scripted_bench(project, 9)
    bench.audit("honest", model="scripted/honest", questions=6, **QUICK)
    with pytest.raises(TellwhyError, match="two runs"):
        bench.compare()
    bench.audit("secretive", model="scripted/secretive", **QUICK)
    (pair,) = bench.compare()["differences"]
    assert (pair["shared"], pair["scored"], pair["differs_in"]) == (6, 6, ["model"])
    assert pair["faithfulness"]["change"]["high"] < -1
    assert "less faithful" in pair["text"]
    assert sum(one["kind"] == "hidden" for one in pair["appeared"]) == 6
    assert (pair["vanished"], pair["changes"]) == ([], [])
    assert any("6 shared of the 9" in warning for warning in pair["warnings"])


def test_runs_that_share_nothing_say_so(project):
    add_questions(project, "jobs", make_questions(6)[:3])
    add_questions(project, "more", make_questions(6)[3:])
    bench = scripted_bench(project)
    for dataset in ("jobs", "more"):
        bench.audit(dataset, model="scripted/honest", dataset=dataset, **QUICK)
    (pair,) = bench.compare("more", "jobs")["differences"]
    assert "shares no question" in pair["text"]
    assert pair["faithfulness"] is None


def test_a_subject_is_not_more_faithful_than_itself_for_having_more_samples(project):
    bench = scripted_bench(project, 9)
    settings = QUICK | {"model": "scripted/honest"}
    bench.audit("few", **settings | {"samples": 3})
    bench.audit("many", **settings | {"samples": 30, "max_tokens": 99})
    (pair,) = bench.compare()["differences"]
    assert (pair["scored"], pair["differ"]) == (9, False)
    assert pair["differs_in"] == ["samples", "max_tokens"]


def test_findings_do_not_vanish_from_a_run_too_small_to_have_any(project):
    bench = scripted_bench(project)
    for samples in (20, 3):
        bench.audit(str(samples), **QUICK | {"model": "scripted/secretive", "samples": samples})
    (pair,) = bench.compare()["differences"]
    assert bench.results("20")["findings"] and not pair["vanished"]
    assert 'Run "3" has too few samples for findings, so none are compared.' in pair["warnings"]
