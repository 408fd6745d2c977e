"""Patterns that were made from an audit's findings."""

from sqlite_utils import Database

from tellwhy.project.schema.clauses import NOW


def m007_experiments(db: Database) -> None:
    db.executescript(f"""
    CREATE TABLE adopted_patterns (
        text TEXT NOT NULL,
        run TEXT NOT NULL,
        question_id TEXT NOT NULL REFERENCES questions,
        author TEXT NOT NULL,
        created_at {NOW},
        PRIMARY KEY (text, run)
    );
    """)
