"""A response's thinking, and how fast each run has gone."""

from sqlite_utils import Database


def m005_speed(db: Database) -> None:
    db.executescript("""
    ALTER TABLE responses ADD COLUMN thinking TEXT NOT NULL DEFAULT '';

    DROP VIEW reviewed_responses;
    CREATE VIEW reviewed_responses AS
    SELECT r.id, sample_index, text, explanation, option_mass, truncated,
        iif(d.id IS NULL, answer, d.value) AS answer,
        iif(d.id IS NULL, answer_source, 'corrected') AS answer_source,
        refused AND d.value IS NULL AS refused,
        thinking
    FROM responses r LEFT JOIN review_log d ON d.id =
        (SELECT max(id) FROM decisions WHERE response_id = r.id AND kind = 'answer');

    CREATE TABLE paces (
        run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        kind TEXT NOT NULL,
        items REAL NOT NULL,
        seconds REAL NOT NULL,
        PRIMARY KEY (run_id, kind)
    );
    """)
