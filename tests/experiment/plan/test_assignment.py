from collections import Counter

import numpy as np
import pytest

from recommender_core.experiment.plan.assignment import PageLengths, draw_least_filled_cell
from recommender_core.experiment.plan.cells import cell_name
from tests.support.dropout import FACTORS, spread, with_ten_minute_page


@pytest.mark.parametrize("seed", range(2))
def test_800_arrivals_end_balanced_although_a_fifth_of_one_cell_abandons(seed):
    assert spread(None, seed) <= 2 < spread(None, seed, "random")


def test_a_launch_of_one_hour_ends_far_more_even_than_with_whole_places():
    by_chance, whole = (
        [spread(60 / 800, s, rule) for s in range(3)] for rule in ("chance", "whole")
    )
    assert np.median(by_chance) <= 6 < np.median(whole)


@pytest.mark.parametrize(("foreseen", "launch_minutes"), [(True, 15), (False, 30)])
def test_an_arm_with_a_ten_minute_page_gets_no_more_finishers(foreseen, launch_minutes):
    short, long = with_ten_minute_page(launch_minutes, 0, foreseen=foreseen)
    assert abs(long - short) <= 8
    short, long = with_ten_minute_page(launch_minutes, 0, "blind")
    assert long - short >= 16


def test_neither_one_break_nor_those_who_skip_change_a_pages_length():
    lengths = PageLengths(lambda cell, page: 10 if page == "essay" else 0.5)
    for_the_essay = lengths.allowance("a", "essay")
    lengths.note("a", "question", 60)
    for _ in range(5):
        lengths.note("a", "essay", 0.2)
    assert lengths.allowance("a", "question") == 0
    assert lengths.allowance("a", "essay") == for_the_essay > 10


def test_the_draw_among_the_least_filled_cells_is_fair():
    rng, held = (
        np.random.default_rng(0),
        {"biased/no": 3, "biased/yes": 1.98, "debiased/no": 2.1, "debiased/yes": 2},
    )
    drawn = Counter(cell_name(draw_least_filled_cell(FACTORS, held, rng)) for _ in range(3000))
    assert "biased/no" not in drawn
    assert list(drawn.values()) == pytest.approx([1000] * 3, abs=80)
