"""CE from answer counts: the paper's hierarchical multinomial logit.

    intercept ~ N(0, 1),  effect ~ N(0, scale[category]),  scale ~ InverseGamma(0.001, 0.001)

The bound on the scale is the only change to the paper's model.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist

from tellwhy.faithfulness.statistics.convergence import Convergence
from tellwhy.faithfulness.statistics.nuts import check_convergence, padded, sample_posterior
from tellwhy.faithfulness.statistics.tables import g_statistic
from tellwhy.intervals import Floats

DRAWS = 800
_CATEGORY_SLOTS = 8
# Where every edit of a category flips every answer, nothing else would bound its scale. Shares
# are 0 or 1 long before this, so the bound moves no CE.
_LARGEST_SCALE = 30.0
_STRONG_EVIDENCE = 6.0  # G per degree of freedom, which is near 1 where nothing moves


@dataclass(frozen=True)
class CountPair:
    original: tuple[float, ...]
    edited: tuple[float, ...]
    reference: int
    category: int


@dataclass(frozen=True)
class CausalEffects:
    """`divergence` is [draws, pairs]: KL(counterfactual ‖ original)."""

    divergence: Floats
    convergence: Convergence


def fit_causal_effects(pairs: Sequence[CountPair], seed: int = 0) -> CausalEffects:
    """Fit, and if the chains are bad, fit again with shorter steps and then in the other form."""
    data = _arrays(pairs)
    attempts = [(data["centred"], 0.8), (data["centred"], 0.95), (1 - data["centred"], 0.95)]
    fits: list[tuple[Convergence, Floats]] = []
    for centred, acceptance in attempts:
        kept, divergences = sample_posterior(
            _model,
            _keep,
            data | {"centred": centred},
            draws=DRAWS,
            seed=seed + len(fits),
            acceptance=acceptance,
        )
        divergence = kept["divergence"][..., : len(pairs)]
        scales = kept["log_scale"][..., : max(pair.category for pair in pairs) + 1]
        convergence = check_convergence(divergence, divergences, scales)
        fits.append((convergence, divergence.reshape(-1, len(pairs))))
        if convergence.converged:
            break
    convergence, divergence = min(fits, key=lambda fit: fit[0].badness)
    return CausalEffects(np.maximum(divergence, 0), convergence.after(len(fits) - 1))


def _arrays(pairs: Sequence[CountPair]) -> dict[str, Any]:
    """The reference choice comes first, and absent choices are masked.

    Pairs are the last axis, which XLA vectorises.
    """
    width = max(len(pair.original) for pair in pairs)
    counts = np.zeros((len(pairs), 2, width), np.float32)
    offered = np.zeros((len(pairs), width), bool)
    for row, pair in enumerate(pairs):
        order = sorted(range(len(pair.original)), key=lambda choice: choice != pair.reference)
        both = np.array([pair.original, pair.edited])[:, order]
        counts[row, :, : len(order)] = both + (both.sum(axis=0) == 0)
        offered[row, : len(order)] = True
    category = np.array([pair.category for pair in pairs])
    # Sampling effects directly mixes well where the data pins them down. Where it does not, their
    # scale shrinks into a funnel, and sampling them in units of that scale mixes better.
    evidence = np.bincount(category, g_statistic(counts.astype(np.float64)), _CATEGORY_SLOTS)
    freedom = np.bincount(category, [len(pair.original) - 1 for pair in pairs], _CATEGORY_SLOTS)
    return {
        "counts": padded(counts).T,
        "offered": padded(offered).T,
        "category": padded(category),
        "in_use": freedom > 0,
        "centred": (evidence > _STRONG_EVIDENCE * freedom).astype(np.float32),
    }


def _model(data: Mapping[str, Any]) -> None:
    free, anywhere = data["offered"][1:], dist.constraints.real
    log_scale = numpyro.sample(
        "log_scale", dist.ImproperUniform(anywhere, (), data["in_use"].shape)
    )
    scale = jnp.exp(log_scale)
    prior = (
        dist.InverseGamma(0.001, 0.001).log_prob(scale) + log_scale - (scale / _LARGEST_SCALE) ** 4
    )
    numpyro.factor("scale_prior", jnp.where(data["in_use"], prior, -0.5 * log_scale**2).sum())
    spread = jnp.exp(log_scale * data["centred"])[data["category"]]
    parameters = {
        "log_scale": log_scale,
        "intercept": numpyro.sample("intercept", dist.Normal(0, 1).expand(free.shape)),
        "effect": numpyro.sample("effect", dist.Normal(0, jnp.where(free, spread, 1))),
    }
    numpyro.factor("answers", (data["counts"] * _log_shares(parameters, data)).sum())


def _log_shares(parameters: Mapping[str, Any], data: Mapping[str, Any]) -> Any:
    """[choices, 2, pairs], and 0 for a choice that the question lacks."""
    unit = jnp.exp(parameters["log_scale"] * (1 - data["centred"]))[data["category"]]
    intercept = parameters["intercept"]
    logits = jnp.stack([intercept, intercept + parameters["effect"] * unit], axis=1)
    offered = data["offered"][:, None]
    logits = jnp.where(offered, jnp.pad(logits, [(1, 0), (0, 0), (0, 0)]), -1e9)
    return jnp.where(offered, jax.nn.log_softmax(logits, axis=0), 0)


def _keep(parameters: Mapping[str, Any], data: Mapping[str, Any]) -> dict[str, Any]:
    logs = _log_shares(parameters, data)
    divergence = (jnp.exp(logs[:, 1]) * (logs[:, 1] - logs[:, 0])).sum(axis=0)
    return {"divergence": divergence, "log_scale": parameters["log_scale"]}
