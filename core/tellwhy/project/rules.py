"""The project's rules, and the answers in which a rule acted."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields

from tellwhy.project.database import Database
from tellwhy.project.records import Place
from tellwhy.settings.rules import Rule

ACTED_IN = (
    "SELECT variant, response_id, revision_id"
    " FROM acted a JOIN run_responses l USING (run_id, question_id, variant)"
    " JOIN reviewed_responses r ON r.id = l.response_id AND r.answer = a.answer"
    " WHERE run_id = ? AND question_id = ? AND l.sample_index >= since"
)


class RuleStore:
    """Every version of a rule is kept, and its latest one counts."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def all(self) -> dict[str, Rule]:
        latest = dict(self._db.stream("SELECT name, definition FROM rules ORDER BY id"))
        return {name: Rule.model_validate_json(own) for name, own in latest.items() if own}

    def put(self, rule: Rule, author: str) -> None:
        if self.all().get(rule.name) != rule:
            self._add(rule.name, rule.model_dump_json(exclude_defaults=True), author)

    def retire(self, name: str, author: str) -> None:
        self._add(name, None, author)

    def _add(self, name: str, definition: str | None, author: str) -> None:
        self._db.insert("rules", [{"name": name, "definition": definition, "author": author}])


@dataclass(frozen=True)
class Acted:
    """A variant gives this `answer`, as it shows it, more often than the one it is set `against`.

    Its explanations of that answer are the rule's evidence, from sample number `since` on. Those
    of one `side` are pooled, each weighed by the share of the answers that `moved`.
    """

    question_id: str
    variant: str
    revision_id: str
    answer: int
    against: str
    side: int
    moved: float
    since: int


class ActedStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def of(self, run_id: int) -> list[Acted]:
        columns = ", ".join(field.name for field in fields(Acted))
        rows = self._db.rows(f"SELECT {columns} FROM acted WHERE run_id = ? ORDER BY rowid", run_id)
        return [Acted(**row) for row in rows]

    def put(self, run_id: int, acted: Sequence[Acted]) -> None:
        with self._db.transaction():
            if self.of(run_id) != list(acted):
                self._db.execute("DELETE FROM acted WHERE run_id = ?", run_id)
                self._db.insert("acted", [vars(one) | {"run_id": run_id} for one in acted])

    def explanations(self, run_id: int, question_id: str) -> dict[Place, set[str]]:
        """Each response that is evidence, with the revisions of the concepts that it is for."""
        found = defaultdict(set)
        for variant, response, revision in self._db.stream(ACTED_IN, run_id, question_id):
            found[Place(question_id, variant, response)].add(revision)
        return dict(found)
