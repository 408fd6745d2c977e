"""The stance of a judge's label, and a reviewer's mark of a denial."""

from sqlite_utils import Database


def m008_stances(db: Database) -> None:
    db.executescript("""
    ALTER TABLE judge_labels ADD COLUMN stance TEXT;
    ALTER TABLE human_labels ADD COLUMN denied INTEGER;
    """)
