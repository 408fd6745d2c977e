"""Whether a project is sound, and holds what its user saw confirmed.

SQLite folds and deletes the log when it closes a file, which could heal a fault or cause one. So
only a copy is ever opened, and none of the program's own code reads it.

A decision is a tuple that starts with its kind. The actions write down the same tuples from what
they typed and saw.
"""

import re
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

from tests.desktop.waiting import Failure

_RESPONSE = "r.sample_index, trim(r.explanation)"
_LOGGED = "FROM review_log l JOIN responses r ON r.id = l.response_id"
_QUERIES = [
    f"""SELECT 'label', h.reviewer, {_RESPONSE}, c.question_id, v.value, h.implied
        FROM human_labels h JOIN responses r ON r.id = h.response_id
        JOIN review_log l ON l.id = h.decision_id
        JOIN concept_revisions v ON v.id = h.revision_id JOIN concepts c ON c.id = v.concept_id""",
    f"""SELECT l.kind, l.reviewer, {_RESPONSE}, l.value {_LOGGED}
        WHERE l.kind IN ('skip', 'flag', 'note')""",
    f"""SELECT 'undo', l.reviewer, {_RESPONSE}, undone.kind {_LOGGED}
        JOIN review_log undone ON undone.id = l.undoes""",
    "SELECT 'remark', author, note FROM triage_log",
    "SELECT 'triage', author, status FROM triage_log",
    "SELECT 'edit', author, description FROM edit_log",
    "SELECT 'concept', question_id, name FROM concepts WHERE NOT retired",
    "SELECT 'counterfactual', question_id, text FROM counterfactuals",
    "SELECT 'pattern', author, text, enabled FROM pattern_revisions",
    "SELECT 'prompt', name, template FROM prompt_overrides",
    "SELECT 'dataset', dataset, count(*) FROM questions GROUP BY dataset",
]


def copy_files(project, folder, *, backups=False):
    """The project as it lies on disk, with its log. Nothing may be writing to it."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for ending in ("", "-wal", "-journal"):
        if (file := Path(f"{project}{ending}")).exists():
            shutil.copyfile(file, folder / file.name)
    if backups:
        shutil.copytree(f"{project}-backups", folder / f"{project.name}-backups")
    return folder / project.name


def require_whole(path, confirmed, what="The project"):
    """Fails unless the file is sound, and holds each decision as often as it was confirmed."""
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True)) as connection:
            problems = [text for (text,) in connection.execute("PRAGMA integrity_check")]
            if problems != ["ok"]:
                raise Failure(f"{what} is damaged: {' '.join(problems[:3])[:400]}")
            if orphans := connection.execute("PRAGMA foreign_key_check").fetchall():
                raise Failure(f"{what} has {len(orphans)} rows that point nowhere: {orphans[:3]}")
            stored = Counter(row for query in _QUERIES for row in connection.execute(query))
    except sqlite3.DatabaseError as error:
        raise Failure(f"{what} is damaged: {error}") from None
    if lost := confirmed - stored:
        raise Failure(
            f"{what} lacks {lost.total()} of {confirmed.total()} confirmed decisions: "
            f"{list(lost)[:5]}"
        )


def require_log_in_place(pid):
    """A log that was deleted under a process is damage to come, though the file is sound yet."""
    maps = Path(f"/proc/{pid}/maps").read_text()
    if deleted := re.search(r"/.*\.tellwhy-shm(?= \(deleted\))", maps):
        raise Failure(f"{deleted[0]} was deleted while the window still uses it.")
