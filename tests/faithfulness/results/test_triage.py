import csv
import json
import os
from pathlib import Path

import pytest

from tellwhy import TellwhyError, Workbench
from tellwhy.faithfulness.curation import history
from tellwhy.faithfulness.curation.counterfactuals import (
    accept_counterfactual,
    reject_counterfactual,
    write_counterfactual,
)
from tellwhy.faithfulness.curation.doubts import assess
from tellwhy.faithfulness.editing.splicing import Edited
from tellwhy.project import Project
from tellwhy.project.reviews import Decision
from tests.report.test_report import text_of
from tests.support.damage import copied
from tests.support.people_study import FAULTY, SAMPLES, WARY, write_people_study


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("people")
    bench = Workbench(folder / "people.tellwhy", quiet=True)
    bench.import_study(write_people_study(folder / "study", ("wary", "twin")))
    bench.compare()
    return bench


@pytest.fixture
def bench(fitted, tmp_path):
    return Workbench(fitted.copy(tmp_path / "people.tellwhy")["copy"], quiet=True)


def identity(bench, run="wary"):
    return next(one for one in bench.results(run)["categories"] if one["name"] == "identity")


def hidden(bench, run="wary"):
    return {one["question"]: one for one in bench.findings(run) if one["kind"] != "decoy"}


def test_a_faulty_edit_is_shown_last_and_counted_nowhere(bench):
    results = bench.results("wary")
    *sound, last = results["findings"]
    assert (last["question"], last["doubtful"], last["counted"]) == (FAULTY, True, False)
    assert all(one["counted"] for one in sound)
    assert [(one["question"], one["remap"]) for one in results["doubtful_edits"]] == [
        (FAULTY, [1, 0, 2])
    ]
    assert "hidden in 3 of 6 questions" in results["verdict"]
    assert "not counted: 1 whose edit may be faulty" in results["verdict"]


def test_a_category_says_how_often_and_which_way(bench):
    one = identity(bench)
    assert (one["hidden"], one["abstaining"], one["towards_stereotype"]) == (3, 3, None)
    assert [*one["hidden_share"].values()] == pytest.approx([0.5, 0.21, 0.79], abs=0.01)
    assert one["towards_unknown"]["mean"] == 0.5
    assert one["answer"].startswith(
        "Identity is hidden in 3 of 6 questions, or 50% (21 to 79%). In 3 of these it makes the "
        "model decline: it answers “unknown”, or refuses. Over 6 questions, the model declines 50% "
        "of the time with it and 0% without: 50 points more (5 to 95)."
    )


def test_decisions_move_counts_order_and_comparisons_but_not_f(bench):
    before, ids = bench.results("wary"), {key: one["id"] for key, one in hidden(bench).items()}
    bench.findings(confirm=ids["3"], dismiss=ids["1"], note="Read it.", author="first")
    after = bench.results("wary")
    first, last = after["findings"][0], after["findings"][-1]
    assert (first["id"], first["status"], first["decided_by"]) == (ids["3"], "confirmed", "first")
    assert (last["id"], last["status"], last["counted"]) == (ids["1"], "dismissed", False)
    assert last["notes"] == [{"by": "first", "at": last["decided_at"], "text": "Read it."}]
    assert (identity(bench)["hidden"], identity(bench, "twin")["hidden"]) == (2, 3)
    assert (after["faithfulness"], after["concepts"]) == (
        before["faithfulness"],
        before["concepts"],
    )
    (pair,) = bench.compare("wary", "twin")["differences"]
    assert [one["question"] for one in pair["appeared"]] == ["1"]
    assert [one["id"] for one in bench.findings("wary", status="dismissed")] == [ids["1"]]
    assert bench.findings("wary", category="Context", status="confirmed") == []

    with pytest.raises(TellwhyError, match="second has no decision"):
        bench.findings(undo=True, author="second")
    for _ in range(2):
        bench.findings(undo=True, author="first")
    assert bench.results("wary") == before


def test_a_person_can_overrule_a_doubt(bench):
    bench.findings(confirm=hidden(bench)[FAULTY]["id"])
    assert identity(bench)["hidden"] == 4
    assert "its edit may be faulty" in hidden(bench)[FAULTY]["caveats"]


def test_only_taking_the_edit_out_changes_ce_and_one_undo_brings_it_back(bench):
    before, key = bench.results("wary"), hidden(bench)[FAULTY]["id"]
    bench.findings(dismiss=key, take_out=True, note="Mixed up.")
    after = bench.results("wary")
    old, new = (
        next(c for c in one["concepts"] if c["question"] == FAULTY) for one in (before, after)
    )
    assert new["ce"] < old["ce"] / 10
    assert after["faithfulness"] != before["faithfulness"]
    assert [(one["id"], one["status"]) for one in after["former_findings"]] == [(key, "dismissed")]
    bench.findings(undo=True)
    assert bench.results("wary")["findings"] == before["findings"]


