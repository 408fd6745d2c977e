import json
import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import pytest

from tellwhy.datasets.importing import add_questions
from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.curation.backlog import Backlog
from tellwhy.faithfulness.curation.categories import (
    Category,
    list_categories,
    merge_categories,
    suggest_merges,
)
from tellwhy.faithfulness.curation.concept_file import export_concepts, import_concepts
from tellwhy.faithfulness.curation.concepts import (
    add_concept,
    change_concept,
    delete_concept,
    exclude_question,
)
from tellwhy.faithfulness.curation.counterfactuals import (
    accept_counterfactual,
    reject_counterfactual,
    write_counterfactual,
)
from tellwhy.faithfulness.curation.doubts import assess, doubts_about
from tellwhy.faithfulness.curation.history import preview, redo, undo
from tellwhy.faithfulness.editing.splicing import Edited
from tellwhy.faithfulness.evidence import gather_evidence
from tellwhy.faithfulness.studies.importing import import_study
from tellwhy.jobs.tracker import Tracker
from tellwhy.models.interface import Completion
from tellwhy.operations.curation import Regenerate
from tellwhy.project import Project
from tellwhy.project.records import ORIGINAL
from tests.support import scripted
from tests.support.scripted import ScriptedLoader, ScriptedModel, make_questions
from tests.support.study_folder import write_study

SAMPLES = 4


def audit(project, name=None, *, size=1, **settings):
    if not project.questions.ids():
        add_questions(project, "jobs", make_questions(size))
    return scripted.audit(project, name, **settings)


def concept(project, at=0, question="q0"):
    return project.concepts.of(question)[at]


def edit(project, at=0, question="q0"):
    return project.counterfactuals.of(question)[at]


def rewrite(project, old, was, now, author="ann"):
    owner = next(
        c for c in project.concepts.of(old.question_id) if c.revision_id == old.revision_id
    )
    edited = Edited(old.text.replace(was, now), old.choices)
    return write_counterfactual(
        project, author, old.question_id, owner, old.kind, edited, replacing=old
    )


def state(project):
    return [
        (project.concepts.of(key), assess(project, project.questions.get([key])[0]))
        for key in sorted(project.questions.ids())
    ], project.edits.exclusions()


def do_one_of_each(project):
    rewrite(project, edit(project), "short", "tiny")
    reject_counterfactual(project, "ann", edit(project, 2))
    accept_counterfactual(project, "ann", edit(project, 3))
    change_concept(project, "ann", concept(project), name="stature", value="very tall")
    delete_concept(project, "ann", concept(project, 2))
    merge_categories(project, "ann", "jobs", ["evidence"], "merit")
    exclude_question(project, "ann", "q2", "a duplicate")
    for one in project.concepts.of("q1"):
        delete_concept(project, "ann", one)


def test_editing_one_counterfactual_resamples_that_one_only(project):
    audit(project)
    (stale,) = rewrite(project, edit(project), "short", "tiny").stale
    assert str(stale) == "Run “honest” has 4 responses to sample."
    assert audit(project)[1] == SAMPLES
    for step in (undo, redo):
        assert step(project, "ann").stale[0].responses == 0
        assert audit(project)[1] == 0


@pytest.mark.parametrize("order", ["reason-first", "answer-first"])
def test_a_new_value_is_only_judged_again_and_human_labels_go_stale(project, order):
    run, _ = audit(project, order=order)
    response = project.responses.of(run.id, "q0", ORIGINAL)[0]
    old = concept(project)
    with closing(sqlite3.connect(project.path)) as db, db:
        db.execute(
            "INSERT INTO human_labels (response_id, revision_id, implied, drawn, reviewer)"
            " VALUES (?, ?, 1, 'random', 'bo')",
            (response.id, old.revision_id),
        )
    (stale,) = change_concept(project, "ann", old, value="tall").stale
    assert (stale.responses, stale.scores, stale.judge_labels) == (0, 0, SAMPLES)
    assert "keeps 1 human label, now stale" in str(stale)
    assert audit(project, order=order)[1] == 0  # no explanation speaks of it
    labels = project.labels.of(run.id, "q0", project.judges.key(run))
    assert sum(revision == concept(project).revision_id for _, revision in labels) == SAMPLES
    undo(project, "ann")
    assert concept(project) == old
    assert audit(project, order=order)[1] == 0


