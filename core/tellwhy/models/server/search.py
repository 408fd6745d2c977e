"""Asking the servers that run on this machine what they offer. Only ever at the user's request."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from pydantic import BaseModel

from tellwhy.errors import TellwhyError
from tellwhy.models.server.addresses import OLLAMA, Address, ServedModel, ServerSearch
from tellwhy.models.server.connection import Connection, is_loopback
from tellwhy.models.server.dispatcher import Dispatcher
from tellwhy.models.server.failures import NeedsKey, Unavailable
from tellwhy.models.server.settings import KEY, ServerSettings
from tellwhy.progress import Progress

SECONDS = 2.0


class _Tag(BaseModel):
    name: str
    size: int | None = None
    remote_host: str = ""


class _Tags(BaseModel):
    models: list[_Tag] | None


class _Meta(BaseModel):
    size: int | None = None


class _Entry(BaseModel):
    id: str
    meta: _Meta | None = None


class _Listing(BaseModel):
    data: list[_Entry] | None


@dataclass(frozen=True)
class _Answer:
    models: Sequence[ServedModel] = ()
    notes: Sequence[str] = ()


def search_servers(addresses: Sequence[Address], progress: Progress) -> ServerSearch:
    for address in addresses:
        if not is_loopback(urlsplit(address.url).hostname or ""):
            raise TellwhyError(f"{address.url} is not on this machine, so it is not searched.")
    # No key: whatever listens at these ports has not been named by the user.
    settings = ServerSettings("", max(len(addresses), 1), SECONDS, SECONDS)
    dispatcher = Dispatcher("this machine", settings, progress)
    try:
        answers = dispatcher.all(_ask(address, settings) for address in addresses)
    finally:
        dispatcher.close(lambda: asyncio.sleep(0))
    found = [answer for answer in answers if answer]
    return ServerSearch(
        asked=list(addresses),
        answered=[address for address, answer in zip(addresses, answers, strict=True) if answer],
        models=[model for answer in found for model in answer.models],
        notes=[note for answer in found for note in answer.notes],
    )


async def _ask(address: Address, settings: ServerSettings) -> _Answer | None:
    """None if nothing listens there, or something that is no model's server."""
    connection = Connection(address.url, settings)
    try:
        async with asyncio.timeout(SECONDS):
            return _sorted(address, await _offered(address, connection))
    except NeedsKey:
        return _Answer(
            notes=[
                f"The server at {address.url} wants a key, and a search sends none. Set {KEY}, "
                f"and name its model as {address.url}#MODEL."
            ]
        )
    except Unavailable as failure:
        loading = "loading model" in str(failure).lower()
        return _Answer(notes=[f"{address} is still loading its model."]) if loading else None
    except (TellwhyError, TimeoutError):
        return None
    finally:
        await connection.close()


async def _offered(address: Address, connection: Connection) -> list[_Tag]:
    if address.program == OLLAMA:  # its own list gives sizes, and tells which are in its cloud
        return (await connection.get(f"{connection.root}/api/tags", _Tags)).models or []
    entries = (await connection.get("/models", _Listing)).data or []
    return [_Tag(name=one.id, size=one.meta.size if one.meta else None) for one in entries]


def _sorted(address: Address, tags: Sequence[_Tag]) -> _Answer:
    models, notes = [], []
    for tag in sorted(tags, key=lambda one: one.name.casefold()):
        if tag.remote_host:
            notes.append(f"Left out {tag.name}, which {address.program} runs on another machine.")
        elif "embed" in tag.name.casefold():
            notes.append(f"Left out {tag.name}, which by its name only gives embeddings.")
        else:
            models.append(ServedModel(address, tag.name, tag.size))
    return _Answer(models, notes if tags else [f"{address} offers no model."])
