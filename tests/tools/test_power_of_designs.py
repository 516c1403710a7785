"""Each design's hypotheses can be confirmed, and only if their effects are there."""

import pandas as pd
import pytest

from recommender_core.study import load_study
from recommender_core.study.creating import create_study
from tests.support.designs import DESIGNS


@pytest.mark.parametrize("name", DESIGNS)
def test_a_large_study_finds_each_effect_and_none_that_is_absent(name, recstudy, tmp_path):
    folder = tmp_path / name
    create_study(folder, DESIGNS[name])
    hypotheses = load_study(folder).plan.hypotheses

    def power(*options):
        common = "--jobs", 1, "--out", tmp_path / "power"
        assert recstudy("power", folder, *common, *options).status == 0
        return pd.read_csv(tmp_path / "power/power.csv").set_index("test")["power"]

    with_effects = power("--sizes", 2000, "--repetitions", 3)
    without = power("--sizes", 80, "--repetitions", 10, "--no-effects")
    for hypothesis in hypotheses:
        assert with_effects[hypothesis.name] == 1, hypothesis.name
        # At a true rate of 5%, more than 3 of 10 studies agree once in a thousand runs.
        assert without[hypothesis.name] <= 0.3 or hypothesis.expect == "equivalent"
