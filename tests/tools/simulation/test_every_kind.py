"""Each kind of hypothesis gets its `smallest_effect` back, from `simulate` and from `power`."""

import numpy as np
import pandas as pd
import pytest

from recommender_core.analysis.export import read_export
from recommender_core.analysis.hypotheses import hypothesis_results
from recommender_core.analysis.sample import Sample
from recommender_core.tools.power.trials import results_at_size
from recommender_core.tools.simulation.statement import planted_effects
from tests.support.commands import status_of
from tests.tools.simulation.rehearsing import (
    RECOMMENDERS,
    hypothesis,
    made_up_study,
    scenario,
    simulate_for_power,
)

ARRIVALS = 300
HINT, NOTE = 'hint = ["on", "off"]', 'style = ["bold", "plain"]'
LISTS, ANCHORS = 'recommender = ["rich", "lean"]', 'anchor = ["high_artificial", "low_artificial"]'
KINDS = {
    "before_and_after": ("after.trust", HINT, 0.65, "greater", 'covariates = "before.trust"'),
    "by_entry_answer": ("hours", 'pet = ["cat", "dog"]', 0.7, "less"),
    "interaction": ("hours", f'{HINT}, pet = ["cat", "dog"]', 1.3),
    "repeated": ("fit", NOTE, 0.45),
    "mixed": ("fit", f"{HINT}, {NOTE}", 0.8, "less"),
    "equivalence": ("fit", HINT, 0.6, "equivalent"),
    "per_item": ("appeal", NOTE, 0.3, "different"),
    "yes_or_no": ("again", HINT, 0.33),
    "single_choice": ("reason", HINT, 0.33),
    "picked_number": ("offer.picked.calories", NOTE, 0.5, "less"),
    "picked_share": ("offer.picked.organic", NOTE, 0.27),
    "picked_position": ("offer.picked_position", HINT, 0.55),
    "picked_at_all": ("offer.picked_any", NOTE, 0.2),
    "time": ("offer.seconds", HINT, 0.6),
    "time_to_pick": ("offer.pick_seconds", NOTE, 0.4),
    "list_picked": ("duel.picked", LISTS, 0.35),
    "list_named": ("better", "", 0.2),
    "lists_on_a_scale": ("variety", LISTS, 0.7),
    "price": ("pay.price", ANCHORS, 0.3),
    "mediated": ("joy", HINT, 0.45, "greater", 'through = "ease"'),
    "total": ("joy", HINT, 0.7),
}
STEPS = [
    '{ name = "before", type = "questions", ask = ["household", "trust"] }',
    '{ name = "tip", type = "text", text = "A hint.", when = { hint = "on" } }',
    '{ for_each = "style", steps = [{ name = "offer", type = "list", recommender = "chance", '
    'length = 4, pick = "optional", ask_each = "appeal", ask = "fit", '
    'note = { by = "style", bold = "{category}", plain = "" } }] }',
    '{ name = "duel", type = "compare", lists = ["rich", "lean"], length = 2, pick = true, '
    'ask = ["sides", "variety"] }',
    '{ name = "pay", type = "price", items = 4, anchors = ["high_artificial", "low_artificial"] }',
    '{ name = "after", type = "questions", '
    'ask = ["trust", "joy", "ease", "use", "returning", "reasons"] }',
]
FACTORS = '[factors]\nhint = ["on", "off"]\nstyle = { levels = ["bold", "plain"], within = true }'


def expected(name):
    _, _, size, expect, *_ = (*KINDS[name], "greater")
    return {"less": -size, "equivalent": 0}.get(expect, size)


def in_its_unit(result):
    """The estimate and its standard error, in the unit of `smallest_effect`."""
    unit = result.standardised / result.estimate if result.standardised_name == "d" else 1
    return result.estimate * unit, result.se * unit


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    declared = {name: hypothesis(*keys) for name, keys in KINDS.items()}
    folder = tmp_path_factory.mktemp("every") / "kind"
    return made_up_study(folder, STEPS[1:], RECOMMENDERS + FACTORS, declared, STEPS[:1])


@pytest.fixture(scope="module")
def rehearsal(study, tmp_path_factory):
    out = tmp_path_factory.mktemp("rehearsal")
    assert status_of("simulate", study.folder, "--participants", ARRIVALS, "--out", out) == 0
    return out


@pytest.fixture(scope="module")
def simulated(rehearsal):
    return {result.name: result for result in hypothesis_results(Sample(read_export(rehearsal)))}


@pytest.fixture(scope="module")
def for_power(study):
    """Ten times as many people, so that a small bias would show."""
    size = 10 * ARRIVALS
    return {
        r.name: r for r in results_at_size(study, simulate_for_power(study, size, 120), size, 0.5)
    }


@pytest.mark.parametrize("name", KINDS)
def test_the_smallest_effect_comes_back(simulated, for_power, name):
    for result in (simulated[name], for_power[name]):
        estimate, se = in_its_unit(result)
        assert estimate == pytest.approx(expected(name), abs=3.3 * se)
        assert 3.3 * se < KINDS[name][2], "or no effect at all would pass"


@pytest.mark.parametrize("name", KINDS)
def test_power_has_the_standard_error_of_the_screens(simulated, for_power, name):
    assert for_power[name].model == simulated[name].model
    assert for_power[name].se * 10**0.5 == pytest.approx(simulated[name].se, rel=0.2)


def test_the_statement_of_what_is_planted_is_true(study):
    sizes = {each.hypothesis.name: each.size for each in planted_effects(study, scenario(study))}
    assert sizes == pytest.approx({name: expected(name) for name in KINDS}, abs=0.002)


def test_analyse_supports_every_hypothesis(recstudy, rehearsal, tmp_path):
    assert recstudy("analyse", rehearsal, "--out", tmp_path).status == 0
    table = pd.read_csv(tmp_path / "tables" / "hypotheses.csv").set_index("name")
    assert list(table.index) == list(KINDS)
    assert (table["p_holm"] < 0.05).all()
    directed = [name for name in KINDS if expected(name)]
    assert list(np.sign(table["estimate"][directed])) == [np.sign(expected(n)) for n in directed]
