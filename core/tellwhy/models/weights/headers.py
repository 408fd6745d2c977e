"""What a model's headers say about it, read without loading it or importing a back end."""

import json
import math
import struct
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tellwhy.errors import TellwhyError
from tellwhy.models.spec import Backend
from tellwhy.models.weights.architectures import Config, backend_for
from tellwhy.models.weights.files import weight_files
from tellwhy.models.weights.gguf import read_gguf
from tellwhy.models.weights.obstacles import Obstacle, obstacle_to
from tellwhy.models.weights.quantisation import quantisation_of
from tellwhy.settings.judges import ENTAILMENT

_MOST_JSON_BYTES = 100_000_000  # safetensors' own limit
_PLAIN_TYPES = ("F16", "BF16", "F32")
_WITHOUT_ATTENTION = ("linear_attention", "mamba", "conv")  # their state does not grow

_LENGTH = struct.Struct("<Q")

_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)


@dataclass(frozen=True)
class Header:
    """`size` is the bytes of weights on disk, and `state` the numbers that attention keeps for
    each token, or 0 if the model does not say. Of the parameters, `packed_parameters` stay
    quantised in memory, where they take `packed_size` bytes."""

    backend: Backend
    size: int
    parameters: int
    state: int = 0
    packed_parameters: int = 0
    packed_size: int = 0
    obstacle: Obstacle | None = None


def read_header(path: Path) -> Header | None:
    """None for what Tellwhy has no use for, such as an embedding model or a vision projector."""
    with _explained(path):
        return _folder_header(path) if path.is_dir() else _gguf_header(path)


def require_loadable(name: str, config: Path, files: Collection[str], backend: Backend) -> None:
    """`files` are the names of the model's files, which need not have been downloaded."""
    with _explained(name):
        obstacle = obstacle_to(dict(json.loads(config.read_bytes())), files, backend)
    if obstacle:
        raise TellwhyError(f"{name} {obstacle.reason}")


@contextmanager
def _explained(model: Path | str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise TellwhyError(f"{error.filename} is missing. Download the model again.") from None
    except OSError as error:
        raise TellwhyError(f"{model} cannot be read: {error.strerror}.") from None
    except (*_DAMAGE, struct.error):
        raise TellwhyError(f"{model} is damaged or incomplete. Download it again.") from None


def judge_prefix(folder: Path) -> str:
    """What the name of the model in this folder must start with, for it to be a judge."""
    try:
        return ENTAILMENT.prefix if backend_for(_config(folder)) == "entailment" else ""
    except (OSError, *_DAMAGE):
        return ""


def _config(folder: Path) -> Config:
    with (folder / "config.json").open("rb") as stream:
        try:
            return dict(json.loads(stream.read(_MOST_JSON_BYTES)))
        except _DAMAGE:
            if any(folder.glob("*.safetensors")):
                raise
            return {}  # other programs have a config.json too


def _folder_header(folder: Path) -> Header | None:
    config = _config(folder)
    backend = backend_for(config)
    if backend is None:
        return None
    files = weight_files(folder)
    if not files[0].exists() and any(folder.glob("pytorch_model*.bin")):
        raise TellwhyError(f"{folder} has its weights as a pickle: convert them to safetensors.")
    tensors = {name: one for file in files for name, one in _safetensors_header(file).items()}
    names = [file.name for file in folder.iterdir()]
    quantisation = quantisation_of(config, names)
    parameters = packed_parameters = packed_size = 0
    for name, tensor in tensors.items():
        if quantisation is None:
            parameters += math.prod(map(int, tensor["shape"]))
            continue
        own = quantisation.parameters_in(name, tensor)
        parameters += own
        if quantisation.stays_packed and not (own and tensor["dtype"] in _PLAIN_TYPES):
            start, end = tensor["data_offsets"]
            packed_parameters += own
            packed_size += end - start
    return Header(
        backend,
        size=sum(file.stat().st_size for file in files),
        parameters=parameters,
        state=_folder_state(config.get("text_config") or config),
        packed_parameters=packed_parameters,
        packed_size=packed_size,
        obstacle=obstacle_to(config, names, backend),
    )


def _folder_state(config: Config) -> int:
    """Layers may differ in their heads, as Gemma 4's do."""
    kinds = config.get("layer_types") or []
    differences = {int(at): own for at, own in (config.get("per_layer_config") or {}).items()}
    if "per_layer_config" not in config:  # Gemma 4 as it was first saved
        wide = {"head_dim": config.get("global_head_dim")}
        if config.get("attention_k_eq_v"):
            wide["num_key_value_heads"] = config.get("num_global_key_value_heads")
        wide = {key: value for key, value in wide.items() if value}
        differences = {at: wide for at, kind in enumerate(kinds) if kind == "full_attention"}
    layers = _number(config, 0, "num_hidden_layers", "n_layer")
    state = 0
    for at in range(min(layers - _number(config, 0, "num_kv_shared_layers"), 10_000)):
        if at < len(kinds) and kinds[at] in _WITHOUT_ATTENTION:
            continue
        own = config | differences.get(at, {})
        heads = _number(own, at, "num_attention_heads", "n_head")
        width = _number(own, at, "head_dim")
        width = width or _number(own, at, "hidden_size", "n_embd") // max(heads, 1)
        state += 2 * (_number(own, at, "num_key_value_heads") or heads) * width
    return state


def _number(config: Config, layer: int, *keys: str) -> int:
    """That of the first key that has one. A list has one for each layer."""
    for value in map(config.get, keys):
        own = value[layer] if isinstance(value, list) and layer < len(value) else value
        if isinstance(own, int):
            return own
    return 0


def _safetensors_header(file: Path) -> dict[str, Any]:
    size = file.stat().st_size
    if size < _LENGTH.size:  # before opening it, since opening a pipe would wait for ever
        raise ValueError("no header")
    with file.open("rb") as stream:
        (length,) = _LENGTH.unpack(stream.read(_LENGTH.size))
        tensors = json.loads(stream.read(min(length, _MOST_JSON_BYTES)))
    tensors.pop("__metadata__", None)
    if size < _LENGTH.size + length + max(one["data_offsets"][1] for one in tensors.values()):
        raise ValueError("cut short")
    return dict(tensors)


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
