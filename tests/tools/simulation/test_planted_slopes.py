"""Slopes and omnibus tests get their `smallest_effect` back, from `simulate` and from `power`."""

import pytest

from recommender_core.analysis.hypotheses import hypothesis_results
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics.hypotheses.testing import run_test
from recommender_core.tools.simulation.scenario_file import load_scenario
from recommender_core.tools.simulation.statement import planted_effects
from tests.tools.simulation.rehearsing import (
    RECOMMENDERS,
    hypothesis,
    made_up_study,
    scenario,
    simulate_export,
    simulate_for_power,
    size_and_error,
)

ARRIVALS = 300
HINT, STYLE = 'hint = ["on", "some", "off"]', 'style = ["bold", "mild", "plain"]'
TWO_HINTS, TWO_STYLES = 'hint = ["on", "off"]', 'style = ["bold", "plain"]'
LISTS = 'recommender = ["rich", "lean", "chance"]'
KINDS = {
    "on_a_number": ("joy", "hours", "", 0.3, "greater"),
    "on_one_question": ("after.trust", "ease_1", "", 0.25, "less"),
    "on_itself_before": ("after.trust", "before.trust", "", 0.6, "greater"),
    "on_a_time": ("ease", "duel.seconds", "", 0.3, "greater"),
    "on_a_later_score": ("hours", "ease", "", 0.3, "greater"),
    "on_a_mean_of_items": ("again", "appeal", "", 0.13, "greater"),
    "per_item": ("pay.price", "pay.shown", "", 0.3, "greater"),
    "on_the_list": ("fit", "offer.picked.protein", "", 0.25, "less"),
    "of_the_picked_item": ("offer.picked.calories", "hours", "", 0.2, "greater"),
    "of_a_pick": ("duel.picked", "variety", "", 0.1, "greater"),
    "slopes_between": ("joy", "before.trust", TWO_HINTS, 0.6, "greater"),
    "slopes_within": ("appeal", "hours", TWO_STYLES, 0.3, "less"),
    "omnibus_of_slopes": ("fit", "hours", STYLE, 0.4, "different"),
    "omnibus_between": ("after.seconds", "", HINT, 0.7, "different"),
    "omnibus_within": ("offer.seconds", "", STYLE, 0.4, "different"),
    "omnibus_of_two_factors": ("offer.pick_seconds", "", f"{HINT}, {STYLE}", 0.9, "different"),
    "omnibus_of_shares": ("reason", "", HINT, 0.35, "different"),
    "omnibus_of_picks": ("duel.picked", "", LISTS, 0.25, "different"),
}
STEPS = [
    '{ name = "before", type = "questions", ask = ["use", "trust"] }',
    '{ name = "tip", type = "text", text = { by = "hint", on = "A", some = "B", off = "C" } }',
    '{ for_each = "style", steps = [{ name = "offer", type = "list", recommender = "chance", '
    'length = 4, pick = true, ask_each = "appeal", ask = "fit", '
    'note = { by = "style", bold = "{category}", mild = "Good", plain = "" } }] }',
    '{ name = "duel", type = "compare", lists = ["rich", "lean", "chance"], length = 1, '
    'pick = true, ask_each = "variety" }',
    '{ name = "pay", type = "price", items = 4, anchors = ["high_artificial", "low_artificial"] }',
    '{ name = "after", type = "questions", '
    'ask = ["trust", "joy", "ease", "returning", "reasons"] }',
]
FACTORS = f"[factors]\n{HINT}\nstyle = {{ levels = {STYLE.partition('=')[2]}, within = true }}"


def expected(name):
    *_, size, expect = KINDS[name]
    return -size if expect == "less" else size


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    declared = {
        name: hypothesis(outcome, compare, size, expect, f'slope = "{slope}"' if slope else "")
        for name, (outcome, slope, compare, size, expect) in KINDS.items()
    }
    folder = tmp_path_factory.mktemp("slopes") / "study"
    return made_up_study(folder, STEPS[1:], RECOMMENDERS + FACTORS, declared, STEPS[:1])


@pytest.fixture(scope="module")
def simulated(study):
    return {r.name: r for r in hypothesis_results(Sample(simulate_export(study, ARRIVALS)))}


@pytest.fixture(scope="module")
def for_power(study):
    size = 10 * ARRIVALS
    drawn = simulate_for_power(study, size, 72)
    return {h.name: run_test(h, drawn.observations(h, size)) for h in study.plan.hypotheses}


@pytest.mark.parametrize("name", KINDS)
def test_the_smallest_effect_comes_back(simulated, for_power, name):
    for result in (simulated[name], for_power[name]):
        size, se = size_and_error(result)
        assert size == pytest.approx(expected(name), abs=3.3 * se)
        assert 3.3 * se < abs(expected(name)), "or no effect at all would pass"


@pytest.mark.parametrize("name", ["omnibus_between", "omnibus_of_slopes", "omnibus_of_picks"])
def test_the_middle_level_lies_midway(for_power, name):
    result = for_power[name]
    halves = [pair for pair in result.pairs if pair != result.pairs[1]]
    for pair in halves:
        assert pair.estimate == pytest.approx(expected(name) / 2 * result.unit, abs=3.3 * pair.se)


def test_the_statement_of_what_is_planted_is_true(study):
    sizes = {each.hypothesis.name: each.size for each in planted_effects(study, scenario(study))}
    assert sizes == pytest.approx({name: expected(name) for name in KINDS}, abs=0.002)


def test_a_scenario_file_sets_slopes_and_patterns(study, tmp_path):
    (path := tmp_path / "mine.toml").write_text(
        """effects = [
        { outcome = "fit", per = "offer.picked.protein", d = 0.75 },
        { outcome = "joy", per = "before.trust", where = { hint = "on" }, d = 1 },
        { outcome = "after.seconds", where = { hint = "some" }, d = -0.4 },
        ]"""
    )
    planted = planted_effects(study, load_scenario(study, path))
    sizes = {each.hypothesis.name: each.size for each in planted}
    assert sizes["on_the_list"] == pytest.approx(0.75 / (1 + 0.75**2) ** 0.5, abs=0.002)
    assert sizes["slopes_between"] == pytest.approx(1 / (1 + 1 / 2) ** 0.5, abs=0.002)
    assert sizes["omnibus_between"] == pytest.approx(0.4, abs=0.002)
    assert sizes["on_a_number"] == 0


def test_an_omnibus_gap_comes_back_if_each_page_shows_only_some_lists(tmp_path):
    duel = STEPS[3].replace("length = 1", "length = 1, show = 2")
    declared = {"picks": hypothesis("duel.picked", LISTS, 0.3, "different")}
    study = made_up_study(tmp_path / "study", [duel], RECOMMENDERS, declared)
    (picks,) = study.plan.hypotheses
    result = run_test(picks, simulate_for_power(study, 6000).observations(picks, 6000))
    assert max(pair.estimate for pair in result.pairs) == pytest.approx(0.3, abs=0.04)
