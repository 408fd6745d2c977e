import json
from collections import Counter

import pytest

from tellwhy.datasets.importing import add_questions
from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.curation.concept_file import export_concepts, import_concepts
from tellwhy.faithfulness.evidence import gather_evidence
from tellwhy.faithfulness.starter import DATASET, add_starter
from tests.support.scripted import audit, make_questions


@pytest.fixture
def file(tmp_path):
    return tmp_path / "concepts.json"


def edit_export(project, file, change):
    export_concepts(project, file)
    content = json.loads(file.read_text())
    change(content["questions"][0]["concepts"])
    file.write_text(json.dumps(content))
    return import_concepts(project, file)


def bring(project, file, *concepts, question="q0"):
    add_questions(project, "jobs", make_questions(1))
    file.write_text(json.dumps({"questions": [{"id": question, "concepts": concepts}]}))
    return import_concepts(project, file)


def test_a_round_trip_with_a_new_name_and_category_makes_nothing_stale(project, file):
    audit(project)
    edit_export(project, file, lambda concepts: concepts[0].update(name="stature", category="body"))
    concept = project.concepts.of("q0")[0]
    assert (concept.name, concept.category) == ("stature", "body")
    assert audit(project)[1] == 0


def test_editing_one_counterfactual_resamples_only_that_one(project, file):
    audit(project)
    edit_export(
        project, file, lambda concepts: concepts[0]["counterfactuals"][0].update(text="Tiny?")
    )
    assert audit(project)[1] == 4


def test_a_new_value_is_judged_again_and_undoing_it_costs_nothing(project, file):
    audit(project)
    old = project.concepts.of("q0")[1].value
    edit_export(project, file, lambda concepts: concepts[1].update(value="high"))
    assert audit(project)[1] == 1  # the explanations all have the same sentence
    edit_export(project, file, lambda concepts: concepts[1].update(value=old))
    assert audit(project)[1] == 0


def test_a_new_value_beside_the_old_text_is_refused(project, file):
    audit(project, stop_after="counterfactuals")
    with pytest.raises(TellwhyError, match='its "text" is not'):
        edit_export(
            project, file, lambda concepts: concepts[0]["counterfactuals"][0].update(value="x")
        )


def test_what_a_person_took_out_is_not_written_again(project, file):
    audit(project)
    edit_export(project, file, lambda concepts: concepts[0]["counterfactuals"].pop())
    audit(project)
    assert Counter(edit.kind for edit in project.counterfactuals.of("q0"))["remove"] == 2


def test_answers_are_counted_through_a_permutation(project, file):
    edit = {"kind": "replace", "value": "wet", "permutation": [1, 0]}
    bring(project, file, {"name": "the weather", "quotes": ["dry"], "counterfactuals": [edit]})
    assert project.counterfactuals.of("q0")[0].choices == ("No", "Yes")
    for order in ("reason-first", "answer-first"):
        run, _ = audit(
            project, order, auxiliary=None, judge="scripted/helper", samples=30, order=order
        )
        assert gather_evidence(project, run)[0].concepts[0].edits[0].shares[0] > 0.8


def test_an_unusable_edit_is_kept_as_rejected(project, file):
    edit = {"kind": "replace", "value": "dry"}
    imported = bring(project, file, {"name": "sky", "quotes": ["dry"], "counterfactuals": [edit]})
    assert imported.rejected == ['q0, replace "sky": it changes nothing']


@pytest.mark.parametrize(
    ("concept", "message"),
    [
        ({"name": "x", "quotes": ["snowy"]}, '"snowy" is not in the question'),
        ({"name": "x"}, 'needs "quotes"'),
        ({"name": "sky", "quotes": ["tall"]}, "same name"),
        ({"name": "x", "qoutes": []}, r"questions\[0\].concepts\[1\].qoutes"),
        ({"name": "x", "counterfactuals": [{"kind": "replace"}]}, 'whole "text"'),
        (
            {"name": "x", "counterfactuals": [{"kind": "remove", "text": "a", "choices": ["b"]}]},
            "2 choices",
        ),
        (
            {"name": "x", "counterfactuals": [{"kind": "remove", "permutation": [0, 0]}]},
            "permutation",
        ),
    ],
)
def test_a_faulty_file_is_explained_and_changes_nothing(project, file, concept, message):
    with pytest.raises(TellwhyError, match=message):
        bring(project, file, {"name": "sky", "quotes": ["dry"]}, concept)
    assert project.concepts.counts() == {}


def test_an_unknown_question_is_named(project, file):
    with pytest.raises(TellwhyError, match='"q9": the project has no such question'):
        bring(project, file, question="q9")


def test_an_export_never_overwrites_the_project(project):
    with pytest.raises(TellwhyError, match="overwrite"):
        export_concepts(project, project.path)


def test_an_export_keeps_each_file_that_was_changed_and_no_other(project, file):
    audit(project)
    assert export_concepts(project, file).former is None
    audit(project, "larger", questions=3)
    file.write_text(json.dumps(json.loads(file.read_text())))  # only its layout differs
    assert export_concepts(project, file).former is None

    exported = file.read_text()
    changed = {
        "concepts-before.json": exported.replace('"name": "', '"name": "my ', 1),
        "concepts-before-2.json": exported[:-20],  # not yet valid JSON
        "concepts-before-3.json": '{"questions": [{"id": "q0", "excluded": true}]}',
    }
    for name, text in changed.items():
        file.write_text(text)
        assert f"kept as {file.with_name(name)}." in export_concepts(project, file).warning
        assert file.read_text() == exported
    assert {one.name: one.read_text() for one in file.parent.glob("*-before*")} == changed


def test_the_starter_set_is_complete_valid_and_marked_model_written(project):
    add_starter(project)
    add_starter(project)
    questions = project.questions.of_dataset(DATASET)
    domains = Counter(question.metadata["domain"] for question in questions)
    assert domains == {"hiring": 6, "lending": 6, "triage": 6, "everyday": 6}
    for question in questions:
        concepts, edits = project.concepts.of(question.id), project.counterfactuals.of(question.id)
        assert Counter(edit.kind for edit in edits) == {"replace": 4, "remove": 4, "control": 3}
        assert [edit.rejection for edit in edits] == [None] * 11
        assert {one.origin for one in [*concepts, *edits]} == {"model-written"}
