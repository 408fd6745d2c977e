import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest

from tellwhy.faithfulness.statistics.nuts import sample_posterior
from tellwhy.faithfulness.statistics.slopes import fit_slopes
from tellwhy.faithfulness.statistics.standardising import z_scores
from tellwhy.intervals import summarise_symmetric


def as_in_the_paper(data):
    mean = numpyro.sample("mean", dist.Normal(0, 1))
    noise = numpyro.sample("noise", dist.Exponential(1))
    slopes = numpyro.sample("slopes", dist.Normal(mean, 1).expand([len(data["ce"])]))
    numpyro.sample("ee", dist.Normal(slopes[:, None] * data["ce"], noise), obs=data["ee"])


def test_the_integral_gives_what_nuts_gives_on_the_whole_model():
    random = np.random.default_rng(1)
    ce = np.array([z_scores(row) for row in random.normal(size=(5, 3))])
    ee = np.array([z_scores(row) for row in 0.6 * ce + random.normal(size=ce.shape)])
    kept, _ = sample_posterior(
        as_in_the_paper, lambda z, _: dict(z), {"ce": ce, "ee": ee}, draws=8000
    )
    fit = fit_slopes(list(np.stack([ce, ee], axis=-1)))
    for ours, draws in ((fit.overall, kept["mean"]), (fit.groups[2], kept["slopes"][..., 2])):
        assert vars(ours) == pytest.approx(vars(summarise_symmetric(draws)), abs=0.03)
