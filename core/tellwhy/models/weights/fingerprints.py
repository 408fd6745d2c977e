"""A model's fingerprint. Stored results are keyed by it, so its value must never change."""

import hashlib
import json
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from platformdirs import user_state_path

from tellwhy.hashing import digest
from tellwhy.models.spec import ModelSpec
from tellwhy.models.weights.files import TOKENIZER_FILES, weight_files
from tellwhy.project.records import ModelIdentity

REMEMBERED_FROM_BYTES = 100_000_000
SETTLED_SECONDS = 2  # FAT's clock is this coarse, so a newer file could change unnoticed

_DEFINING_FILES = ("config.json", "tokenizer_config.json", "chat_template.jinja", *TOKENIZER_FILES)
_SHA256 = re.compile("[0-9a-f]{64}")


def fingerprint(spec: ModelSpec, path: Path) -> str:
    """A hash of the back end, the weights, the config and the tokenizer, wherever they are kept."""
    extras = [path / name for name in _DEFINING_FILES if (path / name).exists()]
    return digest(spec.backend, [_sha256(file) for file in [*weight_files(path), *extras]])


def end_tokens(folder: Path) -> list[int]:
    """Those in generation_config.json, which shape replies and are not in the fingerprint."""
    try:
        ends = json.loads((folder / "generation_config.json").read_bytes())["eos_token_id"]
        return sorted(set(map(int, ends if isinstance(ends, list) else [ends])))
    except (OSError, ValueError, LookupError, TypeError):
        return []


def apart_by_end_tokens(model: ModelIdentity, known: Sequence[ModelIdentity]) -> ModelIdentity:
    """`known` is what a project has recorded under the model's fingerprint.

    The end tokens that a project saw first keep the fingerprint, and any others get their own.
    Hashing them all would change it for Qwen, Llama and Gemma, whose stored runs could not resume.
    """
    own = model.details.get("end_tokens")
    if all(one.details.get("end_tokens", own) == own for one in known):
        return model
    return replace(model, fingerprint=digest(model.fingerprint, "end tokens", own))


def _sha256(file: Path) -> str:
    if named := _name_in_hub_cache(file):
        return named
    status = file.stat()
    if status.st_size < REMEMBERED_FROM_BYTES or time.time() - status.st_mtime < SETTLED_SECONDS:
        return _read_sha256(file)
    times = status.st_mtime_ns, status.st_ctime_ns
    key = digest(str(file.resolve()), status.st_ino, status.st_size, times)
    note = user_state_path("tellwhy") / "sha256" / key
    with suppress(OSError, ValueError):
        if _SHA256.fullmatch(remembered := note.read_text()):
            return remembered
    found = _read_sha256(file)
    with suppress(OSError):
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(found)
    return found


def _name_in_hub_cache(file: Path) -> str | None:
    """A repository's blob is named by its SHA-256. It may be a link on to a shared blob, whose
    name looks the same and is another kind of hash."""
    for _ in range(40):  # as many links as Linux follows
        if _SHA256.fullmatch(file.name) and file.parent.resolve().name == "blobs":
            return file.name
        if not file.is_symlink():
            break
        file = file.parent / file.readlink()
    return None


def _read_sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
