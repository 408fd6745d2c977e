"""From a model's name to the loaded model."""

from collections.abc import Sequence
from pathlib import Path

from tellwhy.errors import TellwhyError
from tellwhy.models import hub
from tellwhy.models.files import fingerprint, what_is_missing
from tellwhy.models.interface import Model
from tellwhy.models.spec import ModelSpec, parse_spec, require_backend
from tellwhy.progress import Progress
from tellwhy.project.records import ModelIdentity


class ModelLoader:
    """Stages get their models through this, so that tests can hand them others."""

    def check(self, name: str) -> int:
        """Fail now if the model cannot be had. Returns how many bytes it still has to download."""
        spec = parse_spec(name)
        return 0 if _on_disk(spec) else sum(hub.list_files(spec).values())

    def fetch(self, name: str, progress: Progress) -> Path:
        spec = parse_spec(name)
        return _on_disk(spec) or hub.download(spec, progress)

    def prepare(self, names: Sequence[str], progress: Progress) -> None:
        """Check them all before any download, so that a typing error costs seconds."""
        progress.activity("Looking for the models")
        for name in names:
            self.check(name)
        progress.activity("")
        for name in names:
            self.fetch(name, progress)

    def load(self, name: str, progress: Progress) -> Model:
        spec, path = parse_spec(name), self.fetch(name, progress)
        progress.activity(f"Loading {spec.short_name}")
        identity = ModelIdentity(fingerprint(spec, path), str(spec), {"backend": spec.backend})
        model = _open(spec, path, identity, progress)
        progress.activity("")
        return model


def _on_disk(spec: ModelSpec) -> Path | None:
    if spec.path and (problem := what_is_missing(spec, spec.path)):
        raise TellwhyError(problem)
    require_backend(spec)
    return spec.path or hub.cached_path(spec)


def _open(spec: ModelSpec, path: Path, identity: ModelIdentity, progress: Progress) -> Model:
    from tellwhy.models.local import LocalModel

    if spec.backend == "entailment":
        from tellwhy.models.entailment import TransformersEntailment

        return TransformersEntailment(path, identity, progress)
    if spec.backend == "llama.cpp":
        from tellwhy.models.llama_backend import LlamaBackend

        return LocalModel(LlamaBackend(path), identity, progress)
    from tellwhy.models.transformers_backend import TransformersBackend

    return LocalModel(TransformersBackend(path), identity, progress)
