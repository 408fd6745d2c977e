"""The precision that a run's models have: chosen once, recorded, and never mixed."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from tellwhy.errors import TellwhyError
from tellwhy.hashing import digest
from tellwhy.models.interface import Model
from tellwhy.models.loader import ModelLoader
from tellwhy.models.spec import parse_spec
from tellwhy.models.weights.fingerprints import apart_by_end_tokens
from tellwhy.progress import Progress
from tellwhy.project import Project
from tellwhy.settings.audits import DType
from tellwhy.settings.declaring import Settings


def has_precision(names: Iterable[str | None]) -> bool:
    """A GGUF file and a server bring their own."""
    return any(parse_spec(name).in_transformers for name in names if name)


def refuse_idle_dtype(given: Mapping[str, Any], names: Iterable[str | None]) -> None:
    if given.get("dtype") and not has_precision(names):
        cause = "A GGUF file or a server brings its own precision."
        raise TellwhyError(
            f"{cause} Leave out --dtype.", in_window=f"{cause} Leave the data type automatic."
        )


def with_precision(
    settings: Settings, names: Iterable[str | None], loader: ModelLoader
) -> Settings:
    """Settings that are about to be stored for the first time, with any choice made."""
    dtype = None
    if has_precision(names):
        dtype = dict(settings)["dtype"] or loader.best_dtype()
    return settings.model_copy(update={"dtype": dtype})


def load_in_precision(
    project: Project,
    loader: ModelLoader,
    name: str,
    dtype: DType | None,
    progress: Progress,
    used: str | None = None,
) -> Model:
    """`used` is the fingerprint that the work has had so far, whose precision stands.

    Results are keyed by fingerprint, so each precision gets its own. That of the files alone is
    float32's, unless the project already has results of another precision under it.
    """
    model = loader.load(name, progress, _recorded(project, used) or dtype)
    own, files = model.identity.details.get("dtype"), model.identity.fingerprint
    if own and own != (_recorded(project, files) or "float32"):
        model.identity = replace(model.identity, fingerprint=digest(files, own))
    known = project.runs.models([model.identity.fingerprint])
    model.identity = apart_by_end_tokens(model.identity, known)
    return model


def _recorded(project: Project, fingerprint: str | None) -> DType | None:
    known = project.runs.models([fingerprint]) if fingerprint else []
    return known[0].details.get("dtype") if known else None
