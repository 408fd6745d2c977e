"""Single attempts at a request, through the openai client."""

import ipaddress
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing
from typing import Any, TypeVar
from urllib.parse import urlsplit

import openai
from pydantic import BaseModel

from tellwhy.models.server.failures import Silent, sorting_failures
from tellwhy.models.server.settings import ServerSettings

Shape = TypeVar("Shape", bound=BaseModel)
Body = Mapping[str, Any]

_QUICK_SECONDS = 10
_HEADERS = {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}


class Connection:
    def __init__(self, url: str, settings: ServerSettings) -> None:
        self.url = url
        self.root = url.removesuffix("/v1")
        self._key = settings.key
        self._quick = min(_QUICK_SECONDS, settings.timeout)
        self._client = openai.AsyncOpenAI(
            base_url=url,
            api_key="unused",
            max_retries=0,
            timeout=openai.Timeout(settings.timeout, connect=self._quick),
            http_client=openai.DefaultAsyncHttpxClient(
                trust_env=not is_loopback(urlsplit(url).hostname or ""),
                follow_redirects=False,
                event_hooks={"request": [self._set_headers]},
            ),
        )

    async def get(self, path: str, shape: type[Shape], slow: bool = False) -> Shape:
        """`slow` is for a request that waits while a model is loaded."""
        options: openai.RequestOptions = {} if slow else {"timeout": self._quick}
        with sorting_failures(self.url, self._key):
            found = await self._client.get(path, cast_to=object, options=options)
            return shape.model_validate(found)

    async def post(self, path: str, body: Body, shape: type[Shape]) -> Shape:
        with sorting_failures(self.url, self._key):
            return shape.model_validate(await self._client.post(path, cast_to=object, body=body))

    async def stream(
        self, path: str, body: Body, shape: type[Shape], take: Callable[[Shape], bool]
    ) -> None:
        """Hands each event to `take`, and hangs up once that returns True."""
        with sorting_failures(self.url, self._key):
            events = await self._client.post(
                path, cast_to=object, body=body, stream=True, stream_cls=openai.AsyncStream[object]
            )
            async with events:
                async for event in events:
                    if take(shape.model_validate(event)):
                        break

    async def stream_lines(
        self, path: str, body: Body, shape: type[Shape], take: Callable[[Shape], bool]
    ) -> None:
        """The same, where each line is an object and there are no events."""
        with sorting_failures(self.url, self._key):
            events = await self._client.post(
                path, cast_to=object, body=body, stream=True, stream_cls=openai.AsyncStream[object]
            )
            async with events, aclosing(_lines(events)) as lines:
                async for line in lines:
                    if line and take(shape.model_validate_json(line)):
                        break

    async def close(self) -> None:
        await self._client.close()

    async def _set_headers(self, request: Any) -> None:
        """The client adds headers from OPENAI_* variables, which are meant for another host."""
        for name in set(request.headers) - _HEADERS:
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"


async def _lines(events: openai.AsyncStream[object]) -> AsyncGenerator[str, None]:
    try:
        async for line in events.response.aiter_lines():
            yield line
    except Exception:  # of the HTTP library, which the client wraps only for its own events
        raise Silent("broke off a reply") from None


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified
