"""Whether each back end works on this machine, and on which devices."""

import importlib.metadata
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from tellwhy.formatting import count, file_size
from tellwhy.models.spec import llama_installed
from tellwhy.progress import Progress

State = Literal["ok", "absent", "broken"]


@dataclass(frozen=True)
class Check:
    """What is `absent` is optional. What is `broken` is installed, and does not work."""

    name: str
    state: State
    detail: str


def check_part(name: str, _: Progress) -> Check:
    if name == "llama.cpp" and not llama_installed():
        return Check(name, "absent", 'GGUF files need it: pip install "llama-cpp-python>=0.3.38"')
    try:
        return Check(name, "ok", PARTS[name]())
    except Exception as error:  # whatever a damaged installation raises is the finding
        return Check(name, "broken", f"{type(error).__name__}: {error}")


def _transformers() -> str:
    import torch
    import transformers
    import transformers.modeling_utils  # the package itself imports almost nothing

    from tellwhy.models.hf.loading import best_device

    device = best_device()
    (torch.ones(2, 2, device=device) @ torch.ones(2, 2, device=device)).cpu()
    gpus = map(torch.cuda.get_device_properties, range(torch.cuda.device_count()))
    named = ", ".join(f"{gpu.name} ({file_size(gpu.total_memory)})" for gpu in gpus)
    place = named or ("MPS" if device == "mps" else "the CPU")
    return f"{transformers.__version__} with torch {torch.__version__}, on {place}"


def _llama() -> str:
    import llama_cpp

    from tellwhy.models.llamacpp.kv_cache import usable_cores

    place = "a GPU" if llama_cpp.llama_supports_gpu_offload() else "the CPU only"
    return f"{llama_cpp.__version__}, built for {place}, with {count(usable_cores(), 'thread')}"


def _servers() -> str:
    import openai

    return f"through openai {openai.__version__}"


def _statistics() -> str:
    from tellwhy.faithfulness.statistics import nuts  # noqa: F401

    return ", ".join(f"{name} {importlib.metadata.version(name)}" for name in ("jax", "numpyro"))


PARTS: dict[str, Callable[[], str]] = {
    "transformers": _transformers,
    "llama.cpp": _llama,
    "servers": _servers,
    "statistics": _statistics,
}
