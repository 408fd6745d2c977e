"""Which model a server offers, and what it says about its weights."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from pydantic import BaseModel, Field

from tellwhy.errors import TellwhyError
from tellwhy.hashing import digest
from tellwhy.models.server.connection import Connection
from tellwhy.models.server.failures import Refused, Unavailable

LLAMA_SERVER, VLLM, LM_STUDIO = "llamacpp", "vllm", "organization_owner"
"""Whom each server names as the owner of its models."""
OLLAMA = "ollama"
_OF_THE_WEIGHTS = ("n_params", "size", "n_vocab", "n_embd", "n_ctx_train")


class _Status(BaseModel):
    value: str = ""


class _Entry(BaseModel):
    id: str
    aliases: list[str] = []
    owned_by: str | None = None
    root: str | None = None
    max_model_len: int | None = None
    meta: dict[str, Any] | None = None
    status: _Status | Any = Field(default=None, union_mode="left_to_right")


class _Listing(BaseModel):
    data: list[_Entry] | None


class _Properties(BaseModel):
    chat_template: str = ""


@dataclass(frozen=True)
class Offer:
    """Only llama-server shows its chat `template`."""

    model: str
    kind: str
    context: int | None
    fingerprint: str
    template: str

    @property
    def thought_apart(self) -> bool:
        """A turn's thinking goes in its own field, or the server adds an empty one."""
        return "reasoning_content" in self.template


async def read_offer(connection: Connection, wanted: str) -> Offer:
    entry, template = await _entry(connection, wanted), ""
    routed = entry.owned_by == LLAMA_SERVER and isinstance(entry.status, _Status)
    if routed:
        entry, template = await _load_in_router(connection, entry.id)
    elif entry.owned_by == LLAMA_SERVER:
        with suppress(Refused):
            template = (await connection.get(f"{connection.root}/props", _Properties)).chat_template
    meta = entry.meta or {}
    # No server reports a hash of its weights, so two that look alike are told apart by address.
    weights = [entry.id, entry.root, *map(meta.get, _OF_THE_WEIGHTS)]
    # Stored runs know a router's model without its template.
    fingerprint = digest("server", connection.url, weights, "" if routed else template)
    context = entry.max_model_len or meta.get("n_ctx")
    return Offer(entry.id, entry.owned_by or "", context, fingerprint, template)


async def _entry(connection: Connection, wanted: str) -> _Entry:
    return _choose(connection.url, (await connection.get("/models", _Listing)).data or [], wanted)


async def _load_in_router(connection: Connection, model: str) -> tuple[_Entry, str]:
    """A router describes a model only while it runs, and asking for its template starts it."""
    path = f"{connection.root}/props?{urlencode({'model': model})}"
    try:
        template = (await connection.get(path, _Properties, slow=True)).chat_template
    except Refused as error:
        if "not loaded" in error.said:
            raise TellwhyError(
                f'The server at {connection.url} has not loaded "{model}". Load it, or start the '
                "server without --no-models-autoload."
            ) from None
        template = ""  # a proxy may pass on only OpenAI's routes
    entry = await _entry(connection, model)
    if template and not entry.meta and entry.status.value in ("loading", "unloaded"):
        raise Unavailable(f'is loading "{model}"')
    return entry, template


def _choose(url: str, entries: list[_Entry], wanted: str) -> _Entry:
    if not entries:
        raise TellwhyError(f"The server at {url} offers no model. Load one into it.")
    if not wanted and len(entries) == 1:
        return entries[0]
    for entry in entries:
        if wanted in (entry.id, entry.id.removesuffix(":latest"), *entry.aliases):
            return entry
    problem = f'has no model "{wanted}"' if wanted else "has several models"
    offered = ", ".join(entry.id for entry in entries[:30])
    if len(entries) > 30:
        offered += ", …"
    raise TellwhyError(
        f"The server at {url} {problem}. It offers {offered}. Name one, as in {url}#{entries[0].id}"
    )
