"""Test that a new user's embedding is the optimum, and stays finite."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from recommender_core.files.training_data.choices import NO_OPTION
from recommender_core.models.choice.fold_in import fold_in
from recommender_core.models.choice.model import Factors


def random_factors(rng, dimensions=8, scale=1.0):
    vectors = rng.normal(0, scale, (30, dimensions))
    return Factors(vectors, rng.normal(size=30), rng.normal(size=30), 2.0)


@given(
    seed=st.integers(0, 1000),
    sets=st.integers(1, 15),
    sign=st.sampled_from([-1, 0, 1]),
    penalty=st.floats(0.1, 20),
)
def test_agrees_with_a_general_optimiser(seed, sets, sign, penalty):
    rng = np.random.default_rng(seed)
    factors = random_factors(rng)
    shown = [rng.choice(30, rng.integers(2, 5), replace=False) for _ in range(sets)]
    picks = [rng.integers(len(items)) for items in shown]
    options = np.array([[*items, *[NO_OPTION] * (4 - len(items))] for items in shown])
    chosen = options[np.arange(sets), picks]
    is_shown = np.array([np.isin(np.arange(30), items) for items in shown])

    def loss(embedding):
        utility = factors.vectors @ embedding + factors.intercepts + sign * factors.group_effects
        log_likelihood = (utility[chosen] - np.log(is_shown @ np.exp(utility))).sum()
        return penalty / 2 * embedding @ embedding - log_likelihood

    found = fold_in(factors, options, chosen, sign, penalty)
    assert found == pytest.approx(minimize(loss, np.zeros(8), tol=1e-8).x, abs=1e-4)


@pytest.mark.parametrize("penalty", [1e-3, 2.0])
@pytest.mark.parametrize("scale", [1, 100])
@pytest.mark.parametrize("same_set", [False, True])
def test_stays_finite_when_someone_always_picks_the_first_option(penalty, scale, same_set):
    rng = np.random.default_rng(0)
    factors = random_factors(rng, 32, scale)
    options = np.tile(np.arange(4), (200, 1)) if same_set else rng.permutation(28).reshape(7, 4)
    embedding = fold_in(factors, options, options[:, 0], penalty=penalty)
    assert np.linalg.norm(embedding) < 20
    assert (factors.scores(embedding)[options].argmax(axis=1) == 0).all()
