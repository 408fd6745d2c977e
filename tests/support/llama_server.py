"""A real llama-server on loopback, for tests and benchmarks."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Self

import psutil

_INSTALLED_BY_CI = Path(__file__).parents[2] / ".venv/llama-server/bin/llama-server"
_HOST = "127.0.0.1"
MISSING = "There is no llama-server. Put one on PATH, name it in LLAMA_SERVER, or run .ci/run."


def find_llama_server() -> str | None:
    named = os.environ.get("LLAMA_SERVER")
    return named or shutil.which(_INSTALLED_BY_CI) or shutil.which("llama-server")


def free_port() -> int:
    with socket.create_server((_HOST, 0)) as listener:
        return listener.getsockname()[1]


def kill_with_children(process: subprocess.Popen[bytes]) -> None:
    """A router and Ollama run each model in a process of its own."""
    children = []
    with suppress(psutil.NoSuchProcess):
        children = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.wait()
    for child in children:
        with suppress(psutil.NoSuchProcess):
            child.kill()


def answers(port: int, path: str) -> bool:
    try:
        with closing(HTTPConnection(_HOST, port, timeout=2)) as connection:
            connection.request("GET", path)
            return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False


class LlamaServer:
    """`context` is each slot's. After `kill`, `start` brings it back on the same port.

    Given a folder, it is a router for the models there.
    """

    def __init__(
        self,
        gguf: Path | str,
        slots: int = 4,
        threads: int = 1,
        context: int = 1024,
        port: int | None = None,
        arguments: Sequence[str] = (),
    ) -> None:
        program = find_llama_server()
        if program is None:
            raise RuntimeError(MISSING)
        self.port = port or free_port()
        self.url = f"http://{_HOST}:{self.port}/v1"
        self._command = [
            *(program, "--models-dir" if Path(gguf).is_dir() else "--model", str(gguf)),
            *("--host", _HOST, "--port", str(self.port)),
            *("--parallel", str(slots), "--ctx-size", str(context * slots)),
            *("--threads", str(threads), "--threads-batch", str(threads)),
            *arguments,
        ]
        self._cache = tempfile.TemporaryDirectory()
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self._cache.cleanup()

    def start(self) -> None:
        """Returns once the model is loaded."""
        with tempfile.TemporaryFile() as log:
            # A router also offers the models in its cache.
            environment = os.environ | {"LLAMA_CACHE": self._cache.name}
            self._process = subprocess.Popen(self._command, stdout=log, stderr=log, env=environment)
            deadline = time.monotonic() + 120
            while not answers(self.port, "/health"):
                if self._process.poll() is not None or time.monotonic() > deadline:
                    self.kill()
                    log.seek(0)
                    said = log.read().decode(errors="replace")[-2000:]
                    raise RuntimeError(f"llama-server did not start:\n{said}")
                time.sleep(0.05)

    def kill(self) -> None:
        """With no warning, as a crash would."""
        if self._process:
            kill_with_children(self._process)
            self._process = None
