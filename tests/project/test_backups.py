import errno
import os
import shutil
import sqlite3
import subprocess
import sys
from collections import namedtuple
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from tellwhy.errors import Damaged, TellwhyError
from tellwhy.project import Project, opening
from tellwhy.project.backups import folder, keeper, log
from tellwhy.project.backups.tables import INCIDENTAL, LOGGED, OUTPUT
from tellwhy.project.integrity import examine
from tests.support.damage import backups_of, files_of, overwrite, recovered, rows_of
from tests.support.formats import unpacked
from tests.support.reviewing import judged_run, label, review_session
from tests.support.scripted import audit, make_questions


def from_backups_alone(path, name="new.tellwhy"):
    return rows_of(recovered(backups_of(path), name).path)


def test_every_table_has_its_way_of_being_backed_up(project):
    assert sorted([*rows_of(project.path), "estimates"]) == sorted([*LOGGED, *OUTPUT, *INCIDENTAL])


def test_a_decision_is_on_the_disk_in_the_log_before_it_is_committed(project, monkeypatch):
    reviewing, events = review_session(project, judged_run(project)), []
    monkeypatch.setattr(os, "fsync", lambda file: events.append(os.fstat(file).st_ino))
    project._db._sql.set_trace_callback(lambda sql: sql == "COMMIT" and events.append(sql))
    label(reviewing)
    assert events == [(backups_of(project.path) / "decisions.log").stat().st_ino, "COMMIT"]
    assert from_backups_alone(project.path)["human_labels"] == rows_of(project.path)["human_labels"]


def test_a_decision_that_cannot_be_backed_up_is_not_saved(project, monkeypatch):
    reviewing, append = review_session(project, judged_run(project)), log.append

    def full(path, lines, sync):
        append(path, lines[:50], sync=sync)
        raise OSError(errno.ENOSPC, "No space left on device")

    label(reviewing)
    with monkeypatch.context() as patch, pytest.raises(TellwhyError, match=r"backups.*No space"):
        patch.setattr(log, "append", full)
        label(reviewing)
    assert len(project.reviews.decisions()) == 1
    label(reviewing)
    assert from_backups_alone(project.path)["review_log"] == rows_of(project.path)["review_log"]
    assert not [*backups_of(project.path).glob("earlier-*")]


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_kill_beside_the_commit_leaves_a_log_that_is_mended(project, moment):
    project.questions.add(make_questions())
    project.close()
    code = (
        "import os, sys; from tellwhy.project import Project, backups; p = Project(sys.argv[1]); "
        "append = backups.log.append; "
        f"backups.log.append = lambda *a, sync: (sync and append(*a, sync=sync),"
        f" sync == {moment == 'before'} and os._exit(9)); p.overrides.put('killed', 'x')"
    )
    assert subprocess.run([sys.executable, "-c", code, project.path]).returncode == 9
    assert not examine(project.path).backups.ahead
    with Project(project.path) as again:
        again.overrides.put("next", "x")
        assert ("killed" in again.overrides.all()) == (moment == "after")
    assert from_backups_alone(project.path) == rows_of(project.path)
    assert not [*backups_of(project.path).glob("earlier-*")]


def test_a_released_project_gets_its_backups_with_its_first_change_and_not_before(tmp_path):
    path = unpacked(7, tmp_path)
    Project(path).close()
    assert not backups_of(path).exists()
    with Project(path) as project:
        label(review_session(project, project.runs.resolve("honest")))
    assert from_backups_alone(path) == rows_of(path)


@pytest.mark.parametrize("mishap", ["deleted", "damaged", "passed by"])
def test_backups_that_have_come_to_harm_are_made_again(project, mishap):
    label(reviewing := review_session(project, judged_run(project)), 2)
    if mishap == "deleted":
        shutil.rmtree(backups_of(project.path))
    elif mishap == "damaged":
        overwrite(backups_of(project.path) / "decisions.log", 0.2, 0.6)
    else:  # as by a release that kept no log
        with closing(sqlite3.connect(project.path)) as file, file:
            file.execute(
                "INSERT INTO review_log (response_id, reviewer, kind)"
                " SELECT id, 'other', 'skip' FROM responses LIMIT 1"
            )
    assert not project.backup_coverage().decisions
    label(reviewing)
    project.close()
    assert from_backups_alone(project.path) == rows_of(project.path)


