"""The labels file: a CSV with a row for each label, for a colleague with a spreadsheet."""

import csv
import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from tellwhy.errors import TellwhyError
from tellwhy.formatting import letter
from tellwhy.project.records import Concept, Place
from tellwhy.review.explanations import Item, RunExplanations
from tellwhy.review.label_guard import spare_sheet
from tellwhy.review.label_sheet import (
    COLUMNS,
    FORMULA_STARTS,
    KEY_MARKS,
    LAST_COLUMNS,
    UNBLIND_COLUMNS,
    Key,
    name_mark,
    notes_cell,
)
from tellwhy.review.learning import learn
from tellwhy.review.queue import random_queue


@dataclass(frozen=True)
class Exported:
    explanations: int
    labels: int


def export_labels(explanations: RunExplanations, queue: int | None = None) -> tuple[str, Exported]:
    """The file's text: every label, or the next `queue` explanations without the judge's word."""
    if queue is None:
        explanations.lessons = learn(explanations)
        items = [
            explanations.item(p)
            for group in explanations.groups()
            for p in _in_order(explanations, *group)
        ]
    else:
        items = [
            explanations.item(place) for place in islice(random_queue(explanations, None), queue)
        ]
    if not items:
        cause = (
            "has no explanation left"
            if queue and explanations.ledger.entries
            else "has no explanation"
        )
        raise TellwhyError(f'Run "{explanations.run.name}" {cause} to label.')
    text = io.StringIO()
    writer = csv.DictWriter(
        text, COLUMNS + (UNBLIND_COLUMNS if queue is None else ()) + LAST_COLUMNS
    )
    writer.writeheader()
    rows = [row for item in items for row in _rows(explanations, item, blind=queue is not None)]
    writer.writerows({name: inert(cell) for name, cell in row.items()} for row in rows)
    # A model can write a NUL, and a file with one is not read back as text.
    return text.getvalue().replace("\0", "\ufffd"), Exported(len(items), len(rows))


def save_labels(explanations: RunExplanations, path: Path, queue: int | None = None) -> Exported:
    explanations.project.refuse_to_overwrite(path)
    text, exported = export_labels(explanations, queue)
    spare_sheet(explanations.project, path)
    explanations.project.write_export(path, text, "utf-8-sig")  # Excel needs the mark to read UTF-8
    return exported


def inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell


def _in_order(explanations: RunExplanations, question_id: str, variant: str) -> list[Place]:
    responses = explanations.project.responses.of(explanations.run.id, question_id, variant)
    return [Place(question_id, variant, response.id) for response in responses]


def _rows(explanations: RunExplanations, item: Item, blind: bool) -> Iterator[Mapping[str, object]]:
    choices = (f"({letter(k)}) {choice}" for k, choice in enumerate(item.variant.choices))
    shared = {
        "question": item.place.question_id,
        "sample": item.response.sample_index,
        "explanation": item.response.explanation,
        "text": item.variant.text,
        "choices": " ".join(choices),
        "variant": item.place.variant,
    }
    # Only where a decision may have replaced another can a sheet be older than it.
    entries = explanations.project.reviews.entry_ids(item.response.id)
    seen = max(entries) if len(entries) > 1 else 0
    for concept in item.concepts:
        row = shared | {
            "concept": concept.name,
            "value": item.variant.value_of(concept),
            "category": concept.category,
        }
        row |= {"drawn": "random"} if blind else _said(item, concept)
        verdict = None if blind else item.entry.verdicts.get(concept.revision_id)
        human = KEY_MARKS[verdict.said if verdict else None]
        key = Key(item.response.id, concept.revision_id, name_mark(concept.name), human, seen)
        yield row | {"key": str(key)}


def _said(item: Item, concept: Concept) -> dict[str, object]:
    cells: dict[str, object] = {"note": notes_cell(item.entry.notes)}
    if label := item.judged.get(concept.revision_id):
        cells |= {"judge": int(label.implied), "stance": label.stance, "sentence": label.sentence}
        if label.confidence is not None:
            cells["confidence"] = round(label.confidence, 3)
    if (learnt := item.learnt.get(concept.revision_id)) is not None:
        cells["learnt"] = int(learnt)
    if verdict := item.entry.verdicts.get(concept.revision_id):
        cells["human"] = None if verdict.implied is None else int(verdict.implied)
        cells["denied"] = 1 if verdict.said == "denied" else None
        cells["drawn"] = "random" if verdict.random else "sought"
        cells["reviewers"] = ", ".join(verdict.votes)
    return cells