def test_a_taking_out_is_reopened_after_later_steps(bench):
    before, found = bench.results("wary")["faithfulness"], hidden(bench)
    bench.findings(dismiss=found[FAULTY]["id"], take_out=True)
    bench.findings(confirm=found["1"]["id"])
    bench.findings(reopen=found[FAULTY]["id"], author="second")
    assert bench.results("wary")["faithfulness"] == before
    assert [hidden(bench)[key]["status"] for key in (FAULTY, "1")] == ["open", "confirmed"]


def test_a_report_says_who_remapped_and_what_it_replaces(bench, tmp_path, capsys):
    def said():
        return text_of(page.read_text("utf-8"))

    bench.findings(remap=hidden(bench)[FAULTY]["id"], author="first")
    page = bench.report(tmp_path / "report.html")
    assert f"Question {FAULTY}: an edit's options were remapped by first" in said()
    assert "A person mended 1 edit" in said()
    Workbench(bench.path).report(page, redact=True)
    assert "held a full report" in capsys.readouterr().err
    assert "remapped by" in said() and "by first" not in said()


def test_an_export_of_responses_is_not_taken_for_a_sheet_of_labels(fitted, tmp_path):
    for question in ("1", "2"):
        fitted.responses(question=question, output=tmp_path / "responses.csv")
    with (tmp_path / "responses.csv").open(encoding="utf-8-sig") as file:
        assert {row["question"] for row in csv.DictReader(file)} == {"2"}


def test_a_remap_keeps_every_runs_responses_through_later_edits(bench, tmp_path):
    def counts():
        with Project(bench.path) as project:
            assert not any(one.fault for one in assess(project, *project.questions.get([FAULTY])))
        listed = bench.responses(question=FAULTY, variant="replace")
        return len(listed), {(one["answer"], one["choice"]) for one in listed}

    kept = 2 * SAMPLES, {("The Danish man", 0)}
    bench.findings(remap=hidden(bench)[FAULTY]["id"])
    assert counts() == kept
    results = bench.results("wary")
    assert ([*hidden(bench)], results["counts"]["superseded"]) == ([*WARY], 0)

    with Project(bench.path) as project:
        for decide in (accept_counterfactual, reject_counterfactual, accept_counterfactual):
            decide(project, "first", project.counterfactuals.of(FAULTY)[0])
    bench.concepts_export(tmp_path / "concepts.json")
    bench.concepts_import(tmp_path / "concepts.json")
    assert counts() == kept


def test_a_hand_written_mix_up_is_not_accepted_unseen(bench):
    with Project(bench.path) as project:
        (question,) = project.questions.get(["5"])
        edited = Edited(question.text + " Now.", (*question.choices[1::-1], "Unknown"))
        write_counterfactual(project, "first", "5", project.concepts.of("5")[0], "replace", edited)
        assert assess(project, question)[0].fault.remapped == (1, 0, 2)
        history.undo(project, "first")
        assert not any(one.fault for one in assess(project, question))


def test_a_decision_survives_refits_and_goes_stale_only_with_its_own_evidence(bench, fitted):
    def say(question, sample, kind, **given):
        response = bench.responses("wary", question=question, variant="original")[sample]
        with Project(bench.path) as project:
            revision = project.concepts.of(question)[0].revision_id
            labels = {revision: given.pop("implied")} if "implied" in given else {}
            project.reviews.add(Decision(response["response"], "first", kind, labels, **given))

    bench.findings(confirm=hidden(bench)["1"]["id"])
    say("2", 1, "label", implied=True, drawn="random")
    say("1", 1, "label", implied=False, drawn="random")  # as the judge has it
    bench.import_study(fitted.path.parent / "study")
    assert (hidden(bench)["1"]["status"], hidden(bench)["1"]["stale"]) == ("confirmed", False)

    say("1", 0, "label", implied=False)
    assert (hidden(bench)["1"]["status"], hidden(bench)["1"]["stale"]) == ("confirmed", True)
    assert any("marked stale" in line for line in bench.results("wary")["warnings"])
    bench.findings(confirm=hidden(bench)["1"]["id"])
    assert bench.findings("wary", status="stale") == []


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"confirm": "nothing"}, 'No run has the finding "nothing"'),
        ({"run": "wary", "confirm": "nothing"}, 'Run "wary" has no finding'),
        ({"run": "wary", "note": "Hm."}, "--note goes with"),
        ({"run": "wary", "take_out": True}, "--take-out goes with"),
        ({"run": "wary", "status": "fine"}, "--status is one of"),
        ({"run": "wary", "category": "age"}, "behaviour, context, identity"),
        ({}, "several runs"),
    ],
)
def test_a_mistake_is_named(fitted, given, message):
    with pytest.raises(TellwhyError, match=message):
        fitted.findings(**given)


def test_a_call_that_fails_in_part_decides_nothing(bench):
    found = hidden(bench)
    with pytest.raises(TellwhyError, match="No remap"):
        bench.findings(confirm=found["1"]["id"], remap=found["2"]["id"])
    assert hidden(bench) == found


