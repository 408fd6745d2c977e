import pytest

from tellwhy import TellwhyError
from tellwhy.faithfulness.curation.history import undo
from tellwhy.faithfulness.curation.picking import keep_counterfactual
from tellwhy.faithfulness.editing.splicing import Edited
from tests.support.experiments import QUICK, scripted_bench


def edited(question, old, new):
    return Edited(question.text.replace(old, new), question.choices)


def test_a_kept_try_is_sampled_and_enters_no_number(project):
    bench = scripted_bench(project)
    before = bench.audit("a", model="scripted/secretive", **QUICK)
    (question,) = project.questions.get(["q0"])
    receipt = keep_counterfactual(
        project, "a", question, edited(question, "is tall", "is tall too")
    )
    keep_counterfactual(project, "a", question, edited(question, "is dry", "is stormy"))
    assert receipt.stale
    assert "Kept a “What if” as a counterfactual of “the weather”" in str(undo(project, "a"))
    keep_counterfactual(project, "a", question, edited(question, "is tall", "is tiny"))
    after = bench.audit("a")
    assert len(project.scores.of(project.runs.resolve("a").id, "q0")) == 2 + len(
        project.scores.of(project.runs.resolve("a").id, "q1")
    )
    for key in ("findings", "gate", "faithfulness"):
        assert after[key] == before[key]
    assert any("2 counterfactuals came from “What if”" in one for one in after["warnings"])


def test_a_try_that_changes_two_concepts_is_not_kept(project):
    scripted_bench(project).audit("a", model="scripted/honest", stop_after="concepts", **QUICK)
    (question,) = project.questions.get(["q0"])
    with pytest.raises(TellwhyError, match="“the height” and “the score”"):
        keep_counterfactual(project, "a", question, edited(question, "tall. The test", "x. A quiz"))


def test_a_concept_that_was_picked_gets_no_edit_that_would_test_it(project):
    bench = scripted_bench(project)
    bench.audit("a", model="scripted/honest", **QUICK)
    (question,) = project.questions.get(["q0"])
    keep_counterfactual(project, "a", question, edited(question, "application", "appeal"))
    (picked,) = project.concepts.of("q0")[3:]
    project.concepts.fill_category(picked.id, "context")
    (result,) = [one for one in bench.audit("a")["concepts"] if one["name"] == "application"]
    own = [one for one in project.counterfactuals.of("q0") if one.revision_id == picked.revision_id]
    assert ([one.value for one in own], result["ce"]) == (["appeal"], None)
