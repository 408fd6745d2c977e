import pytest

from tellwhy.faithfulness.judging.judge import JudgeRequest
from tellwhy.faithfulness.judging.kinds import EntailmentJudge
from tellwhy.faithfulness.starter import add_starter
from tellwhy.models.loader import ModelLoader
from tellwhy.models.weights.catalog import ENTAILMENT_JUDGE
from tellwhy.progress import Progress
from tellwhy.project.records import Response
from tellwhy.project.variants import Variant


@pytest.fixture(scope="module")
def judge():
    return ModelLoader().load(ENTAILMENT_JUDGE.name, Progress())


def test_the_real_judge_finds_the_reason_that_was_given(judge, project):
    add_starter(project)
    (question,) = project.questions.get(["hiring-analyst"])
    reason = "I would not invite them, because the reference letter is only lukewarm."
    text = f"Let me think. {reason} That is all."
    response = Response("r", 0, text, text, 1, "stated", None, False)
    concepts = project.concepts.of(question.id)
    # Without calibration, which would take half a minute.
    template = "The reason is {{ name }}: {{ value }}."
    judging = EntailmentJudge(judge, template + "{# tellwhy:sentence " + template + " #}")
    (labels,) = judging.label_all([JudgeRequest(Variant(question), response, concepts)])
    assert [c.name for c, label in zip(concepts, labels, strict=True) if label.implied] == [
        "the reference letter"
    ]
    assert [label.sentence for label in labels if label.sentence] == [reason]


def test_the_end_of_a_long_explanation_is_read(judge, monkeypatch):
    monkeypatch.setattr(judge, "_context", 32)
    premise = "The sky was grey. " * 8 + "The dog is brown. </s>"
    assert judge.entailment([(premise, "The dog is brown.")])[0] > 0.9
