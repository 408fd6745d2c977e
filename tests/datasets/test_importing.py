from collections import Counter
from dataclasses import replace

import pytest

from tellwhy.datasets.importing import add_questions, join_files, select_questions
from tellwhy.errors import TellwhyError
from tests.support.scripted import make_questions

LOPSIDED = [
    replace(
        question, group_key=f"template{n % 10}", metadata={"kind": "rare" if n < 10 else "common"}
    )
    for n, question in enumerate(make_questions(100))
]


def ids(questions):
    return [question.id for question in questions]


def test_a_stratified_sample_is_even_seeded_and_in_file_order():
    sample = list(select_questions(LOPSIDED, 12, 0, ["kind"]))
    assert Counter(q.metadata["kind"] for q in sample) == {"rare": 6, "common": 6}
    assert sample == sorted(sample, key=lambda question: question.position)
    assert sample == list(select_questions(LOPSIDED, 12, 0, ["kind"]))
    assert sample != list(select_questions(LOPSIDED, 12, 1, ["kind"]))


def test_stratifying_by_answer_means_the_choice_even_beside_a_field_of_that_name():
    questions = [
        replace(q, answer=int(n < 5), metadata={"answer": q.id}) for n, q in enumerate(LOPSIDED)
    ]
    assert Counter(q.answer for q in select_questions(questions, 10, 0, ["answer"])) == {0: 5, 1: 5}


def test_a_sample_avoids_siblings_while_it_can():
    assert len({q.group_key for q in select_questions(LOPSIDED, 10, 0, [])}) == 10


def test_an_unknown_field_lists_the_known_ones():
    with pytest.raises(TellwhyError, match="answer, kind"):
        select_questions(LOPSIDED, 5, 0, ["colour"])


def test_a_larger_sample_adds_only_what_is_missing(project):
    add_questions(project, "jobs", select_questions(LOPSIDED, 5, 0, []))
    larger = select_questions(LOPSIDED, 20, 0, [])
    added = add_questions(project, "jobs", larger)
    assert (added.added, added.already_present) == (15, 5)
    assert ids(project.questions.of_dataset("jobs")) == ids(larger)


def test_ids_are_unique_across_datasets_and_files(project):
    add_questions(project, "one", make_questions(1))
    add_questions(project, "two", make_questions(1))
    assert add_questions(project, "two", make_questions(1)).added == 0
    assert project.questions.ids() == {"q0", "two:q0"}
    other = replace(make_questions(1)[0], source="more.csv", query="Other?")
    assert ids(join_files([make_questions(1), [other], make_questions(1)])) == ["q0", "more:q0"]


def test_a_changed_question_never_replaces_the_stored_one(project):
    add_questions(project, "jobs", make_questions(1))
    changed = [make_questions(2)[1], replace(make_questions(1)[0], query="Other?")]
    with pytest.raises(TellwhyError, match="--name"):
        add_questions(project, "jobs", changed)
    assert project.questions.of_dataset("jobs") == make_questions(1)
