"""Finding a model's files on this machine."""

import json
import os
from pathlib import Path

from tellwhy.errors import TellwhyError
from tellwhy.models.spec import SPLIT_GGUF, ModelSpec, gguf_models

TOKENIZER_FILES = ("tokenizer.json", "tokenizer.model", "spiece.model", "vocab.json", "vocab.txt")
AN_ADAPTER = "is an adapter, not a whole model. Merge it into its base model, and save that."


def gguf_parts(name: str) -> list[str]:
    """A large GGUF is split into numbered files, and is named by the first."""
    match = SPLIT_GGUF.fullmatch(name)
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
    if not os.path.exists(path):  # noqa: PTH110 (Path's own raises for a long name)
        return (
            f"There is no model at {path}. Check the path, or write a model on Hugging Face "
            "as owner/repo, owner/repo:Q4_K_M or owner/repo:file.gguf."
        )
    if path.is_dir() == (spec.backend == "llama.cpp"):
        return f"{path} is not a model. Give a .gguf file, or the folder that holds config.json."
    ggufs = gguf_models(file.name for file in path.glob("*"))
    if ggufs and not any(path.glob("*.safetensors*")):
        return f"{path} holds GGUF files. Give the path of one: {', '.join(ggufs)}."
    if path.is_dir() and not (path / "config.json").exists():
        if (path / "adapter_config.json").exists():
            return f"{path} {AN_ADAPTER}"
        return f"{path} has no config.json. Give a model's folder, or a .gguf file."
    for file in weight_files(path):
        if not file.exists():
            return (
                f"{file} is missing. Download the model again. Weights in a pickle format "
                "(.bin, .pt) are never loaded: convert them to safetensors."
            )
    if path.is_dir() and not any((path / name).exists() for name in TOKENIZER_FILES):
        return f"{path} has no tokenizer files. Save the tokenizer beside the weights."
    return None
