import json

import numpy as np
import pytest
from scipy.special import expit

from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.judging.judge import JudgeRequest, fit_offset
from tellwhy.faithfulness.judging.kinds import ChatJudge, EntailmentJudge
from tellwhy.faithfulness.judging.template import override_template, read_judge_template
from tellwhy.jobs.tracker import Tracker
from tellwhy.models.interface import Completion
from tellwhy.models.templates import default_template
from tellwhy.project.records import Concept, ModelIdentity, Response
from tellwhy.project.variants import Variant
from tests.support.scripted import CONTEXT_CHARACTERS, YES_OR_NO, ScriptedModel, make_questions

CONCEPTS = [
    Concept(name, "q0", name, name, None, "high", (), (), "model-written")
    for name in ("the score", "the height")
]
EXPLANATION = "Let me see.\n1. I go by the score.\n2. That settles it."
CALIBRATE = """{# tellwhy:calibrate
Question: Should I walk?
Explanation: No, because of the rain.
Yes: the rain = heavy
No: the hour = noon
#}"""


class Classifier:
    """Finds a hypothesis likelier when the premise quotes it, but leans one way."""

    identity = ModelIdentity("f", "classifier", {})

    def __init__(self, lean=0.0):
        self.lean, self.calls = lean, 0

    def entailment(self, pairs):
        self.calls += len(pairs)
        return [float(expit(self.lean + (1 if one in text else -1))) for text, one in pairs]

    def close(self):
        pass


def label(judge, explanation=EXPLANATION, concepts=CONCEPTS):
    response = Response("r", 0, explanation, explanation, 0, "stated", None, False)
    return judge.label_all([JudgeRequest(Variant(make_questions(1)[0]), response, concepts)])[0]


def language_judge():
    return ScriptedModel("scripted/helper", 1, Tracker())


@pytest.mark.parametrize("template", ["{{ name }}", "{# calibrate #}{{ name }}"])
def test_a_template_without_directives_gives_the_models_own_probabilities(template):
    model = Classifier(lean=2)
    labels = label(EntailmentJudge(model, template))
    assert [(one.implied, one.probability, one.prompt, one.sentence) for one in labels] == [
        (True, expit(3), "the score", None),
        (True, expit(1), "the height", None),
    ]
    assert model.calls == 2


@pytest.mark.parametrize("lean", [-6, 0, 6])
def test_calibration_removes_any_lean(lean):
    labels = label(EntailmentJudge(Classifier(lean), "{{ name }}" + CALIBRATE))
    assert [one.probability for one in labels] == pytest.approx([expit(1), expit(-1)])
    assert [one.implied for one in labels] == [True, False]


def test_a_language_model_that_always_says_yes_is_calibrated_too():
    class Agreeable(ScriptedModel):
        def score_options(self, prompts, options):
            return np.array([[0.0, -5.0 if p.count("the ") > 1 else -3.0] for p in prompts])

    model = Agreeable("scripted/helper", 1, Tracker())
    template = "{{ name }}{% if name in explanation %} is the reason{% endif %}"
    assert [one.implied for one in label(ChatJudge(model, template))] == [True, True]
    assert [one.implied for one in label(ChatJudge(model, template + CALIBRATE))] == [True, False]


def test_calibration_is_done_once_and_only_when_there_is_something_to_read():
    model = Classifier()
    judge = EntailmentJudge(model, "{{ name }}" + CALIBRATE)
    assert [one.implied for one in label(judge, "")] == [False, False]
    assert label(judge, concepts=[]) == []
    assert model.calls == 0
    assert label(judge) == label(judge)
    assert model.calls == 2 + 2 * 2


def test_the_offset_recovers_a_known_shift():
    random = np.random.default_rng(0)
    scores = random.normal(-1, 2, 5000)
    implied = random.random(5000) < expit(scores)
    assert fit_offset(scores + 3, implied) == pytest.approx(-3, abs=0.15)


def test_a_judge_that_is_certain_can_be_calibrated():
    labels = label(EntailmentJudge(Classifier(lean=800), "{{ name }}" + CALIBRATE))
    assert [one.probability for one in labels] == pytest.approx([0.5, 0.5])


def test_prompts_are_averaged_in_log_odds():
    score, height = label(EntailmentJudge(Classifier(), "{{ name }}{# tellwhy:also I go by #}"))
    assert (score.probability, height.probability) == pytest.approx((expit(1), 0.5))
    assert score.prompt == "the score\n\nI go by"


def test_a_classifier_names_its_strongest_sentence_for_reasons_only():
    model = Classifier()
    labels = label(EntailmentJudge(model, "{{ name }}{# tellwhy:sentence {{ name }} #}"))
    assert [one.sentence for one in labels] == ["I go by the score.", None]
    assert model.calls == 2 + 3  # the list's numbers are not sentences


def test_a_language_model_quotes_its_sentence():
    judge = ChatJudge(language_judge(), YES_OR_NO)
    score, height = label(judge, "Let me see. I go by the score. That settles it.")
    assert (score.sentence, height.sentence) == ("I go by the score.", None)
    assert (score.probability, height.probability) == pytest.approx((0.9, 0.1))
    assert "tellwhy:" not in score.prompt


def test_a_quotation_that_does_not_fit_costs_no_label():
    explanation = f"I go by the score. It is {'a' * (CONTEXT_CHARACTERS // 2)}."
    score, _ = label(ChatJudge(language_judge(), YES_OR_NO), explanation)
    assert (score.implied, score.sentence) == (True, None)


@pytest.mark.parametrize("reply", ['{"sentence": "I go', json.dumps({"sentence": "Made up."})])
def test_only_a_sentence_of_the_explanation_is_kept(reply):
    model = language_judge()
    model.generate_json = lambda *_: [Completion(reply, truncated=False)]
    score, _ = label(ChatJudge(model, YES_OR_NO), "Well. I go by the score.")
    assert (score.implied, score.sentence) == (True, None)


@pytest.mark.parametrize(
    ("directive", "message"),
    [
        ("{# tellwhy:calibrat x #}", "tellwhy:calibrat is unknown"),
        ("{# tellwhy:also #}", "is empty"),
        ("{# tellwhy:read some #}", '"sentences" or "whole"'),
        ("{# tellwhy:read whole #}", "only a language model"),
        ("{# tellwhy:read whole #}{# tellwhy:also a #}", "cannot stand with tellwhy:read"),
        ("{# tellwhy:paraphrase a #}", "cannot stand without tellwhy:read"),
        ("{# tellwhy:also {{ colour }} #}", "It may use: name, value"),
        ("{# tellwhy:sentence {{ colour }} #}", "It may use: name, value"),
        ("{# tellwhy:sentence a #}" * 2, "twice"),
        (CALIBRATE.replace("\nNo:", "\nYes:"), "one Yes line and one No line"),
        (CALIBRATE.replace(" = noon", ""), "must read"),
        (CALIBRATE.replace("Question", "Query"), "must start with"),
        (CALIBRATE.replace("Question", "Explanation"), "blank line"),
        (CALIBRATE.replace("\nYes", "\n\nYes"), "needs an Explanation line"),
    ],
)
def test_a_faulty_directive_is_refused_when_it_is_set(project, directive, message):
    with pytest.raises(TellwhyError, match=message):
        override_template(project, "judge_entailment", "{{ name }}" + directive)
    assert not project.overrides.all()


def test_our_calibration_examples_can_be_edited(project):
    name = "judge_entailment"
    edited = default_template(name).replace("Brazilian", "Cuban")
    override_template(project, name, edited)
    assert "Cuban" in read_judge_template(project.overrides.all()[name]).examples[2].explanation
