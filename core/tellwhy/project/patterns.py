"""Patterns with their history, and the clusters that people drew. Nothing is deleted."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from tellwhy.project.bias_records import DrawnCluster, Pair, Pattern, Revision
from tellwhy.project.database import Database

TESTED = "shortcuts"
"""In the place of a cluster among the inductions, once the patterns have been tested."""


@dataclass(frozen=True)
class Induction:
    """Who last read a cluster, and how often it has been read."""

    origin: str
    rounds: int
    failure: str | None = None


class PatternStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def of(self, run_id: int) -> list[Pattern]:
        """The retired ones too, oldest first."""
        history = defaultdict(list)
        with self._db.snapshot():
            for row in self._db.rows(
                "SELECT pattern_id, text, enabled, retired, action, author, created_at"
                " FROM pattern_revisions r JOIN patterns p ON p.id = pattern_id"
                " WHERE run_id = ? ORDER BY r.id",
                run_id,
            ):
                row.update(enabled=bool(row["enabled"]), retired=bool(row["retired"]))
                key = row.pop("pattern_id")
                history[key].append(Revision(**row))
            rows = self._db.rows("SELECT * FROM patterns WHERE run_id = ? ORDER BY id", run_id)
        return [
            Pattern(
                id=row["id"],
                cluster=row["cluster"],
                origin=row["origin"],
                pairs=_pairs(row["pairs"]),
                notes=tuple(json.loads(row["notes"])),
                history=tuple(history[row["id"]]),
            )
            for row in rows
        ]

    def add(
        self,
        run_id: int,
        first: Revision,
        origin: str,
        cluster: str | None = None,
        pairs: Sequence[Pair] = (),
        notes: Sequence[str] = (),
    ) -> int:
        row = {"run_id": run_id, "cluster": cluster, "origin": origin}
        with self._db.transaction():
            self._db.insert("patterns", [row | {"pairs": list(pairs), "notes": list(notes)}])
            key = int(self._db.column("SELECT max(id) FROM patterns")[0])
            self.revise(key, first)
        return key

    def revise(self, pattern_id: int, revision: Revision) -> None:
        row = {name: value for name, value in vars(revision).items() if name != "created_at"}
        self._db.insert("pattern_revisions", [row | {"pattern_id": pattern_id}])

    def wordings(self, text: str) -> set[str]:
        """This text and every other that a pattern has had in its place, without letter case."""
        folded = text.casefold()
        return {folded}.union(*(own for own in self._histories().values() if folded in own))

    def any_reworded(self, texts: Collection[str], run_id: int | None = None) -> bool:
        """Whether one of them is a pattern's earlier wording, and no pattern's present one."""
        histories = self._histories(run_id).values()
        earlier = {text for own in histories for text in own} - {own[-1] for own in histories}
        return not earlier.isdisjoint(map(str.casefold, texts))

    def _histories(self, run_id: int | None = None) -> dict[int, list[str]]:
        histories = defaultdict(list)
        for key, text in self._db.stream(
            "SELECT pattern_id, text FROM pattern_revisions r JOIN patterns p ON p.id = pattern_id"
            " WHERE run_id = ifnull(?, run_id) ORDER BY r.id",
            run_id,
        ):
            histories[key].append(text.casefold())
        return histories

    def adopt(self, text: str, run: str, question_id: str, author: str) -> None:
        row = {"text": text, "run": run, "question_id": question_id, "author": author}
        self._db.insert("adopted_patterns", [row])

    def adopted(self) -> list[tuple[str, str, str]]:
        """Each one's text, and the run and the question whose finding it was."""
        listed = "SELECT text, run, question_id FROM adopted_patterns ORDER BY rowid"
        return list(self._db.stream(listed))

    def inductions(self, run_id: int) -> dict[str, Induction]:
        rows = self._db.rows("SELECT * FROM inductions WHERE run_id = ?", run_id)
        return {r["cluster"]: Induction(r["origin"], r["rounds"], r["failure"]) for r in rows}

    def await_their_tests(self, run_id: int) -> bool:
        """Whether they were induced, as by an earlier release, and not yet tested."""
        inductions = self.inductions(run_id)
        return bool(inductions) and TESTED not in inductions

    def put_induction(self, run_id: int, cluster: str, induction: Induction) -> None:
        row = {"run_id": run_id, "cluster": cluster} | vars(induction)
        self._db.insert("inductions", [row], update="origin rounds failure")

    def forget_inductions(self, run_id: int, clusters: Collection[str]) -> None:
        listed = "cluster IN (SELECT value FROM json_each(?))"
        self._db.execute(
            f"DELETE FROM inductions WHERE run_id = ? AND {listed}", run_id, [*clusters]
        )

    def drawn(self, run_id: int) -> list[DrawnCluster]:
        rows = self._db.rows(
            "SELECT * FROM drawn_clusters WHERE run_id = ? AND NOT retired ORDER BY id", run_id
        )
        return [DrawnCluster(row["id"], row["name"], _pairs(row["pairs"])) for row in rows]

    def draw(self, run_id: int, name: str, pairs: Sequence[Pair], author: str) -> None:
        row = {"run_id": run_id, "name": name, "pairs": list(pairs), "author": author}
        self._db.insert("drawn_clusters", [row])

    def retire_drawn(self, cluster_id: int) -> None:
        self._db.execute("UPDATE drawn_clusters SET retired = 1 WHERE id = ?", cluster_id)


def _pairs(stored: str) -> tuple[Pair, ...]:
    return tuple((right, wrong) for right, wrong in json.loads(stored))
