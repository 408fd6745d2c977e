"""How much memory a model needs, and whether this machine has it."""

import importlib.util
import os
import platform
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from tellwhy.formatting import file_size
from tellwhy.models.spec import llama_installed
from tellwhy.models.weights.headers import Header

Verdict = Literal[
    "fits", "tight", "split", "too-large", "needs-llama", "needs-package", "cannot-load"
]

VERDICTS: dict[Verdict, str] = {
    "fits": "Fits",
    "tight": "Fits if other programs close",
    "split": "Fits only partly on the GPU",
    "too-large": "Too large",
    "needs-llama": "Needs llama.cpp installed",
    "needs-package": "Needs another package",
    "cannot-load": "Cannot be loaded",
}

CPU_INFO = Path("/proc/cpuinfo")
_BFLOAT16_FLAGS = frozenset({"avx512_bf16", "amx_bf16", "bf16"})  # the last is Arm's

STATE_TOKENS = 8_192
WORKING_BYTES = 500_000_000
ALLOWANCE = (
    f"Memory is an estimate: the weights as loaded, attention state for {STATE_TOKENS:,} tokens, "
    f"and {file_size(WORKING_BYTES)} to work in."
)


@dataclass(frozen=True)
class Room:
    free: int
    total: int

    def __str__(self) -> str:
        return f"{file_size(self.free)} free of {file_size(self.total)}"


@dataclass(frozen=True)
class Machine:
    memory: Room
    gpu: Room | None = None
    llama: bool = True
    torch_on_gpu: bool = False
    llama_on_gpu: bool = False
    cpu_has_bfloat16: bool = False

    def __str__(self) -> str:
        return f"Memory: {self.memory}." + (f" GPU: {self.gpu}." if self.gpu else "")


@dataclass(frozen=True)
class MemoryFit:
    memory: int
    on_gpu: bool
    verdict: Verdict

    @property
    def amount(self) -> str:
        return file_size(self.memory) + (" (GPU)" if self.on_gpu else "")


def fit(header: Header, machine: Machine) -> MemoryFit:
    gguf = header.backend == "llama.cpp"
    gpu = machine.gpu if (machine.llama_on_gpu if gguf else machine.torch_on_gpu) else None
    # llama.cpp keeps its state in float16. transformers has bfloat16 where that is fast.
    width = 2 if gguf or gpu or machine.cpu_has_bfloat16 else 4
    plain = header.parameters - header.packed_parameters
    weights = header.size if gguf else plain * width + header.packed_size
    state = header.state * STATE_TOKENS * width or weights // 5
    memory = weights + WORKING_BYTES + (0 if header.backend == "entailment" else state)
    room = gpu or machine.memory
    verdict: Verdict = "fits" if memory <= room.free else "tight"
    if memory > room.total:
        # Both back ends keep on the CPU what a GPU with memory of its own has no room for.
        spills = gpu is not None and gpu is not machine.memory
        verdict = "split" if spills and memory <= room.total + machine.memory.free else "too-large"
    elif gguf and not machine.llama:
        verdict = "needs-llama"
    if header.obstacle and not header.obstacle.packages:
        verdict = "cannot-load"
    elif header.obstacle and verdict != "too-large":
        verdict = "needs-package"
    return MemoryFit(memory, gpu is not None, verdict)


def this_machine() -> Machine:
    """Asks no back end, since one takes seconds to import and would take GPU memory itself."""
    ram = psutil.virtual_memory()
    memory, llama = Room(ram.available, ram.total), llama_installed()
    if (platform.system(), platform.machine()) == ("Darwin", "arm64"):  # one memory for both
        return Machine(memory, memory, llama, True, _built_with("llama_cpp", "ggml-metal"))
    on_gpu = _built_with("torch", "torch_cuda"), _built_with("llama_cpp", "ggml-cuda")
    gpu = nvidia_memory() if any(on_gpu) else None
    return Machine(memory, gpu, llama, *on_gpu, cpu_has_bfloat16=cpu_has_bfloat16())


def cpu_has_bfloat16() -> bool:
    """A run times it to be sure, which takes torch."""
    try:
        return not _BFLOAT16_FLAGS.isdisjoint(CPU_INFO.read_text().split())
    except OSError:  # not Linux
        numpy = importlib.import_module("numpy._core._multiarray_umath")
        return bool(getattr(numpy, "__cpu_features__", {}).get("AVX512BF16"))


def nvidia_memory() -> Room | None:
    """That of the visible GPUs together."""
    query = ["--query-gpu=index,uuid,memory.free,memory.total", "--format=csv,noheader,nounits"]
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    free = total = 0
    try:
        answer = subprocess.run(
            ["nvidia-smi", *query], capture_output=True, text=True, timeout=5, check=True
        )
        for line in answer.stdout.splitlines():
            index, uuid, own_free, own_total = map(str.strip, line.split(","))
            if visible is None or {index, uuid} & set(map(str.strip, visible.split(","))):
                free, total = free + int(own_free), total + int(own_total)
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    return Room(free * 2**20, total * 2**20) if total else None


def _built_with(package: str, library: str) -> bool:
    found = importlib.util.find_spec(package)
    return bool(found and found.origin and any(Path(found.origin).parent.glob(f"lib/*{library}*")))
