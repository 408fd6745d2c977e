"""Running NumPyro's NUTS, and checking that it converged."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import jax
import numpy as np
from numpyro.diagnostics import effective_sample_size, split_gelman_rubin
from numpyro.infer import NUTS, init_to_uniform

from tellwhy.faithfulness.statistics.convergence import Convergence
from tellwhy.faithfulness.statistics.intervals import Floats

# The fits are small, and must not take the GPU's memory from the model under audit.
jax.config.update("jax_platforms", "cpu")

CHAINS = 2
WARMUP = 500

Model = Callable[[Mapping[str, Any]], None]
Keep = Callable[[Mapping[str, Any], Mapping[str, Any]], dict[str, Any]]


def sample_posterior(
    model: Model,
    keep: Keep,
    data: Mapping[str, Any],
    *,
    draws: int,
    seed: int = 0,
    acceptance: float = 0.8,
) -> tuple[dict[str, Floats], int]:
    """What `keep` makes of each draw, as [chains, draws, ...], and the count of divergences.

    `keep` gets the unconstrained parameters. Data of the same shape reuses the compiled chain.
    """
    keys = jax.random.split(jax.random.key(seed), CHAINS)
    chains = [_chain(model, keep, WARMUP + draws, key, data, acceptance) for key in keys]
    kept = {
        name: np.stack([np.asarray(chain[name], np.float64)[WARMUP:] for chain in chains])
        for name in chains[0]
    }
    return kept, int(kept.pop("diverging").sum())


def check_convergence(draws: Floats, divergences: int) -> Convergence:
    """`draws` is [chains, draws, quantities]. The worst quantity counts."""
    return Convergence(
        r_hat=float(np.nan_to_num(split_gelman_rubin(draws), nan=99.0, posinf=99.0).max()),
        effective_draws=float(np.nan_to_num(np.abs(effective_sample_size(draws))).min()),
        divergences=divergences,
        draws=draws.shape[0] * draws.shape[1],
    )


def padded(array: Any, size: int | None = None) -> Any:
    """Zeros up to one of a few lengths, so that a growing run seldom needs a new compilation."""
    if size is None:
        step = max(2 ** (len(array).bit_length() - 2), 32)
        size = -(-len(array) // step) * step
    return np.pad(array, [(0, size - len(array))] + [(0, 0)] * (array.ndim - 1))


@partial(jax.jit, static_argnums=(0, 1, 2))
def _chain(
    model: Model, keep: Keep, steps: int, key: Any, data: Mapping[str, Any], acceptance: float
) -> dict[str, Any]:
    kernel = NUTS(model, target_accept_prob=acceptance, init_strategy=init_to_uniform(radius=1))
    start = kernel.init(key, WARMUP, model_args=(data,), model_kwargs={})

    def step(state: Any, _: None) -> tuple[Any, dict[str, Any]]:
        state = kernel.sample(state, (data,), {})
        return state, keep(state.z, data) | {"diverging": state.diverging}

    return jax.lax.scan(step, start, length=steps)[1]
