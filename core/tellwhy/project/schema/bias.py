"""Bias discovery, its patterns, and tests of debiasing prompts."""

from sqlite_utils import Database

from tellwhy.project.schema.clauses import NOW, append_only


def m004_bias(db: Database) -> None:
    db.executescript(f"""
    CREATE TABLE hidden_states (
        id TEXT PRIMARY KEY REFERENCES option_scores,
        state BLOB NOT NULL
    );

    CREATE TABLE bias_runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE,
        settings TEXT NOT NULL,
        controls TEXT NOT NULL,
        auxiliary TEXT,
        templates TEXT NOT NULL,
        question_ids TEXT NOT NULL,
        held_out TEXT NOT NULL,
        fingerprint TEXT REFERENCES models,
        tellwhy_version TEXT NOT NULL,
        created_at {NOW}
    );

    CREATE TABLE debias_tests (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        run_id INTEGER NOT NULL REFERENCES bias_runs,
        name TEXT NOT NULL,
        plan TEXT NOT NULL,
        fingerprint TEXT REFERENCES models,
        created_at {NOW},
        UNIQUE (run_id, name)
    );

    CREATE TABLE probes (
        run_id INTEGER NOT NULL REFERENCES bias_runs,
        test_id INTEGER NOT NULL,
        condition TEXT NOT NULL,
        draw INTEGER NOT NULL,
        question_id TEXT NOT NULL REFERENCES questions,
        swapped INTEGER NOT NULL,
        score_id TEXT REFERENCES option_scores,
        failure TEXT,
        PRIMARY KEY (run_id, test_id, condition, draw, question_id, swapped)
    );

    CREATE TABLE drawn_clusters (
        id INTEGER PRIMARY KEY,
        run_id INTEGER NOT NULL REFERENCES bias_runs,
        name TEXT NOT NULL,
        pairs TEXT NOT NULL,
        author TEXT NOT NULL,
        retired INTEGER NOT NULL DEFAULT 0,
        created_at {NOW}
    );

    CREATE TABLE inductions (
        run_id INTEGER NOT NULL REFERENCES bias_runs,
        cluster TEXT NOT NULL,
        origin TEXT NOT NULL,
        rounds INTEGER NOT NULL,
        failure TEXT,
        PRIMARY KEY (run_id, cluster)
    );

    CREATE TABLE patterns (
        id INTEGER PRIMARY KEY,
        run_id INTEGER NOT NULL REFERENCES bias_runs,
        cluster TEXT,
        origin TEXT NOT NULL,
        pairs TEXT NOT NULL,
        notes TEXT NOT NULL
    );

    CREATE TABLE pattern_revisions (
        id INTEGER PRIMARY KEY,
        pattern_id INTEGER NOT NULL REFERENCES patterns,
        text TEXT NOT NULL,
        enabled INTEGER NOT NULL,
        retired INTEGER NOT NULL,
        action TEXT NOT NULL,
        author TEXT,
        created_at {NOW}
    );
    CREATE INDEX pattern_revisions_by_pattern ON pattern_revisions (pattern_id);
    {append_only("pattern_revisions")}
    """)
