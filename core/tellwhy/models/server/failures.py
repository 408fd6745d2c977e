"""The ways in which a request fails, sorted by what is done next."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from email.utils import parsedate_to_datetime

import openai

from tellwhy.errors import ItemError, TellwhyError
from tellwhy.models.server.settings import KEY

_TOO_LONG = re.compile(r"context.(size|length|window)|max(imum)?.model.len|too long", re.IGNORECASE)
_BUSY = {408, 429, 502, 503, 504}


class Unavailable(Exception):
    """Worth trying again. The message completes "The server …"."""

    def __init__(self, what: str, retry_after: float = 0) -> None:
        super().__init__(what)
        self.retry_after = retry_after


class Silent(Unavailable):
    """Nothing answered."""


class Faulty(Unavailable):
    """An error or nonsense came back, for which this one request may be to blame."""


class KeepsFailing(ItemError):
    def __init__(self, failure: Faulty) -> None:
        super().__init__(
            f"The server {failure} on every try, though it answers other requests. Its log may "
            "say why."
        )
        self.said = f"it {failure}"


class NeedsKey(TellwhyError):
    """None was sent, or a wrong one."""


class Refused(TellwhyError):
    """The server understood the request and will not serve it."""

    def __init__(self, url: str, said: str) -> None:
        super().__init__(
            f"The server at {url} refused a request ({said}). Check its address, which usually "
            "ends in /v1, and its log."
        )
        self.said = said


@contextmanager
def sorting_failures(url: str, key: str) -> Iterator[None]:
    """No cause is chained, because a server may quote the key."""
    try:
        yield
    except openai.APITimeoutError:
        raise Silent("did not answer in time") from None
    except openai.APIConnectionError as error:
        cause = _quote(str(error.__cause__ or ""), key) or "connection lost"
        raise Silent(f"cannot be reached ({cause})") from None
    except openai.APIStatusError as error:
        raise _from_status(error, url, key) from None
    except openai.APIError as error:
        raise failure_in_reply(error.message, key) from None
    except ValueError:
        raise Faulty("sent a malformed reply") from None


def failure_in_reply(message: str, key: str) -> Faulty:
    return Faulty(f"failed during a reply ({_quote(message, key)})")


def _from_status(error: openai.APIStatusError, url: str, key: str) -> Exception:
    status, body = error.status_code, error.body
    message = str(body.get("message", body) if isinstance(body, Mapping) else body or "")
    said = f"HTTP {status}: {_quote(message, key)}".removesuffix(": ")
    if status in (401, 403):
        problem = f"did not accept the key in {KEY}" if key else "wants a key"
        return NeedsKey(f"The server at {url} {problem}. Set {KEY} to the server's key.")
    if status in _BUSY:
        return Unavailable(f"is busy ({said})", _retry_after(error.response.headers))
    if status >= 500 and status != 501:
        return Faulty(f"failed ({said})", _retry_after(error.response.headers))
    if status == 413 or _TOO_LONG.search(message):
        return ItemError(
            f"The prompt is too long for the server ({said}). Shorten the question or the "
            "examples, or start the server with a longer context."
        )
    return Refused(url, said)


def _quote(message: str, key: str) -> str:
    return " ".join((message.replace(key, "…") if key else message).split())[:300].rstrip(".")


def _retry_after(headers: Mapping[str, str]) -> float:
    """The header holds seconds or a date."""
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"\d{1,9}(\.\d+)?", value):
        return float(value)
    try:
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    except ValueError:
        return 0
