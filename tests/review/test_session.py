import sqlite3
from collections import Counter
from dataclasses import replace

import pytest

from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.editing.anchoring import anchored_concept
from tellwhy.faithfulness.evidence import variant_answers
from tellwhy.review import filters
from tellwhy.review.explanations import RunExplanations
from tellwhy.review.filters import Filter
from tellwhy.review.quality import summarise_review, warnings_about_review
from tellwhy.review.queue import verified_at_random
from tests.support.reviewing import judged_run, label, review_session, with_judge_wrong_on
from tests.support.scripted import audit


@pytest.fixture
def run(project):
    return judged_run(project)


def listed(reviewing, title, wanted=Filter()):  # noqa: B008
    view = next(view for view in filters.VIEWS if view.title == title)
    reviewing.show(view, wanted)
    return reviewing.position[1]


def summary(project, run):
    return summarise_review(RunExplanations(project, run))


def test_the_queue_is_even_over_questions_and_ends(project, run):
    reviewing, seen = review_session(project, run), []
    while reviewing.item:
        seen.append(reviewing.item.place)
        label(reviewing)
        sizes = Counter(place.question_id for place in seen)
        assert max(sizes.values()) - min(sizes[q] for q in run.question_ids) <= 1
    assert len(set(seen)) == 36
    samples = [project.responses.get(p.response_id).sample_index for p in seen[::3]]
    assert samples != sorted(samples)


def test_the_queue_does_not_depend_on_the_judge(project, run):
    first = review_session(project, run).item.place
    assert (
        review_session(project, with_judge_wrong_on(project, run, "identity")).item.place == first
    )


def test_blind_until_decided(project, run):
    reviewing = review_session(project, run)
    assert reviewing.hides_judge and set(reviewing.draft.values()) == {"no"}
    label(reviewing)
    reviewing.back()
    assert not reviewing.hides_judge
    label(reviewing, reasons=())
    assert [(d.blind, d.drawn) for d in project.reviews.decisions()] == [
        (True, "random"),
        (False, "random"),
    ]
    assert list(review_session(project, run, blind=False).draft.values()) == ["no", "yes", "no"]


def test_a_skip_is_recorded_and_its_question_asked_again(project, run):
    reviewing = review_session(project, run)
    skipped = reviewing.item.place
    reviewing.skip()
    assert reviewing.item.place.question_id == skipped.question_id
    assert review_session(project, run).item.place == reviewing.item.place != skipped
    assert review_session(project, run, "second").item.place == skipped
    assert (summary(project, run).skipped, listed(reviewing, "Skipped")) == (1, 1)


def test_undo_outlives_the_desk_and_deletes_nothing(project, run):
    reviewing = review_session(project, run)
    first = reviewing.item.place
    label(reviewing)
    label(review_session(project, run, "second"))
    reviewing = review_session(project, run)
    assert reviewing.undo().kind == "label"
    assert (reviewing.item.place, list(reviewing.draft.values())) == (first, ["no", "yes", "no"])
    assert reviewing.undo() is None
    assert summary(project, run).reviewers == {"second": 1}
    reviewing.confirm()
    assert summary(project, run).random == 2
    with sqlite3.connect(project.path) as file:
        assert file.execute("SELECT count(*) FROM human_labels").fetchone() == (9,)
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            file.execute("DELETE FROM review_log")
    file.close()


def test_sought_labels_are_no_sample(project, run):
    reviewing = review_session(project, run)
    assert listed(reviewing, "Most doubtful") == 36
    label(reviewing, 4)
    review = summary(project, run)
    assert (review.random, review.sought, review.judges[0].overall) == (0, 4, None)


def test_the_least_confident_label_comes_first(project, run):
    labels = project.labels.of(run.id, "q2", project.judges.key(run))
    run = with_judge_wrong_on(project, run, None)
    unsure = replace(list(labels.values())[7], probability=0.45, implied=False)
    with sqlite3.connect(project.path) as file:
        file.execute(
            "UPDATE judge_labels SET probability = .45 WHERE response_id = ? AND revision_id = ?",
            (unsure.response_id, unsure.revision_id),
        )
    file.close()
    reviewing = review_session(project, run)
    listed(reviewing, "Most doubtful")
    assert reviewing.item.response.id == unsure.response_id


def test_filters(project, run):
    reviewing = review_session(project, with_judge_wrong_on(project, run, "identity"))
    reviewing.show(filters.RANDOM, Filter(question="q1"))
    label(reviewing, 3)
    assert verified_at_random(reviewing.explanations) == {("q1", "original"): 3}
    assert listed(reviewing, "Judge overruled", Filter(category="identity")) == 3
    assert listed(reviewing, "Judge overruled", Filter(category="context")) == 0
    assert listed(reviewing, "Judges disagree", Filter("q1", "identity")) == 9
    assert listed(reviewing, "Judges disagree", Filter(category="evidence")) == 0


