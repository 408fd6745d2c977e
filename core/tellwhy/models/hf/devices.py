"""The device and the precision in which transformers runs fastest on this machine."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import torch
from numpy.typing import NDArray

from tellwhy.settings.audits import DType

_WIDTH = 1024
_ROWS = (32, 256)  # a step of sampling, and the reading of a prompt
_WORTH_IT = 1.5  # times as fast. Less would not pay for the precision that it costs.


def best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


@cache
def best_dtype(device: str) -> DType:
    """Never float16, which overflows in many models."""
    if device == "cuda":
        half = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        # A CPU without instructions for it is many times slower, whatever its flags suggest.
        half = device == "mps" or all(_speed_up(rows) >= _WORTH_IT for rows in _ROWS)
    return "bfloat16" if half else "float32"


def send(array: NDArray[Any], device: torch.device) -> torch.Tensor:
    """A plain copy to a GPU would first wait for all the work that it has been given."""
    tensor = torch.from_numpy(array).contiguous()
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


@contextmanager
def without_cudnn_attention() -> Iterator[None]:
    """It plans anew for each shape, which halved the speed of sampling on an H100."""
    was_on = torch.backends.cuda.cudnn_sdp_enabled()
    torch.backends.cuda.enable_cudnn_sdp(False)
    try:
        yield
    finally:
        torch.backends.cuda.enable_cudnn_sdp(was_on)


def speed_up_steps(model: torch.nn.Module) -> None:
    for module in model.modules():
        if (
            type(module) is torch.nn.Linear
            and module.weight.is_cpu
            and module.weight.dtype == torch.bfloat16
        ):
            module.__class__ = _WeightsFirst


class _WeightsFirst(torch.nn.Linear):
    """A CPU lays out the second factor of a bfloat16 product anew, so make that the smaller."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        rows = input.reshape(-1, self.in_features)
        if len(rows) > _ROWS[0] or self.bias is not None:
            return super().forward(input)
        return (self.weight @ rows.T).T.contiguous().view(*input.shape[:-1], self.out_features)


def _speed_up(rows: int) -> float:
    return _seconds(rows, torch.float32) / _seconds(rows, torch.bfloat16)


def _seconds(rows: int, dtype: torch.dtype) -> float:
    """The least of several, so that other work on the machine does not decide."""
    inputs, weights = torch.ones(rows, _WIDTH, dtype=dtype), torch.ones(_WIDTH, _WIDTH, dtype=dtype)
    times = []
    for _ in range(10):
        start = time.perf_counter()
        torch.nn.functional.linear(inputs, weights)
        times.append(time.perf_counter() - start)
    return min(times)