@pytest.mark.skipif(sys.platform == "win32", reason="it has other permissions")
def test_backups_are_as_private_as_the_project(project):
    def modes():
        places = [backups_of(project.path), *backups_of(project.path).glob("[!.]*")]
        assert len(places) == 4
        return {(place.is_dir(), place.stat().st_mode & 0o777) for place in places}

    project.path.chmod(0o640)
    judged_run(project)
    project.close()
    assert modes() == {(True, 0o750), (False, 0o640)}
    project.path.chmod(0o600)
    Project(project.path).close()
    assert modes() == {(True, 0o700), (False, 0o600)}


def test_the_log_does_not_grow_with_changes_of_mind(project, monkeypatch):
    monkeypatch.setattr(keeper, "SLACK_BYTES", 50_000)
    sizes = []
    for number in range(100):
        project.overrides.put("locate", f"{number:10000}")
        sizes.append((backups_of(project.path) / "decisions.log").stat().st_size)
    assert max(sizes) < 2 * 11_000 + 50_000 + 12_000
    assert from_backups_alone(project.path) == rows_of(project.path)


def test_the_backups_of_a_replaced_project_are_set_aside_up_to_a_limit(tmp_path):
    path = tmp_path / "p.tellwhy"
    for number in range(folder.MOST_SET_ASIDE + 3):
        path.unlink(missing_ok=True)
        with Project(path, create=True) as project:
            project.overrides.put("locate", str(number))
    earlier = sorted(backups_of(path).glob("earlier-*"))
    assert len(earlier) == folder.MOST_SET_ASIDE
    assert len([*backups_of(path).rglob("copy.sqlite")]) == 2
    new = recovered(earlier[-1], folder=tmp_path).path
    assert rows_of(new)["prompt_overrides"] == [("locate", str(number - 1))]
    assert str(earlier[-1]) in recovered(path, "latest.tellwhy").notes[0]


def test_a_deleted_run_leaves_the_backups_too(project):
    first, _ = audit(project, "confidential", samples=2)
    audit(project, "second", samples=4)
    project.back_up()
    project.runs.delete(first)
    project.close()
    assert b"confidential" not in (backups_of(project.path) / "decisions.log").read_bytes()
    assert rows_of(backups_of(project.path) / "copy.sqlite") == rows_of(project.path)


def test_a_long_job_is_copied_as_it_goes(tmp_path, monkeypatch):
    monkeypatch.setattr(keeper, "COPY_SECONDS", 0)
    with Project(tmp_path / "p.tellwhy", create=True) as project, project.model_job_lock():
        project.questions.add(make_questions())
        assert len(rows_of(backups_of(project.path) / "copy.sqlite")["questions"]) == 3


def test_a_copy_never_fills_the_disk(project, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(1000))
    judged_run(project)
    project.close()
    assert examine(project.path).backups == keeper.Coverage(
        decisions=True, output=False, ahead=False, damaged=False
    )


def test_a_good_copy_is_never_replaced_by_a_damaged_one(project, monkeypatch):
    audit(project, samples=30)
    project.close()
    good = rows_of(project.path)
    overwrite(project.path, 0.6, 0.7)
    monkeypatch.setattr(opening, "CHECKED_AT_OPENING_BYTES", 0)  # as for a large one
    with Project(project.path) as damaged:
        damaged._db.prompt_id("new")
        with pytest.raises(Damaged):
            damaged.back_up()
        with pytest.raises(Damaged):
            damaged.overrides.put("locate", "x")
    assert rows_of(backups_of(project.path) / "copy.sqlite") == good


def test_damage_inside_a_record_reaches_neither_the_copy_nor_the_log(project, caplog):
    run = judged_run(project)
    project.overrides.put("locate", "Find the phrase")
    project.close()
    good, data = rows_of(project.path), project.path.read_bytes()
    project.path.write_bytes(data.replace(b"I go by", b"I go bz").replace(b"e phr", bytes(5)))
    with Project(project.path) as damaged:
        damaged._db.prompt_id("new")
    assert "differs from its backups" in caplog.text
    with Project(project.path) as damaged, pytest.raises(Damaged):
        damaged.runs.delete(run)  # which writes the log anew
    assert from_backups_alone(project.path) == good


