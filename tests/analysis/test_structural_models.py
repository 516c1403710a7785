"""The manual's recipes for lavaan run on the tidy tables, and recover planted paths."""

import io
import re
from functools import partial

import numpy as np
import pandas as pd
import pytest

from recommender_core.analysis.report.data_tables import write_data_tables
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.study import load_study
from tests.analysis.exports import Data, section_of
from tests.analysis.planted import walked
from tests.support.studies import ROOT
from tests.tools.sharing.test_r_script import run_r

pytestmark = pytest.mark.outside
BETWEEN, WITHIN = re.findall(
    r"```r\n(library\(lavaan\).*?)```", (ROOT / "docs/hypotheses.md").read_text("utf-8"), re.S
)
PRINT_PATHS = 'cat("PATHS\\n"); write.csv(subset(parameterEstimates(fit), label != ""))\n'


@pytest.fixture
def people_of(recstudy, tmp_path, monkeypatch):
    """Return a function that walks eight people through a design, and makes copies of them."""
    monkeypatch.chdir(tmp_path)

    def make(design, copies):
        assert recstudy("new", "mine", "--from", design).status == 0
        data = walked(load_study(tmp_path / "studies/mine"), 8, Respondent)
        tables = {name: [] for name in data.tables}
        for name in ("participants", "conditions", "answers"):
            for copy in range(copies):
                for row in data.tables[name]:
                    tables[name].append(row | {"participant": f"{row['participant']}_{copy}"})
        return Data(data.descriptions, tables)

    return make


def answer(row, latent, rng):
    """Answer an item of seven points with an error. The third item of each scale is reversed."""
    sign = -1 if row["question"].endswith("_3") else 1
    row["value"] = float(np.clip(round(4 + sign * latent + 0.8 * rng.normal()), 1, 7))


def paths_by(recipe, data, folder):
    section_of(data, partial(write_data_tables, papers=()), folder)
    (folder / "recipe.R").write_text(recipe + PRINT_PATHS)
    result = run_r(folder, "recipe.R")
    assert result.returncode == 0 and "WARNING" not in result.stderr.upper(), result.stderr
    return pd.read_csv(io.StringIO(result.stdout.split("PATHS\n")[1])).set_index("label")


def assert_recovers(paths, planted):
    for label, truth in planted.items():
        estimate, se = paths.loc[label, ["est", "se"]]
        assert abs(estimate - truth) < 3 * se < 0.3, label


def test_a_latent_mediator_and_outcome_between_people(people_of, tmp_path):
    data, rng = people_of("diversity", 100), np.random.default_rng(0)
    latent = {}
    for person in data.people:
        diverse = person["recommender"] == "diverse"
        difficulty = -0.6 * diverse + 0.9 * rng.normal()
        satisfaction = -0.7 * difficulty + 0.6 * rng.normal()
        latent[person["participant"]] = {"difficulty": difficulty, "satisfaction": satisfaction}
    for row in data.tables["answers"]:
        if row["questionnaire"] in ("difficulty", "satisfaction"):
            answer(row, latent[row["participant"]][row["questionnaire"]], rng)
    paths = paths_by(BETWEEN, data, tmp_path / "results")
    assert_recovers(paths, {"a": -0.6, "b": -0.7, "direct": 0, "indirect": 0.42})


def test_a_latent_outcome_within_people(people_of, tmp_path):
    data, rng = people_of("explanations", 25), np.random.default_rng(0)
    trait = {person["participant"]: 0.7 * rng.normal() for person in data.people}
    latent = {
        (row["participant"], row["step"]): trait[row["participant"]]
        + 0.6 * (row["level"] == "item_based")
        + 0.4 * rng.normal()
        for row in data.tables["conditions"]
        if row["factor"] == "style"
    }
    for row in data.tables["answers"]:
        if row["questionnaire"] == "transparency":
            answer(row, latent[row["participant"], row["step"]], rng)
    assert_recovers(paths_by(WITHIN, data, tmp_path / "results"), {"reason": 0.6})
