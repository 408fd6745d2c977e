"""The log file, which keeps each error that was a fault of ours."""

import faulthandler
import os
import platform
import sys
import traceback
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import IO

import platformdirs

from tellwhy import __version__
from tellwhy.errors import bad_name

_MOST_BYTES = 2_000_000


@dataclass(frozen=True)
class Fault:
    message: str
    details: str


def log_path() -> Path:
    return platformdirs.user_log_path("tellwhy") / "tellwhy.log"


def record(error: BaseException) -> Fault:
    """The traceback holds no variable's value, so no question, response or key."""
    if mistake := bad_name(error):
        return Fault(str(mistake), "")
    heading = (
        f"{datetime.now().astimezone():%Y-%m-%d %H:%M:%S %z} · Tellwhy {__version__} · "
        f"Python {platform.python_version()} · {platform.platform()}"
    )
    details = "".join([f"{heading}\n", *traceback.format_exception(error)])
    first_line = str(error).partition("\n")[0].rstrip(".")
    message = f"Unexpected {type(error).__name__}: {first_line}."
    try:
        with _open_log() as log:
            log.write(f"{details}\n")
    except OSError:
        return Fault(message, details)
    return Fault(f"{message} The details are in {log_path()}.", details)


@cache
def log_crashes() -> None:
    """A crash in native code raises nothing, but leaves its place in the log."""
    with suppress(OSError):
        faulthandler.enable(_open_log())


def ensure_streams() -> None:
    """A program without a console has none on Windows, and libraries write to them regardless."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115


def _open_log() -> IO[str]:
    path = log_path()
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists() and path.stat().st_size > _MOST_BYTES:
        path.replace(path.with_suffix(".old.log"))
    return path.open("a", encoding="utf-8", errors="backslashreplace")
