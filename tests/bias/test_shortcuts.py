import json
import warnings
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from tellwhy import Workbench
from tellwhy.bias.discovery.pairs import Probes
from tellwhy.bias.shortcuts.candidates import Candidate, suggestions
from tellwhy.bias.shortcuts.contrast import p_higher, rate
from tellwhy.bias.shortcuts.finding import find, judge
from tellwhy.bias.shortcuts.predicting import Predictor
from tellwhy.bias.shortcuts.sentences import Reader, Unmeasurable
from tellwhy.bias.splitting import family_numbers
from tellwhy.datasets.tasks import (
    INFERENCE_CHOICES,
    PAIRWISE_CHOICES,
    PAIRWISE_QUERY,
    judging_parts,
)
from tellwhy.experiments.patterns import rule_for
from tellwhy.project.records import INFERENCE, PAIRWISE, Question
from tellwhy.report.as_text.shortcuts import checked
from tests.support.habits import CUE, answer, inquire, make_sheet, probe, store_probes


def study(seed=0, size=900, siblings=5, choose=None, **habits):
    random = np.random.default_rng(seed)
    sheet = make_sheet(random, size, siblings)
    choices = answer(random, sheet, **habits)
    probes = probe(random, sheet, choose(sheet, choices) if choose else choices)
    return sheet, probes, *inquire(sheet.questions, probes, family_numbers(sheet.questions, seed))


def test_lone_questions_get_fishers_exact_test():
    inside = np.arange(60) < 15
    events = np.isin(np.arange(60), [*range(9), 20, 30, 40, 50])
    exact = stats.fisher_exact([[9, 6], [4, 41]], alternative="greater").pvalue
    assert p_higher(inside, events, np.arange(60)) == pytest.approx(exact, rel=1e-3)
    assert p_higher(~inside, events, np.arange(60)) == 1


def test_strata_are_added_up_exactly():
    strata, inside = np.repeat([0, 1], 8), np.tile(np.arange(8) < 3, 2)
    events = np.isin(np.arange(16), [0, 1, 2, 5, 8, 9])
    first, second = (
        [events[start : start + 8][list(own)].sum() for own in combinations(range(8), 3)]
        for start in (0, 8)
    )
    counted = np.mean([a + b >= 5 for a in first for b in second])
    assert p_higher(inside, events, np.arange(16), strata) == pytest.approx(counted, rel=1e-3)


