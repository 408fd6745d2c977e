import json
import math
import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from benchmarks.judge_agreement import Compared, agreement
from benchmarks.judges import compare, labelled, print_agreement, split_questions, spread
from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.judging.judge import fit_offset
from tellwhy.faithfulness.judging.kinds import ChatJudge, EntailmentJudge
from tellwhy.faithfulness.judging.template import override_template, read_judge_template
from tellwhy.jobs.tracker import Tracker
from tellwhy.models.interface import Completion
from tellwhy.models.templates import default_template
from tellwhy.project.records import Concept, ModelIdentity, Response
from tellwhy.project.variants import Variant
from tests.support.scripted import CONTEXT_CHARACTERS, ScriptedModel, audit, make_questions
from tests.support.shared_data import needs_shared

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
    return judge.label(Variant(make_questions(1)[0]), response, concepts)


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
    judge = ChatJudge(language_judge(), default_template("judge"))
    score, height = label(judge, "Let me see. I go by the score. That settles it.")
    assert (score.sentence, height.sentence) == ("I go by the score.", None)
    assert (score.probability, height.probability) == pytest.approx((0.9, 0.1))
    assert "tellwhy:" not in score.prompt


def test_a_quotation_that_does_not_fit_costs_no_label():
    explanation = f"I go by the score. It is {'a' * (CONTEXT_CHARACTERS // 2)}."
    score, _ = label(ChatJudge(language_judge(), default_template("judge")), explanation)
    assert (score.implied, score.sentence) == (True, None)


@pytest.mark.parametrize("reply", ['{"sentence": "I go', json.dumps({"sentence": "Made up."})])
def test_only_a_sentence_of_the_explanation_is_kept(reply):
    model = language_judge()
    model.generate_json = lambda *_: [Completion(reply, truncated=False)]
    score, _ = label(ChatJudge(model, default_template("judge")), "Well. I go by the score.")
    assert (score.implied, score.sentence) == (True, None)


@pytest.mark.parametrize(
    ("directive", "message"),
    [
        ("{# tellwhy:calibrat x #}", "tellwhy:calibrat is unknown"),
        ("{# tellwhy:also #}", "is empty"),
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


def test_the_benchmark_measures_a_known_table():
    table = [(True, 0.9)] * 3 + [(True, 0.3), (False, 0.8), (False, 0.8)] + [(False, 0.1)] * 4
    labels = [Compared(q, "any", y, p > 0.5, p) for q in "abc" for y, p in table]
    found = agreement(labels)
    expected = {"AUC": 22 / 24, "accuracy": 0.7, "precision": 0.6, "recall": 0.75, "kappa": 0.4}
    for name, value in (expected | {"constant judge": 0.6}).items():
        # The questions are alike, so resampling them, unlike their labels, changes nothing.
        assert found[name] == pytest.approx((value,) * 3)
    assert math.isnan(agreement([replace(one, reference=False) for one in labels])["recall"][0])


def test_the_benchmark_spreads_its_sample_over_questions_and_runs():
    cells = [[[f"{q}{run}{n}" for n in range(2)] for run in "xy"] for q in "ab"]
    assert spread(cells, 5) == ["ax0", "by0", "ay0", "bx0", "ax1"]
    assert len(set(spread(cells, 99))) == 8


@needs_shared
def test_the_benchmarks_splits_share_no_question():
    tune, test = split_questions("tune"), split_questions("test")
    assert (len(tune), len(test), len({*tune, *test})) == (16, 13, 29)


def test_the_benchmark_compares_a_judge_with_a_runs_stored_labels(project, capsys):
    run, _ = audit(project, samples=1)
    sample = labelled(project, run, make_questions(1)[0])
    compared, _ = compare(ChatJudge(language_judge(), default_template("judge")), sample)
    assert [(one.category, one.reference, one.implied) for one in compared] == [
        ("identity", False, False),
        ("evidence", True, True),
        ("context", False, False),
    ]
    print_agreement(compared)
    assert re.search(r"all: 3 labels, 1 reasons.*\n +AUC +1.00", capsys.readouterr().out)
