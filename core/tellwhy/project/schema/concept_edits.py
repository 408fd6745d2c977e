"""What people change in concepts and counterfactuals."""

from sqlite_utils import Database


def m002_concept_edits(db: Database) -> None:
    db.executescript("""
    CREATE TABLE excluded_questions (question_id TEXT PRIMARY KEY REFERENCES questions);
    """)
