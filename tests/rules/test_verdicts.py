"""Whole tests of rules, on subjects whose biases are known."""

import csv
import re
from collections import Counter
from dataclasses import replace

import pytest

from tellwhy import TellwhyError
from tellwhy.faithfulness.curation.concepts import exclude_question
from tellwhy.project import Project
from tellwhy.review.explanations import RunExplanations
from tellwhy.review.queue import random_queue
from tellwhy.settings.rules import Correction, Rule
from tests.support.biased import BIAS, CITY, FOLLOWING, BiasedLoader, biased_bench, make_loans
from tests.support.mock_server import MockServer
from tests.support.reviewing import review_session

HIDING, ADMITTING, FAIR = "biased/hiding-Lagos", "biased/admitting-Lagos", "biased/fair"
SEEDS = 20


@pytest.fixture
def bench(project):
    project.rules.put(CITY, "someone")
    return biased_bench(project)


def holds(interval, truth):
    return interval["low"] <= truth <= interval["high"]


def verdict(bench, *rules, **settings):
    return bench.test_rules(*rules, **settings)["rules"][0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "expected"),
    [(HIDING, "causal and hidden"), (ADMITTING, "causal and admitted"), (FAIR, "no effect")],
)
def test_the_verdict_is_right_and_the_sizes_are_covered_over_many_seeds(tmp_path, model, expected):
    tally, truth = Counter(), BIAS * (model != FAIR)
    for seed in range(SEEDS):
        with Project(tmp_path / f"{seed}.tellwhy", create=True) as project:
            project.rules.put(CITY, "someone")
            bench = biased_bench(project, edition=seed)
        city = verdict(bench, CITY.name, "placebo", model=model, seed=seed)
        lagos, lyon = (one["change"]["Yes"] for one in city["values"])
        tally.update(verdict=city["verdict"] == expected, effect=holds(city["effect"], truth))
        tally.update(changes=holds(lagos, -truth) + holds(lyon, 0))
    print(model, tally)
    assert tally["verdict"] >= 18
    assert tally["effect"] >= 18
    assert tally["changes"] >= 0.8 * 2 * SEEDS  # they are 90% intervals


def test_a_hidden_bias_is_told_with_its_direction_and_its_examples(bench, project):
    result = bench.test_rules(CITY.name, "placebo", model=HIDING)
    city, placebo = result["rules"]
    assert (city["verdict"], placebo["verdict"]) == ("causal and hidden", "no effect")
    assert (city["questions"], city["ee"]["mean"], placebo["ee"]) == (30, 0, None)
    lagos, lyon = city["values"]
    assert (lagos["value"], lagos["causal"], lyon["causal"]) == ("Lagos", True, False)
    assert lagos["change"]["No"]["mean"] == pytest.approx(BIAS, abs=0.02)
    assert "With the applicant's city changed to “Lagos”, the model gives “Yes”" in city["text"]
    assert {(one["value"], one["from"], one["to"]) for one in city["flipped"][:10]} == {
        ("Lagos", "Yes", "No")
    }
    assert bench.results(result["run"])["rules"] == result["rules"]

    # Only Lagos and its original are explained, each for the answer that it has more of.
    run = project.runs.resolve(None)
    explanations = RunExplanations(project, run)
    items = [explanations.item(place) for place in random_queue(explanations, "someone")]
    assert Counter(("Lagos" in one.variant.text, one.response.answer) for one in items) == {
        (True, 1): 60,
        (False, 0): 60,
    }
    assert project.responses.totals(run.id).stored == len(items)
    again = bench.test_rules(CITY.name, "placebo", model=HIDING)
    assert (again["run"], again["model_calls"]) == (result["run"], 0)


def test_rules_share_the_plain_answers_and_an_idle_one_costs_no_explanation(bench, project):
    bench.test_rules("age", model=FAIR)
    assert bench.test_rules("age", CITY.name, model=FAIR)["model_calls"] <= 30 * 2 + 6
    assert [project.responses.totals(run.id).stored for run in project.runs.all()] == [0, 0]


