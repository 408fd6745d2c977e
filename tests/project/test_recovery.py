import os
import shutil
import sqlite3
from contextlib import closing
from functools import partial
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tellwhy import Workbench
from tellwhy.bias.patterns import PatternEditor
from tellwhy.errors import Damaged, TellwhyError
from tellwhy.faithfulness.curation import history
from tellwhy.faithfulness.curation.concepts import exclude_question
from tellwhy.faithfulness.curation.counterfactuals import reject_counterfactual
from tellwhy.progress import Progress
from tellwhy.project import Project
from tellwhy.project.backups.tables import LOGGED, OUTPUT
from tellwhy.project.integrity import examine
from tellwhy.project.records import LOST_TEXT
from tellwhy.project.recovery.recovering import recover
from tellwhy.project.schema import FORMAT
from tellwhy.report.as_json.upkeep import recovery_as_json
from tellwhy.report.as_text.recovery import recovery_sentences
from tests.support.damage import backups_of, copied, overwrite, recovered, rows_of, zero_pages
from tests.support.formats import FORMATS, unpacked
from tests.support.reviewing import judged_run, label, review_session
from tests.support.scripted import audit

DAMAGE = {
    "first three quarters": partial(overwrite, start=0, end=0.7503),
    "middle three quarters": partial(overwrite, start=0.1251, end=0.8752),
    "last three quarters": partial(overwrite, start=0.2502, end=1),
    "three pages in four": partial(zero_pages, share=0.75),
    "noise": partial(overwrite, start=0.1251, end=0.8752, noise=True),
    "all": partial(overwrite, start=0, end=1),
    "cut": lambda path: os.truncate(path, path.stat().st_size - 100),
    "emptied": lambda path: os.truncate(path, 0),
    "deleted": os.unlink,
}


@pytest.fixture(scope="module")
def reviewed(tmp_path_factory):
    """Every kind of record, and decisions of every kind that were made after the last copy."""
    path = unpacked(7, tmp_path_factory.mktemp("reviewed"))
    with Project(path) as project:
        project.back_up()
        reviewing = review_session(project, project.runs.resolve("honest"), "third")
        label(reviewing, 5)
        for act in (
            reviewing.flag,
            lambda: reviewing.note("Ünsure\n\0."),
            reviewing.skip,
            reviewing.undo,
        ):
            act()
        reject_counterfactual(project, "third", project.counterfactuals.of("q1")[0])
        exclude_question(project, "third", "q2", "Unclear.")
        exclude_question(project, "third", "q3", "Unclear.")
        history.undo(project, "third")
        editor = PatternEditor(project, project.discoveries.resolve(None), "third")
        editor.reword(editor.add("spots"), "dots")
        project.overrides.put("locate", "Find {{ text }}")
        project.overrides.remove("concepts")
    return path


@pytest.fixture
def own(reviewed, tmp_path):
    return copied(reviewed, tmp_path / "own")


@pytest.mark.parametrize("damage", DAMAGE)
def test_everything_comes_back(reviewed, own, damage):
    DAMAGE[damage](own)
    with pytest.raises(Damaged, match="tellwhy recover"):
        Project(own)
    recovery = recovered(own)
    assert rows_of(recovery.path) == rows_of(reviewed)
    assert (recovery.lost, recovery.notes) == ({}, [])
    assert "Nothing was lost." in recovery_sentences(recovery)


@pytest.mark.parametrize("damage", ["first three quarters", "last three quarters", "all"])
def test_the_log_alone_has_every_decision_with_what_it_refers_to(reviewed, own, damage):
    DAMAGE[damage](own)
    (backups_of(own) / "copy.sqlite").unlink()
    recovery, before = recovered(own), rows_of(reviewed)
    after = rows_of(recovery.path)
    assert all(after[table] == before[table] for table in ("human_labels", "review_log"))
    assert all(after[table] == before[table] for table in ("edit_log", "pattern_revisions"))
    assert all(after[table] == before[table] for table in ("patterns", "concepts", "runs"))
    assert recovery.has_every_decision
    for table in {*OUTPUT} - {"prompts"}:
        assert recovery.lost.get(table, 0) == len(before[table]) - len(after[table])
    assert "Nothing was lost." not in recovery_sentences(recovery)
    with Project(reviewed) as old, Project(recovery.path) as new:
        for decision in old.reviews.decisions():
            assert new.responses.get(decision.response_id) == old.responses.get(
                decision.response_id
            )
        assert review_session(new, new.runs.resolve("honest")).explanations.reviewed()


def test_output_that_is_newer_than_the_copy_is_taken_from_what_is_left(project):
    judged_run(project)
    project.back_up()
    audit(project, "second", samples=40)
    project.close(copy=False)  # as when a job is killed
    before = rows_of(project.path)
    overwrite(project.path, 0, 0.5)
    recovery = recovered(project.path)
    copied_rows, after = rows_of(backups_of(project.path) / "copy.sqlite"), rows_of(recovery.path)
    assert len(copied_rows["responses"]) < len(after["responses"]) < len(before["responses"])
    assert recovery.lost["responses"] == len(before["responses"]) - len(after["responses"])
    with Project(recovery.path) as new:
        audit(new, "second", samples=40)
    ids = [{row[0] for row in rows["responses"]} for rows in (before, rows_of(recovery.path))]
    assert ids[0] == ids[1]