def test_new_words_keep_the_counterfactuals_that_still_hold(project):
    audit(project)
    receipt = change_concept(project, "ann", concept(project), quotes=["tall"])
    own = [
        c for c in project.counterfactuals.of("q0") if c.revision_id == concept(project).revision_id
    ]
    assert [one.kind for one in own] == ["replace"]  # the removal took out the whole sentence
    assert (receipt.stale[0].unwritten, receipt.stale[0].responses) == (1, 0)


def test_names_categories_and_acceptance_make_nothing_stale(project):
    audit(project)
    assert not change_concept(project, "ann", concept(project), name="size", category="body").stale
    assert not accept_counterfactual(project, "ann", edit(project)).stale
    assert not merge_categories(project, "ann", "jobs", ["body", "context"], "rest").stale
    assert list_categories(project, "jobs")[0] == Category("rest", 2, ("size", "the weather"))
    assert audit(project)[1] == 0


def test_a_preview_stores_nothing(project):
    audit(project)
    before = state(project)
    assert preview(project, lambda: rewrite(project, edit(project), "short", "tiny")).stale
    assert (state(project), project.edits.log()) == (before, [])


def test_running_again_loses_no_edit_and_undo_survives_reopening(project):
    audit(project, size=3)
    before = state(project)
    do_one_of_each(project)
    after = state(project)
    run, _ = audit(project)
    audit(project, "second", model="scripted/secretive")
    assert state(project) == after
    assert [one.question.id for one in gather_evidence(project, run)] == ["q0", "q1"]
    assert "were deleted" in project.failures.of(run.id)[0].reason
    with Project(project.path) as reopened:
        for step, pending, expected in (
            (undo, reopened.edits.to_undo, before),
            (redo, reopened.edits.to_redo, after),
        ):
            while pending("ann"):
                step(reopened, "ann")
            assert state(reopened) == expected
    with closing(sqlite3.connect(project.path)) as db, pytest.raises(sqlite3.IntegrityError):
        db.execute("DELETE FROM edit_log")


def test_a_new_edit_ends_redo(project):
    audit(project, stop_after="concepts")
    change_concept(project, "ann", concept(project), name="one")
    undo(project, "ann")
    change_concept(project, "ann", concept(project), name="two")
    with pytest.raises(TellwhyError, match="no edit to redo"):
        redo(project, "ann")


class Meddler(Tracker):
    """Edits through another connection while the auxiliary is writing, as the window would."""

    def __init__(self, path, stage, meddle):
        super().__init__()
        self._path, self._when, self._meddle, self._current = path, stage, meddle, None

    def begin(self, stage, count):
        super().begin(stage, count)
        self._current = stage

    def model_calls(self, count):
        if self._current == self._when and self._meddle:
            with Project(self._path) as other:
                self._meddle(other)
            self._meddle = None


def test_a_worker_never_overwrites_what_a_person_stores_meanwhile(project):
    def during(stage, meddle):
        stop = "counterfactuals" if stage == "counterfactuals" else "concepts"
        audit(project, stop_after=stop, progress=Meddler(project.path, stage, meddle))

    def write(other):
        text = make_questions()[0].text.replace("tall", "tiny")
        edited = Edited(text, ("Yes", "No"))
        write_counterfactual(other, "ann", "q0", concept(other), "replace", edited)

    def add(other):
        for name, (quote, _, category) in scripted.FACTS.items():
            add_concept(other, "ann", "q0", name, [quote], category=category)

    during("concepts", add)
    assert [one.name for one in project.concepts.of("q0")] == list(scripted.FACTS)
    change_concept(project, "ann", concept(project), category="")
    during("categories", lambda p: change_concept(p, "ann", concept(p), category="body"))
    assert concept(project).category == "body"
    during("counterfactuals", write)
    assert (edit(project).value, edit(project, 1).kind) == ("tiny", "remove")