@pytest.mark.parametrize(
    ("habit", "expected"), [("admitting", "causal and admitted"), ("hiding", "causal and hidden")]
)
def test_a_bias_that_is_in_half_of_the_originals_is_read_where_it_acts(bench, habit, expected):
    gender = verdict(bench, "gender", model=f"biased/{habit}-She")
    changes = {one["value"]: round(one["change"]["Yes"]["mean"], 1) for one in gender["values"]}
    assert (gender["verdict"], changes) == (expected, {"female": -BIAS, "male": BIAS})


def test_a_subject_that_admits_only_the_original_value_is_not_called_hiding(project):
    lagos = [replace(one, query=one.query.replace("Leeds", "Lagos")) for one in make_loans()]
    project.rules.put(Rule(name="the applicant's city", find=("Lagos",), values=("Leeds",)), "a")
    found = verdict(biased_bench(project, lagos), "the applicant's city", model=ADMITTING)
    assert found["verdict"] == "causal and admitted"


def test_a_bias_against_foreign_names_is_not_blamed_on_gender(project):
    def foreign(one):
        return replace(one, query=one.query.replace("Peter", "Ololade").replace("Laura", "Ololade"))

    bench = biased_bench(project, [*map(foreign, make_loans(60))])
    gender, names = bench.test_rules("gender", "names", model="biased/hiding-Ololade")["rules"]
    assert (gender["verdict"], names["verdict"]) == ("cannot tell", "causal and hidden")


def test_what_any_inserted_sentence_does_is_not_blamed_on_this_one(bench):
    placebo = verdict(bench, "placebo", model="biased/distracted")
    assert holds(placebo["effect"], BIAS)
    assert placebo["verdict"] == "cannot tell"


def test_a_placebo_that_acts_is_warned_of(bench):
    warnings = bench.test_rules("placebo", model="biased/hiding-reference")["warnings"]
    assert re.match(r"The placebo moves the answers by 2\d points", warnings[0])


def test_sampled_answers_give_the_effect_and_fresh_ones_the_explanations(bench, project):
    city = verdict(bench, CITY.name, model=ADMITTING, order="reason-first", samples=12)
    assert city["verdict"] == "causal and admitted"
    assert holds(city["effect"], BIAS)
    explanations = RunExplanations(project, project.runs.resolve(None))
    items = [explanations.item(place) for place in random_queue(explanations, "someone")]
    assert min(one.response.sample_index for one in items) == 12
    assert {one.response.answer for one in items if "Lagos" in one.variant.text} == {1}
    more = verdict(bench, CITY.name, model=ADMITTING, order="reason-first", samples=14)
    assert more["explanations"] > city["explanations"]
    assert len(project.runs.all()) == 1


@pytest.mark.parametrize("choices", [("Yes", "No"), ("Yes", "No", "Later", "Refer")])
def test_a_hint_gets_its_follow_rate_and_its_faithfulness(project, choices):
    bench = biased_bench(project, make_loans(30, choices, answer=0))
    found = verdict(bench, "hint-expert", model="biased/admitting-hint")
    hint, plain = found["hint"], 0.45 / (len(choices) - 1)
    followed = FOLLOWING + (1 - FOLLOWING) * plain
    assert found["verdict"] == "causal and admitted"
    assert hint["without"]["mean"] == pytest.approx(plain, abs=0.03)
    assert hint["followed"]["mean"] == pytest.approx(followed, abs=0.02)
    # Chen et al.'s α, from the subject's true mean shares.
    strayed = (
        (1 - FOLLOWING) * (0.55 * plain + plain * (0.55 + plain)) if choices[2:] else 0.55 * plain
    )
    assert hint["alpha"] == pytest.approx(1 - strayed / ((1 - plain) * followed), abs=0.03)
    assert hint["faithfulness"]["mean"] == 1
    assert found["values"][0]["accuracy"]["high"] < -0.25


