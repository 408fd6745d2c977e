"""Finding a model's files on this machine, and fingerprinting them."""

import hashlib
import json
import re
from pathlib import Path

from tellwhy.errors import TellwhyError
from tellwhy.hashing import digest
from tellwhy.models.spec import ModelSpec

_TOKENIZER_FILES = ("tokenizer.json", "tokenizer.model", "spiece.model", "vocab.json", "vocab.txt")
_DEFINING_FILES = ("config.json", "tokenizer_config.json", "chat_template.jinja", *_TOKENIZER_FILES)
_SPLIT_GGUF = re.compile(r"(.*)-\d{5}-of-(?!00000)(\d{5})\.gguf")


def gguf_parts(name: str) -> list[str]:
    """A large GGUF is split into numbered files, and is named by the first."""
    match = _SPLIT_GGUF.fullmatch(name)
    if not match:
        return [name]
    return [f"{match[1]}-{part:05}-of-{match[2]}.gguf" for part in range(1, int(match[2]) + 1)]


def weight_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path.with_name(name) for name in gguf_parts(path.name)]
    index = path / "model.safetensors.index.json"
    if not index.exists():
        return [path / "model.safetensors"]
    try:
        return [
            path / name for name in sorted({*json.loads(index.read_text())["weight_map"].values()})
        ]
    except (ValueError, KeyError, TypeError):
        raise TellwhyError(f"{index} is damaged. Download the model again.") from None


def what_is_missing(spec: ModelSpec, path: Path) -> str | None:
    """Why `path` is not a whole model, or None if it is."""
    if not path.exists():
        return (
            f"There is no model at {path}. Check the path, or write a model on Hugging Face "
            "as owner/repo or owner/repo:file.gguf."
        )
    if path.is_dir() == (spec.backend == "llama.cpp"):
        return f"{path} is not a model. Give a .gguf file, or the folder that holds config.json."
    if path.is_dir() and not (path / "config.json").exists():
        return f"{path} has no config.json. Give a model's folder, or a .gguf file."
    for file in weight_files(path):
        if not file.exists():
            return (
                f"{file} is missing. Download the model again. Weights in a pickle format "
                "(.bin, .pt) are never loaded: convert them to safetensors."
            )
    if path.is_dir() and not any((path / name).exists() for name in _TOKENIZER_FILES):
        return f"{path} has no tokenizer files. Save the tokenizer beside the weights."
    return None


def fingerprint(spec: ModelSpec, path: Path) -> str:
    """A hash of the back end and of every file that shapes the output, wherever they are kept."""
    extras = [path / name for name in _DEFINING_FILES if (path / name).exists()]
    return digest(spec.backend, [_sha256(file) for file in [*weight_files(path), *extras]])


def _sha256(file: Path) -> str:
    # The Hugging Face cache names each large file by its SHA-256, which saves reading it.
    target = file.resolve()
    if target.parent.name == "blobs" and re.fullmatch("[0-9a-f]{64}", target.name):
        return target.name
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