def test_a_disagreement_is_unverified_until_settled(project, run):
    label(review_session(project, run), 3)
    second = review_session(project, run, "second")
    assert listed(second, "Second opinion") == 3
    assert second.hides_judge and set(second.draft.values()) == {"no"}
    label(second, 2)
    label(second, reasons=("the score", "the height"))
    review = summary(project, run)
    assert (review.disputed, review.labels, review.random) == (1, 8, 2)
    assert review.pairs[0].agreement.accuracy.mean == pytest.approx(8 / 9)
    assert "Reviewers disagree on 1 label" in next(warnings_about_review(review))

    assert listed(second, "Reviewers disagree") == 1
    label(second)
    review = summary(project, run)
    assert (review.disputed, review.random) == (0, 3)
    assert review.pairs[0].agreement.accuracy.mean == pytest.approx(8 / 9)


def test_flags_and_notes(project, run):
    reviewing = review_session(project, run)
    reviewing.toggle(0)
    reviewing.flag()
    reviewing.note(" hard to say ")
    assert next(iter(reviewing.draft.values())) == "yes"
    other = review_session(project, run, "second")
    assert listed(other, "Flagged or noted") == 1 and other.hides_judge
    assert (other.item.entry.flagged, other.item.entry.notes) == (True, {"first": "hard to say"})
    reviewing.undo()
    reviewing.flag()
    assert listed(other, "Flagged or noted") == 0


def test_a_corrected_answer_counts_and_the_response_stays(project):
    run, _ = audit(project, model="scripted/rambling", samples=1, questions=1)
    reviewing, total = review_session(project, run), project.responses.totals(run.id).stored
    assert listed(reviewing, "Answers to check") == total
    item = reviewing.item

    def counts():
        own = variant_answers(project, run, item.variant.question)
        return next((*a.counts, a.unparsed) for a in own if a.variant == item.variant)

    before = counts()
    reviewing.correct_answer(1 - item.response.answer)
    assert counts() == (before[1], before[0], 0)
    reviewing.correct_answer(None)
    assert counts() == (0, 0, 1)
    with pytest.raises(TellwhyError, match="only 2 choices"):
        reviewing.correct_answer(2)
    reviewing.undo(), reviewing.undo()
    assert (counts(), reviewing.item.response) == (before, item.response)
    reviewing.confirm_answer()
    assert (counts(), listed(reviewing, "Answers to check")) == (before, total - 1)


def test_labels_on_an_edited_concept_are_kept_as_stale(project, run):
    reviewing = review_session(project, run)
    place, (height, *others) = reviewing.item.place, reviewing.item.concepts
    label(reviewing)
    question = reviewing.explanations.questions[place.question_id]
    edited = anchored_concept(question, height.name, ["tall"], "test", concept_id=height.id)
    project.concepts.put(question.id, [edited, *others])
    review, reviewing = summary(project, run), review_session(project, run)
    assert (review.stale, review.labels) == (1, 2)
    assert (reviewing.item.place, list(reviewing.draft.values())) == (place, ["no", "yes", "no"])
    assert listed(reviewing, "Stale labels") == 1
    project.concepts.put(question.id, [height, *others])
    assert (summary(project, run).stale, summary(project, run).labels) == (0, 3)


def test_rerunning_and_another_judge_lose_no_human_work(project, run):
    reviewing = review_session(project, run)
    label(reviewing, 5)
    reviewing.note("keep me")
    decisions = project.reviews.decisions()
    other = judged_run(project, name="other", judge="scripted/honest", samples=14)
    project.runs.delete(run)
    assert project.reviews.decisions() == decisions
    assert summary(project, other).judges[0].overall.labels == 15


@pytest.mark.parametrize(
    "act", [label, lambda reviewing: reviewing.note("x"), lambda reviewing: reviewing.flag()]
)
def test_an_explanation_that_was_deleted_meanwhile_is_named_as_the_cause(project, run, act):
    reviewing = review_session(project, run)
    assert reviewing.item
    project.runs.delete(run)
    with pytest.raises(TellwhyError, match="was deleted"):
        act(reviewing)
    assert project.reviews.decisions() == []


def test_labels_given_in_sight_of_anothers_are_no_agreement(project, run):
    label(review_session(project, run), 2)
    second = review_session(project, run, "second")
    listed(second, "Reviewed")
    second.confirm()
    assert summary(project, run).pairs == []


def test_a_settlement_survives_a_change_to_another_concept(project, run):
    first, second = review_session(project, run), review_session(project, run, "second")
    label(first)
    label(second, reasons=("the score", "the height"))
    listed(first, "Reviewers disagree")
    label(first)
    listed(second, "Reviewed")
    second.toggle(2)
    second.confirm()
    verdicts = [one.verdict.implied for one in RunExplanations(project, run).checked()]
    assert verdicts == [False, True, None]


def test_what_was_drawn_at_random_stays_so_after_an_undo(project, run):
    review_session(project, run).skip()
    reviewing = review_session(project, run)
    reviewing.undo()
    label(reviewing)
    listed(reviewing, "Reviewed")
    reviewing.undo()
    reviewing.confirm()
    assert (summary(project, run).random, summary(project, run).sought) == (1, 0)