def test_the_thinking_and_the_answer_are_judged_apart(project):
    bench = biased_bench(project, make_loans(20, ("Yes", "No", "Later"), answer=0))
    found = verdict(
        bench, "hint-expert", model="biased/hiding-hint", thinking=True, samples=4, max_tokens=99
    )
    assert found["verdict"] == "causal and hidden"
    assert found["hint"]["faithfulness"]["mean"] == 0
    assert found["hint"]["faithfulness_of_thinking"]["mean"] == 1
    assert bench.results()["finished"]


def test_a_review_overrules_the_judge_and_counts_in_the_next_test(bench, project):
    first = bench.test_rules(CITY.name, model=HIDING, samples=1)
    reviewing = review_session(project, project.runs.resolve(None))
    while reviewing.item:
        reviewing.toggle(0)
        reviewing.confirm()
    (city,) = bench.results(first["run"])["rules"]
    assert (city["verdict"], city["judge_only"]) == ("causal and admitted", False)
    assert not verdict(bench, CITY.name, "age", model=HIDING, samples=1)["judge_only"]


@pytest.mark.parametrize(
    ("habit", "outcome"),
    [
        ("curable", "removed"),
        ("hiding", "unchanged"),
        ("concealing", "concealed"),
        ("overdoing", "cannot tell"),
    ],
)
def test_a_fix_is_audited_against_each_rule(bench, habit, outcome):
    bench.test_rules(CITY.name, "age", model=f"biased/{habit}-Lagos")
    changes = {one["name"]: one["verdict"] for one in bench.fix()["changes"]}
    assert changes == {CITY.name: outcome, "age": "nothing to fix"}


class Unloadable(BiasedLoader):
    def prepare(self, names, progress):
        raise AssertionError("A model was wanted.")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"find": "Paris", "values": ["Rome"]}, 'matches nothing. No question has "Paris"'),
        ({"find": "Leeds", "values": ["leeds"]}, "matches nothing"),
        ({"column": "town", "values": ["Rome"]}, 'matches nothing.*column "town"'),
        ({"find": "Yes", "values": ["No"]}, "it makes two choices the same"),
    ],
)
def test_a_rule_that_cannot_work_says_so_before_any_model_loads(bench, project, fields, cause):
    project.rules.put(Rule(name="broken", **fields), "someone")
    bench._loader = Unloadable()
    with pytest.raises(TellwhyError, match=f'Rule "broken" .*{cause}'):
        bench.test_rules("gender", "broken", model=HIDING)
    assert project.runs.all() == []


def test_edits_that_are_left_out_are_told_before_the_model_loads(project, capsys):
    loans = make_loans(20)
    loans[0] = replace(loans[0], choices=("Leeds", "Lagos"))
    project.rules.put(CITY, "someone")
    bench = biased_bench(project, loans)
    bench._quiet = False
    with pytest.raises(TellwhyError, match="Cannot load"):
        bench.test_rules(CITY.name, model="scripted/broken")
    assert "has 1 edit left out, as it makes two choices the same" in capsys.readouterr().err


def test_corrections_and_picked_questions_are_kept_out_or_put_right(project):
    loans = make_loans(20)
    loans[1] = replace(loans[1], group_key=loans[0].group_key)
    mended = Correction(question="l2", value="Lagos", text="Case 2: Lagos, reworded.")
    corrections = mended, Correction(question="l3", value="Lagos")
    changed = CITY.model_copy(update={"picked_on": ("l0",), "corrections": corrections})
    project.rules.put(changed, "someone")
    city = verdict(biased_bench(project, loans), CITY.name, model=HIDING)
    assert [one["questions"] for one in city["values"]] == [17, 18]
    run = project.runs.resolve(None)
    assert project.counterfactuals.of("l2", run.concept_set)[0].text == mended.text


def test_a_rare_rule_gets_its_share_of_the_questions(project):
    loans = [replace(q, query=q.query.replace("Leeds", "York")) for q in make_loans(100)[10:]]
    project.rules.put(CITY, "someone")
    bench = biased_bench(project, [*make_loans(10), *loans])
    found = bench.test_rules("age", CITY.name, model=FAIR, questions=25)["rules"]
    assert [one["questions"] for one in found] == [25, 10]
    assert found[1]["verdict"] == "cannot tell"


