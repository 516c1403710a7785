"""Willingness to pay, the ratings beside it, and the purchase."""

from collections import Counter

import numpy as np
import pytest

from recommender_core.errors import InputError
from recommender_core.experiment.duration import expected_minutes
from recommender_core.experiment.procedure.rendering import Renderer
from recommender_core.experiment.records import Condition, Measurement, Recommendation
from recommender_core.experiment.screens.parts.form import Invalid
from recommender_core.experiment.screens.parts.purchase import Deal, draw_deal, parse_cents
from recommender_core.study import load_study
from recommender_core.study.loading import inspect_study
from tests.experiment.screens.examples import RATINGS, study_with
from tests.support.studies import ROOT, Walk

RENDERER = Renderer(ROOT, str)
PAID = 'items = 2, maximum = 2, endowment = 2.5, paid = true, delivery = "By post."'
DISPLAYS = sorted(path.stem for path in (ROOT / "rating_displays/displays").glob("[!_]*.html"))


def folder_with(tmp_path, settings, before=(), tables=""):
    steps = [*before, f'{{ name = "pay", type = "price", {settings} }}']
    return study_with(tmp_path / "s", steps, tables, "jokes")


def html_of(walk):
    return RENDERER.screen(walk.procedure, walk.run)


def values_of(walk, measure):
    return {row.item: row.value for row in walk.stored(Measurement) if row.measure == measure}


@pytest.mark.parametrize(
    ("typed", "cents"),
    [
        *[(typed, 50) for typed in ("0.5", "0,50", ".50", " $0.50 ", "0,5 $", "٠٫٥٠", "０．５０")],
        *[("0", 0), ("2", 200), ("2.", 200), ("0.07", 7), ("19.99", 1999)],
        *[(typed, None) for typed in ("", ".", "-1", "1,500", "1e2", "50c", "€1", "nan", "²")],
    ],
)
def test_an_amount_is_read_as_people_type_it(typed, cents):
    assert parse_cents(typed, "$") == cents


def test_each_item_is_stored_with_its_price_and_the_rating_shown(tmp_path):
    anchors = ["high_artificial", "low_artificial", "high_perturbed", "low_perturbed"]
    anchors += ["accurate", "control"]
    study = load_study(folder_with(tmp_path, f"items = 12, anchors = {anchors}", [RATINGS]))
    walk = Walk(study, language="de").go_to("pay")
    cards = html_of(walk).split('<section class="card"')[1:]
    with pytest.raises(Invalid, match=r"price_1: price\.not_an_amount"):
        walk.submit(price_1="1.01")
    walk.submit(**{f"price_{place}": f"0,{place:02}" for place in range(1, 13)})
    conditions = {row.item: row.level for row in walk.stored(Condition) if row.item}
    assert Counter(conditions.values()) == dict.fromkeys(anchors, 2)
    assert not conditions.keys() & walk.run.memory.ratings.keys()
    for item, condition in conditions.items():
        place, shown = values_of(walk, "position")[item], values_of(walk, "shown").get(item)
        true = study.models.rating.predict(walk.run.memory.ratings, [item])[0]
        low, high = {
            "high_artificial": (3.5, 4.5),
            "low_artificial": (1.5, 2.5),
            "high_perturbed": [min(true + 1, 5)] * 2,
            "low_perturbed": [max(true - 1, 1)] * 2,
        }.get(condition, (true, true))
        card = cards[int(place) - 1]
        assert values_of(walk, "price")[item] == place / 100
        assert values_of(walk, "predicted")[item] == pytest.approx(true, abs=1e-6)
        if condition == "control":
            assert shown is None
            assert 'class="prediction"' not in card
        else:
            assert low - 0.051 <= shown <= high + 0.051
            assert f"{shown:.1f}".replace(".", ",") in card
    assert "Nicht alle Vorhersagen" in html_of(walk)


def test_every_display_shows_true_predictions_with_nothing_to_disclose(tmp_path):
    study = load_study(
        folder_with(tmp_path, "items = 1", [RATINGS], f"factors.display = {DISPLAYS}")
    )
    walks = [Walk(study, display=display).go_to("pay") for display in DISPLAYS]
    assert len({html_of(walk) for walk in walks}) == 7
    assert "Not all the predictions" not in html_of(walks[0].finish())


def test_artificial_ratings_need_no_model_and_true_ones_need_ratings(tmp_path):
    study = load_study(folder_with(tmp_path / "a", 'anchors = "high_artificial"'))
    assert not study.models.needed
    with pytest.raises(InputError, match="needs the person's ratings"):
        load_study(folder_with(tmp_path / "b", 'display = "star_only"'))


