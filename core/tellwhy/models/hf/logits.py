"""Drawing and scoring on a GPU. Copying logits off it takes longer than computing them."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from tellwhy.models.hf.devices import send
from tellwhy.models.hf.outputs import memory_errors
from tellwhy.models.local.backend import Row, Tokens
from tellwhy.models.local.token_samplers import BLOCK, NotANumber
from tellwhy.progress import chunks

_ROWS = 256  # at a time, since a row in float32 can take a megabyte


@memory_errors()
def draw_on_device(rows: Sequence[Row], temperature: float, uniforms: Sequence[float]) -> list[int]:
    sent = send(np.array(uniforms, dtype=np.float64), rows[0].device).split(_ROWS)
    found = [
        _draw(torch.stack(list(some)), temperature, own)
        for some, own in zip(chunks(rows, _ROWS), sent, strict=True)
    ]
    drawn: list[int] = torch.cat(found).tolist()  # a step's only wait for the device
    if min(drawn) < 0:
        raise NotANumber
    return drawn


def _draw(logits: torch.Tensor, temperature: float, uniforms: torch.Tensor) -> torch.Tensor:
    """A block first and then a token in it, as on the CPU. -1 where a row is not a number."""
    top, tokens = logits.max(dim=1, keepdim=True)
    if temperature:
        size = logits.shape[1]
        padded = torch.nn.functional.pad(logits, (0, -size % BLOCK), value=-torch.inf)
        weights = (padded - top.float()).div_(temperature).exp_().unflatten(1, (-1, BLOCK))
        sums = weights.sum(dim=2).double()
        running = sums.cumsum(dim=1)
        targets = uniforms[:, None] * running[:, -1:]
        block = (running[:, :-1] <= targets).sum(dim=1, keepdim=True)
        inside = weights.gather(1, block[:, :, None].expand(-1, -1, BLOCK))[:, 0].double()
        targets = targets - (running - sums).gather(1, block)
        within = (inside.cumsum(dim=1)[:, :-1] <= targets).sum(dim=1, keepdim=True)
        tokens = (block * BLOCK + within).clamp(max=size - 1)
    return torch.where(top.isfinite(), tokens, -1).flatten()


@memory_errors()
def score_on_device(rows: Sequence[Row], tokens: Sequence[Tokens]) -> list[NDArray[np.float64]]:
    most = max(map(len, tokens))
    padded = np.array([[*own, *[0] * (most - len(own))] for own in tokens], dtype=np.int64)
    found = [
        torch.stack(list(some)).log_softmax(dim=1, dtype=torch.float32).gather(1, own)
        for some, own in zip(
            chunks(rows, _ROWS), send(padded, rows[0].device).split(_ROWS), strict=True
        )
    ]
    scores = torch.cat(found).cpu().numpy().astype(np.float64)
    if np.isnan(scores).any():
        raise NotANumber
    return [row[: len(own)] for row, own in zip(scores, tokens, strict=True)]