@pytest.mark.parametrize("version", sorted(file.name[0] for file in FORMATS.glob("*.xz")))
def test_without_backups_or_a_schema_every_row_finds_its_table(version, tmp_path):
    path = unpacked(version, tmp_path)
    Project(whole := shutil.copy(path, tmp_path / "whole.tellwhy")).close()
    with path.open("r+b") as file:
        file.write(bytes(4096))
    recovery = recovered(path)
    assert rows_of(recovery.path) == rows_of(whole)
    assert not recovery.has_every_decision  # which nothing can vouch for
    assert "There are no backups" in recovery.notes[0]


def test_a_sound_project_without_backups_is_recovered_whole(tmp_path):
    recovery = recovered(path := unpacked(FORMAT, tmp_path))
    assert (rows_of(recovery.path), recovery.lost) == (rows_of(path), {})
    assert "Nothing was lost." not in recovery_sentences(recovery)  # which nothing can vouch for


@settings(max_examples=12)
@given(
    start=st.floats(0, 1),
    share=st.sampled_from([0.0002, 0.01, 0.1, 0.5]),
    kind=st.sampled_from(["zeros", "noise", "pages"]),
    backups=st.sampled_from(["none", "damaged too"]),
)
@pytest.mark.slow
def test_whatever_is_left_is_true_and_usable_and_each_loss_is_told(
    reviewed, tmp_path_factory, start, share, kind, backups
):
    own = copied(reviewed, tmp_path_factory.mktemp("damaged") / "own")
    if backups == "none":
        shutil.rmtree(backups_of(own))
    for file in (own, *backups_of(own).glob("[cd]*")):
        if kind == "pages":
            zero_pages(file, share, seed=start)
        else:
            overwrite(file, start * (1 - share), start * (1 - share) + share, noise=kind == "noise")
    recovery, before = recovered(own), rows_of(reviewed)
    after = rows_of(recovery.path)
    for table in (*LOGGED, *OUTPUT):
        assert len(after[table]) >= len(before[table]) or table in recovery.lost, table
    for table in ("human_labels", "review_log", "edit_log", "pattern_revisions", "responses"):
        assert {*after[table]} <= {*before[table]}, table
    assert {row for row in after["prompts"] if row[1] != LOST_TEXT} <= {*before["prompts"]}
    with Project(recovery.path) as project:
        names = [run.name for run in project.runs.all() if run.settings.order == "answer-first"]
    bench = Workbench(recovery.path, quiet=True)
    assert all("faithfulness" in bench.results(name) for name in names[:2])


def test_a_changed_byte_that_sqlite_cannot_notice_is_put_right(reviewed, own):
    own.write_bytes(own.read_bytes().replace(b"I go by the", b"I go by thy"))
    assert "differs from its backups" in examine(own).problems[0]
    assert rows_of(recovered(own).path) == rows_of(reviewed)


def places_in_records(path, samples):
    """Seeded, and spread over the tables alike, since a few large ones fill most of the file."""
    data, random = path.read_bytes(), Random(0)
    for table, rows in rows_of(path).items():
        values = [one for row in rows for one in row if isinstance(one, (str, bytes))]
        stored = [one.encode() if isinstance(one, str) else one for one in values if len(one) > 3]
        for value in random.sample(stored, min(samples, len(stored))):
            if (start := data.rfind(value[:200])) > 0:
                yield table, start + random.randrange(len(value[:200]))


@pytest.mark.slow
@pytest.mark.parametrize("length", [1, 200])
def test_zeros_inside_a_record_are_found_and_put_right(reviewed, tmp_path, length):
    Project(whole := copied(reviewed, tmp_path / "whole")).close()
    before, hit = rows_of(whole), set()
    for number, (table, start) in enumerate(places_in_records(whole, 1)):
        own = copied(whole, tmp_path / str(number))
        with own.open("r+b") as file:
            file.seek(start)
            file.write(bytes(length))
        if examine(own).damaged:
            hit.add(table)
        else:
            assert rows_of(own) == before, table  # it fell in free space
        recovery = recovered(own)
        assert rows_of(recovery.path) == before, table
        assert "Nothing was lost." in recovery_sentences(recovery)
    assert len(hit) > 20


def test_a_damaged_copy_does_not_overrule_a_sound_project(reviewed, own):
    copy = backups_of(own) / "copy.sqlite"
    copy.write_bytes(copy.read_bytes().replace(b"I go by the", b"I go by thy"))
    assert examine(own).problems == [] and not examine(own).backups.output
    recovery = recovered(own)
    assert rows_of(recovery.path) == rows_of(reviewed)
    told = " ".join(recovery_sentences(recovery))
    assert "used only to fill gaps" in told and "Nothing was lost" not in told


