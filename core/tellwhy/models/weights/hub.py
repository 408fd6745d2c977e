"""Downloading a model from Hugging Face: the only code that touches the network."""

import io
import os
import tempfile
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tellwhy.errors import TellwhyError
from tellwhy.models.spec import USUAL_QUANT, ModelSpec
from tellwhy.models.weights import quants
from tellwhy.models.weights.files import AN_ADAPTER, TOKENIZER_FILES, gguf_parts, what_is_missing
from tellwhy.models.weights.headers import require_loadable
from tellwhy.models.weights.search_paths import hub_cache
from tellwhy.progress import Cancelled, Progress

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

_SMALL_FILES = (".json", ".jinja", ".model", "merges.txt", "vocab.txt")


def cached_path(spec: ModelSpec) -> Path | None:
    """Where the model is, if all of it has been downloaded. Never touches the network."""
    from huggingface_hub import try_to_load_from_cache

    file = spec.file
    if spec.quant:
        matching = quants.files_with(spec.quant, _cached_files(spec.repo))
        if len(matching) != 1:
            return None
        file = matching[0]
    try:
        found = try_to_load_from_cache(spec.repo, file or "config.json")
    except ValueError:  # not a valid repository name
        return None
    if not isinstance(found, str):
        return None
    path = Path(found) if file else Path(found).parent
    return None if what_is_missing(spec, path) else path


def _cached_files(repo: str) -> list[str]:
    """Those of the current revision."""
    folder = hub_cache() / f"models--{repo.replace('/', '--')}"
    try:
        snapshot = folder / "snapshots" / (folder / "refs" / "main").read_text()
        return [file.relative_to(snapshot).as_posix() for file in snapshot.rglob("*")]
    except (OSError, ValueError):
        return []


def list_files(spec: ModelSpec) -> dict[str, int]:
    """The size of each file needed, smallest first, so that the weights arrive last.

    It fails for a model that could not be downloaded, or not loaded after that."""
    from huggingface_hub import hf_hub_download

    sizes = _sizes(spec, recursive=not spec.in_transformers)
    if spec.in_transformers and not any(name.endswith(".safetensors") for name in sizes):
        sizes = _sizes(spec, recursive=True)  # to name its GGUF files
    wanted = _transformers_files(spec, sizes) if spec.in_transformers else _gguf_files(spec, sizes)
    wanted.sort(key=sizes.__getitem__)
    with _explained(spec):  # a gated repository shows its list of files to anyone
        hf_hub_download(spec.repo, wanted[-1], dry_run=True)
    if spec.in_transformers:
        _check_config(spec, wanted)
    return {name: sizes[name] for name in wanted}


def _sizes(spec: ModelSpec, *, recursive: bool) -> dict[str, int]:
    from huggingface_hub import RepoFile, list_repo_tree

    with _explained(spec):
        entries = list_repo_tree(spec.repo, recursive=recursive)
        return {entry.path: entry.size for entry in entries if isinstance(entry, RepoFile)}


def _gguf_files(spec: ModelSpec, names: Collection[str]) -> list[str]:
    matching = [spec.file] if spec.file else quants.files_with(spec.quant, names)
    if len(matching) > 1:
        listed = ", ".join(f"{spec.repo}:{name}" for name in matching)
        raise TellwhyError(f"{spec.repo} has several {spec.quant} files. Write one of: {listed}.")
    if matching and all(part in names for part in gguf_parts(matching[0])):
        return gguf_parts(matching[0])
    if offered := quants.choices(spec.repo, names):
        raise TellwhyError(
            f"{spec.repo} has no {spec.file or spec.quant}. Write one of: {', '.join(offered)}."
        )
    raise TellwhyError(f"{spec.repo} has no GGUF files. Write {spec.repo} alone for its weights.")


