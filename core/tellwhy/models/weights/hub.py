"""Downloading a model from Hugging Face: the only code that touches the network."""

import io
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tellwhy.errors import TellwhyError
from tellwhy.models.spec import ModelSpec
from tellwhy.models.weights.files import gguf_parts, what_is_missing
from tellwhy.progress import Cancelled, Progress

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

_SMALL_FILES = (".json", ".jinja", ".model", "merges.txt", "vocab.txt")


def cached_path(spec: ModelSpec) -> Path | None:
    """Where the model is, if all of it has been downloaded. Never touches the network."""
    from huggingface_hub import try_to_load_from_cache

    try:
        found = try_to_load_from_cache(spec.repo, spec.file or "config.json")
    except ValueError:  # not a valid repository name
        return None
    if not isinstance(found, str):
        return None
    path = Path(found) if spec.file else Path(found).parent
    return None if what_is_missing(spec, path) else path


def list_files(spec: ModelSpec) -> dict[str, int]:
    """The size of each file needed, smallest first, so that the weights arrive last."""
    from huggingface_hub import RepoFile, list_repo_tree

    with _explained(spec):
        entries = list_repo_tree(spec.repo, recursive=bool(spec.file))
        sizes = {entry.path: entry.size for entry in entries if isinstance(entry, RepoFile)}
    if spec.file:
        wanted = gguf_parts(spec.file)
        if not set(wanted) <= sizes.keys():
            offered = ", ".join(name for name in sizes if name.endswith(".gguf")) or "none"
            raise TellwhyError(f"{spec.repo} has no {spec.file}. Its GGUF files: {offered}.")
    else:
        weights = [n for n in sizes if n.startswith("model") and n.endswith(".safetensors")]
        if not weights:
            raise TellwhyError(
                f"{spec.repo} has no safetensors weights. Choose another model, or name a "
                f"GGUF file as {spec.repo}:FILE.gguf."
            )
        wanted = weights + [name for name in sizes if name.endswith(_SMALL_FILES)]
    return {name: sizes[name] for name in sorted(wanted, key=sizes.__getitem__)}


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
    try:
        yield
    except Cancelled:
        raise
    except Exception as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in {401, 403, 404} or isinstance(error, ValueError):
            raise TellwhyError(
                f"The model {spec.repo} was not found, on this machine or on Hugging Face. Check "
                "its name. If it is private or gated, get access and set HF_TOKEN."
            ) from error
        raise TellwhyError(
            f"The model {spec.repo} is not on this machine, and downloading it failed "
            f"({str(error).partition(chr(10))[0]}). Check the connection and the free disk space, "
            "or give the path of a local model."
        ) from error
