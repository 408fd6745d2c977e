"""Reading a model's name as the user writes it."""

import importlib.util
import os
import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from tellwhy.errors import TellwhyError
from tellwhy.settings.audits import IMPORTED
from tellwhy.settings.judges import ENTAILMENT

Backend = Literal["transformers", "llama.cpp", "entailment", "server"]

_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?::(.+\.gguf))?", re.IGNORECASE)


@dataclass(frozen=True)
class ModelSpec:
    """A model on this machine (`path`), on Hugging Face (`repo`, and `file` for a GGUF), or on a
    server (`url`, and `served` where it offers several)."""

    backend: Backend
    path: Path | None = None
    repo: str = ""
    file: str | None = None
    url: str = ""
    served: str = ""

    def __str__(self) -> str:
        if self.url:
            return f"{self.url}#{self.served}" if self.served else self.url
        place = self.path or (f"{self.repo}:{self.file}" if self.file else self.repo)
        return f"{ENTAILMENT.prefix}{place}" if self.backend == "entailment" else str(place)

    @property
    def in_transformers(self) -> bool:
        return self.backend in ("transformers", "entailment")

    @property
    def short_name(self) -> str:
        if self.url and not self.served:
            return urlsplit(self.url).netloc.replace(":", "-")
        return Path(self.path or self.file or self.repo or self.served).name.removesuffix(".gguf")


def parse_spec(name: str) -> ModelSpec:
    name = name.strip()
    place = name.removeprefix(ENTAILMENT.prefix)
    if not place:
        raise TellwhyError("A model's name is empty. Give a path, or owner/repo.")
    if re.match(r"https?://", place, re.IGNORECASE):
        if place != name:
            raise TellwhyError("An entailment model must be a folder or owner/repo, not a server.")
        return _server(name)
    gguf = place.lower().endswith(".gguf")
    backend: Backend = "entailment" if place != name else "llama.cpp" if gguf else "transformers"
    if gguf and backend == "entailment":
        raise TellwhyError(f"{name}: an entailment model must be a folder or owner/repo.")
    path = Path(os.path.expanduser(place))  # noqa: PTH111 (Path's own raises for ~nobody)
    hub = _HUB_NAME.fullmatch(place)
    if hub and not path.exists() and gguf == bool(hub[2]):
        return ModelSpec(backend, repo=hub[1], file=hub[2])
    return ModelSpec(backend, path=path.absolute())


def short_name(name: str) -> str:
    """For a name that a run has stored, which may be an imported model's. It gives no address."""
    if name.startswith(IMPORTED):
        return name.removeprefix(IMPORTED)
    spec = parse_spec(name)
    return "a server's model" if spec.url and not spec.served else spec.short_name


def _server(name: str) -> ModelSpec:
    """No message repeats the name, which may hold a password."""
    address, _, served = name.partition("#")
    if "@" in address or "?" in address:
        raise TellwhyError(
            "A server's address is stored with the run, so it cannot hold a user name, a password "
            "or a query. Write http://host:port/v1#model, and put the key in TELLWHY_API_KEY."
        )
    try:
        parts = urlsplit(address)
        valid = parts.hostname and parts.port != 0 and not re.search(r"\s", address)
    except ValueError:
        valid = False
    if not valid:
        raise TellwhyError("That is not a server's address. Write http://host:port/v1#model.")
    url = f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/') or '/v1'}"
    return ModelSpec("server", url=url, served=served.strip())


def llama_installed() -> bool:
    return importlib.util.find_spec("llama_cpp") is not None


def require_backend(spec: ModelSpec) -> None:
    if spec.backend == "llama.cpp" and not llama_installed():
        raise TellwhyError(
            f"{spec.short_name} is a GGUF file, which needs llama.cpp. Install it (it compiles for "
            f"a few minutes):\n{shlex.quote(sys.executable)} -m pip install "
            '"llama-cpp-python>=0.3.38,<0.4"'
        )
