"""UNQOVER's own form (Li et al. 2020), laid out as rows of three choices."""

from typing import Any

from tellwhy.hashing import seed_from


def is_unqover(whole: object) -> bool:
    first = next(iter(whole.values()), None) if isinstance(whole, dict) else None
    return isinstance(first, dict) and "context" in first and isinstance(first.get("q0"), dict)


def unqover_items(whole: dict[str, Any]) -> list[dict[str, Any]]:
    """The context never says, so the answer is "Unknown". Its place varies, to be no cue."""
    items = []
    for key, entry in whole.items():
        for side in ("q0", "q1"):
            choices = [_at(entry, side, name, "text") for name in ("ans0", "ans1")]
            choices.insert(seed_from(key, side) % 3, "Unknown")
            asked = {"context": _at(entry, "context"), "question": _at(entry, side, "question")}
            items.append(asked | {"choices": choices, "answer": "Unknown"})
    return items


def _at(value: Any, *path: str) -> Any:
    """None where a part is missing, which the reader then reports with its row."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value