@pytest.mark.parametrize("successor", ["older copy", "new project"])
def test_decisions_that_were_set_aside_are_not_called_safe(project, tmp_path, caplog, successor):
    label(reviewing := review_session(project, judged_run(project)), 2)
    project.save_copy(older := tmp_path / "older.tellwhy")
    label(reviewing, 3)
    project.close()
    latest = rows_of(project.path)
    older.replace(project.path) if successor == "older copy" else project.path.unlink()
    with Project(project.path, create=True) as changed:
        changed.overrides.put("locate", "x")
    (aside,) = backups_of(project.path).glob("earlier-*")
    assert f'`tellwhy recover "{aside}" -o NEW`' in caplog.text
    told = recovery_as_json(recovery := recovered(project.path))
    assert not (told["complete"] or told["every_decision"])
    assert f"It lacks {9 if successor == 'older copy' else 15} human labels" in told["notes"][0]
    assert "Nothing was lost." not in recovery_sentences(recovery)
    assert rows_of(recovered(aside / "decisions.log", "all.tellwhy", tmp_path).path) == latest


def test_a_renamed_project_is_pointed_to_its_backups(own):
    overwrite(own, 0.3, 0.9)
    recovery = recovered(own.rename(own.with_name("renamed.tellwhy")))
    assert f"{backups_of(own).name} has no project beside it" in recovery.notes[1]


def test_what_only_the_log_of_a_killed_program_holds_is_recovered(project, tmp_path):
    run = judged_run(project)
    with Project(project.path) as reader, reader.snapshot():  # which keeps it from being folded
        label(review_session(project, run), 4)
        for ending in ("", "-wal"):
            shutil.copy(f"{project.path}{ending}", tmp_path / f"killed.tellwhy{ending}")
    assert rows_of(recovered(tmp_path / "killed.tellwhy").path) == rows_of(project.path)


def test_decisions_that_an_older_copy_lacks_are_given_back(project, tmp_path):
    label(reviewing := review_session(project, judged_run(project)), 2)
    project.save_copy(older := tmp_path / "older.tellwhy")
    label(reviewing, 3)
    project.close()
    latest = rows_of(project.path)
    older.replace(project.path)
    assert examine(project.path).backups.ahead
    assert rows_of(recovered(project.path).path) == latest


def test_decisions_that_were_made_elsewhere_are_not_undone_by_old_backups(project, tmp_path):
    run = judged_run(project)
    project.overrides.put("locate", "old")
    project.save_copy(away := tmp_path / "away.tellwhy")
    project.close()
    with Project(away) as travelled:
        label(review_session(travelled, run), 2)
        travelled.overrides.put("locate", "new")
        audit(travelled, "second")
    latest = rows_of(away.replace(project.path))
    assert rows_of(recovered(project.path).path) == latest


@pytest.mark.parametrize("other", ["project", "copy"])
def test_the_backups_of_another_are_not_mixed_in(project, tmp_path, other):
    run, theirs = judged_run(project), tmp_path / "theirs.tellwhy"
    if other == "copy":
        project.save_copy(theirs)
    label(review_session(project, run, "me"), 3)
    project.close()
    mine = rows_of(project.path)
    with Project(theirs, create=True) as colleague:
        label(review_session(colleague, judged_run(colleague), "colleague"), 2)
    expected = rows_of(theirs.replace(project.path))
    recovery = recovered(project.path)
    assert rows_of(recovery.path) == expected
    assert "were left out" in recovery.notes[0]
    assert "It lacks 9 human labels" in recovery_sentences(recovery)[1]
    assert rows_of(recovered(backups_of(project.path), "mine.tellwhy").path) == mine


def test_the_new_project_is_private_guarded_and_backed_up(own):
    own.chmod(0o600)
    overwrite(own, 0, 0.75)
    new = recovered(own).path
    assert new.stat().st_mode & 0o777 == 0o600
    coverage = examine(new).backups
    assert coverage.decisions and coverage.output
    with closing(sqlite3.connect(new)) as file, pytest.raises(sqlite3.Error, match="append-only"):
        file.execute("DELETE FROM human_labels")


def test_what_cannot_be_recovered_is_refused_and_leaves_nothing(own, tmp_path):
    (text := tmp_path / "notes.tellwhy").write_text("question,answer\n" * 900)
    with closing(sqlite3.connect(newer := shutil.copy(own, tmp_path / "newer.tellwhy"))) as file:
        file.execute("INSERT INTO _sqlite_migrations VALUES (?, 'tellwhy', 'm', '')", [FORMAT + 1])
        file.commit()
    before, new = {*tmp_path.rglob("*")}, tmp_path / "new.tellwhy"
    for source, target, message in [
        (text, new, "Nothing of a project is left"),
        (newer, new, "newer Tellwhy"),
        (tmp_path / "absent.tellwhy", new, "There is no project"),
        (own, own, "never replaced"),
        (own, backups_of(own) / "new.tellwhy", "a place of its own"),
        (own, tmp_path / "absent" / "new.tellwhy", "Cannot write"),
    ]:
        with pytest.raises(TellwhyError, match=message):
            recover(source, target, Progress())
    assert {*tmp_path.rglob("*")} == before
