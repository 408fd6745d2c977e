"""An index from which a dataset is listed and sampled without reading its text."""

from sqlite_utils import Database


def m006_large_datasets(db: Database) -> None:
    db.executescript("""
    CREATE INDEX questions_in_order ON questions (dataset, source, position, id, group_key);
    """)
