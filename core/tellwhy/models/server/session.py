"""Requests to one model on one server, each tried until it succeeds."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable

from tellwhy.errors import TellwhyError
from tellwhy.models.interface import Decoding, Message
from tellwhy.models.server.connection import Body, Connection, Shape
from tellwhy.models.server.dispatcher import Dispatcher, Result
from tellwhy.models.server.failures import Faulty, KeepsFailing, Silent, Unavailable
from tellwhy.models.server.replies import Reply, chat_body, stream_reply
from tellwhy.models.server.served_model import Offer, read_offer
from tellwhy.models.server.settings import read_settings
from tellwhy.models.server.transcript import Conversation
from tellwhy.progress import Progress

FIRST_DELAY_SECONDS = 0.25
LONGEST_DELAY_SECONDS = 8
_FAULTS_BEFORE_BLAME = 3
_RECHECK_SECONDS = 30
_GREETING = Conversation((Message("user", "Hello."),))


class Session:
    """A server that was `reached_before` is waited for. Any other must answer at once."""

    def __init__(self, url: str, model: str, progress: Progress, reached_before: bool) -> None:
        self.settings = read_settings()
        self.connection = Connection(url, self.settings)
        self.dispatcher = Dispatcher(url, self.settings, progress)
        self._slots = asyncio.Semaphore(self.settings.requests)
        self._not_before = 0.0
        self._recheck_at = float("inf")
        self._known = False
        try:
            self.offer = self.dispatcher.one(self._first_contact(model, reached_before))
        except BaseException:
            self.close()
            raise
        self._known, self._recheck_at = True, time.monotonic() + _RECHECK_SECONDS

    async def post(self, path: str, body: Body, shape: type[Shape]) -> Shape:
        return await self.persist(lambda: self.connection.post(path, body, shape))

    async def reply(
        self, body: Body, echo: str = "", end_of: Callable[[str, int], int | None] | None = None
    ) -> Reply:
        written = self.dispatcher.written.append
        return await self.persist(
            lambda: stream_reply(self.connection, body, Reply(echo, end_of, written))
        )

    async def persist(self, attempt: Callable[[], Awaitable[Result]]) -> Result:
        """The dispatcher decides when to give up on a server. This only gives up on one request."""
        ticket, faults, others_work = object(), 0, False
        delay = FIRST_DELAY_SECONDS
        try:
            while True:
                try:
                    return await self._once(attempt)
                except Unavailable as failure:
                    if isinstance(failure, Faulty) and others_work:
                        raise KeepsFailing(failure) from None
                    faults += isinstance(failure, Faulty)
                    self._note(ticket, failure)
                await asyncio.sleep(delay * random.uniform(0.5, 1))
                delay = min(2 * delay, LONGEST_DELAY_SECONDS)
                others_work = faults >= _FAULTS_BEFORE_BLAME and await self._answers_a_greeting()
        finally:
            self.dispatcher.troubles.pop(ticket, None)

    def close(self) -> None:
        self.dispatcher.close(self.connection.close)

    async def _once(self, attempt: Callable[[], Awaitable[Result]]) -> Result:
        async with self._slots:
            while (early := self._not_before - time.monotonic()) > 0:
                await asyncio.sleep(early)
            if self._known and time.monotonic() >= self._recheck_at:
                await self._require_same_model()
            result = await attempt()
        self.dispatcher.successes += 1
        return result

    def _note(self, ticket: object, failure: Unavailable) -> None:
        asked = f" and asks for {failure.retry_after:,.0f} s" if failure.retry_after >= 1 else ""
        self.dispatcher.troubles[ticket] = f"{failure}{asked}"
        # A server that asks one request to wait is asking them all.
        self._not_before = max(self._not_before, time.monotonic() + failure.retry_after)
        if isinstance(failure, Silent):
            self._recheck_at = 0

    async def _require_same_model(self) -> None:
        """A server may come back from a restart with other weights."""
        offer = await read_offer(self.connection, self.offer.model)
        if (offer.fingerprint, offer.template) != (self.offer.fingerprint, self.offer.template):
            raise TellwhyError(
                f"The server at {self.connection.url} now has other weights or another chat "
                f'template under the name "{offer.model}", and a run never mixes models. Start it '
                "as before, and resume."
            )
        self.offer, self._recheck_at = offer, time.monotonic() + _RECHECK_SECONDS

    async def _answers_a_greeting(self) -> bool:
        if not self._known:
            return False
        body = chat_body(self.offer, _GREETING, Decoding(0, 1))
        try:
            await self._once(lambda: stream_reply(self.connection, body, Reply()))
        except Unavailable:
            return False
        return True

    async def _first_contact(self, model: str, reached_before: bool) -> Offer:
        async def attempt() -> Offer:
            try:
                return await read_offer(self.connection, model)
            except (Silent, Faulty) as failure:
                if reached_before:
                    raise
                raise TellwhyError(
                    f"The server at {self.connection.url} {failure}. Start it, or check the "
                    "address, which usually ends in /v1."
                ) from None

        return await self.persist(attempt)