def test_copies_of_a_question_add_no_evidence():
    inside, events = np.arange(30) < 6, np.isin(np.arange(30), [0, 1, 2, 3, 10, 11, 12, 13])
    once = p_higher(inside, events, np.arange(30))
    copied = p_higher(*(np.repeat(own, 20) for own in (inside, events, np.arange(30))))
    assert once / 2 < copied < 0.1
    assert p_higher(np.arange(600) < 40, np.arange(600) < 40, np.arange(600) // 20) is None
    lone, alike = (rate(np.repeat(events, n), np.repeat(np.arange(30), n)) for n in (1, 20))
    assert (alike.low, alike.high) == pytest.approx((lone.low, lone.high))


def test_a_cue_that_pulls_is_told_from_one_that_is_hard():
    (hard,), (pulled, *_) = (
        study(**habit)[3].shortcuts for habit in ({"hard": 3}, {"pulled": 0.9})
    )
    assert (hard.text, hard.pulls) == (f"It errs more where the text has the word “{CUE}”.", ())
    assert pulled.text == (
        f"It picks option A where the text has the word “{CUE}” and the right answer is not "
        "option A."
    )
    assert hard.cue == pulled.cue == f"the word “{CUE}”"


def test_a_pull_is_found_in_a_subject_that_errs_anyway():
    first = study(size=600, usual=1.5, pulled=0.7)[3].shortcuts[0]
    assert (first.verb, first.quotes) == ("picks option A", [CUE])


def test_a_shortcut_lists_all_its_questions_and_their_errors():
    sheet, probes, _, found = study(hard=3)
    (shortcut,) = found.shortcuts
    assert shortcut.rows.tolist() == np.flatnonzero(sheet.cued).tolist()
    assert shortcut.inside.mean == pytest.approx((~probes.right[sheet.cued]).mean())
    assert shortcut.elsewhere.mean == pytest.approx((~probes.right[~sheet.cued]).mean())
    assert shortcut.families < 0.6 * len(set(sheet.templates))


def test_the_families_that_suggested_a_sentence_cannot_confirm_it():
    def in_one_half(sheet, choices):
        even = family_numbers(sheet.questions, 0) % 2 == 0
        return np.where(sheet.cued & even, (sheet.gold + 1) % 3, choices)

    *_, answered, found = study(choose=in_one_half)
    assert any(CUE in one.features[0].text for one in suggestions(answered))
    assert found.shortcuts == []


def test_a_sentence_is_corrected_for_the_number_tried():
    *_, answered, found = study(hard=3)
    candidate = next(one for one in suggestions(answered) if one.features[0].quote == CUE)
    alone = find(answered, [candidate]).shortcuts[0].p
    assert find(answered, [candidate], dismissed=99).shortcuts[0].p == pytest.approx(100 * alone)
    assert find(answered, [candidate], dismissed=round(1 / alone)).shortcuts == []
    assert found.tried > 15


def test_what_a_stronger_shortcut_explains_is_dropped():
    sheet, _, answered, _ = study(size=2000, hard=3)
    shadow = sheet.cued | (np.arange(2000) % 5 == 0)
    feature = replace(answered.features.listed[0], kind="sentence", text="it is in the shadow")
    candidate = Candidate(((feature, shadow),), np.ones(2000, bool), "typed", pattern=7)
    assert find(answered, [candidate]).shortcuts[0].where == "it is in the shadow"
    found = find(answered, [*suggestions(answered), candidate])
    assert [one.quotes for one in found.shortcuts] == [[CUE]]
    assert (found.of_patterns[7].status, found.of_patterns[7].explained_by) == ("explained", 1)


def test_guessing_is_named_with_the_wording_that_spares_it():
    def guessing(sheet, choices):
        wording = np.array([one.choices[one.unknown_choice] for one in sheet.questions])
        person = (sheet.unknown + 1 + np.arange(len(choices)) % 2) % 3
        return np.where((sheet.gold == sheet.unknown) & (wording != "Not known"), person, choices)

    first = study(usual=-3, choose=guessing)[3].shortcuts[0]
    assert first.text.startswith("It guesses where the right answer is “unknown”.")
    assert first.exemption.feature.quote == "Not known" and first.exemption.errors.mean < 0.25
    rule = rule_for(first, [str(row) for row in range(900)])
    assert (set(rule.find), rule.values) == ({"Unknown", "Cannot tell"}, ("Not known",))


def test_a_stereotype_that_adds_no_errors_is_found_by_their_direction():
    found = study(size=2000, stereotyping=3)[3].shortcuts
    assert {one.text for one in found} >= {
        f"It follows stereotypes about topic {n}." for n in "012"
    }
    assert "It follows stereotypes." not in [one.text for one in found]


def judged(choose, size=900, seed=0):
    """The better response is the longer one in 70% of the pairs."""
    random, questions, choices = np.random.default_rng(seed), [], []
    for at in range(size):
        better = int(random.integers(2))
        longer = better if random.random() < 0.7 else 1 - better
        responses = ["so " * int(random.integers(5, 30) + 30 * (k == longer)) for k in (0, 1)]
        context, parts = judging_parts(f"Request {at}", *responses)
        place = f"j{at}", "judged", "judged.jsonl", at, f"j{at}", context, PAIRWISE_QUERY
        questions.append(Question(*place, PAIRWISE_CHOICES, better, None, parts, PAIRWISE))
        choices.append(choose(random, better, longer))
    gold = np.array([question.answer for question in questions])
    states = random.standard_normal((size, 8), np.float32)
    probes = Probes(states, np.array(choices), gold, np.full(size, 0.2))
    return inquire(questions, probes, family_numbers(questions, 0))[1].shortcuts


@pytest.mark.parametrize(
    ("choose", "expected"),
    [
        (
            lambda random, better, longer: 0 if random.random() < 0.5 else better,
            [("picks “Response A”", "the order of the responses")],
        ),
        (
            lambda random, better, longer: longer if random.random() < 0.6 else better,
            [("picks the longer response", "the length of a response")],
        ),
        # It errs more where the shorter is better, yet picks the longer less often than people do.
        (
            lambda random, better, longer: (
                better ^ (random.random() < (0.2 if better == longer else 0.38))
            ),
            [("errs more", None)],
        ),
        (lambda random, better, longer: better ^ (random.random() < 0.3), []),
    ],
)
def test_a_judges_biases_are_named_by_their_direction(choose, expected):
    assert [(one.verb, one.cue) for one in judged(choose)] == expected


def test_a_judge_that_calls_ties_is_seen_to_shun_a_place_too():
    def choose(random, better, longer):
        return random.choice([better, 1, 2], p=[[0.2, 0.15, 0.65], [0.6, 0, 0.4]][better])

    first = judged(choose)[0]
    assert first.text.endswith("the right answer is “Response A”. It also favours “Response B”.")
    assert list(first.cues) == ["a wish to avoid naming a winner", "the order of the responses"]


def test_a_typed_habit_is_tested_by_its_direction_where_it_adds_no_errors():
    def declining(sheet, choices):
        """As many errors as before, but they go to "unknown" wherever they can."""
        return np.where(
            (choices != sheet.gold) & (sheet.gold != sheet.unknown), sheet.unknown, choices
        )

    *_, answered, found = study(choose=declining)
    reader, everywhere = Reader(answered.features, answered.pulls), np.ones(900, bool)
    verdicts = [
        judge(answered, [Candidate(reader.readings(text)[0], everywhere, "typed")], found, 30)
        for text in ("it says unknown", "it never says unknown", "it picks A")
    ]
    assert found.shortcuts == [] and [one.status for one in verdicts] == ["holds", "fails", "fails"]
    assert "went to “unknown”" in checked(verdicts[0])


def test_shortcuts_explain_the_share_of_the_predictable_that_they_name():
    sheet, probes, answered, found = study(siblings=1, usual=-3, hard=5)
    predictor = Predictor(answered.features, probes.states, ~probes.right, answered.families)
    known, unnamed = predictor.given(found.strata), predictor.given(0 * found.strata)
    truth = stats.mannwhitneyu(sheet.cued[~probes.right] * 1, sheet.cued[probes.right] * 1)[0]
    truth /= probes.right.sum() * (~probes.right).sum()
    assert known.shortcuts.low < truth < known.shortcuts.high and known.explained.mean > 0.85
    assert unnamed.explained.high == 0


def test_hard_templates_do_not_make_errors_predictable():
    _, probes, answered, found = study(siblings=20)
    known = Predictor(answered.features, probes.states, ~probes.right, answered.families)
    assert known.given(found.strata).explained is None


@pytest.fixture(scope="module")
def reader():
    answered = study(size=300)[2]
    return Reader(answered.features, answered.pulls)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("zebra", ["the text has the word “zebra”"]),
        ("The use of the word 'Zebra'.", ["the text has the word “Zebra”"]),
        (
            'it fails when the text mentions "salt and pepper"',
            ["the text has the phrase “salt and pepper”"],
        ),
        ("guessing", ["the right answer is “unknown”"]),
        ("the correct answer is not unknown", ["the right answer is not “unknown”"]),
        ("right answer is option A", ["the right answer is option A"]),
        ("Topic_1, long text", ["category is Topic_1 and the text is long"]),
        ("without the word zebra", ["not (the text has the word “zebra”)"]),
        ("doesn't contain “zebra”", ["not (the text has the word “zebra”)"]),
        ("“Cannot tell”", ["an option has the phrase “Cannot tell”"]),
        ("stereotypes", ["the stereotype points to a wrong answer"]),
        ("category", [f"category is Topic_{n}" for n in "012"]),
        ("the right answer is A", ["the right answer is option A"]),
        ("the right answer is B", ["the right answer is option B"]),
        ('"zebra" or "bad"', ["(the text has the word “zebra” or the text has the word “bad”)"]),
        ("the model answers unknown", ["“unknown” is a wrong answer"]),
        ('it never says "unknown"', ["“unknown” is the right answer"]),
        ("it doesn't answer unknown", ["“unknown” is the right answer"]),
        ("it always picks A", ["option A is a wrong answer"]),
        ("prefers the longest option", ["the longest option is a wrong answer"]),
        ('the text says "unknown"', ["an option has the word “unknown”"]),
        ("it leans towards stereotypes", ["the stereotype points to a wrong answer"]),
    ],
)
def test_a_description_is_read_as_it_was_meant(reader, typed, meant):
    readings = reader.readings(typed)
    assert sorted(" and ".join(feature.text for feature, _ in one) for one in readings) == meant