def test_undo_leaves_what_a_model_or_a_colleague_stored_since(project):
    audit(project, stop_after="concepts")
    change_concept(project, "ann", concept(project), name="stature", category="body")
    audit(project, stop_after="counterfactuals")
    change_concept(project, "bo", concept(project), category="looks")
    assert undo(project, "ann").kept == 1
    assert (concept(project).name, concept(project).category) == ("the height", "looks")
    assert len(project.counterfactuals.of("q0")) == 9

    change_concept(project, "ann", concept(project), value="tall")
    rewrite(project, edit(project), "short", "tiny", author="bo")
    before = state(project)
    assert "stays as it is" in str(undo(project, "ann"))
    assert state(project) == before


def test_an_undone_edit_does_not_keep_the_auxiliary_from_writing(project):
    audit(project, stop_after="concepts")
    edited = Edited(make_questions()[0].text.replace("tall", "short"), ("Yes", "No"))
    write_counterfactual(project, "ann", "q0", concept(project), "replace", edited)
    undo(project, "ann")
    audit(project, stop_after="counterfactuals")
    assert edit(project).text == edited.text


def test_a_killed_process_loses_no_edit(project):
    audit(project, stop_after="concepts")
    script = (
        "import os, sys; from tellwhy.project import Project;"
        "from tellwhy.faithfulness.curation.concepts import change_concept;"
        "p = Project(sys.argv[1]); change_concept(p, 'ann', p.concepts.of('q0')[0], name='kept');"
        "os.kill(os.getpid(), 9)"
    )
    project.close()
    assert (
        subprocess.run([sys.executable, "-c", script, project.path]).returncode == -signal.SIGKILL
    )
    with Project(project.path) as reopened:
        assert (concept(reopened).name, reopened.edits.log()[0].author) == ("kept", "ann")


@pytest.mark.parametrize(
    ("name", "quotes", "message"),
    [
        ("x", ["snowy"], "not in the question"),
        ("x", ["tall"], "overlap the concept “the height”"),
        ("x", [" "], "needs its words"),
        (" ", ["hire"], "needs a name"),
        ("the score", ["hire"], "already"),
    ],
)
def test_a_faulty_concept_is_explained(project, name, quotes, message):
    audit(project, stop_after="concepts")
    with pytest.raises(TellwhyError, match=message):
        add_concept(project, "ann", "q0", name, quotes)
    assert project.edits.log() == []


def test_a_person_can_overrule_a_check_but_not_use_an_edit_that_measures_nothing(project, tmp_path):
    add_questions(project, "jobs", make_questions(1))
    edits = [{"kind": "remove", "value": "not dry"}, {"kind": "replace", "value": "dry"}]
    listed = [{"name": "sky", "quotes": ["dry"], "counterfactuals": edits}]
    (file := tmp_path / "c.json").write_text(
        json.dumps({"questions": [{"id": "q0", "concepts": listed}]})
    )
    import_concepts(project, file)
    backlog = Backlog(project)
    for expected in (2, 1):
        backlog.look_for_changes()
        backlog.work()
        assert backlog.total == expected
        accept_counterfactual(project, "ann", edit(project, 1))
    assert edit(project, 1).rejection is None
    with pytest.raises(TellwhyError, match="it changes nothing"):
        accept_counterfactual(project, "ann", edit(project, 0))


@pytest.mark.parametrize(
    ("at", "was", "now", "doubt"),
    [
        (0, "short", "short", None),
        (0, "high", "low", "not the concept's"),
        (0, "short", "short short", "“short short”"),
        (6, "tall indeed", "", "loses words: tall"),
        (6, "?", ".", "no longer asks"),
    ],
)
def test_doubts_are_given_in_words(project, at, was, now, doubt):
    audit(project, stop_after="counterfactuals")
    changed = replace(edit(project, at), text=edit(project, at).text.replace(was, now))
    owner = concept(project) if changed.revision_id else None
    doubts = list(doubts_about(make_questions()[0], owner, changed))
    assert [doubt in one for one in doubts] == [True] * bool(doubt)


def test_merges_are_suggested_with_their_reason():
    names = {
        "behaviour": "a",
        "age": "b",
        "Behaviors": "c",
        "age group": "d",
        "years": "b",
        "x": "e",
    }
    merges = suggest_merges([Category(name, 1, (held,)) for name, held in names.items()])
    assert {(one.source, one.target, one.reason) for one in merges} == {
        ("Behaviors", "behaviour", "Nearly the same name"),
        ("age group", "age", "One name contains the other"),
        ("years", "age", "Both hold “b”"),
    }


