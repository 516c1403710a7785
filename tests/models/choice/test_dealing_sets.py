from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from recommender_core.models.random_draws import deal_sets, generator_for


@given(st.integers(2, 6), st.integers(0, 50), st.integers(1, 60), st.integers(0, 2**31))
def test_sets_hold_distinct_items_and_expose_all_evenly(options, spare, sets, seed):
    pool = [f"i{number}" for number in range(options + spare)]
    dealt = deal_sets(pool, sets, options, np.random.default_rng(seed))
    assert [len(set(shown)) for shown in dealt] == [options] * sets
    exposure = Counter(dict.fromkeys(pool, 0))
    exposure.update(item for shown in dealt for item in shown)
    assert max(exposure.values()) - min(exposure.values()) <= 1


def test_each_seed_and_purpose_has_its_own_repeatable_stream():
    draws = [generator_for(*key).random() for key in [(1, "a"), (1, "a"), (1, "b"), (2, "a")]]
    assert draws[0] == draws[1]
    assert len(set(draws)) == 3
