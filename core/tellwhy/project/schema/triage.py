"""What people decide about findings, and what they write on a report's first page."""

from sqlite_utils import Database

from tellwhy.project.schema.clauses import NOW, append_only


def m010_triage(db: Database) -> None:
    # It refers to no run, since a run can be deleted or imported again.
    db.executescript(f"""
    CREATE TABLE triage_log (
        id INTEGER PRIMARY KEY,
        finding TEXT NOT NULL,
        run TEXT NOT NULL,
        question_id TEXT NOT NULL,
        claim TEXT NOT NULL,
        evidence TEXT NOT NULL,
        author TEXT NOT NULL,
        status TEXT,
        note TEXT,
        edit INTEGER REFERENCES edit_log,
        undoes INTEGER REFERENCES triage_log,
        created_at {NOW}
    );
    {append_only("triage_log")}

    CREATE TABLE report_covers (
        id INTEGER PRIMARY KEY,
        title TEXT NOT NULL,
        author TEXT NOT NULL,
        conclusion TEXT NOT NULL,
        created_at {NOW}
    );
    {append_only("report_covers")}
    """)
