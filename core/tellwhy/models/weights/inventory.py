"""The models on this machine, and whether each fits in its memory. Never touches the network."""

import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tellwhy.errors import TellwhyError
from tellwhy.models.spec import Backend, ModelSpec, parse_spec
from tellwhy.models.weights import hub
from tellwhy.models.weights.files import weight_files, what_is_missing
from tellwhy.models.weights.headers import Header, read_header
from tellwhy.models.weights.memory_needs import Machine, MemoryFit, fit, this_machine
from tellwhy.models.weights.search_paths import hub_cache, hub_snapshots, places, walk

SEARCH_SECONDS = 10.0
CUT_SHORT = "The search ran out of time, so some models may be missing."
KINDS: dict[Backend, str] = {
    "llama.cpp": "GGUF",
    "transformers": "transformers",
    "entailment": "entailment",
}


@dataclass(frozen=True)
class Found:
    spec: ModelSpec
    path: Path
    header: Header
    fit: MemoryFit

    @property
    def title(self) -> str:
        return self.spec.file or self.spec.repo or self.path.name

    @property
    def obstacle(self) -> str:
        """Why it would not load, as a sentence."""
        return f"{self.title} {self.header.obstacle.reason}" if self.header.obstacle else ""


@dataclass(frozen=True)
class Inventory:
    """`left_out` says what is wrong with each model that is damaged or half downloaded."""

    machine: Machine
    models: list[Found]
    left_out: list[str]
    complete: bool


def take_inventory(folders: Sequence[Path] = (), seconds: float = SEARCH_SECONDS) -> Inventory:
    """Search the Hugging Face cache, `folders` and the usual places, for about `seconds`."""
    machine = this_machine()
    models: dict[str, Found] = {}
    left_out: dict[str, str] = {}
    complete, deadline = True, time.monotonic() + seconds
    for path in _candidates(folders):
        if time.monotonic() >= deadline:
            complete = False
            break
        if path is None:
            continue
        try:
            if found := _examine(path, machine):
                # Links and a repository's revisions give the same weights several paths.
                models.setdefault(os.path.realpath(weight_files(path)[0]), found)
        except (TellwhyError, OSError) as problem:
            left_out.setdefault(os.path.realpath(path), str(problem))
    ordered = sorted(models.values(), key=lambda one: (one.title.lower(), one.path))
    return Inventory(machine, ordered, list(left_out.values()), complete)


def _candidates(folders: Sequence[Path]) -> Iterator[Path | None]:
    """Also None for each folder, so that the clock is read where there are no models."""
    for starts in (hub_snapshots(), places(folders)):
        for paths in walk(starts):
            yield None
            yield from paths


def _examine(path: Path, machine: Machine) -> Found | None:
    header = read_header(path)
    if header is None:
        return None
    spec = ModelSpec(header.backend, path=path)
    if problem := what_is_missing(spec, path):
        raise TellwhyError(problem)
    return Found(_by_name(header.backend, path) or spec, path, header, fit(header, machine))


def _by_name(backend: Backend, path: Path) -> ModelSpec | None:
    """The model as `owner/repo`, if typing that leads to these very files."""
    parts = path.relative_to(hub_cache()).parts if path.is_relative_to(hub_cache()) else ()
    if len(parts) < 3:
        return None
    repo = parts[0].removeprefix("models--").replace("--", "/")
    spec = ModelSpec(backend, repo=repo, file="/".join(parts[3:]) or None)
    return spec if parse_spec(str(spec)) == spec and hub.cached_path(spec) == path else None
