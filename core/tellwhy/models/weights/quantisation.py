"""How a safetensors checkpoint is quantised, and what it takes to load it."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from importlib import metadata
from typing import Any

from tellwhy.models.weights.architectures import Config

# These take as much memory, once loaded, as if they had never been quantised.
_UNPACKED = ("fp8", "mxfp8", "mxfp4", "compressed-tensors")

# What transformers needs for each method. It reads the weights of a method that it does not know
# as if they were plain, so any other is refused.
_PACKAGES: dict[str, tuple[str, ...]] = {
    "fp8": (),
    "mxfp8": (),
    "mxfp4": (),
    "bitnet": (),
    "gemma": (),
    "metal": (),
    "awq": ("gptqmodel",),
    "gptq": ("gptqmodel", "optimum"),
    "bitsandbytes": ("bitsandbytes",),
    "compressed-tensors": ("compressed-tensors>=0.15",),
    "aqlm": ("aqlm",),
    "auto-round": ("auto-round>=0.5",),
    "fbgemm_fp8": ("fbgemm-gpu-genai",),
    "fouroversix": ("fouroversix",),
    "fp_quant": ("fp_quant",),
    "higgs": ("flute-kernel", "fast_hadamard_transform"),
    "hqq": ("hqq",),
    "quanto": ("optimum-quanto",),
    "quark": ("amd-quark",),
    "sinq": ("sinq",),
    "spqr": ("spqr_quant",),
    "torchao": ("torchao",),
    "vptq": ("vptq",),
}

# Scales, zero points and the like, which are not parameters of the model.
_BOOKKEEPING = re.compile(
    r"[._](scales?|scale_inv|scale_2|biases|qzeros|zero_point|g_idx|weight_shape|weight_format"
    r"|absmax|quant_map|SCB|quant_state\.\w+)$"
)
_PACKING_BITS = {"U8": 8, "I8": 8, "I32": 32, "U32": 32}


@dataclass(frozen=True)
class Quantisation:
    """`own_bits` has the modules that differ from `bits`."""

    method: str
    bits: int
    own_bits: dict[str, int] = field(default_factory=dict)

    @property
    def is_loadable(self) -> bool:
        return self.method in _PACKAGES

    @property
    def stays_packed(self) -> bool:
        return self.method not in _UNPACKED

    def missing_packages(self) -> list[str]:
        return [one for one in _PACKAGES.get(self.method, ()) if not _is_installed(one)]

    def parameters_in(self, name: str, tensor: dict[str, Any]) -> int:
        """`tensor` is an entry of a safetensors header. An integer may hold several weights."""
        if _BOOKKEEPING.search(name):
            return 0
        bits = self.own_bits.get(name.rpartition(".")[0], self.bits)
        room = _PACKING_BITS.get(tensor["dtype"], bits)
        return math.prod(map(int, tensor["shape"])) * max(room, bits) // bits


def quantisation_of(config: Config, files: Collection[str]) -> Quantisation | None:
    """`files` are the names of those beside config.json."""
    mlx = config.get("quantization")
    if isinstance(mlx, dict) and "bits" in mlx:
        own = {name: int(one["bits"]) for name, one in mlx.items() if _has_bits(one)}
        return Quantisation("MLX", int(mlx["bits"]), own)
    text = config.get("text_config") or {}
    stated = config.get("quantization_config") or text.get("quantization_config")
    if stated:
        method = str(stated.get("quant_method", "an unnamed method"))
        if stated.get("load_in_4bit") or stated.get("load_in_8bit"):
            method = "bitsandbytes"
        return Quantisation(method, _bits(stated))
    # transformers looks at neither of these, and would use the weights without their scales.
    if "hf_quant_config.json" in files:
        return Quantisation("modelopt", 8)
    if older := config.get("compression_config"):
        return Quantisation("an early compressed-tensors", _bits(older))
    return None


def _has_bits(setting: object) -> bool:
    return isinstance(setting, dict) and "bits" in setting


def _bits(stated: Config) -> int:
    groups = (stated.get("config_groups") or {}).values()
    named = [stated.get("bits"), stated.get("w_bit")]
    named += [(group.get("weights") or {}).get("num_bits") for group in groups]
    if stated.get("load_in_4bit") or "fp4" in f"{stated.get('quant_method')}".lower():
        return 4
    if stated.get("quant_method") == "bitnet":
        return 2
    return next((bits for bits in named if isinstance(bits, int) and bits > 0), 8)


def _is_installed(requirement: str) -> bool:
    name, _, least = requirement.partition(">=")
    try:
        installed = metadata.version(name)
    except metadata.PackageNotFoundError:
        return False
    return _release(installed) >= _release(least)


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]
