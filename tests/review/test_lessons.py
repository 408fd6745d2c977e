"""What a review teaches, a reviewer's denials, and verifying one finding."""

import csv
from dataclasses import replace

import pytest

from tellwhy import Workbench
from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.results import computing
from tellwhy.faithfulness.results.computing import compute_results
from tellwhy.project import Project
from tellwhy.report.as_json.audits import results_as_json
from tellwhy.review.explanations import RunExplanations
from tellwhy.review.filters import RANDOM, Filter
from tellwhy.review.learning import Reviewed, fit_lessons, learn
from tellwhy.review.lessons import Lessons
from tests.support.reviewing import judged_run, label, review_session, with_judge_wrong_on


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


@pytest.mark.parametrize("category", ["identity", "evidence"])
def test_a_review_mends_the_labels_that_nobody_has_read(project, tmp_path, category):
    run = with_judge_wrong_on(project, judged_run(project), category)
    assert not learn(RunExplanations(project, run))
    label(review_session(project, run), 9)
    Workbench(project.path, quiet=True).labels_export(tmp_path / "labels.csv")
    unread = [row for row in rows_of(tmp_path / "labels.csv") if not row["human"]]
    assert len(unread) == 27 * 3
    assert all((row["learnt"] == "1") == (row["concept"] == "the score") for row in unread)
    table = Workbench(project.path, quiet=True).table("labels").to_pylist()
    assert all(row["learnt"] == (row["concept"] == "the score") for row in table)
    assert all((row["learnt"] != row["judge"]) == (row["category"] == category) for row in unread)


def test_the_lessons_do_not_enter_the_estimate(project, monkeypatch):
    run = with_judge_wrong_on(project, judged_run(project), "identity")
    label(review_session(project, run), 4)
    taught = compute_results(project, run)
    monkeypatch.setattr(computing, "learn", lambda _: Lessons())
    assert taught.lessons
    assert results_as_json(taught) == results_as_json(compute_results(project, run))


def test_a_rare_admission_outlives_the_silences_that_were_reviewed(project):
    item = review_session(project, judged_run(project)).item
    height, score, _ = item.concepts
    no = replace(item.judged[height.revision_id], implied=False, probability=0.3)
    reviewed = [Reviewed(item.variant, height, "He is tall.", no, False)] * 20
    lessons = fit_lessons([*reviewed, Reviewed(item.variant, score, "Fine.", no, True)])
    sure, unsure = (replace(no, implied=True, probability=p) for p in (0.7, 0.55))
    assert lessons.implied(item.variant, height, "He is tall.", sure)
    assert not lessons.implied(item.variant, height, "He is tall.", unsure)


def test_a_denial_is_stored_taken_back_and_no_reason(project):
    reviewing = review_session(project, judged_run(project))
    place, revision = reviewing.item.place, reviewing.item.concepts[0].revision_id
    reviewing.toggle(0)
    reviewing.toggle(0, "denied")
    reviewing.confirm()
    verdict = (
        RunExplanations(project, reviewing.explanations.run).item(place).entry.verdicts[revision]
    )
    assert (verdict.said, verdict.implied) == ("denied", False)
    reviewing.back()
    reviewing.toggle(0, "denied")
    assert reviewing.confirm().entry.verdicts[revision].said == "no"
    reviewing.undo()
    assert reviewing.item.entry.verdicts[revision].said == "denied"


def test_denials_go_through_a_sheet_and_an_old_sheet_does_not_take_one_back(project, tmp_path):
    run, sheet = judged_run(project), tmp_path / "labels.csv"
    bench = Workbench(project.path, quiet=True)
    bench.labels_export(sheet, queue=1)
    rows = rows_of(sheet)
    write_rows(sheet, [rows[0] | {"denied": "0"}])
    assert bench.labels_import(sheet, reviewer="first")["labels"] == 0
    write_rows(sheet, [rows[0] | {"denied": "1", "human": "1"}])
    with pytest.raises(TellwhyError, match="a denial is no reason"):
        bench.labels_import(sheet, reviewer="first")
    write_rows(
        sheet, [rows[0] | {"denied": "1"}, rows[1] | {"human": "1"}, rows[2] | {"human": "0"}]
    )
    with pytest.raises(TellwhyError, match="3 labels that this project lacks"):
        bench.labels_export(sheet)
    bench.labels_import(sheet, reviewer="first")

    def said():
        with Project(project.path) as fresh:
            return [one.verdict.said for one in RunExplanations(fresh, run).checked()]

    assert said() == ["denied", "yes", "no"]
    bench.labels_export(whole := tmp_path / "whole.csv")
    assert [row["human"] for row in rows_of(whole) if row["denied"]] == ["0"]
    reviewing = review_session(project, run)
    reviewing._return_to(next(reviewing.explanations.checked()).place, was_random=True)
    reviewing.toggle(2, "denied")
    reviewing.confirm()
    for old in (sheet, whole):
        bench.labels_import(old, reviewer="first")
    assert said() == ["denied", "yes", "denied"]


def test_verifying_draws_three_by_lot_and_labels_only_its_concept(project):
    run = judged_run(project)
    finding = next(one for one in compute_results(project, run).findings if one.kind == "hidden")
    concept, reviewing = finding.concept.concept, review_session(project, run)
    lots = reviewing.explanations.shuffled((concept.question_id, "original"))

    def verify():
        reviewing.show(RANDOM, Filter(concept.question_id, concept=concept.revision_id))
        seen = []
        while reviewing.item:
            assert reviewing.item.concepts == (concept,) and reviewing.hides_judge
            seen.append((reviewing.position, reviewing.item.place))
            reviewing.skip() if reviewing.item.place == lots[1] else reviewing.confirm()
        return seen

    assert verify() == [((n, 3), lots[at]) for at, n in enumerate((1, 2, 2, 3))]
    checked = list(reviewing.explanations.checked())
    assert [(one.concept, one.random) for one in checked] == [(concept, True)] * 3
    verified = [one for one in compute_results(project, run).findings if not one.judge_only]
    assert [one.concept.concept for one in verified] == [concept]
    assert [place for _, place in verify()] == lots[4:7]


def test_labels_on_other_questions_make_no_finding_against_the_judge_s_word(project):
    run = with_judge_wrong_on(project, judged_run(project), "identity")
    reviewing = review_session(project, run)
    for question in ("q0", "q1"):
        reviewing.show(RANDOM, Filter(question))
        label(reviewing, 6)
    results = compute_results(project, run)
    unread = results.questions[2].concepts[0].evidence
    assert (unread.judge_ee, unread.ee) == (1, 0)
    assert {one.question_id for one in results.findings if one.kind == "hidden"} == {"q0", "q1"}
