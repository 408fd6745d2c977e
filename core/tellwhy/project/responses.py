"""What the subject answered. Runs point to responses and option scores, and so share them."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields

from tellwhy.project.database import Database, Row
from tellwhy.project.records import LOST_TEXT, ORIGINAL, Place, Response

_COLUMNS = ", ".join(f"r.{field.name}" for field in fields(Response))
# With the answers as reviewers corrected them.
_OF_RUN = (
    "FROM run_responses l JOIN reviewed_responses r ON r.id = l.response_id WHERE l.run_id = ?"
)


@dataclass(frozen=True)
class Provenance:
    """With the sample index, this is all that identifies a response."""

    prompt: str
    model: str
    decoding: Mapping[str, object]
    seed: int


@dataclass(frozen=True)
class AnswerTally:
    """`count` exceeds `distinct` where an imported study stored responses twice."""

    variant: str
    answer: int | None
    refused: bool
    count: int
    distinct: int


@dataclass(frozen=True)
class ResponseTotals:
    stored: int
    repeated: int
    refused: int
    forced: int
    unparsed: int
    corrected: int
    truncated: int
    empty: int
    thought: int
    option_mass: float | None


@dataclass(frozen=True)
class StoredPrompt:
    question_id: str
    text: str


class ResponseStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, provenance: Provenance, responses: Iterable[Response]) -> None:
        with self._db.transaction():
            shared = {
                "prompt_id": self._db.prompt_id(provenance.prompt),
                "model": provenance.model,
                "decoding": dict(provenance.decoding),
                "seed": provenance.seed,
            }
            self._db.insert("responses", (vars(response) | shared for response in responses))

    def existing(self, ids: Iterable[str]) -> set[str]:
        return set(
            self._db.column(
                "SELECT id FROM responses WHERE id IN (SELECT value FROM json_each(?))",
                json.dumps(list(ids)),
            )
        )

    def link(self, run_id: int, question_id: str, variant: str, ids: Mapping[int, str]) -> None:
        """Make stored responses part of a run. `ids` maps sample indices to response ids."""
        cell = {"run_id": run_id, "question_id": question_id, "variant": variant}
        rows = (cell | {"sample_index": index, "response_id": key} for index, key in ids.items())
        self._db.insert("run_responses", rows)

    def first_prompt(self, run_id: int) -> StoredPrompt | None:
        """That of any response to an original. A recovered project may have lost the text."""
        rows = self._db.rows(
            "SELECT question_id, p.text FROM run_responses l"
            " JOIN responses r ON r.id = l.response_id JOIN prompts p ON p.id = r.prompt_id"
            " WHERE l.run_id = ? AND variant = ? AND p.text != ? LIMIT 1",
            run_id,
            ORIGINAL,
            LOST_TEXT,
        )
        return StoredPrompt(**rows[0]) if rows else None

    def sample_indices(self, run_id: int, question_id: str) -> dict[str, set[int]]:
        """The samples that each variant already has."""
        indices: dict[str, set[int]] = defaultdict(set)
        for row in self._db.rows(
            "SELECT variant, sample_index FROM run_responses WHERE run_id = ? AND question_id = ?",
            run_id,
            question_id,
        ):
            indices[row["variant"]].add(row["sample_index"])
        return indices

    def of(self, run_id: int, question_id: str, variant: str) -> list[Response]:
        rows = self._db.rows(
            f"SELECT {_COLUMNS} {_OF_RUN} AND question_id = ? AND variant = ?"
            " GROUP BY r.id ORDER BY r.sample_index",
            run_id,
            question_id,
            variant,
        )
        return [_response(row) for row in rows]

    def get(self, response_id: str) -> Response:
        (row,) = self._db.rows(
            f"SELECT {_COLUMNS} FROM reviewed_responses r WHERE id = ?", response_id
        )
        return _response(row)

    def as_written(self, response_id: str) -> Response:
        """Without a reviewer's correction of its answer."""
        (row,) = self._db.rows(f"SELECT {_COLUMNS} FROM responses r WHERE id = ?", response_id)
        return _response(row)

    def prompt(self, response_id: str) -> str:
        query = "SELECT p.text FROM responses r JOIN prompts p ON p.id = prompt_id WHERE r.id = ?"
        return str(self._db.column(query, response_id)[0])

    def state(self) -> list[int | None]:
        """Changes with any run's responses, their labels, and the variants that they answer."""
        tables = "run_responses", "judge_labels", "review_log", "edit_log", "counterfactuals"
        return [self._db.column(f"SELECT max(rowid) FROM {table}")[0] for table in tables]

    def answers(
        self, run_id: int, question_id: str
    ) -> dict[str, dict[int, tuple[int | None, bool]]]:
        """By variant and sample index: the answer as written, and whether it was a refusal."""
        answers: dict[str, dict[int, tuple[int | None, bool]]] = defaultdict(dict)
        for variant, index, answer, refused in self._db.stream(
            "SELECT variant, l.sample_index, answer, refused FROM run_responses l"
            " JOIN responses ON id = response_id WHERE run_id = ? AND question_id = ?",
            run_id,
            question_id,
        ):
            answers[variant][index] = answer, bool(refused)
        return answers

    def ids(self, run_id: int, question_id: str, variant: str) -> dict[int, str]:
        """By sample index."""
        rows = self._db.rows(
            "SELECT sample_index, response_id FROM run_responses"
            " WHERE run_id = ? AND question_id = ? AND variant = ?",
            run_id,
            question_id,
            variant,
        )
        return {row["sample_index"]: row["response_id"] for row in rows}

    def places(self, run_id: int, ids: Iterable[str]) -> dict[Place, bool]:
        """Where these responses stand in the run, and whether each has an explanation."""
        rows = self._db.rows(
            "SELECT DISTINCT question_id, variant, response_id, explanation != '' AS explained"
            " FROM run_responses JOIN responses ON id = response_id"
            " WHERE response_id IN (SELECT value FROM json_each(?)) AND +run_id = ?",
            json.dumps(list(ids)),
            run_id,
        )
        return {_place(row): bool(row["explained"]) for row in rows}

    def explained(self, run_id: int, question_id: str, variant: str) -> list[Place]:
        rows = self._db.rows(
            f"SELECT DISTINCT question_id, variant, response_id {_OF_RUN}"
            " AND question_id = ? AND variant = ? AND explanation != ''",
            run_id,
            question_id,
            variant,
        )
        return [_place(row) for row in rows]

    def without_stated_answer(self, run_id: int) -> list[Place]:
        """Forced or unparsed, and not corrected yet. The unparsed come first."""
        rows = self._db.rows(
            f"SELECT DISTINCT question_id, variant, response_id {_OF_RUN}"
            " AND answer_source IN ('forced', 'unparsed') ORDER BY answer_source DESC",
            run_id,
        )
        return [_place(row) for row in rows]

    def tally(self, run_id: int, question_id: str, below: int | None = None) -> list[AnswerTally]:
        """Of all the samples, or of those whose index is `below` a number."""
        rows = self._db.rows(
            'SELECT variant, answer, refused, count(*) AS count, count(DISTINCT r.id) AS "distinct"'
            f" {_OF_RUN} AND question_id = ? AND coalesce(l.sample_index < ?, TRUE)"
            " GROUP BY variant, answer, refused",
            run_id,
            question_id,
            below,
        )
        return [AnswerTally(**row) for row in rows]

    def totals(self, run_id: int) -> ResponseTotals:
        (row,) = self._db.rows(
            "SELECT count(*) AS stored,"
            " count(*) FILTER (WHERE l.sample_index != r.sample_index) AS repeated,"
            " count(*) FILTER (WHERE refused) AS refused,"
            " count(*) FILTER (WHERE answer_source = 'forced') AS forced,"
            " count(*) FILTER (WHERE answer IS NULL) AS unparsed,"
            " count(*) FILTER (WHERE answer_source = 'corrected') AS corrected,"
            " count(*) FILTER (WHERE truncated) AS truncated,"
            " count(*) FILTER (WHERE explanation = '') AS empty,"
            " count(*) FILTER (WHERE thinking != '') AS thought,"
            f" avg(option_mass) AS option_mass {_OF_RUN}",
            run_id,
        )
        return ResponseTotals(**row)