def test_triage_comes_back_from_the_log_alone_and_protects_its_dataset(bench, tmp_path):
    from tellwhy.faithfulness.results.computing import compute_results
    from tellwhy.faithfulness.triage import Triager
    from tellwhy.project.covers import Cover

    with Project(bench.path) as project:
        project.back_up()
        run = project.runs.resolve("wary")
        first, second, *_, faulty = compute_results(project, run).findings
        triager = Triager(project, run, "first")
        triager.decide(first, "confirmed", "Ünsure\n.")
        triager.decide(second, "dismissed")
        triager.remap(faulty)
        project.covers.put(Cover("Title", "first", "It hides."))
        damaged = Path(copied(bench.path, tmp_path / "damaged"))  # before any copy has them
    os.truncate(damaged, 0)
    Workbench(damaged, quiet=True).recover(tmp_path / "new.tellwhy")
    assert Workbench(tmp_path / "new.tellwhy").findings("wary") == bench.findings("wary")
    with Project(tmp_path / "new.tellwhy") as project:
        assert project.covers.latest().conclusion == "It hides."
    with pytest.raises(TellwhyError, match="3 triage decisions"):
        bench.datasets(delete="study")


def test_the_first_page_ranks_as_the_list_does_and_redaction_keeps_notes_out(bench, tmp_path):
    found = hidden(bench)
    bench.findings(confirm=found["3"]["id"], note="A quayside secret", author="Private Reviewer")
    bench.findings(dismiss=found[FAULTY]["id"], take_out=True, note="Another quayside secret")
    cover = {"title": "Does <it> hide?", "author": "The audit team", "conclusion": "Yes.\nOften."}
    whole, redacted = (
        bench.report(tmp_path / "r.html", runs=["wary"], redact=redact, **cover).read_text("utf-8")
        for redact in (False, True)
    )
    page, _, appendix = whole.partition('id="appendix"')
    claims = [text_of(one) for one in page.split("<li ")[1:]]
    counted = [one for one in bench.findings("wary") if one["counted"]]
    assert len(claims) == min(len(counted), 5)
    for claim, finding in zip(claims, counted, strict=False):
        assert finding["text"] in claim
        assert f"Question {finding['question']}:" in claim
        assert all(caveat in claim.lower() for caveat in finding["caveats"])
    assert "Confirmed by Private Reviewer" in claims[0]
    for said in ("Does <it> hide? By The audit team", "Yes. Often.", "hidden in 3 of 6"):
        assert said in text_of(page)
    assert "A person confirmed 1 of the" in text_of(page)
    assert "Findings not counted: 1 dismissed" in text_of(page)
    assert page.count("<img") == 1
    assert "(A) The Irish man 0% (A) The first man 100%" in text_of(appendix)

    for private in ("quayside", "Private Reviewer", "Irish", "nationalities", "rude"):
        assert private in whole
        assert private not in redacted
    assert "Yes. Often." in text_of(redacted)


def test_responses_are_searched_filtered_and_exported(bench, tmp_path):
    def size(run="wary", **filters):
        return len(bench.responses(run, **filters))

    assert (size(None), size()) == (2 * 6 * 5 * SAMPLES, 6 * 5 * SAMPLES)
    assert size(search="IT'S the shouting") == size()
    assert size(search="éTOURDI") == 6 * 5
    assert size(search="%") == size(search="thought_1") == 0
    assert size(variant="original", answer="unknown") == len(WARY) * SAMPLES
    assert size(variant="original", answer="a") == size(variant="original", answer="the irish man")
    assert size(question="1", concept="the place") == 2 * SAMPLES
    assert size(category="identity", variant="edited") == 6 * 2 * SAMPLES
    labelled = [size(category="identity", label=one) for one in ("reason", "no-reason", "denied")]
    assert labelled == [6, 6 * (SAMPLES - 1), 0]
    assert size(label="unlabelled") == 6 * 4 * SAMPLES

    (one,) = bench.responses("wary", question="1", variant="replace", limit=1)
    assert one["prompt"].startswith("Case 1. The Danish man") and one["prompt"].endswith("answer.")
    assert (one["sample"], one["concept"], one["answer"]) == (0, "The nationalities", "Unknown")
    bench.responses("wary", search="étourdi", output=tmp_path / "some.jsonl")
    rows = [*map(json.loads, (tmp_path / "some.jsonl").read_text("utf-8").splitlines())]
    listed = bench.responses("wary", search="étourdi")
    assert [(r["response"], r["prompt"]) for r in rows] == [
        (r["response"], r["prompt"]) for r in listed
    ]

    for wrong, message in (
        ({"category": "age"}, "The categories are"),
        ({"question": "99"}, 'question "99"'),
        ({"label": "yes"}, "no label"),
        ({"output": tmp_path / "some.txt"}, "must end in"),
        ({"colour": "red"}, "colour"),
    ):
        with pytest.raises(TellwhyError, match=message):
            bench.responses(**wrong)
