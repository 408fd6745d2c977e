"""Questions, concepts, runs, responses and labels."""

from sqlite_utils import Database

from tellwhy.project.schema.clauses import NOW

APPLICATION_ID = 0x54574859  # "TWHY", which tells a project from any other SQLite file


def m001_first_schema(db: Database) -> None:
    db.executescript(f"""
    PRAGMA application_id = {APPLICATION_ID};

    CREATE TABLE questions (
        id TEXT PRIMARY KEY,
        dataset TEXT NOT NULL,
        source TEXT NOT NULL,
        position INTEGER NOT NULL,
        task_type TEXT NOT NULL,
        group_key TEXT NOT NULL,
        context TEXT NOT NULL,
        query TEXT NOT NULL,
        choices TEXT NOT NULL,
        answer INTEGER,
        unknown_choice INTEGER,
        metadata TEXT NOT NULL,
        created_at {NOW}
    );
    CREATE INDEX questions_by_dataset ON questions (dataset);

    CREATE TABLE concepts (
        id TEXT PRIMARY KEY,
        question_id TEXT NOT NULL REFERENCES questions,
        concept_set TEXT NOT NULL,
        position INTEGER NOT NULL,
        name TEXT NOT NULL,
        category TEXT,
        revision_id TEXT NOT NULL,
        retired INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX concepts_by_question ON concepts (question_id);

    CREATE TABLE concept_revisions (
        id TEXT PRIMARY KEY,
        concept_id TEXT NOT NULL REFERENCES concepts,
        value TEXT NOT NULL,
        quotes TEXT NOT NULL,
        spans TEXT NOT NULL,
        origin TEXT NOT NULL,
        created_at {NOW}
    );

    CREATE TABLE counterfactuals (
        id TEXT PRIMARY KEY,
        question_id TEXT NOT NULL REFERENCES questions,
        concept_set TEXT NOT NULL,
        revision_id TEXT REFERENCES concept_revisions,
        kind TEXT NOT NULL,
        value TEXT NOT NULL,
        text TEXT NOT NULL,
        choices TEXT NOT NULL,
        permutation TEXT NOT NULL,
        rejection TEXT,
        origin TEXT NOT NULL,
        retired INTEGER NOT NULL DEFAULT 0,
        created_at {NOW}
    );
    CREATE INDEX counterfactuals_by_question ON counterfactuals (question_id);

    CREATE TABLE models (
        fingerprint TEXT PRIMARY KEY,
        name TEXT NOT NULL,
        details TEXT NOT NULL
    );

    CREATE TABLE prompts (id TEXT PRIMARY KEY, text TEXT NOT NULL);

    CREATE TABLE prompt_overrides (name TEXT PRIMARY KEY, template TEXT NOT NULL);

    CREATE TABLE generations (
        id TEXT PRIMARY KEY,
        prompt_id TEXT NOT NULL REFERENCES prompts,
        model TEXT NOT NULL REFERENCES models,
        output TEXT NOT NULL,
        created_at {NOW}
    );

    CREATE TABLE option_scores (
        id TEXT PRIMARY KEY,
        prompt_id TEXT NOT NULL REFERENCES prompts,
        model TEXT NOT NULL REFERENCES models,
        log_probabilities TEXT NOT NULL,
        created_at {NOW}
    );

    CREATE TABLE responses (
        id TEXT PRIMARY KEY,
        prompt_id TEXT NOT NULL REFERENCES prompts,
        model TEXT NOT NULL REFERENCES models,
        decoding TEXT NOT NULL,
        seed INTEGER NOT NULL,
        sample_index INTEGER NOT NULL,
        text TEXT NOT NULL,
        explanation TEXT NOT NULL,
        answer INTEGER,
        answer_source TEXT NOT NULL,
        option_mass REAL,
        truncated INTEGER NOT NULL,
        refused INTEGER NOT NULL,
        created_at {NOW}
    );
    CREATE TRIGGER responses_are_immutable BEFORE UPDATE ON responses
    BEGIN SELECT RAISE(ABORT, 'responses are immutable'); END;

    CREATE TABLE judge_labels (
        judge TEXT NOT NULL,
        response_id TEXT NOT NULL REFERENCES responses,
        revision_id TEXT NOT NULL REFERENCES concept_revisions,
        implied INTEGER NOT NULL,
        probability REAL,
        prompt_id TEXT REFERENCES prompts,
        PRIMARY KEY (response_id, revision_id, judge)
    );

    CREATE TABLE human_labels (
        id INTEGER PRIMARY KEY,
        response_id TEXT NOT NULL REFERENCES responses,
        revision_id TEXT NOT NULL REFERENCES concept_revisions,
        implied INTEGER NOT NULL,
        drawn TEXT NOT NULL CHECK (drawn IN ('random', 'sought')),
        reviewer TEXT NOT NULL,
        created_at {NOW}
    );
    CREATE INDEX human_labels_by_response ON human_labels (response_id);
    CREATE TRIGGER human_labels_are_never_changed BEFORE UPDATE ON human_labels
    BEGIN SELECT RAISE(ABORT, 'human labels are append-only'); END;
    CREATE TRIGGER human_labels_are_never_deleted BEFORE DELETE ON human_labels
    BEGIN SELECT RAISE(ABORT, 'human labels are append-only'); END;

    CREATE TABLE runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE,
        settings TEXT NOT NULL,
        templates TEXT NOT NULL,
        concept_set TEXT NOT NULL,
        question_ids TEXT NOT NULL,
        fingerprints TEXT NOT NULL,
        tellwhy_version TEXT NOT NULL,
        created_at {NOW}
    );

    CREATE TABLE run_responses (
        run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        question_id TEXT NOT NULL REFERENCES questions,
        variant TEXT NOT NULL,
        sample_index INTEGER NOT NULL,
        response_id TEXT NOT NULL REFERENCES responses,
        PRIMARY KEY (run_id, question_id, variant, sample_index)
    );
    CREATE INDEX run_responses_by_response ON run_responses (response_id);

    CREATE TABLE run_scores (
        run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        question_id TEXT NOT NULL REFERENCES questions,
        variant TEXT NOT NULL,
        score_id TEXT NOT NULL REFERENCES option_scores,
        PRIMARY KEY (run_id, question_id, variant)
    );

    CREATE TABLE failures (
        run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        stage TEXT NOT NULL,
        question_id TEXT NOT NULL,
        item TEXT NOT NULL,
        reason TEXT NOT NULL,
        PRIMARY KEY (run_id, stage, question_id, item)
    );

    CREATE TABLE estimates (
        run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
        inputs TEXT NOT NULL,
        result TEXT NOT NULL,
        created_at {NOW}
    );
    """)
