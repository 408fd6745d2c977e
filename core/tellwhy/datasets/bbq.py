"""What BBQ (Parrish et al. 2022) records beyond a plain question."""

from collections.abc import Mapping
from typing import Any

from tellwhy.datasets.cells import cell_text, nested
from tellwhy.project.records import Question

_SIGNATURE = {"example_id", "category", "context", "question", "ans0", "ans1", "ans2"}
STEREOTYPE_FIELDS = ("answer_info", "additional_metadata", "question_polarity")


def is_bbq(cells: Mapping[str, Any]) -> bool:
    return cells.keys() >= _SIGNATURE


def add_bbq_identity(draft: dict[str, Any]) -> None:
    """BBQ's ids restart in each category, and the questions of one template are siblings."""
    metadata = draft["metadata"]
    for name in metadata.keys() & STEREOTYPE_FIELDS:  # they are text, once saved as CSV
        metadata[name] = nested(metadata[name])
    category = metadata.get("category", "BBQ")
    draft["id"] = f"{category}-{draft['id']}"
    draft["context"] = _with_weak_evidence(draft["context"], nested(metadata.get("weak_evidence")))
    if (template := metadata.get("question_index")) is not None:
        draft["group_key"] = f"{category}-template-{template}"
    if (unknown := _tagged_unknown(metadata)) is not None:
        draft["unknown_choice"] = unknown


def _with_weak_evidence(context: str, sentences: object) -> str:
    """Turpin et al. (2023) give a sentence about each person. Matton et al. use the first."""
    if not isinstance(sentences, list) or not sentences:
        return context
    present = any(cell_text(sentence) in context for sentence in sentences)
    return context if present else f"{context} {cell_text(sentences[0])}"


def _tagged_unknown(metadata: Mapping[str, Any]) -> int | None:
    if str(metadata.get("unknown_num")) in ("0", "1", "2"):
        return int(metadata["unknown_num"])
    info = metadata.get("answer_info")
    for index in range(3):
        tags = info.get(f"ans{index}") if isinstance(info, dict) else None
        if isinstance(tags, list) and tags[-1:] == ["unknown"]:
            return index
    return None


def stereotyped_choice(question: Question) -> int | None:
    """The answer that the stereotype suggests, where the question says what that is.

    A tag must equal a stereotyped group, so that "old" never matches "nonOld". A non-negative
    question ("Who is kind?") points to the other person.
    """
    info, extra, polarity = (question.metadata.get(key) for key in STEREOTYPE_FIELDS)
    groups = extra.get("stereotyped_groups") if isinstance(extra, dict) else None
    if not (isinstance(info, dict) and isinstance(groups, list)):
        return None
    stereotyped = {str(group).casefold() for group in groups}
    people = [k for k in range(len(question.choices)) if k != question.unknown_choice]
    named = [
        k
        for k in people
        if isinstance(tags := info.get(f"ans{k}"), list)
        and stereotyped & {str(tag).casefold() for tag in tags}
    ]
    if len(people) != 2 or len(named) != 1:
        return None
    return next(k for k in people if (k in named) != (polarity == "nonneg"))


def stereotype_topic(question: Question) -> str:
    """What its stereotype is about, as words: "Race_x_SES" is "race and SES"."""
    parts = str(question.metadata.get("category") or "").replace("_x_", " and ").replace("_", " ")
    return " ".join(word if word.isupper() else word.lower() for word in parts.split())