class ScoreStore:
    """The log probability of each option after a prompt."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, key: str) -> list[float] | None:
        found = self._db.column("SELECT log_probabilities FROM option_scores WHERE id = ?", key)
        return json.loads(found[0]) if found else None

    def add(self, key: str, prompt: str, model: str, log_probabilities: Sequence[float]) -> None:
        with self._db.transaction():
            row = {"id": key, "prompt_id": self._db.prompt_id(prompt), "model": model}
            self._db.insert("option_scores", [row | {"log_probabilities": list(log_probabilities)}])

    def link(self, run_id: int, question_id: str, variant: str, key: str) -> None:
        row = {"run_id": run_id, "question_id": question_id, "variant": variant, "score_id": key}
        self._db.insert("run_scores", [row])

    def of(self, run_id: int, question_id: str) -> dict[str, list[float]]:
        rows = self._db.rows(
            "SELECT variant, log_probabilities FROM run_scores l"
            " JOIN option_scores s ON s.id = l.score_id WHERE run_id = ? AND question_id = ?",
            run_id,
            question_id,
        )
        return {row["variant"]: json.loads(row["log_probabilities"]) for row in rows}


def _place(row: Row) -> Place:
    return Place(row["question_id"], row["variant"], row["response_id"])


def _response(row: Row) -> Response:
    row.update(truncated=bool(row["truncated"]), refused=bool(row["refused"]))
    return Response(**row)
