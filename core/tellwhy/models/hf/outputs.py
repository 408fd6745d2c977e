"""What both layouts of transformers' state do with a pass's output, and with its failure."""

from collections.abc import Sequence
from contextlib import ContextDecorator

import torch

from tellwhy.models.local.backend import Memory, OutOfMemory, Row

_SIGNS = ("out of memory", "allocate memory", "ALLOC_FAILED")


def output_rows(memory: Memory, states: torch.Tensor | None, logits: torch.Tensor) -> Sequence[Row]:
    if states is None:
        return logits.unbind()
    memory.state_width = states.shape[1]
    return torch.cat([states.to(logits.device).float(), logits.float()], dim=1).unbind()


class memory_errors(ContextDecorator):
    """Not a generator: from Python 3.12 on, its error would keep the failed batch in a cycle."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        # Only CUDA has a class for it.
        said = isinstance(error, RuntimeError) and any(sign in str(error) for sign in _SIGNS)
        if said or isinstance(error, MemoryError):
            raise OutOfMemory from error
