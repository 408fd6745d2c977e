"""The reviewers' log, second judges, and estimates in parts."""

from sqlite_utils import Database

from tellwhy.project.schema.clauses import NOW, append_only


def m003_review(db: Database) -> None:
    db.executescript(f"""
    CREATE TABLE review_log (
        id INTEGER PRIMARY KEY,
        response_id TEXT NOT NULL REFERENCES responses,
        reviewer TEXT NOT NULL,
        kind TEXT NOT NULL,
        value,
        blind INTEGER,
        undoes INTEGER REFERENCES review_log,
        created_at {NOW}
    );
    CREATE INDEX review_log_by_response ON review_log (response_id, kind);
    CREATE INDEX review_log_by_kind ON review_log (kind);
    CREATE INDEX review_log_by_undone ON review_log (undoes);
    {append_only("review_log")}

    CREATE VIEW decisions AS SELECT * FROM review_log l
    WHERE kind != 'undo' AND NOT EXISTS (SELECT 1 FROM review_log WHERE undoes = l.id);

    ALTER TABLE human_labels ADD COLUMN decision_id INTEGER REFERENCES review_log;
    ALTER TABLE judge_labels ADD COLUMN sentence TEXT;

    CREATE VIEW reviewed_responses AS
    SELECT r.id, sample_index, text, explanation, option_mass, truncated,
        iif(d.id IS NULL, answer, d.value) AS answer,
        iif(d.id IS NULL, answer_source, 'corrected') AS answer_source,
        refused AND d.value IS NULL AS refused
    FROM responses r LEFT JOIN review_log d ON d.id =
        (SELECT max(id) FROM decisions WHERE response_id = r.id AND kind = 'answer');

    CREATE TABLE second_judges (
        run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        name TEXT NOT NULL,
        template TEXT NOT NULL,
        fingerprint TEXT NOT NULL REFERENCES models,
        PRIMARY KEY (run_id, name)
    );

    ALTER TABLE estimates RENAME TO whole_estimates;
    CREATE TABLE estimates (
        run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        part TEXT NOT NULL,
        inputs TEXT NOT NULL,
        result TEXT NOT NULL,
        created_at {NOW},
        PRIMARY KEY (run_id, part)
    );
    INSERT INTO estimates SELECT run_id, 'fit', inputs, result, created_at FROM whole_estimates;
    DROP TABLE whole_estimates;
    """)
