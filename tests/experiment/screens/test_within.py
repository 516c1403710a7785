"""Within-subject factors: orders, their balance, and what each repeat shows and stores."""

from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest

from recommender_core.errors import InputError
from recommender_core.experiment.plan.cells import williams_square
from recommender_core.experiment.records import Answer, Condition, Recommendation
from recommender_core.study import load_study
from recommender_core.study.loading import inspect_study
from tests.experiment.screens.examples import CHOICES, study_with
from tests.support.studies import Walk

ARMS = """
[recommenders]
personal = { type = "logit" }
liked = { type = "popular" }
chance = { type = "random" }

[factors]
recommender = { levels = ["personal", "liked", "chance"], within = true }
"""


def block(for_each, settings=""):
    step = f'{{ name = "offer", type = "list", ask = "liking" {settings} }}'
    return f"{{ for_each = {for_each}, steps = [{step}] }}"


def lists_of(walk):
    lists = {}
    for row in walk.stored(Recommendation):
        lists.setdefault(row.step, []).append(row.item)
    return lists


def levels_of(walk, factor):
    return {row.step: row.level for row in walk.stored(Condition) if row.factor == factor}


@pytest.mark.parametrize("count", range(2, 17))
def test_each_level_takes_each_place_and_follows_each_other_equally_often(count):
    levels = [f"l{number}" for number in range(count)]
    orders = [[cell["f"] for cell in order] for order in williams_square({"f": levels}).values()]
    times = 1 + count % 2
    assert len({tuple(order) for order in orders}) == len(orders) == times * count
    places = Counter(pair for order in orders for pair in enumerate(order))
    assert places == dict.fromkeys(product(range(count), levels), times)
    neighbours = Counter(pair for order in orders for pair in pairwise(order))
    assert neighbours == {(a, b): times for a, b in product(levels, levels) if a != b}


def test_each_repeat_has_its_own_list_level_and_answers(tmp_path):
    study = load_study(study_with(tmp_path / "s", [CHOICES, block('"recommender"')], ARMS))
    walk = Walk(study, recommender_order="2").finish()
    levels = levels_of(walk, "recommender")
    assert levels == {"offer.1": "liked", "offer.2": "chance", "offer.3": "personal"}
    assert {row.step: row.recommender for row in walk.stored(Recommendation)} == levels
    rankings = study.recommender.recommend(*zip(*walk.run.memory.choices, strict=True))
    assert lists_of(walk)["offer.1"] == rankings["liked"].items[:5]
    assert lists_of(walk)["offer.3"] == rankings["personal"].items[:5]
    assert Counter(row.step for row in walk.stored(Answer)) == dict.fromkeys(levels, 2)


@pytest.mark.parametrize(("recommender", "fresh"), [("chance", "false"), ("liked", "true")])
def test_a_repeat_draws_anew_and_fresh_shows_no_item_twice(tmp_path, recommender, fresh):
    tables = ARMS.replace("recommender = {", "size = {")
    settings = f', recommender = "{recommender}", fresh = {fresh}'
    walk = Walk(
        load_study(study_with(tmp_path / "s", [CHOICES, block('"size"', settings)], tables))
    )
    lists = list(lists_of(walk.finish()).values())
    assert len({tuple(items) for items in lists}) == 3
    if fresh == "true":
        ranking = walk.procedure.study.recommender.recommend([], [])["liked"].items
        assert [item for items in lists for item in items] == ranking[:15]


def test_fresh_lists_that_outrun_the_pool_are_an_error(tmp_path):
    steps = [CHOICES, block('"recommender"', ", fresh = true, length = 20")]
    with pytest.raises(InputError, match="may need 60"):
        load_study(study_with(tmp_path / "s", steps, ARMS))


MIXED = """
[recommenders]
liked = { type = "popular" }
chance = { type = "random" }

[factors]
recommender = { levels = ["liked", "chance"], within = true }
size = { levels = ["short", "long"], within = true }
label = ["plain", "named", "matched"]
"""
CROSSED = block(
    '["recommender", "size"]',
    ', length = { by = "size", short = 2, long = 4 }, '
    'note = { by = "label", plain = "", named = "{category}", matched = "{item}" }',
)


def test_two_crossed_factors_mix_with_a_between_factor(tmp_path):
    study = load_study(study_with(tmp_path / "s", [CROSSED], MIXED))
    for order in "1234":
        walk = Walk(study, label="matched", recommender_size_order=order).finish()
        arms, sizes = levels_of(walk, "recommender"), levels_of(walk, "size")
        met = [(arms[step], sizes[step], len(items)) for step, items in lists_of(walk).items()]
        assert sorted(met) == [
            (arm, *size) for arm in ("chance", "liked") for size in (("long", 4), ("short", 2))
        ]
        assert all(row.note == row.item for row in walk.stored(Recommendation))


def test_orders_are_balanced_within_each_arm_although_people_drop_out(tmp_path):
    study = load_study(study_with(tmp_path / "s", [CROSSED], MIXED))
    rng, finished, seed = np.random.default_rng(0), Counter(), 0
    while finished.total() < 60:
        seed += 1
        walk = Walk(study, seed)
        walk.procedure.submit(walk.run, walk.answers(), walk.now, lambda _: finished)
        is_put_off = walk.run.cell["recommender_size_order"] == "1" and rng.random() < 0.6
        finished[walk.person.cell] += not is_put_off
    assert seed > 60
    assert sorted(finished.values()) == [5] * 12


def test_check_warns_of_more_combinations_than_a_sample_can_fill(tmp_path):
    def warnings(name, labels):
        levels = [f"l{number}" for number in range(labels)]
        tables = MIXED.replace('["plain", "named", "matched"]', str(levels))
        offer = block('["recommender", "size"]', ', note = { by = "label" }')
        folder = study_with(tmp_path / name, [offer], tables + '[assignment]\nstrata = ["pet"]')
        file = folder / "study.toml"
        entry = '{ type = "questions", ask = "person" }, { type = "assign" }'
        file.write_text(file.read_text().replace('{ type = "assign" }', entry))
        study, problems, found = inspect_study(folder)
        assert study, problems
        return " ".join(map(str, found))

    assert "combinations" not in warnings("few", 25)
    assert "208 combinations (26 cells × 4 orders × 2 strata)" in warnings("many", 26)
