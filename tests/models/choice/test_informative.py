"""Test the selection of informative choice sets."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from recommender_core.files.model_file import Provenance
from recommender_core.models.choice.fold_in import fold_in
from recommender_core.models.choice.informative import informative_sets
from recommender_core.models.choice.model import ChoiceModel, Factors

ITEMS = [f"i{number}" for number in range(30)]
TARGETS = ITEMS[20:]


def random_model(seed):
    rng = np.random.default_rng(seed)
    factors = Factors(rng.normal(size=(30, 3)), rng.normal(size=30), np.zeros(30), 1.5)
    about = Provenance(simulated=True, source="", users=0, observations=0)
    return ChoiceModel(tuple(ITEMS), about, factors, factors, (), np.zeros((0, 3)), 0.0)


def variance_left(model, embedding, sets):
    precision = 1.5 * np.eye(3)
    for items in sets:
        rows = model.rows(items)
        vectors = model.base.vectors[rows]
        shares = softmax(vectors @ embedding + model.base.intercepts[rows])
        precision += vectors.T @ (np.diag(shares) - np.outer(shares, shares)) @ vectors
    return np.trace(np.cov(model.base.vectors[model.rows(TARGETS)].T) @ np.linalg.inv(precision))


@pytest.mark.parametrize("seed", range(5))
def test_the_set_is_the_one_that_leaves_the_least_variance(seed):
    model, shown, rng = random_model(seed), [ITEMS[:3]], np.random.default_rng(0)
    embedding = fold_in(model.base, model.rows(shown[0])[None], model.rows(["i1"]))
    best = min(
        combinations(ITEMS[3:8], 3), key=lambda s: variance_left(model, embedding, [*shown, s])
    )
    (found,) = informative_sets(model, shown, ["i1"], ITEMS[:8], TARGETS, 1, 3, rng)
    assert set(found) == set(best)


@given(options=st.integers(2, 5), spare=st.integers(0, 12), batch=st.integers(1, 4))
def test_no_item_comes_again_before_all_were_shown(options, spare, batch):
    model, pool, shown = random_model(0), ITEMS[: options + spare], []
    for step in range(4):
        asked = model, shown, [items[0] for items in shown], pool, TARGETS, batch, options
        sets = informative_sets(*asked, np.random.default_rng(step))
        assert sets == informative_sets(*asked, np.random.default_rng(step))
        assert [len(set(items) & set(pool)) for items in sets] == [options] * batch
        shown += sets
        counts = Counter(item for items in shown for item in items)
        assert np.ptp([counts[item] for item in pool]) <= 1
