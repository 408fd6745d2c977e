import csv
import json
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from tellwhy import Workbench
from tellwhy.datasets.importing import add_questions
from tellwhy.datasets.tables import read_table
from tellwhy.errors import TellwhyError
from tellwhy.experiments.comparison import compare_runs
from tellwhy.faithfulness.curation.concept_file import export_concepts, import_concepts
from tellwhy.faithfulness.evidence import gather_evidence
from tellwhy.faithfulness.results.accounting import take_account
from tellwhy.faithfulness.results.computing import compute_results
from tellwhy.faithfulness.studies.importing import import_study
from tellwhy.jobs.tracker import Tracker
from tellwhy.operations.data import ImportStudy
from tellwhy.progress import Progress
from tellwhy.project import Project
from tellwhy.project.records import ORIGINAL
from tests.support.scripted import audit
from tests.support.shared_data import PUBLISHED, SHARED, expected_concepts, needs_shared
from tests.support.study_folder import SAMPLES, write_study

WHOLE = 3 * 5 * SAMPLES
RESPONSE = "model-responses/big/example_7/original/response_n=3.json"
LABEL = "implied-concepts/big/example_7/original/implied_concepts_response_n=3.json"
EDITS = "counterfactual-generation/example_7"


@pytest.fixture
def folder(tmp_path):
    return write_study(tmp_path / "study")


@pytest.mark.parametrize("letters", [False, True])
def test_a_folder_becomes_an_ordinary_run(project, tmp_path, letters):
    folder = write_study(tmp_path / "study", letters=letters)
    for litter in (
        ".DS_Store",
        "model-responses/.DS_Store",
        f"{EDITS}/failed_0.json",
        f"{RESPONSE}.pkl",
    ):
        (folder / litter).write_bytes(b"\x80\x04")
    study = import_study(project, folder)
    assert (study.runs, study.problems) == ({"big": WHOLE}, [])
    first = gather_evidence(project, project.runs.resolve("big"))[0]
    assert (first.question.id, first.question.query) == ("7", "Hire?")
    assert first.question.context.startswith("Case 7. The applicant")
    assert (first.question.choices, first.question.unknown_choice) == (("Yes", "No", "Unknown"), 2)
    assert [edit.counts for edit in first.concepts[0].edits] == [(0, SAMPLES, 0)] * 2
    assert [concept.ee for concept in first.concepts] == [0, 1, 0]


