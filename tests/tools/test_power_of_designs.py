"""Each design's hypotheses can be confirmed, and only if their effects are there."""

import pandas as pd
import pytest

from recommender_core.study import load_study
from recommender_core.study.creating import create_study
from recommender_core.tools.power import templates
from recommender_core.tools.power.trials import run_trials
from recommender_core.tools.simulation.scenario_file import load_scenario
from tests.support.designs import DESIGNS


@pytest.mark.parametrize("name", DESIGNS)
def test_a_large_study_finds_each_effect_and_none_that_is_absent(
    name, recstudy, tmp_path, monkeypatch
):
    create_study(tmp_path / name, DESIGNS[name])
    study = load_study(tmp_path / name)
    assumed = load_scenario(study)
    # No effect is planted in the template people, so the command can use the same ones.
    visits = templates.simulate_without_effects(study, assumed, 40, seed=0)
    monkeypatch.setattr(templates, "simulate_without_effects", lambda *_: visits)
    shared = templates.collect_templates(study, assumed, people=40, seed=0)
    trials = run_trials(study, assumed, [3000], repetitions=3, seed=0, jobs=1, templates=shared)
    largest_p = dict(zip(trials.tests, trials.p[:, 0].max(axis=0), strict=True))

    options = "--no-effects", "--sizes", 80, "--repetitions", 10, "--jobs", 1
    assert recstudy("power", study.folder, *options, "--out", tmp_path / "power").status == 0
    without = pd.read_csv(tmp_path / "power/power.csv").set_index("test")
    assert not without["not_estimable"].any()
    for hypothesis in study.plan.hypotheses:
        assert largest_p[hypothesis.name] < 0.05, hypothesis.name
        # At a true rate of 5%, more than 3 of 10 studies agree once in a thousand runs.
        assert without["power"][hypothesis.name] <= 0.3 or hypothesis.expect == "equivalent"