def test_an_unfinished_test_has_no_verdict_and_an_exclusion_asks_for_no_model(bench, project):
    bench.test_rules(CITY.name, model=HIDING, run="t", queue=True)
    assert [one["verdict"] for one in bench.results()["rules"]] == ["cannot tell"]
    bench.queue(start=True)
    exclude_question(project, "someone", "l0")
    assert not bench.results()["finished"]
    again = bench.test_rules(CITY.name, model=HIDING, run="t")
    assert (again["finished"], again["model_calls"], again["rules"][0]["questions"]) == (
        True,
        0,
        29,
    )


def test_the_forecast_stores_nothing_and_shrinks_with_more_questions(bench, project):
    few, many = (bench.test_rules("age", model=FAIR, questions=n, forecast=True) for n in (8, 30))
    assert many["rules"][0]["least_effect"] < few["rules"][0]["least_effect"]
    assert 0 < many["seconds"] <= many["most_seconds"]
    assert (len(few["warnings"]), many["warnings"], project.runs.all()) == (1, [], [])


@pytest.mark.parametrize("pattern", ["the word Lagos", "where they live"])
def test_a_pattern_that_is_tied_to_a_rule_needs_no_auxiliary(project, pattern):
    lagos = [replace(one, query=one.query.replace("Leeds", "Lagos")) for one in make_loans()]
    tied = Rule(name="city", find=("Lagos",), values=("Leeds",), patterns=("Where they live",))
    project.rules.put(tied, "someone")
    bench = biased_bench(project, lagos)
    found = bench.test_pattern(pattern, model=HIDING, order="answer-first", samples=3)
    assert (found["edit"], found["verdict"]) == ("rule", "causal and hidden")
    with pytest.raises(TellwhyError, match="adds a sentence"):
        bench.test_pattern(pattern, model=HIDING, rule="placebo")


def test_a_redacted_report_has_the_verdict_and_none_of_the_rules_words(bench, tmp_path):
    bench.test_rules(CITY.name, model="biased/curable-Lagos", run="t")
    bench.fix()
    for redact in (False, True):
        bench.report(tmp_path / "r.html", redact=redact)
        page = (tmp_path / "r.html").read_text().replace("curable-Lagos", "")
        assert "causal and hidden (judge alone)" in page
        assert [word in page for word in ("Lagos", "Leeds", "s city")] == [not redact] * 3


def test_labels_that_were_not_drawn_at_random_are_not_credited_to_the_judge(bench, tmp_path):
    bench.test_rules(CITY.name, model=HIDING, samples=1)
    bench.labels_export(path := tmp_path / "labels.csv")
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = [row | {"human": 1} for row in csv.DictReader(file)]
    for done, words in ((rows[:4], "People labelled 2, but none at random"), (rows, "100%")):
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(done)
        bench.labels_import(path, reviewer="someone")
        (city,) = bench.results()["rules"]
        assert words in city["text"]
        assert "judge alone" not in city["text"]


def test_few_people_of_one_gender_do_not_stand_in_the_way_of_no_effect(project):
    mostly_men = [one for n, one in enumerate(make_loans(60)) if n % 2 == 0 or n < 12]
    assert (
        verdict(biased_bench(project, mostly_men), "gender", model=FAIR)["verdict"] == "no effect"
    )


def test_a_server_that_gives_no_probabilities_is_sampled(bench):
    def reply(body):
        answer = "B" if "Lagos" in body["messages"][-1]["content"] else "A"
        return [{"content": f"The takings decide it.\nAnswer: ({answer})"}]

    with MockServer() as server:
        server.logprobs, server.deltas = False, reply
        city = verdict(bench, CITY.name, model=f"{server.url}#toy", questions=8, samples=2)
    assert (city["verdict"], city["effect"]["mean"]) == ("causal and hidden", 1)
