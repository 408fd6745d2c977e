"""How a server is used. These come from the environment, and none is stored."""

import math
import os
from dataclasses import dataclass, field

from tellwhy.errors import TellwhyError

KEY = "TELLWHY_API_KEY"
REQUESTS = "TELLWHY_SERVER_REQUESTS"
TIMEOUT = "TELLWHY_SERVER_TIMEOUT"
WAIT = "TELLWHY_SERVER_WAIT"


@dataclass(frozen=True)
class ServerSettings:
    """A request may stay silent for `timeout` seconds, and an outage may last for `wait`."""

    key: str = field(repr=False)
    requests: int
    timeout: float
    wait: float


def read_settings() -> ServerSettings:
    key = os.environ.get(KEY, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise TellwhyError(f"{KEY} holds a character that no key has. Set it again.")
    requests = math.ceil(_positive(REQUESTS, 8))
    return ServerSettings(key, requests, _positive(TIMEOUT, 300), _positive(WAIT, 600))


def _positive(variable: str, default: float) -> float:
    text = os.environ.get(variable, "").strip()
    try:
        number = float(text or default)
    except ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        raise TellwhyError(f'{variable} is "{text}". Set it to a number above 0, or unset it.')
    return number
