"""What a model's headers say about it, read without loading it or importing a back end."""

import json
import math
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tellwhy.errors import TellwhyError
from tellwhy.models.spec import Backend
from tellwhy.models.weights.files import weight_files
from tellwhy.models.weights.gguf import read_gguf
from tellwhy.settings.judges import ENTAILMENT

_MOST_JSON_BYTES = 100_000_000  # safetensors' own limit
# These also read images, and transformers loads them as causal language models.
_MULTIMODAL = ("gemma3", "gemma4", "llama4", "mllama", "qwen3_5")

_LENGTH = struct.Struct("<Q")

_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)


@dataclass(frozen=True)
class Header:
    """`size` is the bytes of weights on disk, and `state` the numbers that attention keeps for
    each token, or 0 if the model does not say."""

    backend: Backend
    size: int
    parameters: int
    state: int = 0


def read_header(path: Path) -> Header | None:
    """None for what Tellwhy has no use for, such as an embedding model or a vision projector."""
    try:
        return _folder_header(path) if path.is_dir() else _gguf_header(path)
    except FileNotFoundError as error:
        raise TellwhyError(f"{error.filename} is missing. Download the model again.") from None
    except OSError as error:
        raise TellwhyError(f"{path} cannot be read: {error.strerror}.") from None
    except (*_DAMAGE, struct.error):
        raise TellwhyError(f"{path} is damaged or incomplete. Download it again.") from None


def judge_prefix(folder: Path) -> str:
    """What the name of the model in this folder must start with, for it to be a judge."""
    try:
        return ENTAILMENT.prefix if _backend_for(_config(folder)) == "entailment" else ""
    except (OSError, *_DAMAGE):
        return ""


def _config(folder: Path) -> dict[str, Any]:
    with (folder / "config.json").open("rb") as stream:
        try:
            return dict(json.loads(stream.read(_MOST_JSON_BYTES)))
        except _DAMAGE:
            if any(folder.glob("*.safetensors")):
                raise
            return {}  # other programs have a config.json too


def _folder_header(folder: Path) -> Header | None:
    config = _config(folder)
    backend = _backend_for(config)
    if backend is None:
        return None
    files = weight_files(folder)
    if not files[0].exists() and any(folder.glob("pytorch_model*.bin")):
        raise TellwhyError(f"{folder} has its weights as a pickle: convert them to safetensors.")
    parameters = sum(map(_safetensors_parameters, files))
    size = sum(file.stat().st_size for file in files)
    return Header(backend, size, parameters, _folder_state(config.get("text_config") or config))


def _backend_for(config: dict[str, Any]) -> Backend | None:
    architecture = str((config.get("architectures") or [""])[0])
    if architecture.endswith("ForSequenceClassification"):
        labels = {str(name).lower() for name in (config.get("id2label") or {}).values()}
        return "entailment" if "entailment" in labels else None
    endings: tuple[str, ...] = ("ForCausalLM", "LMHeadModel")
    if str(config.get("model_type")).startswith(_MULTIMODAL):
        endings += ("ForConditionalGeneration",)
    return "transformers" if architecture.endswith(endings) else None


def _folder_state(config: dict[str, Any]) -> int:
    def number(*keys: str) -> int:
        return next((config[key] for key in keys if isinstance(config.get(key), int)), 0)

    heads = number("num_attention_heads", "n_head")
    width = number("head_dim") or number("hidden_size", "n_embd") // max(heads, 1)
    kept = number("num_key_value_heads") or heads
    return 2 * number("num_hidden_layers", "n_layer") * kept * width


def _safetensors_parameters(file: Path) -> int:
    size = file.stat().st_size
    if size < _LENGTH.size:  # before opening it, since opening a pipe would wait for ever
        raise ValueError("no header")
    with file.open("rb") as stream:
        (length,) = _LENGTH.unpack(stream.read(_LENGTH.size))
        tensors = json.loads(stream.read(min(length, _MOST_JSON_BYTES)))
    tensors.pop("__metadata__", None)
    if size < _LENGTH.size + length + max(one["data_offsets"][1] for one in tensors.values()):
        raise ValueError("cut short")
    return sum(math.prod(map(int, one["shape"])) for one in tensors.values())


def _gguf_header(path: Path) -> Header | None:
    files = weight_files(path)
    facts, parameters = read_gguf(files[0])
    family = facts.get("general.architecture")
    generates = (
        "tokenizer.ggml.tokens" in facts
        and facts.get("general.type", "model") == "model"
        and facts.get(f"{family}.attention.causal", True)
        and not facts.get(f"{family}.pooling_type")
        and family not in ("t5", "t5encoder")
    )
    if not generates:
        return None
    parameters += sum(read_gguf(file)[1] for file in files[1:])
    if not parameters:  # a vocabulary alone, of which llama.cpp's source has many
        return None

    def number(key: str) -> int:
        value = facts.get(f"{family}.{key}", 0)
        return int(max(value, default=0) if isinstance(value, tuple) else value)  # one a layer

    heads = number("attention.head_count")
    width = number("attention.key_length") or number("embedding_length") // max(heads, 1)
    state = 2 * number("block_count") * (number("attention.head_count_kv") or heads) * width
    return Header("llama.cpp", sum(file.stat().st_size for file in files), parameters, state)
