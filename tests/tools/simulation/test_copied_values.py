"""`power` sets the effect of an outcome that the arms produce, and says what they really do."""

import numpy as np
import pytest
from statsmodels.stats.power import TTestIndPower

from recommender_core.analysis.statistics.hypotheses.testing import run_test
from recommender_core.tools.power.reach import ProducedEffect, produced_effect, reach_in_words
from recommender_core.tools.power.simulated_study import SimulatedStudy
from recommender_core.tools.power.templates import collect_templates
from recommender_core.tools.power.trials import run_trials
from recommender_core.tools.simulation.population import Population
from recommender_core.tools.simulation.study_quantities import quantities_of
from tests.analysis.statistics.slope_and_omnibus_studies import between
from tests.tools.simulation.rehearsing import (
    NO_LOSSES,
    RECOMMENDERS,
    hypothesis,
    made_up_study,
    scenario,
    size_and_error,
)

ARMS = 'recommender = ["rich", "lean", "chance"]'
PAIR = 'recommender = ["rich", "chance"]'
CALORIES, PROTEIN = "offer.picked.calories", "offer.picked.protein"
KINDS = {
    "mean": (CALORIES, PAIR, 0.4, "less"),
    "adjusted": (CALORIES, PAIR, 0.3, "greater", f'covariates = "{PROTEIN}"'),
    "equivalence": (CALORIES, PAIR, 0.3, "equivalent"),
    "share": ("offer.picked.organic", PAIR, 0.2, "greater"),
    "against_chance": ("offer.picked.organic", "", 0.1, "less"),
    "by_answer": (PROTEIN, 'pet = ["cat", "dog"]', 0.3, "greater"),
    "omnibus": (PROTEIN, ARMS, 0.5, "different"),
    "slopes": (CALORIES, PAIR, 0.4, "greater", f'slope = "{PROTEIN}"'),
    "slope_of_share": ("offer.picked.organic", PAIR, 0.2, "less", f'slope = "{CALORIES}"'),
    "slope_of_choice": ("reason", "", 0.1, "greater", f'slope = "{CALORIES}"'),
    "within_a_score": ("trust_1", "", 0.3, "greater", 'slope = "trust_2"'),
    "through_the_list": ("trust", PAIR, 0.3, "greater", f'through = "{CALORIES}"'),
    "through_an_answer": (CALORIES, PAIR, 0.2, "less", 'through = "trust"'),
}
ENTRY = ['{ type = "questions", ask = ["household"] }']
OFFER = '{ name = "offer", type = "list", pick = true, ask = ["trust", "reasons"] }'
TABLES = f"{RECOMMENDERS}[factors]\n{ARMS}"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    declared = {name: hypothesis(*keys) for name, keys in KINDS.items()}
    return made_up_study(tmp_path_factory.mktemp("arms") / "s", [OFFER], TABLES, declared, ENTRY)


@pytest.fixture(scope="module")
def templates(study):
    return collect_templates(study, scenario(study), 150, 0)


@pytest.fixture(scope="module")
def large_study(study, templates):
    population = Population(study, scenario(study))
    return SimulatedStudy(population, templates, 9000, np.random.default_rng(0))


@pytest.mark.parametrize("name", KINDS)
def test_a_large_study_finds_the_smallest_effect(study, large_study, name):
    (declared,) = (each for each in study.plan.hypotheses if each.name == name)
    result = run_test(declared, large_study.observations(declared, 9000), draws=99)
    size, se = size_and_error(result)
    sign = {"less": -1, "equivalent": 0}.get(declared.expect, 1)
    assert size == pytest.approx(sign * declared.smallest_effect, abs=3.3 * se)
    assert 5 * se < declared.smallest_effect


def test_each_arm_keeps_its_own_spread(study, templates, large_study):
    declared = study.plan.hypotheses[0]
    spread = large_study.observations(declared, 9000).rows.groupby("recommender")["value"].std()
    assert spread["chance"] > 2 * spread["rich"], "the richest dishes are all alike"
    assert templates.produced["mean"].low > 1


def test_its_power_is_that_of_a_t_test(tmp_path):
    declared = {"h": hypothesis("offer.picked_position", PAIR, 0.5, "different")}
    tables = f"{RECOMMENDERS}[factors]\n{PAIR}".replace("\nlean =", "\n# ")
    study = made_up_study(tmp_path, [OFFER], tables, declared)
    assumed = scenario(study, rates=NO_LOSSES)
    templates = collect_templates(study, assumed, 100, 0)
    power = (run_trials(study, assumed, [80], 250, 0, 1, templates=templates).p < 0.05).mean()
    assert power == pytest.approx(TTestIndPower().power(0.5, 40, 0.05), abs=0.09)


@pytest.mark.parametrize(
    ("name", "interval", "words"),
    [
        ("mean", (-0.9, -0.5), "0.4 is within their reach"),
        ("mean", (-0.5, -0.3), "leaves open"),
        ("mean", (-0.3, 0.1), "beyond their reach"),
        ("mean", (0.5, 0.9), "the opposite of what is expected"),
        ("omnibus", (0.6, 0.9), "within their reach"),
        ("equivalence", (-0.2, 0.1), "lies within the bound"),
        ("equivalence", (-0.9, -0.4), "no sample would show equivalence"),
        ("equivalence", (-0.4, 0.1), "may or may not"),
        ("by_answer", (-0.1, 0.1), "no model of this effect"),
        ("through_the_list", (-0.1, 0.1), "no model of this effect"),
    ],
)
def test_reach_is_judged_by_the_interval(study, name, interval, words):
    (declared,) = (each for each in study.plan.hypotheses if each.name == name)
    produced = ProducedEffect(np.mean(interval), *interval, 100, "")
    assert words in reach_in_words(declared, produced, quantities_of(study))


@pytest.mark.parametrize("gap", [0, 0.8])
def test_the_interval_of_the_largest_gap_holds_the_true_one(gap):
    """The interval of the most extreme of 21 pairs would miss a gap of 0 in every second study."""
    held = 0
    for seed in range(60):
        arms = between(np.random.default_rng(seed), 210, gap, levels=7)
        produced = produced_effect(arms.hypothesis, arms.observations)
        held += produced.low <= gap <= produced.high and produced.high - produced.low < 2.1
    assert held >= 55
