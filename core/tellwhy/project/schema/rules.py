"""Rules, the answers in which one acted, and the queue of runs."""

from sqlite_utils import Database

from tellwhy.project.schema.clauses import NOW, append_only


def m009_rules(db: Database) -> None:
    db.executescript(f"""
    CREATE TABLE rules (
        id INTEGER PRIMARY KEY,
        name TEXT NOT NULL,
        definition TEXT,
        author TEXT NOT NULL,
        created_at {NOW}
    );
    {append_only("rules")}

    ALTER TABLE counterfactuals ADD COLUMN rule_value TEXT NOT NULL DEFAULT '';
    ALTER TABLE counterfactuals ADD COLUMN hinted INTEGER;

    CREATE TABLE acted (
        run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        question_id TEXT NOT NULL,
        variant TEXT NOT NULL,
        revision_id TEXT NOT NULL,
        answer INTEGER NOT NULL,
        against TEXT NOT NULL,
        side INTEGER NOT NULL,
        moved REAL NOT NULL,
        since INTEGER NOT NULL,
        PRIMARY KEY (run_id, question_id, variant, revision_id)
    );

    CREATE TABLE queued_runs (
        run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
        failure TEXT,
        created_at {NOW}
    );
    """)
