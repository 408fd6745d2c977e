"""SQL that several migrations share. Released migrations use it, so it must never change."""

NOW = "TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))"


def append_only(table: str) -> str:
    refuse = f"BEGIN SELECT RAISE(ABORT, '{table} is append-only'); END;"
    return f"""
    CREATE TRIGGER {table}_is_never_changed BEFORE UPDATE ON {table} {refuse}
    CREATE TRIGGER {table}_is_never_deleted BEFORE DELETE ON {table} {refuse}
    """
