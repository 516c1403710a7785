"""Effects on the round get their `smallest_effect` back, and people differ in their trends."""

import numpy as np
import pytest

from recommender_core.analysis.hypotheses import hypothesis_results
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics.hypotheses.testing import run_test
from recommender_core.errors import InputErrors
from recommender_core.tools.simulation.scenario_file import load_scenario, record_scenario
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

ARRIVALS = 160
HINT, STYLE = 'hint = ["on", "off"]', 'style = ["bold", "plain"]'
KINDS = {
    "trend": ("joy", "round", "", 0.3, "greater"),
    "beside_a_trend": ("joy", "", HINT, 0.7, "greater"),
    "trends_between": ("trust", "round", HINT, 0.5, "less"),
    "last_against_first": ("trust", "", 'round = ["3", "1"]', 0.5, "greater"),
    "omnibus_of_rounds": ("survey.seconds", "", 'round = ["1", "2", "3"]', 0.6, "different"),
    "trend_of_a_share": ("again", "round", "", 0.1, "less"),
    "slope_in_rounds": ("hours", "ease", "", 0.3, "greater"),
    "trends_within": ("appeal", "round", STYLE, 0.3, "greater"),
    "repeats_of_rounds": ("fit", "", STYLE, 0.4, "greater"),
    "gap_that_grows": ("fit", "", f'{STYLE}, round = ["2", "1"]', 0.5, "greater"),
    "on_a_mean_of_rounds": ("variety", "fit", "", 0.4, "greater"),
}
STEPS = [
    '{ name = "tip", type = "text", text = { by = "hint", on = "A", off = "B" } }',
    '{ rounds = 3, steps = [{ name = "survey", type = "questions", '
    'ask = ["joy", "trust", "returning", "use", "ease"] }] }',
    '{ for_each = "style", rounds = 2, steps = [{ name = "offer", type = "list", length = 3, '
    'recommender = "chance", ask_each = "appeal", ask = "fit", '
    'note = { by = "style", bold = "{category}", plain = "" } }] }',
    '{ name = "after", type = "questions", ask = ["variety"] }',
]
FACTORS = f'[factors]\n{HINT}\nstyle = {{ levels = ["bold", "plain"], within = true }}'


def expected(name):
    *_, size, expect = KINDS[name]
    return -size if expect == "less" else size


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    declared = {
        name: hypothesis(outcome, compare, size, expect, f'slope = "{slope}"' if slope else "")
        for name, (outcome, slope, compare, size, expect) in KINDS.items()
    }
    folder = tmp_path_factory.mktemp("rounds") / "study"
    return made_up_study(folder, STEPS, RECOMMENDERS + FACTORS, declared)


@pytest.fixture(scope="module")
def simulated(study):
    return {r.name: r for r in hypothesis_results(Sample(simulate_export(study, ARRIVALS)))}


@pytest.fixture(scope="module")
def for_power(study):
    drawn = simulate_for_power(study, 5000, 16)
    return {h.name: run_test(h, drawn.observations(h, 5000)) for h in study.plan.hypotheses}


@pytest.mark.parametrize("name", KINDS)
def test_the_smallest_effect_comes_back(simulated, for_power, name):
    for result in (simulated[name], for_power[name]):
        size, se = size_and_error(result)
        assert size == pytest.approx(expected(name), abs=3.3 * se)
    assert 3.3 * se < abs(expected(name)) / 3, "power's figure would pass if it were far off"


def test_the_statement_is_true_and_the_recorded_scenario_can_be_read(study, tmp_path):
    record_scenario(scenario(study), tmp_path)
    again = load_scenario(study, tmp_path / "scenario_used.toml")
    assert again == scenario(study) and again.trend_sd == 0.2
    sizes = {each.hypothesis.name: each.size for each in planted_effects(study, again)}
    assert sizes == pytest.approx({name: expected(name) for name in KINDS}, abs=0.002)


def hours_by_round(study, **settings):
    declared = next(each for each in study.plan.hypotheses if each.outcome == "hours")
    scales = {"hours": {"mean": 12, "sd": 3}}
    drawn = simulate_for_power(study, 5000, 8, effects=(), scales=scales, **settings)
    rows = drawn.observations(declared, 5000).rows
    return rows["value"].to_numpy(float).reshape(-1, 3) / 3


def test_people_differ_in_their_trends_and_every_round_keeps_its_sd(study):
    alike, different = (hours_by_round(study, trend_sd=sd) for sd in (0, 0.28))
    z = 1.5**0.5
    # Own trends lower the correlation of the first round with the last, and no other.
    for values, trend_sd in ((alike, 0), (different, 0.28)):
        correlations = np.corrcoef(values.T)
        assert correlations[0, 2] == pytest.approx(0.5 - (trend_sd * z) ** 2, abs=0.04)
        assert correlations[0, 1] == pytest.approx(0.5, abs=0.04)
        assert values.std(axis=0) == pytest.approx(1, abs=0.04)


def test_a_scenario_file_sets_trends_and_single_rounds(study, tmp_path):
    (path := tmp_path / "mine.toml").write_text(
        """effects = [
        { outcome = "joy", per = "round", d = 0.75 },
        { outcome = "trust", where = { round = "3" }, d = 0.4 },
        ]"""
    )
    planted = planted_effects(study, load_scenario(study, path))
    sizes = {each.hypothesis.name: each.size for each in planted}
    assert sizes["trend"] == pytest.approx(0.75 / (1 + 0.75**2) ** 0.5, abs=0.002)
    assert (sizes["last_against_first"], sizes["trends_between"]) == (0.4, 0)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('effects = [{ outcome = "variety", per = "round", d = 1 }]', "not recorded in several"),
        ('effects = [{ outcome = "fit", where = { round = "3" }, d = 1 }]', "Use one of: 1, 2."),
        ('effects = [{ outcome = "variety", where = { round = "1" }, d = 1 }]', "by round"),
        ("trend_sd = 0.2\nrepeat_correlation = 0.9", "at most 0.129"),
    ],
)
def test_a_scenario_that_does_not_fit_the_rounds_is_refused(study, tmp_path, text, words):
    (path := tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputErrors, match=words):
        load_scenario(study, path)
