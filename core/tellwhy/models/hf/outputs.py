"""What both layouts of transformers' state do with a pass's output, and with its failure."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch

from tellwhy.models.local.backend import Memory, OutOfMemory, Row


def output_rows(memory: Memory, states: torch.Tensor | None, logits: torch.Tensor) -> Sequence[Row]:
    if states is None:
        return logits.unbind()
    memory.state_width = states.shape[1]
    return torch.cat([states.to(logits.device).float(), logits.float()], dim=1).unbind()


@contextmanager
def memory_errors() -> Iterator[None]:
    try:
        yield
    except MemoryError as error:
        raise OutOfMemory from error
    except RuntimeError as error:  # only CUDA has a class for it
        if any(sign in str(error) for sign in ("out of memory", "allocate memory", "ALLOC_FAILED")):
            raise OutOfMemory from error
        raise