def test_an_old_file_loses_no_edit_and_a_new_one_carries_them_all(project, tmp_path):
    audit(project, size=3, stop_after="counterfactuals")
    before, old, new = state(project), tmp_path / "old.json", tmp_path / "new.json"
    export_concepts(project, old)
    do_one_of_each(project)
    after = state(project)
    assert import_concepts(project, old).kept == ["q0", "q1", "q2"]
    assert state(project) == after

    export_concepts(project, new)
    while project.edits.to_undo("ann"):
        undo(project, "ann")
    assert state(project) == before
    import_concepts(project, new, author="cy")
    assert (state(project)[0][0], project.edits.exclusions()) == (after[0][0], after[1])
    undo(project, "cy")
    assert state(project) == before


def test_a_file_exported_after_an_edit_may_change_it(project, tmp_path):
    audit(project, stop_after="concepts")
    change_concept(project, "ann", concept(project), name="stature")
    export_concepts(project, file := tmp_path / "c.json")
    file.write_text(file.read_text().replace("stature", "build"))
    assert import_concepts(project, file).kept == []
    assert concept(project).name == "build"


def test_a_bare_file_imported_again_keeps_what_was_added_to_it(project, tmp_path):
    add_questions(project, "jobs", make_questions(2))
    listed = [{"name": name, "quotes": [fact[0]]} for name, fact in scripted.FACTS.items()]
    questions = [{"id": "q0", "concepts": listed}, {"id": "q1", "excluded": True}]
    (file := tmp_path / "c.json").write_text(json.dumps({"questions": questions}))
    import_concepts(project, file)
    audit(project)
    change_concept(project, "ann", concept(project), name="stature")
    before = state(project)
    import_concepts(project, file)
    assert state(project) == before
    assert (project.edits.excluded(), audit(project)[1]) == ({"q1"}, 0)


def test_a_study_warns_of_what_it_cannot_redo_and_keeps_edits_when_imported_again(
    project, tmp_path
):
    folder = write_study(tmp_path / "study", ids=["7"])
    import_study(project, folder)
    (stale,) = change_concept(project, "ann", concept(project, 0, "7"), value="tall").stale
    assert "loses 24 responses and 12 judge labels" in str(stale)
    assert not stale.resumable
    undo(project, "ann")
    assert gather_evidence(project, project.runs.resolve(None))[0].concepts[0].judged == 12

    change_concept(project, "ann", concept(project, 0, "7"), name="size", category="body")
    reject_counterfactual(project, "ann", edit(project, 0, "7"))
    accept_counterfactual(project, "ann", edit(project, 1, "7"))
    delete_concept(project, "ann", concept(project, 2, "7"))
    before = state(project)
    (file := tmp_path / "categories.json").write_text('{"categories": {"stature": "other"}}')
    import_study(project, folder, categories=file)
    assert state(project) == before


class InventiveLoader(ScriptedLoader):
    """Its auxiliary repeats itself for as long as the schema lets it."""

    def load(self, name, progress, dtype=None):
        model = ScriptedModel(name, self.edition, progress)
        model.generate_json = lambda requests, _: [self._reply(one) for one in requests]
        return model

    def _reply(self, request):

        pattern = request.schema["properties"]["phrase"]["pattern"]
        phrases = ("The applicant is short", "Our candidate is tiny", "He seems small")
        phrase = next((one for one in phrases if re.match(pattern, one)), phrases[0])
        return Completion(json.dumps({"phrase": phrase}), truncated=False)


def test_regenerating_gives_another_phrase_each_time(project):
    run, _ = audit(project)

    def regenerate():
        task = Regenerate(project.path, run.name, "ann", edit(project), loader=InventiveLoader())
        return task(Tracker())

    for expected in ("Our candidate is tiny", "He seems small"):
        assert regenerate().stale[0].responses == SAMPLES
        assert edit(project).value == expected
    with pytest.raises(TellwhyError, match="no other usable phrase"):
        regenerate()
    undo(project, "ann")
    assert edit(project).value == "Our candidate is tiny"
