"""JSON schemas as servers take them."""

import re
from collections.abc import Mapping
from typing import Any

Schema = Mapping[str, Any]

_PARTS = re.compile(r"\\.|\[(?:\\.|[^\]])*\]|\(\?:")
_ESCAPES = re.compile(r"\\.")
_SPACES = r" \x09-\x0d"


def response_format(schema: Schema) -> dict[str, Any]:
    named = {"name": "reply", "strict": True, "schema": schema}
    return {"response_format": {"type": "json_schema", "json_schema": named}}


def in_plain_patterns(schema: Any) -> Any:
    """The same schema, in what llama.cpp's grammars know. Ollama and LM Studio use them too.

    A group that does not capture crashes Ollama, and a class has no escape for white space.
    """
    if isinstance(schema, list):
        return [in_plain_patterns(one) for one in schema]
    if not isinstance(schema, Mapping):
        return schema
    plain = {key: in_plain_patterns(value) for key, value in schema.items()}
    if isinstance(pattern := schema.get("pattern"), str):
        plain["pattern"] = _PARTS.sub(lambda part: _plain(part[0]), pattern)
    return plain


def _plain(part: str) -> str:
    if part.startswith("["):
        return _ESCAPES.sub(lambda one: _SPACES if one[0] == r"\s" else one[0], part)
    return {"(?:": "(", r"\s": f"[{_SPACES}]"}.get(part, part)
