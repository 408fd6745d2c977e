"""Discoveries, and the debiasing tests of each."""

import json
from collections.abc import Mapping, Sequence

from tellwhy import __version__
from tellwhy.errors import TellwhyError
from tellwhy.project.bias_records import DebiasPlan, DebiasTest, Discovery
from tellwhy.project.database import Database, Row
from tellwhy.project.older_settings import with_recorded_dtype
from tellwhy.project.records import ModelIdentity
from tellwhy.settings.biases import Controls, DiscoverySettings


class DiscoveryStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def create(
        self,
        name: str,
        settings: DiscoverySettings,
        templates: Mapping[str, str],
        question_ids: Sequence[str],
        held_out: Sequence[str],
    ) -> Discovery:
        row = {
            "name": name,
            "settings": settings.model_dump_json(),
            "controls": Controls().model_dump_json(),
            "templates": dict(templates),
            "question_ids": list(question_ids),
            "held_out": list(held_out),
            "tellwhy_version": __version__,
        }
        self._db.insert("bias_runs", [row])
        return self.resolve(name)

    def names(self) -> list[str]:
        return self._db.column("SELECT name FROM bias_runs ORDER BY id")

    def resolve(self, name: str | None) -> Discovery:
        """The discovery that the user means. The name may be left out where there is only one."""
        names = self.names()
        if not names:
            raise TellwhyError("The project has no discovery. Start one with `tellwhy discover`.")
        if name not in names and (name is not None or len(names) > 1):
            problem = "There are several discoveries" if name is None else f'No discovery "{name}"'
            raise TellwhyError(f"{problem}. Pass --run with one of: {', '.join(names)}.")
        (row,) = self._db.rows("SELECT * FROM bias_runs WHERE name = ?", name or names[0])
        return Discovery(
            id=row["id"],
            name=row["name"],
            settings=with_recorded_dtype(
                self._db,
                DiscoverySettings.model_validate_json(row["settings"]),
                [row["fingerprint"]],
            ),
            controls=Controls.model_validate_json(row["controls"]),
            auxiliary=row["auxiliary"],
            templates=json.loads(row["templates"]),
            question_ids=tuple(json.loads(row["question_ids"])),
            held_out=tuple(json.loads(row["held_out"])),
            fingerprint=row["fingerprint"],
        )

    def set_controls(self, run: Discovery, controls: Controls) -> None:
        self._set(run, "controls", controls.model_dump_json())

    def set_auxiliary(self, run: Discovery, auxiliary: str | None) -> None:
        self._set(run, "auxiliary", auxiliary)

    def extend(self, run: Discovery, settings: DiscoverySettings, ids: Sequence[str]) -> None:
        with self._db.transaction():
            self._set(run, "settings", settings.model_dump_json())
            self._set(run, "question_ids", list(ids))

    def bind_model(self, owner: Discovery | DebiasTest, model: ModelIdentity) -> None:
        """Record the subject, and refuse one that has changed since it was first used."""
        table = "bias_runs" if isinstance(owner, Discovery) else "debias_tests"
        if owner.fingerprint not in (None, model.fingerprint):
            raise TellwhyError(
                f'The files of {model.name} have changed since "{owner.name}" used it, and '
                "results never mix models. Start again under another name."
            )
        with self._db.transaction():
            self.add_model(model)
            self._db.execute(
                f"UPDATE {table} SET fingerprint = ? WHERE id = ?", model.fingerprint, owner.id
            )

    def add_model(self, model: ModelIdentity) -> None:
        self._db.insert("models", [vars(model)])

    def discard_unused(self, owner: Discovery | DebiasTest) -> None:
        """One whose model never loaded holds nothing, and would only block its name."""
        table = "bias_runs" if isinstance(owner, Discovery) else "debias_tests"
        self._db.execute(f"DELETE FROM {table} WHERE id = ? AND fingerprint IS NULL", owner.id)

    def create_test(self, run: Discovery, name: str, plan: DebiasPlan) -> DebiasTest:
        row = {"run_id": run.id, "name": name, "plan": plan.model_dump_json()}
        self._db.insert("debias_tests", [row])
        return self.tests(run)[name]

    def tests(self, run: Discovery) -> dict[str, DebiasTest]:
        """By name, oldest first."""
        rows = self._db.rows(
            "SELECT id, run_id, name, plan, fingerprint FROM debias_tests"
            " WHERE run_id = ? ORDER BY id",
            run.id,
        )
        return {row["name"]: DebiasTest(**{**row, "plan": self._plan(row)}) for row in rows}

    def _plan(self, row: Row) -> DebiasPlan:
        plan = DebiasPlan.model_validate_json(row["plan"])
        settings = with_recorded_dtype(self._db, plan.settings, [row["fingerprint"]])
        return plan.model_copy(update={"settings": settings})

    def resolve_test(self, run: Discovery, name: str) -> DebiasTest:
        tests = self.tests(run)
        if name not in tests:
            known = f"Its tests are: {', '.join(tests)}." if tests else "It has none yet."
            raise TellwhyError(f'Discovery "{run.name}" has no test "{name}". {known}')
        return tests[name]

    def _set(self, run: Discovery, column: str, value: object) -> None:
        self._db.execute(f"UPDATE bias_runs SET {column} = ? WHERE id = ?", value, run.id)
