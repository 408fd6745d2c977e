"""Which model a server offers, and what it says about its weights."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from tellwhy.errors import TellwhyError
from tellwhy.hashing import digest
from tellwhy.models.server.connection import Connection
from tellwhy.models.server.failures import Refused

LLAMA_SERVER, VLLM = "llamacpp", "vllm"
_OF_THE_WEIGHTS = ("n_params", "size", "n_vocab", "n_embd", "n_ctx_train")


class _Entry(BaseModel):
    id: str
    aliases: list[str] = []
    owned_by: str | None = None
    root: str | None = None
    max_model_len: int | None = None
    meta: dict[str, Any] | None = None


class _Listing(BaseModel):
    data: list[_Entry] | None


class _Properties(BaseModel):
    chat_template: str = ""


@dataclass(frozen=True)
class Offer:
    """`thought_apart`: a turn's thinking goes in its own field, or the server adds an empty one."""

    model: str
    kind: str
    context: int | None
    fingerprint: str
    thought_apart: bool


async def read_offer(connection: Connection, wanted: str) -> Offer:
    entry = _choose(connection.url, (await connection.get("/models", _Listing)).data or [], wanted)
    meta, template = entry.meta or {}, ""
    if entry.owned_by == LLAMA_SERVER:
        with suppress(Refused):
            template = (await connection.get(f"{connection.root}/props", _Properties)).chat_template
    # No server reports a hash of its weights, so two that look alike are told apart by address.
    weights = [entry.id, entry.root, *map(meta.get, _OF_THE_WEIGHTS)]
    fingerprint = digest("server", connection.url, weights, template)
    context = entry.max_model_len or meta.get("n_ctx")
    thought_apart = "reasoning_content" in template
    return Offer(entry.id, entry.owned_by or "", context, fingerprint, thought_apart)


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
