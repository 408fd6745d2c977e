"""A real Ollama on loopback, with a home of its own, for tests."""

import os
import shutil
import subprocess
import time
from pathlib import Path

from tests.support.llama_server import answers, free_port, kill_with_children

_INSTALLED_BY_CI = Path(__file__).parents[2] / ".venv/ollama/bin/ollama"
NO_OLLAMA = "There is no Ollama. Put one on PATH, name it in OLLAMA, or run .ci/run."


def find_ollama():
    return os.environ.get("OLLAMA") or shutil.which(_INSTALLED_BY_CI) or shutil.which("ollama")


class Ollama:
    """Each of its models is `gguf` under another Modelfile. Nothing is pulled."""

    def __init__(self, home, gguf):
        self._home, self._gguf, self._port = home, gguf, free_port()
        self.url = f"http://127.0.0.1:{self._port}/v1"
        self._environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "OLLAMA_HOST": f"127.0.0.1:{self._port}",
            "OLLAMA_MODELS": str(home / "models"),
            "OLLAMA_NO_CLOUD": "1",
            "OLLAMA_CONTEXT_LENGTH": "2048",
        }

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self._home / "models")  # a copy of the weights

    def start(self):
        log = self._home / "log.txt"
        with log.open("wb") as file:
            self._process = subprocess.Popen(
                [find_ollama(), "serve"], env=self._environment, stdout=file, stderr=file
            )
        deadline = time.monotonic() + 60
        while not answers(self._port, "/api/version"):
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"Ollama did not start:\n{log.read_text()[-2000:]}")
            time.sleep(0.05)

    def kill(self):
        kill_with_children(self._process)

    def create(self, name, *lines):
        """Returns the model's name for Tellwhy."""
        file = self._home / "Modelfile"
        file.write_text("\n".join([f"FROM {self._gguf}", "PARAMETER num_thread 1", *lines, ""]))
        command = [find_ollama(), "create", name, "--file", str(file)]
        subprocess.run(command, env=self._environment, check=True, capture_output=True)
        return f"{self.url}#{name}"