def test_the_bonus_follows_from_the_stated_and_the_drawn_price(tmp_path):
    study, outcomes = load_study(folder_with(tmp_path, PAID)), set()
    for seed in range(20):
        walk = Walk(study, seed).go_to("pay-2").submit(price_1="0.60", price_2="1.40")
        ((item, drawn),) = values_of(walk, "drawn_price").items()
        stated = values_of(walk, "price")[item]
        bonus = round(2.5 - drawn, 2) if drawn <= stated else 2.5
        assert values_of(walk, "bonus") == {None: bonus}
        assert values_of(walk, "bought") == {item: drawn <= stated}
        html = html_of(walk)
        assert all(f"<dd>${amount:.2f}</dd>" in html for amount in (stated, drawn, bonus))
        assert ("By post." in html) == (drawn <= stated)
        other = Walk(study, seed).go_to("pay-2").submit(price_1="2", price_2="0")
        assert values_of(other, "drawn_price") == {item: drawn}
        outcomes.add((stated, drawn <= stated))
    assert len(outcomes) == 4


def test_stating_the_true_worth_pays_best():
    rng, worth = np.random.default_rng(0), 4
    prices = Counter(draw_deal({"a": 0}, 10, rng)[1].drawn for _ in range(2000))
    assert sorted(prices) == list(range(1, 11))
    assert min(prices.values()) > 150
    deals = {stated: [Deal(stated, drawn) for drawn in prices] for stated in range(11)}
    gains = {s: sum(worth * d.is_bought - d.cost for d in each) for s, each in deals.items()}
    assert gains[worth] == max(gains.values()) > max(gains[2], gains[5])


def test_nobody_states_prices_before_getting_the_rule_right(tmp_path):
    walk = Walk(load_study(folder_with(tmp_path, PAID))).go_to("pay").submit(example_1="stated")
    assert "not quite right" in html_of(walk)
    with pytest.raises(Invalid) as refusal:
        walk.submit(example_1="none")
    assert refusal.value.complaints["example_1"].values == {"answer": "I buy it for $0.80."}
    assert walk.submit(example_1="drawn", example_2="none").person.screen == "pay-2"
    assert [row.value for row in walk.stored(Measurement)] == [0]


def test_in_a_block_it_prices_that_repeat_and_after_it_every_repeat(tmp_path):
    tables = """
recommenders.chance = { type = "random" }
factors.size = { levels = ["short", "long"], within = true }
"""
    block = """{ for_each = "size", steps = [
      { type = "list", fresh = true, length = { by = "size", short = 2, long = 3 } },
      { type = "price", of = "list" }] }"""
    walk = Walk(load_study(folder_with(tmp_path, 'of = "list"', [block], tables))).finish()
    for step, lists in {"price.1": "list.1", "price.2": "list.2", "pay": "list"}.items():
        priced = [
            r.item for r in walk.stored(Measurement) if (r.step, r.measure) == (step, "price")
        ]
        assert priced == [r.item for r in walk.stored(Recommendation) if r.step.startswith(lists)]
    assert len(priced) == 5


def test_a_repeat_without_its_list_is_an_error(tmp_path):
    tables = """
recommenders.chance = { type = "random" }
factors.size = { levels = ["short", "long"], within = true }
"""
    steps = ['{ type = "list", when = { size = "long" } }', '{ type = "price", of = "list" }']
    blocks = [f'{{ for_each = "size", steps = [{step}] }}' for step in steps]
    with pytest.raises(InputError, match="Some repeats skip `list`"):
        load_study(folder_with(tmp_path, "items = 1", blocks, tables))


def test_prices_and_the_rule_count_in_the_minutes(tmp_path):
    few, many, paid = (
        expected_minutes(load_study(folder_with(tmp_path / str(number), settings))).longest
        for number, settings in enumerate(["items = 2", "items = 14", PAID])
    )
    assert min(many, paid) > few + 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('of = "consent"', "no step that shows a list"),
        ('of = "list", items = 3', "either `of` or `items`"),
        ("paid = true", "needs `delivery`"),
        ("maximum = 2, endowment = 1", "could owe money"),
        ("maximum = 0.995", "two decimals"),
        ('anchors = "high_artificial", high_range = [4, 6]', "within the scale, 1 to 5"),
        ('anchors = "high"', "high_artificial"),
        ("endowment = 3", "no effect without paid"),
        ('anchors = "low_artificial", perturbation = 2', "no effect with these `anchors`"),
        ('items = 1, anchors = ["low_artificial", "control"]', "nobody meets all"),
    ],
)
def test_check_names_what_is_wrong(tmp_path, settings, message):
    _, problems, warnings = inspect_study(folder_with(tmp_path, settings))
    assert message in " ".join(map(str, [*problems, *warnings]))