@pytest.mark.parametrize("copy", ["intact", "damaged elsewhere"])
@pytest.mark.parametrize("step", ["delete a run", "save a copy"])
def test_damage_that_only_the_copy_can_tell_is_not_passed_on(project, tmp_path, step, copy):
    run = judged_run(project)
    project.questions.add([replace(make_questions(1)[0], id="zebra", query="Is it striped?")])
    project.close()
    good, backup = rows_of(project.path), backups_of(project.path) / "copy.sqlite"
    project.path.write_bytes(project.path.read_bytes().replace(b"stripe", bytes(6)))
    if copy != "intact":
        backup.write_bytes(backup.read_bytes().replace(b"I go by", bytes(7)))
    with Project(project.path) as damaged, pytest.raises(Damaged, match="differs"):
        if step == "save a copy":
            damaged.save_copy(tmp_path / "copy.tellwhy")
        else:
            with damaged.model_job_lock():
                damaged.runs.delete(run)
    assert rows_of(recovered(project.path).path) == good


@pytest.mark.parametrize("name", ["copy.sqlite", "decisions.log"])
@pytest.mark.parametrize("share", [(0.5, 0.5001), (0, 1)])
def test_a_damaged_backup_is_named_and_made_anew(project, name, share):
    judged_run(project)
    project.close()
    overwrite(backups_of(project.path) / name, *share, noise=True)
    assert examine(project.path).backups.damaged
    with Project(project.path) as changed:
        changed.overrides.put("locate", "x")
    assert examine(project.path).backups == keeper.Coverage(True, True, False, damaged=False)


def test_rows_that_were_numbered_anew_are_not_called_damage(project):
    first, _ = audit(project, "first", samples=2)
    audit(project, "second", samples=2)  # which shares every response, so that no time differs
    project.runs.delete(first)
    project.close()
    with closing(sqlite3.connect(project.path)) as file, file:
        file.execute("UPDATE run_responses SET rowid = rowid - 1")  # as VACUUM is free to
    assert examine(project.path).problems == []


def test_a_recovered_project_takes_its_old_name_without_a_warning(project, caplog):
    label(review_session(project, judged_run(project)), 2)
    project.close()
    recovered(project.path).path.replace(project.path)
    with Project(project.path) as changed:
        changed.overrides.put("locate", "x")
    assert caplog.text == ""


def test_a_users_own_folder_of_backups_is_not_taken_for_ours(tmp_path):
    (own := tmp_path / "my-backups").mkdir()
    path = unpacked(7, own)
    assert folder.project_of(path) == path
    assert recovered(path).path.parent == own


def test_a_log_in_any_folder_is_recovered_beside_itself(project, tmp_path):
    label(review_session(project, judged_run(project)), 2)
    (elsewhere := tmp_path / "elsewhere").mkdir()
    alone = Path(shutil.copy(backups_of(project.path) / "decisions.log", elsewhere))
    assert recovered(alone).recovered["human_labels"] == 6


@pytest.mark.parametrize("history", ["changed", "made again", "resumed apart", "vacuumed"])
def test_what_a_release_without_backups_did_is_not_called_damage(project, tmp_path, history):
    first, _ = audit(project, "first", samples=2)
    project.overrides.put("locate", "old")
    project.save_copy(away := tmp_path / "away.tellwhy")
    audit(project, "second", samples=4)
    if history == "vacuumed":
        project.runs.delete(first)
    project.close()
    if history != "resumed apart":
        shutil.copy(project.path, away)
    with Project(away) as elsewhere:
        elsewhere.overrides.put("locate", "new")
        if history == "made again":
            for run in elsewhere.runs.all():
                elsewhere.runs.delete(run)
        audit(elsewhere, "second", samples=4)
    with closing(sqlite3.connect(away.replace(project.path))) as file:
        file.execute("VACUUM" if history == "vacuumed" else "")
    assert examine(project.path).problems == []


@pytest.mark.parametrize(
    "name", ["test.tellwhy-wal", "other.tellwhy-shm", "test.tellwhy-backups/decisions.log"]
)
def test_an_export_never_lands_on_a_part_of_a_project(project, tmp_path, name):
    judged_run(project)
    before = files_of(project.path)
    with pytest.raises(TellwhyError, match="would overwrite a project"):
        project.write_export(tmp_path / name, "text")
    assert files_of(project.path) == before
