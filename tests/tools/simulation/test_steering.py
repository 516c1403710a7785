"""Answers that branch a study or set its lists stay together with what follows from them."""

import numpy as np
import pytest

from recommender_core.analysis.hypotheses import hypothesis_results
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics.hypotheses.testing import run_test
from recommender_core.errors import InputErrors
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

HINT, ENGINE = 'hint = ["on", "off"]', 'engine = ["rich", "lean"]'
PLANTED = {
    "slider": ("spread", HINT, 0.6, "greater"),
    "ticked": ("heard.radio", HINT, 0.3, "less"),
    "test": ("exam.correct", HINT, 0.7, "greater"),
    "chosen": ("engine", HINT, 0.4, "greater"),
    "by_choice": ("trust", ENGINE, 0.6, "greater"),
    "partly_by_choice": ("trust", HINT, 0.6, "greater"),
    "in_a_branch": ("joy", HINT, 0.9, "greater"),
    "on_a_slider": ("ease", "", 0.4, "greater", 'slope = "spread"'),
}
SET_BY_POWER = {
    "by_a_later_answer": ("ease", 'pet = ["cat", "dog"]', 0.5, "greater"),
    "one_question": ("exam.correct.known_1", HINT, 0.2, "greater"),
    "slider_sets_the_list": ("tuned.diversity", "", 0.5, "greater", 'slope = "spread"'),
}
OTHERS = {"adjusted": ("trust", ENGINE, None, "greater", 'covariates = "offer.mean.calories"')}
STEPS = [
    '{ name = "tip", type = "text", text = { by = "hint", on = "A", off = "B" } }',
    '{ name = "setup", type = "questions", ask = ["engines", "tuning", "sources"] }',
    '{ name = "offer", type = "list", recommender = { answer = "engine" }, ask = "trust" }',
    '{ name = "extra", type = "questions", ask = ["joy"], when = { engine = ["rich"] } }',
    '{ name = "tuned", type = "list", recommender = "varied", length = 4, ask = "ease" }',
    '{ name = "exam", type = "questions", ask = ["knowledge", "household"] }',
]
VARIED = (
    'varied = { type = "random", rerank = { type = "diversity", weight = { answer = "spread" } } }'
)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    declared = {name: hypothesis(*keys) for name, keys in (PLANTED | SET_BY_POWER | OTHERS).items()}
    recommenders = RECOMMENDERS.replace('chance = { type = "random" }', VARIED)
    folder = tmp_path_factory.mktemp("steering") / "study"
    return made_up_study(folder, STEPS, f"{recommenders}[factors]\n{HINT}", declared)


@pytest.fixture(scope="module")
def export(study):
    return simulate_export(study, 240)


@pytest.fixture(scope="module")
def simulated(export):
    return {result.name: result for result in hypothesis_results(Sample(export))}


@pytest.fixture(scope="module")
def large(study):
    drawn = simulate_for_power(study, 4000, 160)
    return {h.name: (h, drawn.observations(h, 4000)) for h in study.plan.hypotheses}


def expected(name):
    _, _, size, expect, *_ = (PLANTED | SET_BY_POWER)[name]
    return -size if expect == "less" else size


@pytest.mark.parametrize("name", PLANTED)
def test_simulate_plants_the_smallest_effect(simulated, name):
    size, se = size_and_error(simulated[name])
    assert size == pytest.approx(expected(name), abs=3.3 * se)
    assert 3.3 * se < abs(expected(name)), "or no effect at all would pass"


@pytest.mark.parametrize("name", PLANTED | SET_BY_POWER)
def test_power_is_for_the_smallest_effect(large, name):
    size, se = size_and_error(run_test(*large[name]))
    assert size == pytest.approx(expected(name), abs=3.3 * se)
    assert 8 * se < abs(expected(name))


def test_what_cannot_be_planted_is_said(study):
    words = {each.hypothesis.name: each.words for each in planted_effects(study, scenario(study))}
    assert (words["by_choice"], words["partly_by_choice"]) == ("+0.6 SDs", "+0.6 SDs")
    assert "not planted, since `exam.correct.known_1` is part of a test" in words["one_question"]
    assert "not planted, since `pet` is not answered before `ease`" in words["by_a_later_answer"]
    assert "not planted, since `tuned.diversity` follows from" in words["slider_sets_the_list"]


def test_in_power_a_list_is_that_of_the_chosen_recommender(large):
    calories = large["adjusted"][1].rows.groupby("engine")["offer.mean.calories"]
    assert calories.min()["rich"] > calories.max()["lean"]


def test_in_power_an_effect_on_a_branch_decides_who_is_asked(large):
    asked = large["in_a_branch"][1].rows["hint"].value_counts()
    assert asked["on"] / asked["off"] == pytest.approx(0.7 / 0.3, rel=0.35)


def test_ticks_keep_to_the_limits_of_their_question(export):
    ticks = export.answers.query("question == 'heard'")["text"].str.split("|").map(len)
    assert set(np.unique(ticks)) == {1, 2}


def test_a_steering_answer_cannot_follow_from_a_list(study, tmp_path):
    (path := tmp_path / "mine.toml").write_text(
        """effects = [
        { outcome = "spread", per = "trust", d = 0.3 },
        { outcome = "trust", per = "tuned.diversity", d = 0.3 },
        ]"""
    )
    with pytest.raises(InputErrors, match="`spread` steers the study"):
        load_scenario(study, path)
