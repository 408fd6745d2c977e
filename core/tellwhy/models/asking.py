"""Asking a model for JSON. Every reply is stored, and none is asked for twice."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tellwhy.errors import ItemError
from tellwhy.hashing import digest
from tellwhy.models.interface import Completion, JsonRequest, LanguageModel
from tellwhy.models.templates import fill
from tellwhy.project import Project

Schema = dict[str, Any]
Reply = dict[str, Any] | ItemError


@dataclass(frozen=True)
class Query:
    values: Mapping[str, str]
    schema: Schema


def object_of(**properties: Schema) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def line_of(shortest: int, longest: int) -> Schema:
    return {"type": "string", "pattern": rf'^[^"\\\x00-\x1f{{}}]{{{shortest},{longest}}}$'}


def ask_for_json(
    project: Project, model: LanguageModel, template: str, queries: Sequence[Query], max_tokens: int
) -> list[Reply]:
    """A reply for each query, or the reason why that one has none."""
    fingerprint = model.identity.fingerprint
    keys = []
    outputs: dict[str, str | ItemError] = {}
    missing: dict[str, JsonRequest] = {}
    for query in queries:
        prompt = model.render(fill(template, query.values))
        key = digest(prompt, query.schema, fingerprint, max_tokens)
        keys.append(key)
        if (stored := project.generations.get(key)) is None:
            missing[key] = JsonRequest(prompt, query.schema)
        else:
            outputs[key] = stored
    for key, result in zip(
        missing, generate_each(model, [*missing.values()], max_tokens), strict=True
    ):
        if isinstance(result, ItemError):
            outputs[key] = result
        else:
            outputs[key] = result.text
            project.generations.add(key, missing[key].prompt, fingerprint, result.text)
    return [_parse(outputs[key], max_tokens) for key in keys]


def generate_each(
    model: LanguageModel, requests: Sequence[JsonRequest], max_tokens: int
) -> Sequence[Completion | ItemError]:
    try:
        return model.generate_json(requests, max_tokens) if requests else []
    except ItemError as error:
        if len(requests) == 1:
            return [error]
        # Find the one at fault, so that the others still get their replies.
        return [generate_each(model, [request], max_tokens)[0] for request in requests]


def _parse(output: str | ItemError, max_tokens: int) -> Reply:
    if isinstance(output, ItemError):
        return output
    try:
        return dict(json.loads(output))
    except ValueError:
        return ItemError(f"The auxiliary did not finish its reply within {max_tokens} tokens.")
