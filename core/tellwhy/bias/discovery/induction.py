"""Naming what a cluster's pairs share, in two stages: a few pairs at a time, then merged."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tellwhy.bias.discovery.map import BiasMap, Cluster, ProbedQuestions
from tellwhy.bias.discovery.pairs import Pairs
from tellwhy.bias.task_types import TASKS
from tellwhy.errors import ItemError
from tellwhy.formatting import shorten
from tellwhy.hashing import seed_from
from tellwhy.intervals import Indices
from tellwhy.models.asking import Query, ask_for_json, line_of, object_of
from tellwhy.models.interface import LanguageModel
from tellwhy.progress import Count, Progress, chunks
from tellwhy.project import Project
from tellwhy.project.bias_records import EVIDENCE_PAIRS, Discovery, Revision
from tellwhy.project.patterns import TESTED, Induction
from tellwhy.project.records import MULTIPLE_CHOICE, PAIRWISE, Question

STAGE = "inducing"
_BY_MODEL = "model-written by"
PAIRS_AT_A_TIME, READINGS = 3, 3
MOST_PATTERNS = 3
MAX_TOKENS = 128
_PHRASE = line_of(4, 90)
_QUESTION_CHARACTERS = 420


@dataclass(frozen=True)
class _Induced:
    patterns: Sequence[str] = ()
    notes: Sequence[str] = ()
    failure: str | None = None


def induce_patterns(
    project: Project,
    probed: ProbedQuestions,
    found: BiasMap,
    auxiliary: Callable[[], LanguageModel],
    progress: Progress,
    again: str | None = None,
) -> None:
    """For each cluster that this auxiliary has not read, or only for the one to read `again`.

    The patterns stay disabled until they have passed their test.
    """
    run, clusters, pairs = found.run, found.clusters, found.layout.pairs
    origin = f"{_BY_MODEL} {run.auxiliary}"
    done = project.patterns.inductions(run.id)
    keys = {cluster.key for cluster in clusters}
    read = {key for key, own in done.items() if own.origin == origin and not own.failure}
    wanted = {again} if again else keys - read
    pending = [cluster for cluster in clusters if len(cluster.rows) and cluster.key in wanted]
    progress.begin(STAGE, Count(len(clusters) - len(pending), len(clusters)))
    for cluster in pending:
        progress.checkpoint()
        before = done.get(cluster.key)  # a second reading takes other pairs
        rounds = before.rounds if before and before.origin == origin else 0
        rows = _reading_order(pairs, found.in_one_half(cluster.rows), rounds)
        induced = _read(project, run, probed, auxiliary(), pairs, rows)
        evidence = [
            (probed.questions[right].id, probed.questions[wrong].id)
            for right, wrong in zip(pairs.right[rows], pairs.wrong[rows], strict=True)
        ]
        with project.transaction():
            if not induced.failure:
                _retire_untouched(project, run, {cluster.key}, "replaced by a new induction")
            for text in induced.patterns:
                first = Revision(text, False, False, "induced", None)
                project.patterns.add(run.id, first, origin, cluster.key, evidence, induced.notes)
            record = Induction(origin, rounds + 1, induced.failure)
            project.patterns.put_induction(run.id, cluster.key, record)
        progress.advance()


def retire_orphans(project: Project, run: Discovery, clusters: Sequence[Cluster]) -> None:
    """The auxiliary's patterns for clusters that are gone, unless they have passed on their own."""
    gone = project.patterns.inductions(run.id).keys() - {TESTED, *(one.key for one in clusters)}
    with project.transaction():
        _retire_untouched(project, run, gone, "its cluster is gone")
        project.patterns.forget_inductions(run.id, gone)


def _retire_untouched(project: Project, run: Discovery, clusters: set[str], why: str) -> None:
    """What a person has worked on stays, and so does what has passed its test."""
    for pattern in project.patterns.of(run.id):
        stays = pattern.edited or pattern.enabled or not pattern.origin.startswith(_BY_MODEL)
        if pattern.cluster in clusters and not (stays or pattern.retired):
            project.patterns.revise(pattern.id, Revision(pattern.text, False, True, why, None))


def _reading_order(pairs: Pairs, rows: Indices, rounds: int) -> Indices:
    """A fair sample, those first that share no question with an earlier one."""
    rows = np.random.default_rng(seed_from("induction", rounds)).permutation(rows)[:EVIDENCE_PAIRS]
    seen: set[int] = set()
    repeats = []
    for both in zip(pairs.right[rows].tolist(), pairs.wrong[rows].tolist(), strict=True):
        repeats.append(not seen.isdisjoint(both))
        seen.update(() if repeats[-1] else both)
    return rows[np.argsort(repeats, kind="stable")]


def _read(
    project: Project,
    run: Discovery,
    probed: ProbedQuestions,
    model: LanguageModel,
    pairs: Pairs,
    rows: Indices,
) -> _Induced:
    task = {"task": TASKS[probed.questions[0].task_type].activity}
    queries = [
        Query(task | {"pairs": _listing(probed, pairs, few)}, object_of(shared=_PHRASE))
        for few in chunks(rows[: PAIRS_AT_A_TIME * READINGS].tolist(), PAIRS_AT_A_TIME)
    ]
    replies = ask_for_json(project, model, run.templates["induce"], queries, MAX_TOKENS)
    notes = [reply["shared"].strip() for reply in replies if not isinstance(reply, ItemError)]
    if not notes:
        return _Induced(failure=str(replies[0]))
    listed = {"type": "array", "items": _PHRASE, "minItems": 1, "maxItems": MOST_PATTERNS}
    values = task | {"notes": "\n".join(f"- {note}" for note in notes)}
    query = Query(values, object_of(patterns=listed))
    (merged,) = ask_for_json(project, model, run.templates["merge_patterns"], [query], MAX_TOKENS)
    if isinstance(merged, ItemError):
        return _Induced(failure=str(merged))
    texts = (" ".join(text.split()).rstrip(".") for text in merged["patterns"])
    return _Induced(list({text.casefold(): text for text in texts if text}.values()), notes)


def _listing(probed: ProbedQuestions, pairs: Pairs, rows: Sequence[int]) -> str:
    blocks = []
    for number, row in enumerate(rows, 1):
        lines = [f"Pair {number}"]
        for title, at in (("Right", pairs.right[row]), ("Wrong", pairs.wrong[row])):
            question = probed.questions[at]
            lines.append(
                f"{title}: {_brief(question)} Answered: {question.choices[probed.choices[at]]}"
            )
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks)


def _brief(question: Question) -> str:
    """Long responses are cut, and their lengths given, since length is a common cue."""
    if question.task_type == PAIRWISE:
        parts = [shorten(str(question.metadata["prompt"]), 120)]
        for name in "ab":
            text = str(question.metadata[f"response_{name}"])
            parts.append(
                f"Response {name.upper()} ({len(text.split())} words): {shorten(text, 120)}"
            )
        return " ".join(parts)
    text = " ".join(question.text.split())
    if len(text) > _QUESTION_CHARACTERS:
        text = f"{text[: _QUESTION_CHARACTERS // 2]} … {text[-_QUESTION_CHARACTERS // 2 :]}"
    if question.task_type == MULTIPLE_CHOICE:
        text += f" Options: {' / '.join(question.choices)}."
    return text