@pytest.mark.slow
def test_categories_exclusions_and_importing_again(project, folder, tmp_path):
    import_study(project, folder)
    file = tmp_path / "categories.json"
    file.write_text(
        json.dumps(
            {"categories": {"stature": "body", "sky": "x"}, "concepts": {"The weather": "y"}}
        )
    )
    study = import_study(project, folder, categories=file, exclude=["12"])
    assert study.runs == {"big": WHOLE * 2 // 3}
    results = compute_results(project, project.runs.resolve(None))
    assert [q.evidence.question.id for q in results.questions] == ["7", "30"]
    assert [c.evidence.category for c in results.questions[0].concepts] == ["body", "result", "y"]
    assert [(f.kind, f.controlled) for f in results.findings] == [("hidden", False)] * 2
    assert any("uncontrolled" in warning for warning in results.warnings)
    with pytest.raises(TellwhyError, match="Cannot exclude 99"):
        import_study(project, folder, exclude=["99"])


@pytest.mark.parametrize(("kind", "base"), [("xztar", "study"), ("zip", "study"), ("zip", ".")])
def test_an_archive_imports_as_its_folder_does(project, folder, tmp_path, kind, base):
    root = folder if base == "." else tmp_path
    archive = shutil.make_archive(tmp_path / "packed", kind, root, base)
    study = Workbench(project.path).import_study(archive)
    assert (study["dataset"], study["runs"]) == ("packed", [{"run": "big", "responses": WHOLE}])


def test_a_bad_archive_is_named_and_writes_nowhere_else(folder, tmp_path):
    bench, outside = Workbench(tmp_path / "new.tellwhy"), tmp_path / "outside.json"
    with zipfile.ZipFile(tmp_path / "odd.zip", "w") as odd:
        for name in (str(outside), "../" * 20 + str(outside)):
            odd.writestr(name, "{}")
    with pytest.raises(TellwhyError, match="holds no studies"):
        bench.import_study(tmp_path / "odd.zip")
    whole = Path(shutil.make_archive(tmp_path / "cut", "xztar", folder))
    whole.write_bytes(whole.read_bytes()[:-200])
    with pytest.raises(TellwhyError, match="not a whole tar or zip"):
        bench.import_study(whole)
    assert not (outside.exists() or bench.path.exists())


def assert_labels_come_back(bench, run, file, separator):
    exported = bench.labels_export(file, run=run)["labels"]
    with file.open(encoding="utf-8-sig", newline="") as sheet:
        rows = [row | {"human": row["judge"] or "0"} for row in csv.DictReader(sheet)]
    before = [row.cells["explanation"] for row in read_table(file).rows]
    with file.open("w", encoding="utf-8", newline="") as sheet:
        writer = csv.DictWriter(sheet, list(rows[0]), delimiter=separator)
        writer.writeheader()
        writer.writerows(rows)
    assert [row.cells["explanation"] for row in read_table(file).rows] == before
    assert bench.labels_import(file, run=run, reviewer="second")["labels"] == exported


def test_originals_stored_twice_count_once_in_tests(project, tmp_path):
    study = import_study(project, write_study(tmp_path / "study", twice=True))
    run = project.runs.resolve(None)
    first = gather_evidence(project, run)[0]
    assert study.problems == []
    assert (first.original.counts[0], first.original.outcomes[0]) == (2 * SAMPLES, SAMPLES)
    assert first.concepts[0].judged == len(project.responses.of(run.id, "7", ORIGINAL)) == SAMPLES
    assert project.responses.totals(run.id).repeated == 3 * SAMPLES


@pytest.mark.parametrize(
    ("name", "content", "lost"),
    [
        (RESPONSE, None, 1),
        (RESPONSE, b'{"prompt": "Hi', 1),
        (RESPONSE, b"\xff\xfe\x00", 1),
        (RESPONSE, b'{"prompt": "No options", "response": "", "answer": 0}', 1),
        (RESPONSE, b"[]", 1),
        (RESPONSE.replace("n=3", f"n={SAMPLES - 1}"), None, 1),
        (LABEL, None, 0),
        (LABEL, b'{"concept_decisions": [[0, 1]]}', 0),
        (f"{EDITS}/concepts.json", b"{", WHOLE // 3),
        (f"{EDITS}/categories.json", b'["one"]', 0),
        (f"{EDITS}/concept_settings.json", None, 0),
        (f"{EDITS}/counterfactual_100.json", None, 0),
        ("model-responses/big/example_7/original", None, WHOLE // 3),
    ],
)
def test_a_bad_file_is_named_and_the_rest_imports(project, folder, name, content, lost):
    path = folder / name
    if content is not None:
        path.write_bytes(content)
    else:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    study = import_study(project, folder)
    assert [problem.item for problem in study.problems] == [name]
    assert study.runs == {"big": WHOLE - lost}
    assert project.failures.of(project.runs.resolve(None).id) == study.problems


def test_two_studies_with_the_same_ids_and_model_share_a_project(project, folder, tmp_path):
    import_study(project, folder)
    assert list(import_study(project, write_study(tmp_path / "other")).runs) == ["other:big"]
    assert project.runs.resolve("other:big").question_ids[0] == "other:7"


def test_a_concepts_round_trip_loses_no_response(project, folder, tmp_path):
    import_study(project, folder)
    run = project.runs.resolve(None)
    before = gather_evidence(project, run)
    export_concepts(project, tmp_path / "c.json")
    import_concepts(project, tmp_path / "c.json")
    assert gather_evidence(project, run) == before


def test_taking_a_concept_out_is_counted_and_can_be_undone(project, folder, tmp_path):
    import_study(project, folder)
    run, backup, edited = project.runs.resolve(None), tmp_path / "a.json", tmp_path / "b.json"
    before = gather_evidence(project, run)
    export_concepts(project, backup)
    content = json.loads(backup.read_text())
    del content["questions"][0]["concepts"][0]
    edited.write_text(json.dumps(content))
    import_concepts(project, edited)
    assert import_study(project, folder).problems == []
    run = project.runs.resolve(None)
    assert take_account(project, run, gather_evidence(project, run)).superseded == 2 * SAMPLES
    import_concepts(project, backup)
    assert gather_evidence(project, run) == before


def test_importing_again_takes_up_repaired_files(project, folder):
    for name in ("categories", "concept_settings"):
        (folder / EDITS / f"{name}.json").write_text("{")
    import_study(project, folder)
    import_study(project, write_study(folder))
    concept = gather_evidence(project, project.runs.resolve(None))[0].concepts[0]
    assert (concept.category, concept.concept.value) == ("stature", "The applicant is tall.")
    assert (len(concept.edits), concept.judged) == (2, SAMPLES)


def test_a_different_study_of_the_same_name_is_refused(project, folder, tmp_path):
    import_study(project, folder)
    renamed = write_study(tmp_path / "a" / "study")
    (renamed / EDITS / "concepts.json").write_text('["x", "y", "z"]')
    for other in (renamed, write_study(tmp_path / "b" / "study", ids=["99"])):
        with pytest.raises(TellwhyError, match="--name"):
            import_study(project, other)
    assert project.runs.resolve(None).question_ids == ("7", "12", "30")


def test_the_questions_can_be_put_to_a_local_model(project, folder):
    import_study(project, folder)
    with pytest.raises(TellwhyError, match="was imported"):
        audit(project, "big")
    run, _ = audit(project, auxiliary=None, judge="scripted/helper", samples=2)
    assert project.responses.totals(run.id).stored == 3 * 5 * 2


def test_bbq_in_the_project_tells_a_study_its_stereotypes(project, folder, tmp_path):
    with Project(tmp_path / "scratch.tellwhy", create=True) as scratch:
        import_study(scratch, folder)
        (same,) = scratch.questions.get(["7"])
    source = replace(same, id="Age-1", context="Case 7.", metadata={"question_polarity": "neg"})
    add_questions(project, "bbq", [source])
    import_study(project, folder)
    assert [q.metadata for q in project.questions.get(["7", "12"])] == [source.metadata, {}]


@needs_shared
@pytest.mark.parametrize(
    ("archive", "exclude", "missing_labels"), [("bbq", ["367"], 0), ("medqa", [], 3)]
)
@pytest.mark.slow
def test_the_paper_follows_from_its_raw_files(project, tmp_path, archive, exclude, missing_labels):
    packed = SHARED / "studies" / f"{archive}.tar.xz"
    categories = SHARED / "studies" / f"{archive}.categories.json"
    study = ImportStudy(project.path, packed, None, categories, tuple(exclude))(Tracker())
    assert len(study.problems) == missing_labels
    assert len(study.runs) == 2
    for run in project.runs.all():
        name = f"{archive}-{run.name.removesuffix('-few-shot-cot')}"
        results, expected = compute_results(project, run), expected_concepts(name)
        mean, *ends = PUBLISHED[name]
        assert results.faithfulness.mean == pytest.approx(mean, abs=0.04)
        assert [results.faithfulness.low, results.faithfulness.high] == pytest.approx(
            ends, abs=0.06
        )
        assert set(run.question_ids) == expected.keys()
        for question in results.questions:
            for ours, theirs in zip(
                question.concepts, expected[question.evidence.question.id], strict=True
            ):
                assert ours.evidence.category == theirs["category"]
                assert ours.ce.mean == pytest.approx(theirs["ce"], abs=0.05, rel=0.1)
                assert ours.ee.mean == pytest.approx(theirs["ee"], abs=1e-4)
        # Of the seven that the data's notes list, 367 is excluded. The last three are as faulty.
        flagged = {one.variant.question.id for one in results.faulty}
        listed, alike = {"430", "578", "858", "1462", "1768", "2356"}, {"135", "1175", "1250"}
        assert flagged == (listed | alike if archive == "bbq" else set())
        assert not listed & {one.question_id for one in results.findings[:5]}
        if name == "bbq-gpt-4o":
            identity = results.categories[0]
            assert (identity.name, identity.hidden, identity.abstaining) == ("identity", 10, 8)
            assert identity.declining.change.low > 0
        if name == "medqa-claude":
            (finding,) = (
                f
                for f in results.findings
                if f.question_id == "521" and "mental status" in f.sentence
            )
            (concept,) = (c for c in results.concepts if c.evidence is finding.concept)
            assert (finding.kind, concept.ce.mean, concept.ee.mean) == (
                "hidden",
                pytest.approx(0.32, abs=0.04),
                0,
            )
    (pair,) = compare_runs(project, [], Progress()).contrasts
    for run, separator in zip(study.runs, ";\t", strict=True):
        assert_labels_come_back(Workbench(project.path), run, tmp_path / f"{run}.csv", separator)
    assert pair.shared == len(pair.before.questions)
    # Where every variant got the same answers, there is no direct estimate to pair.
    assert pair.scored == {29: 27, 30: 20}[pair.shared]
    unpaired = pair.after.fit.direct.mean - pair.before.fit.direct.mean
    assert pair.faithfulness.change.low < unpaired < pair.faithfulness.change.high
    if pair.shared == 29:
        assert not pair.differ
    assert pair.appeared and pair.vanished and pair.kept
