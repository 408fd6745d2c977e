"""What a project file lives through."""

import lzma
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tellwhy.datasets.importing import add_questions
from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.results.computing import compute_results
from tellwhy.project import Project
from tellwhy.project.connection import Connection
from tellwhy.project.integrity import examine
from tests.project.test_formats import FORMATS, contents
from tests.support.reviewing import judged_run, label, review_session
from tests.support.scripted import audit, make_questions


@pytest.fixture
def old(tmp_path):
    (tmp_path / "own").mkdir()
    path = tmp_path / "own" / "old.tellwhy"
    path.write_bytes(lzma.decompress((FORMATS / "1.tellwhy.xz").read_bytes()))
    return path


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
@pytest.mark.parametrize(("work", "kills"), [("run", 20), ("importing", 15), ("review", 15)])
@pytest.mark.slow
def test_kills_leave_a_sound_file_that_resumes_to_the_same_result(
    tmp_path, pytestconfig, work, kills
):
    command = [sys.executable, "-m", "tests.support.killing", work, str(kills), tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, cwd=pytestconfig.rootpath)
    assert done.returncode == 0, done.stderr
    assert int(done.stdout.splitlines()[-1].split()[0]) >= kills


def test_a_full_disk_stops_a_run_which_resumes_once_there_is_room(project, tmp_path):
    with Project(tmp_path / "roomy.tellwhy", create=True) as roomy:
        audit(roomy)
    (pages,) = project._db.column("PRAGMA page_count")
    project._db.column(
        f"PRAGMA max_page_count = {pages + 20}"
    )  # SQLite then acts as on a full disk
    with pytest.raises(TellwhyError, match="the disk is full"):
        audit(project)
    assert examine(project.path).problems == []
    project._db.column("PRAGMA max_page_count = 1000000")
    audit(project)
    ids = [{row["id"] for row in contents(p.path)["responses"]} for p in (project, roomy)]
    assert ids[0] == ids[1] != set()


def test_a_failed_export_leaves_the_last_one_whole(project, tmp_path):
    project.write_export(file := tmp_path / "labels.csv", "before")
    with pytest.raises(UnicodeError):
        project.write_export(file, "after é", "ascii")
    assert file.read_text() == "before"
    assert not list(tmp_path.glob("*.part"))


def test_a_file_moved_while_it_is_open_takes_all_that_was_stored(project, tmp_path):
    for size in (1, 2, 3):
        add_questions(project, "jobs", make_questions(size))
    moved = project.path.rename(tmp_path / "moved.tellwhy")
    with pytest.raises(TellwhyError, match="was moved"):
        add_questions(project, "jobs", make_questions(4))
    with Project(moved) as found:
        assert found.questions.datasets() == {"jobs": 3}


def test_a_file_moved_away_and_back_keeps_what_was_added_meanwhile(tmp_path):
    with Project(home := tmp_path / "a.tellwhy", create=True) as project:
        add_questions(project, "jobs", make_questions(5))
        away = home.rename(tmp_path / "b.tellwhy")
    with Project(away) as project:
        add_questions(project, "jobs", make_questions(500))
    with Project(away.rename(home)) as project:
        assert project.questions.datasets() == {"jobs": 500}


def test_a_persons_decision_reaches_the_file_itself(project, tmp_path):
    run = judged_run(project)
    with Project(project.path) as window:
        label(review_session(window, run), 3)
        alone = shutil.copy(project.path, tmp_path / "without its log #1?.tellwhy")
    with Project(alone) as copy:
        assert len(copy.reviews.decisions()) == 3


def test_a_read_only_file_is_viewed_and_left_alone(project, tmp_path):
    run = judged_run(project)
    (folder := tmp_path / "archive").mkdir()
    project.save_copy(path := folder / "p.tellwhy")
    path.chmod(0o444)
    before = path.read_bytes()
    with Project(path) as viewed:
        assert compute_results(viewed, run).findings == compute_results(project, run).findings != []
        with pytest.raises(TellwhyError, match="read-only"):
            label(review_session(viewed, run))
        viewed.save_copy(tmp_path / "mine.tellwhy")
    assert (path.read_bytes(), [*folder.iterdir()]) == (before, [path])
    with Project(tmp_path / "mine.tellwhy") as mine:
        label(review_session(mine, run))


def test_an_old_read_only_file_is_viewed_without_being_upgraded(old):
    old.chmod(0o444)
    before = old.read_bytes()
    with Project(old) as viewed:
        assert viewed.reviews.decisions()
    assert (old.read_bytes(), [*old.parent.iterdir()]) == (before, [old])


def test_an_upgrade_makes_a_backup_first(old):
    before = contents(old)
    assert examine(old).format == 1
    for _ in range(2):
        Project(old).close()
    (backup,) = set(old.parent.iterdir()) - {old}
    assert (backup.name, contents(backup)) == ("old.backup-format-1.tellwhy", before)


def test_without_its_backup_a_file_is_not_upgraded(old, monkeypatch):
    def no_room(*_):
        raise TellwhyError("The disk is full.")

    monkeypatch.setattr(Connection, "copy_to", no_room)
    before = contents(old)
    with pytest.raises(TellwhyError, match="backed up first"):
        Project(old)
    assert contents(old) == before


@pytest.mark.parametrize("damage", ["cut", "overwritten", "emptied"])
def test_a_damaged_file_is_refused_untouched(project, tmp_path, damage):
    audit(project)
    project.save_copy(path := tmp_path / "damaged.tellwhy")
    data = path.read_bytes()
    with closing(sqlite3.connect(path)) as file:
        ((page,),) = file.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'responses'")
    start = 4096 * (page - 1)
    ends = {"cut": b"", "overwritten": b"\xaa" * 4096 + data[start + 4096 :]}
    path.write_bytes(data := data[:start] + ends[damage] if damage in ends else b"")
    with pytest.raises(TellwhyError, match=r"damaged|empty"):
        Project(path)
    assert examine(path).problems
    assert path.read_bytes() == data


def test_a_copy_never_replaces_a_file(project):
    with pytest.raises(TellwhyError, match="never replaced"):
        project.save_copy(project.path)


@pytest.mark.skipif(sys.platform != "linux", reason="it limits the size of files")
def test_a_page_that_a_full_disk_left_half_folded_is_no_damage(project):
    audit(project, samples=60)
    project.close()
    limit = project.path.stat().st_size + 1000
    code = (
        "import resource, signal, sys; from tellwhy.project import Project; "
        "signal.signal(signal.SIGXFSZ, signal.SIG_IGN); project = Project(sys.argv[1]); "
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit})); "
        "project.overrides.put('first', 'x' * 50_000); project.overrides.put('second', 'x'); "
        "project.close()"
    )
    subprocess.run([sys.executable, "-c", code, project.path], check=True)
    assert project.path.stat().st_size == limit
    assert examine(project.path).problems == []
    with Project(project.path) as again:
        assert len(again.overrides.all()) == 2
