"""Running NumPyro's NUTS, and checking that it converged."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import jax
import numpy as np
from numpyro.diagnostics import effective_sample_size, split_gelman_rubin
from numpyro.distributions import biject_to
from numpyro.handlers import seed as seed_handler
from numpyro.handlers import substitute, trace
from numpyro.infer import NUTS, init_to_uniform
from numpyro.infer.util import potential_energy

from tellwhy.faithfulness.statistics.convergence import Convergence
from tellwhy.intervals import Floats

# The fits are small, and must not take the GPU's memory from the model under audit.
jax.config.update("jax_platforms", "cpu")

CHAINS = 2
WARMUP = 300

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


def check_convergence(draws: Floats, divergences: int, *nuisance: Floats) -> Convergence:
    """`draws` is [chains, draws, quantities]. The worst quantity counts.

    The chains must agree on `nuisance` parameters too, but need not pin them down.
    """
    r_hats = split_gelman_rubin(np.concatenate([draws, *nuisance], axis=-1))
    return Convergence(
        r_hat=float(np.nan_to_num(r_hats, nan=99.0, posinf=99.0).max()),
        effective_draws=float(np.nan_to_num(np.abs(effective_sample_size(draws))).min()),
        divergences=divergences,
        draws=draws.shape[0] * draws.shape[1],
    )


def padded(array: Any, size: int | None = None) -> Any:
    """Zeros up to one of a few lengths, so that a growing run seldom needs a new compilation."""
    if size is None:
        step = max(2 ** (len(array).bit_length() - 4), 32)
        size = -(-len(array) // step) * step
    return np.pad(array, [(0, size - len(array))] + [(0, 0)] * (array.ndim - 1))


@partial(jax.jit, static_argnums=(0, 1, 2))
def _chain(
    model: Model, keep: Keep, steps: int, key: Any, data: Mapping[str, Any], acceptance: float
) -> dict[str, Any]:
    # Given a potential and a start, NumPyro leaves out its search for one, which compiles slowly.
    sites = trace(
        substitute(seed_handler(model, key), substitute_fn=init_to_uniform(radius=1))
    ).get_trace(data)
    initial = {
        name: biject_to(site["fn"].support).inv(site["value"])
        for name, site in sites.items()
        if site["type"] == "sample" and not site["is_observed"]
    }
    kernel = NUTS(
        potential_fn=partial(potential_energy, model, (data,), {}), target_accept_prob=acceptance
    )
    start = kernel.init(key, WARMUP, initial)

    def step(state: Any, _: None) -> tuple[Any, dict[str, Any]]:
        state = kernel.sample(state, (), {})
        return state, keep(state.z, data) | {"diverging": state.diverging}

    return jax.lax.scan(step, start, length=steps)[1]