def _transformers_files(spec: ModelSpec, names: Collection[str]) -> list[str]:
    top = [name for name in names if "/" not in name]
    weights = [name for name in top if name.startswith("model") and name.endswith(".safetensors")]
    if not weights:
        if offered := quants.choices(spec.repo, names):
            # Quantisation shifts answer probabilities, so the choice is the user's.
            usual = f"{spec.repo}:{USUAL_QUANT}"
            offered.sort(key=lambda name: name != usual)
            raise TellwhyError(
                f"{spec.repo} has only GGUF files. Write one of: {', '.join(offered)}."
            )
        if "adapter_config.json" in top:
            raise TellwhyError(f"{spec.repo} {AN_ADAPTER}")
        raise TellwhyError(
            f"{spec.repo} has no safetensors weights that transformers reads, and weights in a "
            "pickle format (.bin, .pt) are never loaded. Choose another copy of the model."
        )
    if "config.json" not in top or not any(name in top for name in TOKENIZER_FILES):
        lacking = "tokenizer.json" if "config.json" in top else "config.json"
        raise TellwhyError(
            f"{spec.repo} has no {lacking}, so transformers cannot load it. Choose another copy "
            "of the model, a GGUF file of it, or a server."
        )
    return weights + [name for name in top if name.endswith(_SMALL_FILES)]


def _check_config(spec: ModelSpec, names: Collection[str]) -> None:
    """Not in the cache, where it would look like a download that was broken off."""
    from huggingface_hub import hf_hub_download

    with tempfile.TemporaryDirectory() as folder:
        with _explained(spec):
            silent = _reporting_bar(lambda _: None)
            config = hf_hub_download(spec.repo, "config.json", local_dir=folder, tqdm_class=silent)
        require_loadable(spec.repo, Path(config), names, spec.backend)


def download(spec: ModelSpec, progress: Progress) -> Path:
    from huggingface_hub import hf_hub_download

    files = list_files(spec)
    total, finished = sum(files.values()), 0

    def report(received: int) -> None:
        progress.download(spec.short_name, min(finished + received, total), total)
        progress.checkpoint()

    for name, size in files.items():
        report(0)
        with _explained(spec):
            hf_hub_download(spec.repo, name, tqdm_class=_reporting_bar(report))
        finished += size
    report(0)
    path = cached_path(spec)
    if path is None:
        raise TellwhyError(f"{spec.repo} is not a whole model: it lacks a config or a tokenizer.")
    return path


def _reporting_bar(report: Callable[[int], None]) -> Any:
    from tqdm import tqdm

    class ReportingBar(tqdm):  # type: ignore[misc]
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"file": io.StringIO(), "disable": False})

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            report(int(self.n))

        def update_transfer(self, _: float) -> None:
            """With this method present, the hub opens no second bar for network bytes."""

        def set_transfer_postfix_str(self, *_: Any, **__: Any) -> None:
            """Called with `update_transfer`."""

    # tqdm's own lock is a semaphore, which a worker that is ended at once would leak.
    ReportingBar.set_lock(threading.RLock())
    return ReportingBar


@contextmanager
def _explained(spec: ModelSpec) -> Iterator[None]:
    from huggingface_hub import get_token
    from huggingface_hub.errors import GatedRepoError

    try:
        yield
    except Cancelled:
        raise
    except GatedRepoError as error:
        if get_token():
            then = "wait until it is granted to the account of your token (HF_TOKEN)"
        else:
            then = "then set HF_TOKEN to a token of your account, or run `hf auth login`"
        raise TellwhyError(
            f"{spec.repo} is gated. Ask for access at https://huggingface.co/{spec.repo}, and "
            f"{then}."
        ) from error
    except Exception as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in {401, 403, 404} or isinstance(error, ValueError):
            raise TellwhyError(
                f"The model {spec.repo} was not found, on this machine or on Hugging Face. Check "
                "its name. If it is private, set HF_TOKEN."
            ) from error
        here = ", ".join(quants.choices(spec.repo, _cached_files(spec.repo)))
        raise TellwhyError(
            f"The model {spec} is not on this machine, and downloading it failed "
            f"({str(error).partition(chr(10))[0]}). Check the connection and the free disk space, "
            + (
                f"or write one that is here: {here}."
                if here
                else "or give the path of a local model."
            )
        ) from error
