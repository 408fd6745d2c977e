"""From a model's name to the loaded model."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from tellwhy.errors import TellwhyError
from tellwhy.models.interface import Model, NoModel
from tellwhy.models.spec import ModelSpec, parse_spec, require_backend
from tellwhy.models.weights import hub
from tellwhy.models.weights.files import what_is_missing
from tellwhy.models.weights.fingerprints import end_tokens, fingerprint
from tellwhy.models.weights.headers import require_loadable
from tellwhy.progress import Progress
from tellwhy.project.records import ModelIdentity
from tellwhy.settings.audits import DType


class ModelLoader:
    """Stages get their models through this, so that tests can hand them others."""

    def check(self, name: str) -> int:
        """Fail now if the model cannot be had or loaded. Returns the bytes still to download."""
        spec = parse_spec(name)
        if spec.backend == "server":
            self._connect(spec, _Impatient(spec)).close()
            return 0
        return (
            0 if spec.backend == "words" or _on_disk(spec) else sum(hub.list_files(spec).values())
        )

    def fetch(self, name: str, progress: Progress) -> Path | None:
        """Where the model's files are. None for a server, which has its own, and for "words"."""
        spec = parse_spec(name)
        if spec.backend in ("server", "words"):
            return None
        return _on_disk(spec) or hub.download(spec, progress)

    def prepare(self, names: Sequence[str], progress: Progress) -> None:
        """Check them all before any download, so that a typing error costs seconds."""
        progress.activity("Looking for the models")
        for name in names:
            if (spec := parse_spec(name)).backend == "server":
                self._connect(spec, progress).close()  # waits for one that is still loading
            else:
                self.check(name)
        progress.activity("")
        for name in names:
            self.fetch(name, progress)

    def best_dtype(self) -> DType:
        from tellwhy.models.hf.devices import best_device, best_dtype

        return best_dtype(best_device())

    def load(self, name: str, progress: Progress, dtype: DType | None = None) -> Model:
        """`dtype` is for transformers, which otherwise takes the best."""
        spec, path = parse_spec(name), self.fetch(name, progress)
        if path is None:
            return NoModel() if spec.backend == "words" else self._connect(spec, progress)
        progress.activity(f"Loading {spec.short_name}")
        details: dict[str, Any] = {"backend": spec.backend}
        if spec.backend == "transformers":
            details["end_tokens"] = end_tokens(path)
        # Weights that were never hashed take about as long to hash as to load.
        with ThreadPoolExecutor(1) as hasher:
            hashed = hasher.submit(fingerprint, spec, path)
            make = _open(spec, path, dtype)
        model = make(ModelIdentity(hashed.result(), str(spec), details), progress)
        progress.activity("")
        return model

    @cached_property
    def _reached(self) -> set[str]:
        """Servers that have answered. One that is down when a later stage starts is waited for."""
        return set()

    def _connect(self, spec: ModelSpec, progress: Progress) -> Model:
        from tellwhy.models.server.model import ServerModel

        model = ServerModel(spec, progress, reached_before=spec.url in self._reached)
        self._reached.add(spec.url)
        return model


class _Impatient(Progress):
    """For a check, which nobody could cancel while it waited."""

    def __init__(self, spec: ModelSpec) -> None:
        self._url = spec.url

    def activity(self, text: str) -> None:
        if text:
            raise TellwhyError(f"{self._url} is not ready. Try again in a moment. {text}.")


def _on_disk(spec: ModelSpec) -> Path | None:
    if spec.path and (problem := what_is_missing(spec, spec.path)):
        raise TellwhyError(problem)
    require_backend(spec)
    path = spec.path or hub.cached_path(spec)
    if path and spec.in_transformers:
        names = [file.name for file in path.glob("*")]
        require_loadable(spec.repo or str(path), path / "config.json", names, spec.backend)
    return path


def _open(
    spec: ModelSpec, path: Path, dtype: DType | None
) -> Callable[[ModelIdentity, Progress], Model]:
    from tellwhy.models.local.model import LocalModel

    if spec.backend == "entailment":
        from tellwhy.models.hf.entailment import TransformersEntailment

        return partial(TransformersEntailment, path, dtype=dtype)
    if spec.backend == "llama.cpp":
        from tellwhy.models.llamacpp.backend import LlamaBackend

        return partial(LocalModel, LlamaBackend(path))
    from tellwhy.models.hf.backend import TransformersBackend

    return partial(LocalModel, TransformersBackend(path, dtype))
