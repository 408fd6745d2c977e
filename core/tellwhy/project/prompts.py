"""The project's own prompt templates, and what the auxiliary replied to each rendered prompt."""

from tellwhy.project.database import Database


class OverrideStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def all(self) -> dict[str, str]:
        rows = self._db.rows("SELECT name, template FROM prompt_overrides ORDER BY name")
        return {row["name"]: row["template"] for row in rows}

    def put(self, name: str, template: str) -> None:
        row = {"name": name, "template": template}
        self._db.insert("prompt_overrides", [row], update="template")

    def remove(self, name: str) -> None:
        self._db.execute("DELETE FROM prompt_overrides WHERE name = ?", name)


class GenerationStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, key: str) -> str | None:
        return next(iter(self._db.column("SELECT output FROM generations WHERE id = ?", key)), None)

    def add(self, key: str, prompt: str, model: str, output: str) -> None:
        with self._db.transaction():
            row = {"id": key, "prompt_id": self._db.prompt_id(prompt), "model": model}
            self._db.insert("generations", [row | {"output": output}])