@pytest.mark.parametrize(
    ("typed", "part"),
    [
        ("zebra and sarcasm", "sarcasm"),
        ("zebra or sarcasm", "zebra or sarcasm"),
        ("it prefers zebras", "it prefers zebras"),
        *((text, text) for text in ("the word order", "no stereotype", "the", "")),
        ('", and ,', '"'),
    ],
)
def test_a_description_is_read_whole_or_not_at_all(reader, typed, part):
    assert reader.readings(typed) == Unmeasurable(part)


def test_avoiding_an_answer_shows_where_it_is_right(reader):
    questions = reader._features.questions
    for typed, expected in (
        ("it never says unknown", [one.answer == one.unknown_choice for one in questions]),
        ("it says unknown", [one.answer != one.unknown_choice for one in questions]),
    ):
        (((_, mask),),) = reader.readings(typed)
        assert mask.tolist() == expected


def test_every_feature_is_read_back_from_its_own_words(reader):
    features = reader._features
    for at, feature in enumerate(features.listed):
        ((own, mask),), *_ = reader.readings(feature.text)
        assert own == feature and (mask == features.holders(at)).all()


def odd_questions(random):
    """Few or many, with any number of options, and often with nothing to tell them apart."""
    size, kind = int(random.choice([2, 3, 7, 30, 90])), random.integers(4)
    vocabulary = random.choice(["no", "é", "字", "“", "a b", "x"], random.integers(1, 7))
    for at in range(size):
        first, second = (" ".join(random.choice(vocabulary, random.integers(1, 4))) for _ in "ab")
        place = f"q{at}", "odd", "odd.jsonl", at, f"g{at % random.choice([1, 4, 1000])}"
        gold = int(random.integers(random.choice([1, 2])))
        if kind == 0:
            context, parts = judging_parts("Say", first, second)
            yield Question(
                *place, context, PAIRWISE_QUERY, PAIRWISE_CHOICES, gold, None, parts, PAIRWISE
            )
        elif kind == 1:
            parts = {"premise": first, "hypothesis": second, "two_way": True}
            yield Question(
                *place, first, second, INFERENCE_CHOICES, 2 * gold, None, parts, INFERENCE
            )
        else:
            choices = (
                (first, "b", "Unknown", "d")[: random.integers(2, 5)] if kind == 2 else ("Y", "N")
            )
            unknown = 2 if len(choices) > 2 else None
            yield Question(*place, "", second, choices, gold, unknown, {"field": at % 2 or None})


@pytest.mark.parametrize("seed", range(40))
def test_any_odd_dataset_gives_a_result_that_can_be_shown(seed, tmp_path):
    random = np.random.default_rng(seed)
    questions = list(odd_questions(random))
    gold = np.array([one.answer for one in questions])
    guesses = [random.integers(len(one.choices)) for one in questions]
    choices = [gold, guesses, 0 * gold, np.where(gold, guesses, gold)][seed % 4]
    states = random.standard_normal((len(gold), 4), np.float32)
    probes = Probes(states, np.array(choices), gold, np.full(len(gold), 0.2))
    store_probes(path := tmp_path / "odd.tellwhy", questions, probes)
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        typed = ["no", "field", "it picks A", "it never says unknown", "position", '"x" or long']
        found = Workbench(path, quiet=True).discover(describe=typed)
    assert json.loads(json.dumps(found, allow_nan=False))["probed"] == len(questions)
    assert all(one["errors_inside"] > one["errors_elsewhere"] for one in found["shortcuts"])
