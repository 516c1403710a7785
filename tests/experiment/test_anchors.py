"""Which prediction each item is shown with."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recommender_core.experiment.anchors import AnchorDealer, lopsided_anchors
from recommender_core.experiment.records import Rating
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.models.rating.settings import AnchorSettings
from recommender_core.study import load_study
from tests.support.studies import Walk, copy_study

POINTS = [1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5]
CONDITIONS = ["high_artificial", "low_artificial", "high_perturbed", "low_perturbed", "accurate"]
COUNTS = dict.fromkeys([*CONDITIONS, "control"], 5)
DEALER = AnchorDealer(
    (1, 5), high_range=(3.5, 4.5), low_range=(1.5, 2.5), perturbation=1, decimals=1
)


def plan_for(values, seed=0):
    predictions = {f"i{number}": value for number, value in enumerate(values)}
    return DEALER.deal_by_count(predictions, COUNTS, np.random.default_rng(seed))


def check_rules(plan, values):
    assert Counter(anchor.condition for anchor in plan[:25]) == dict.fromkeys(CONDITIONS, 5)
    assert [(anchor.condition, anchor.shown) for anchor in plan[25:]] == [("control", None)] * 5
    assert len({anchor.item for anchor in plan}) == 30
    for anchor in plan[:25]:
        shift = {"high_perturbed": 1, "low_perturbed": -1, "accurate": 0}.get(anchor.condition)
        if shift is None:
            low, high = (3.5, 4.5) if anchor.condition == "high_artificial" else (1.5, 2.5)
            assert low <= anchor.shown <= high and not anchor.unmet
        else:
            wanted = anchor.predicted + shift
            assert anchor.shown == pytest.approx(np.clip(wanted, 1, 5), abs=0.0500001)
            assert anchor.unmet == (not 1 <= wanted <= 5)
    # No plan could have met more: each direction takes at most five of the items that fit it.
    up, down = sum(v + 1 <= 5 for v in values), sum(v - 1 >= 1 for v in values)
    assert sum(anchor.unmet for anchor in plan) == 10 - min(up, 5) - min(down, 5)


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from([1, 1.5, 2, 4, 4.5, 5]) | st.floats(1, 5), min_size=30, max_size=50),
    st.integers(0, 99),
)
def test_the_rules_hold_for_any_predictions(values, seed):
    check_rules(plan_for(values, seed), values)


@pytest.mark.parametrize("extreme", [1, 5])
@pytest.mark.parametrize("fitting", [0, 3, 5, 6])
def test_the_few_items_that_fit_both_ways_go_where_they_are_needed(extreme, fitting):
    values = [3] * fitting + [extreme] * (50 - fitting)
    for seed in range(20):
        check_rules(plan_for(values, seed), values)


class Rater(Respondent):
    def __init__(self, ratings):
        super().__init__(np.random.default_rng(0))
        self.ratings = iter(ratings)

    def rate(self, entry, points, visit):
        return next(self.ratings, 3)


@given(ratings=st.lists(st.sampled_from(POINTS), min_size=50, max_size=50))
def test_the_rules_hold_for_any_ratings(jokes, ratings):
    rows = Walk(jokes, respondent=Rater(ratings)).finish().stored(Rating)
    rated = {row.item: row.rating for row in rows[:50]}
    unrated = [item for item in jokes.catalogue.ids if item not in rated]
    check_rules(rows[50:], jokes.model.predict(rated, unrated).round(6))


@pytest.mark.parametrize(("rating", "condition"), [(1, "low_perturbed"), (5, "high_perturbed")])
def test_someone_who_rates_all_alike_finishes_and_is_flagged(jokes, rating, condition):
    walk = Walk(jokes, respondent=Rater([rating] * 80)).finish()
    assert (walk.person.status, walk.person.anchors_unmet) == ("completed", 5)
    assert [row.condition for row in walk.stored(Rating) if row.unmet] == [condition] * 5


def test_artificial_and_control_items_are_alike_and_every_page_gets_every_condition():
    plans = [plan_for(np.linspace(1.2, 4.8, 50), seed) for seed in range(400)]
    for condition in ("high_artificial", "low_artificial", "accurate", "control"):
        predicted = [a.predicted for plan in plans for a in plan if a.condition == condition]
        assert np.mean(predicted) == pytest.approx(3, abs=0.08)
    first_page = Counter(anchor.condition for plan in plans for anchor in plan[:5])
    assert list(first_page.values()) == pytest.approx([400] * 5, abs=55)


@pytest.mark.parametrize(
    ("mean", "warned"),
    [(3, False), (3.3, False), (2.7, False), (3.7, True), (2.5, True), (4.4, True)],
)
def test_anchors_are_lopsided_when_one_is_over_twice_as_far_from_the_mean(mean, warned):
    assert bool(lopsided_anchors(AnchorSettings(), mean)) == warned
    assert lopsided_anchors(AnchorSettings(low_artificial=0), mean) is None


def test_a_display_of_the_studys_own_is_drawn_anew_for_each_item(tmp_path):
    folder = copy_study("jokes", tmp_path / "jokes")
    (folder / "displays").mkdir(exist_ok=True)
    by_chance = "{% set shown_as = range(10 ** 5)|random %}{{ shown_as }}"
    (folder / "displays/numeric_precise.html").write_text(by_chance)
    rows = Walk(load_study(folder), display="numeric_precise").finish().stored(Rating)
    shown = [row for row in rows if row.shown is not None]
    assert len({row.shown_as for row in shown}) > len({row.shown for row in shown})
