"""A project stays whole when a process loses SQLite's locks, or a file has two names or logs."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path, PurePosixPath, PureWindowsPath

import pytest

from tellwhy.errors import Damaged, TellwhyError
from tellwhy.project import Project, connection, opening
from tellwhy.project.descriptors import Descriptor
from tellwhy.project.integrity import examine
from tellwhy.project.locks import Locks
from tests.support.damage import backups_of, files_of, recovered, rows_of
from tests.support.hammering import BALANCE, drop_locks
from tests.support.scripted import make_questions

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they are about POSIX locks")

PLAIN = "import sqlite3, sys; file = sqlite3.connect(sys.argv[1], 0.2, isolation_level=None); "
OURS = "import os, sys; from tellwhy.project import Project; project = Project(sys.argv[1]); "
PLAIN_WRITE = PLAIN + "file.execute(\"INSERT INTO prompt_overrides VALUES ('outside', 'x')\"); "
OUR_WRITE = OURS + "project.overrides.put('outside', 'x'); "


def elsewhere(code, path):
    """What another process wrote to standard error."""
    return subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True).stderr


def names(path):
    assert examine(path).problems == []
    with Project(path) as project:
        return set(project.overrides.all())


@pytest.mark.parametrize("other", [PLAIN_WRITE + "file.close()", OUR_WRITE + "project.close()"])
def test_an_idle_project_keeps_its_log_when_its_files_are_opened_and_closed(project, other):
    project.overrides.put("before", "x")
    drop_locks(project.path)
    assert elsewhere(other, project.path) == ""
    assert Path(f"{project.path}-wal").exists()
    project.overrides.put("after", "x")
    project.close()
    assert names(project.path) == {"before", "outside", "after"}


def test_a_write_that_slips_in_as_a_transaction_begins_is_not_overwritten(project, monkeypatch):
    project.overrides.put("before", "x")
    share = Descriptor.share_ordinary_lock

    def after_a_stranger(index, place):
        monkeypatch.undo()
        drop_locks(project.path)
        assert elsewhere(PLAIN_WRITE, project.path) == ""
        return share(index, place)

    monkeypatch.setattr(Descriptor, "share_ordinary_lock", after_a_stranger)
    with project._db._connection.writing():
        project._db._sql.execute("INSERT INTO prompt_overrides VALUES ('inside', 'x')")
        project._db._sql.commit()
    assert names(project.path) == {"before", "outside", "inside"}


def test_nobody_else_writes_during_a_transaction_whose_locks_were_dropped(project):
    with project.transaction():
        project.overrides.put("inside", "x")
        drop_locks(project.path)
        assert "database is locked" in elsewhere(PLAIN_WRITE, project.path)
    assert elsewhere(PLAIN_WRITE, project.path) == ""
    assert names(project.path) == {"inside", "outside"}


@pytest.mark.parametrize("other", [PLAIN, OURS + "file = project._db; "])
def test_a_snapshot_whose_locks_were_dropped_does_not_change(project, other):
    project.questions.add(make_questions(300))
    change = "file.execute(\"UPDATE questions SET query = 'Changed?'\"); "
    fold = "file.execute('PRAGMA wal_checkpoint')" if other is PLAIN else ""
    with Project(project.path) as reader, reader.snapshot():
        reader.overrides.all()
        reader._db.column("PRAGMA shrink_memory")  # or the pages are not read again
        drop_locks(project.path)
        assert elsewhere(other + change + fold, project.path) == ""
        assert {one.query for one in reader.questions.of_dataset("jobs")} == {"Should we hire?"}


def test_closing_a_project_leaves_the_locks_of_a_notebooks_own_connection(project):
    project.close()
    descriptors = len([*Path("/proc/self/fd").iterdir()])
    with closing(sqlite3.connect(project.path)) as own:
        own.execute("SELECT * FROM runs")
        for _ in range(20):
            Project(project.path).close()
        assert elsewhere(PLAIN_WRITE + "file.close()", project.path) == ""
        assert Path(f"{project.path}-wal").exists()
    Project(project.path).close()
    assert len([*Path("/proc/self/fd").iterdir()]) <= descriptors


@pytest.mark.parametrize("roles", [("write", "write", "read"), ("write", "read", "stranger")])
def test_processes_that_keep_dropping_their_locks_lose_nothing(project, pytestconfig, roles):
    command = [sys.executable, "-m", "tests.support.hammering"]
    project.close()  # so that each is at times the first to open it, or the last to close it
    children = [
        subprocess.Popen(
            [*command, role, project.path, "4"], stdout=subprocess.PIPE, cwd=pytestconfig.rootpath
        )
        for role in roles
    ]
    printed = [child.communicate()[0] for child in children]
    assert [child.returncode for child in children] == [0, 0, 0]
    assert all(int(done) for done in printed)
    written = sum(int(done) for role, done in zip(roles, printed, strict=True) if role != "read")
    assert examine(project.path).problems == []
    with closing(sqlite3.connect(project.path)) as file:
        assert file.execute(BALANCE).fetchall() == [(written, written)]


@pytest.mark.parametrize("locks", ["lasting", "as on Windows"])
def test_the_log_is_folded_only_while_no_other_tellwhy_can_write(tmp_path, monkeypatch, locks):
    """SQLite before 3.51.3 can lose a commit that races with a fold."""
    other = "from tellwhy.project import connection, locks; locks.BUSY_SECONDS = 0.1; "
    if locks == "as on Windows":
        monkeypatch.setattr(connection, "locks_for", lambda path, _: Locks(path))
        other += "connection.locks_for = lambda path, _: locks.Locks(path); "
    refusals = []

    def watch(statement):
        if "wal_checkpoint" in statement:
            refusals.append(elsewhere(other + OUR_WRITE, project.path))

    with Project(tmp_path / "p.tellwhy", create=True) as project:
        assert project._db.column("PRAGMA wal_autocheckpoint") == [0]
        project._db._sql.set_trace_callback(watch)
        project.overrides.put("inside", "x")
        project._db._sql.set_trace_callback(None)
    (refusal,) = refusals
    assert "is kept locked" in refusal


@pytest.mark.parametrize("rename", [os.rename, os.link])
def test_a_file_that_is_open_under_one_name_is_not_written_under_another(project, rename):
    project.overrides.put("before", "x")
    rename(project.path, other := project.path.with_stem("other"))
    assert "open under another name" in elsewhere(OUR_WRITE, other)
    project.close()
    assert elsewhere(OUR_WRITE, other) == ""
    assert names(other) == {"before", "outside"}


def test_a_file_put_in_the_place_of_an_open_one_does_not_get_its_log(project, tmp_path):
    project.overrides.put("early", "x")
    project.save_copy(older := tmp_path / "older.tellwhy")
    project.questions.add(make_questions(300))
    older.replace(project.path)
    assert "has taken the place of a project that is still open" in elsewhere(OURS, project.path)
    project.close()
    assert names(project.path) == {"early"}


@pytest.mark.parametrize("then", ["write", "close"])
@pytest.mark.parametrize("last_writer", ["itself", "another", "nobody since it opened"])
@pytest.mark.parametrize("other", ["older copy", "other project"])
def test_a_file_copied_over_an_open_one_is_left_as_it_came(
    project, tmp_path, other, last_writer, then
):
    project.overrides.put("early", "x")
    if other == "older copy":
        project.save_copy(tmp_path / "other.tellwhy")
    else:
        with Project(tmp_path / "other.tellwhy", create=True) as stranger:
            stranger.overrides.put("early", "y")
    project.questions.add(make_questions(300))
    if last_writer == "another":
        assert elsewhere(OUR_WRITE + "project.close()", project.path) == ""
    elif last_writer != "itself":
        project.close()
        project = Project(project.path)
    shutil.copyfile(tmp_path / "other.tellwhy", project.path)
    logged = files_of(project.path)[backups_of(project.path) / "decisions.log"]
    if then == "write":
        with pytest.raises(Damaged):  # SQLite itself may notice first, if the file is shorter
            project.overrides.put("late", "x")
    project.close()
    assert project.path.read_bytes() == (tmp_path / "other.tellwhy").read_bytes()
    assert files_of(project.path)[backups_of(project.path) / "decisions.log"] == logged
    assert names(project.path) == {"early"}


@pytest.mark.parametrize("moment", ["between writes", "during a write"])
def test_a_job_folds_nothing_into_a_file_that_was_copied_over_its_own(project, tmp_path, moment):
    project.save_copy(older := tmp_path / "older.tellwhy")
    project.questions.add(make_questions(300))
    with pytest.raises(Damaged, match="overwritten"), project.model_job_lock():
        project.overrides.put("folded", "x")
        with project.transaction():
            project.overrides.put("not folded", "x")
            if moment == "during a write":
                shutil.copyfile(older, project.path)
        shutil.copyfile(older, project.path)
        project.overrides.put("late", "x")
    project.close()
    assert project.path.read_bytes() == older.read_bytes()
    rows = rows_of(recovered(project.path).path)
    assert [name for name, _ in rows["prompt_overrides"]] == ["folded", "not folded"]


def test_a_file_that_is_only_touched_or_folded_by_another_is_written_on(project):
    with Project(project.path) as reader, reader.snapshot():
        project.questions.add(make_questions(300))
    assert elsewhere(PLAIN + "file.execute('PRAGMA wal_checkpoint')", project.path) == ""
    project.overrides.put("folded", "x")
    os.utime(project.path, (0, 0))
    project.overrides.put("touched", "x")
    assert names(project.path) == {"folded", "touched"}


@pytest.mark.parametrize("ending", ["-wal", "-shm"])
def test_nothing_is_called_saved_once_the_log_is_deleted(project, ending):
    project.overrides.put("before", "x")
    Path(f"{project.path}{ending}").unlink()
    with pytest.raises(TellwhyError, match="Nothing more can be stored"):
        project.overrides.put("after", "x")
    project.close()
    assert names(project.path) == {"before"}


def test_the_log_of_a_killed_program_is_not_folded_into_another_file(project, tmp_path):
    project.save_copy(older := tmp_path / "older.tellwhy")
    project.questions.add(make_questions(300))
    project.close()
    assert elsewhere(OUR_WRITE + "os._exit(0)", project.path) == ""
    shutil.copy(older, project.path)
    with pytest.raises(Damaged):
        Project(project.path)
    assert project.path.read_bytes() == older.read_bytes()


def test_a_windows_folder_with_an_icon_is_not_read_only(project, monkeypatch):
    """Windows gives Documents no write bits, and lets anyone write there."""
    monkeypatch.setattr(os, "access", lambda *_: True)
    project.path.parent.chmod(0o555)
    try:
        assert opening.is_read_only(project.path)
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", "win32")
            assert not opening.is_read_only(project.path)
            project.path.chmod(0o444)
            assert opening.is_read_only(project.path)
    finally:
        project.path.parent.chmod(0o755)


def test_a_windows_share_has_an_address_that_sqlite_takes(project):
    share = PureWindowsPath(r"\\server\share\My audits\#1.tellwhy")
    assert connection.address_of(share) == "file:////server/share/My%20audits/%231.tellwhy"
    assert connection.address_of(PureWindowsPath(r"C:\a.tellwhy")) == "file:///C:/a.tellwhy"
    assert connection.address_of(PurePosixPath("/a b")) == "file:///a%20b"
    project.overrides.put("here", "x")
    as_share = PureWindowsPath(f"/{project.path}")  # Linux reads //tmp/x as /tmp/x
    with closing(sqlite3.connect(connection.address_of(as_share), uri=True)) as file:
        assert file.execute("SELECT name FROM prompt_overrides").fetchall() == [("here",)]
