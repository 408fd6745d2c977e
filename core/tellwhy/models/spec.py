"""Reading a model's name as the user writes it."""

import importlib.util
import os
import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tellwhy.errors import TellwhyError

Backend = Literal["transformers", "llama.cpp", "entailment"]

_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?::(.+\.gguf))?", re.IGNORECASE)


@dataclass(frozen=True)
class ModelSpec:
    """A model on this machine (`path`) or on Hugging Face (`repo`, and `file` for a GGUF)."""

    backend: Backend
    path: Path | None = None
    repo: str = ""
    file: str | None = None

    def __str__(self) -> str:
        place = self.path or (f"{self.repo}:{self.file}" if self.file else self.repo)
        return f"nli:{place}" if self.backend == "entailment" else str(place)

    @property
    def short_name(self) -> str:
        return Path(self.path or self.file or self.repo).name.removesuffix(".gguf")


def parse_spec(name: str) -> ModelSpec:
    name = name.strip()
    place = name.removeprefix("nli:")
    if not place:
        raise TellwhyError("A model's name is empty. Give a path, or owner/repo.")
    if re.match(r"https?://", place):
        raise TellwhyError(
            f"{name} is a server, and Tellwhy runs local models only. Give a GGUF file, "
            "a model folder, or owner/repo."
        )
    gguf = place.lower().endswith(".gguf")
    backend: Backend = "entailment" if place != name else "llama.cpp" if gguf else "transformers"
    if gguf and backend == "entailment":
        raise TellwhyError(f"{name}: an entailment model must be a folder or owner/repo.")
    path = Path(os.path.expanduser(place))  # noqa: PTH111 (Path's own raises for ~nobody)
    hub = _HUB_NAME.fullmatch(place)
    if hub and not path.exists() and gguf == bool(hub[2]):
        return ModelSpec(backend, repo=hub[1], file=hub[2])
    return ModelSpec(backend, path=path.absolute())


def llama_installed() -> bool:
    return importlib.util.find_spec("llama_cpp") is not None


def require_backend(spec: ModelSpec) -> None:
    if spec.backend == "llama.cpp" and not llama_installed():
        raise TellwhyError(
            f"{spec.short_name} is a GGUF file, which needs llama.cpp. Install it (it compiles for "
            f"a few minutes):\n{shlex.quote(sys.executable)} -m pip install "
            '"llama-cpp-python>=0.3.38,<0.4"'
        )
