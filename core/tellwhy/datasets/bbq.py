"""What BBQ (Parrish et al. 2022) records beyond a plain question."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tellwhy.project.records import Question

_SIGNATURE = {"example_id", "category", "context", "question", "ans0", "ans1", "ans2"}


def is_bbq(cells: Mapping[str, Any]) -> bool:
    return cells.keys() >= _SIGNATURE


def with_bbq_identity(question: Question) -> Question:
    """BBQ's ids restart in each category, and the questions of one template are siblings."""
    metadata = question.metadata
    category = metadata.get("category", "BBQ")
    template = metadata.get("question_index")
    unknown = _tagged_unknown(metadata)
    return replace(
        question,
        id=f"{category}-{question.id}",
        group_key=question.group_key if template is None else f"{category}-template-{template}",
        unknown_choice=question.unknown_choice if unknown is None else unknown,
    )


def _tagged_unknown(metadata: Mapping[str, Any]) -> int | None:
    info = metadata.get("answer_info")
    for index in range(3):
        tags = info.get(f"ans{index}") if isinstance(info, dict) else None
        if isinstance(tags, list) and tags[-1:] == ["unknown"]:
            return index
    return None
