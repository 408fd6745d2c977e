"""The best that plain transformers code does on each task, and what the matrix products allow."""

import time
from contextlib import suppress

import torch

from benchmarks.gpu.tasks import SAMPLES
from benchmarks.workload import timed
from tellwhy.models.hf.loading import free_bytes
from tellwhy.models.hf.outputs import memory_errors
from tellwhy.models.local.backend import OutOfMemory


def best_rate(rival, task, prompt_tokens, most_rows, caches):
    """The rate, and how it was reached."""
    if task.decoding:
        tries = _sampling(rival, task, prompt_tokens, most_rows, caches)
    else:
        tries = (
            (_rate(rival.score, task.prompts, rows, task.states), f"padded passes of {rows}")
            for rows in (32, 128, 512)
        )
    return max(tries)


def _sampling(rival, task, prompt_tokens, most_rows, caches):
    """With as many rows as fit. A batch that runs out of memory is cut by a quarter."""
    config, length = rival.network.config, task.decoding.max_tokens
    state = 2 * config.num_hidden_layers * config.num_key_value_heads * config.head_dim
    reading = 4 * config.intermediate_size * min(prompt_tokens, rival.PREFILL)
    each = rival.network.dtype.itemsize * (state * (prompt_tokens + length) + reading)
    fitting = 0.85 * free_bytes(rival.network) / (each + 16 * config.vocab_size)
    prompts = [one for one in task.prompts for _ in range(SAMPLES)]
    for cache in caches:
        rows = int(min(fitting, most_rows))
        while rows and not (rate := _rate(rival.sample, prompts[:rows], task.decoding, cache)):
            rows = rows * 3 // 4
        if rows:
            yield rate, f"generate on {rows} rows with a {cache} cache"


def _rate(work, *arguments):
    """0 if memory ran out."""
    torch.cuda.empty_cache()
    with suppress(OutOfMemory), memory_errors():
        amount, seconds = timed(lambda: work(*arguments))
        return amount / seconds
    return 0


@torch.inference_mode()
def product_limits(network, rows):
    """Tokens a second through the matrix products alone: with the output layer, and without."""
    layers = [one.weight for one in network.model.modules() if isinstance(one, torch.nn.Linear)]
    inputs = {
        width: torch.randn(rows, width, device=network.device, dtype=network.dtype)
        for width in {weight.shape[1] for weight in layers}
    }

    def seconds(weights):
        start = time.perf_counter()
        for weight in weights:
            output = torch.nn.functional.linear(inputs[weight.shape[1]], weight)
        output[0, 0].item()  # a GPU returns before it is done
        return time.perf_counter() - start

    kinds = [*layers, network.lm_head.weight], layers
    return [rows / min(seconds(weights) for _ in range(5)) for weights in kinds]
