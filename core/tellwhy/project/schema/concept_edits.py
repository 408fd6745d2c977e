"""What people change in concepts and counterfactuals."""

from sqlite_utils import Database

from tellwhy.project.schema.clauses import NOW, append_only


def m002_concept_edits(db: Database) -> None:
    db.executescript(f"""
    CREATE TABLE edit_log (
        id INTEGER PRIMARY KEY,
        author TEXT NOT NULL,
        kind TEXT NOT NULL,
        description TEXT NOT NULL,
        target INTEGER REFERENCES edit_log,
        changes TEXT NOT NULL,
        created_at {NOW}
    );
    CREATE INDEX edit_log_by_target ON edit_log (target);
    {append_only("edit_log")}

    CREATE TABLE excluded_questions (
        question_id TEXT PRIMARY KEY REFERENCES questions,
        reason TEXT NOT NULL DEFAULT ''
    );

    ALTER TABLE counterfactuals ADD COLUMN accepted INTEGER NOT NULL DEFAULT 0;
    """)
