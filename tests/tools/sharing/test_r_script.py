"""reproduce.R gives the report's figures for every kind of hypothesis, and notices other ones."""

import shutil
import subprocess
from dataclasses import asdict
from itertools import cycle

import numpy as np
import pandas as pd
import pytest

from recommender_core.analysis.hypotheses import observations_for
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics.hypotheses.observations import column_for
from recommender_core.analysis.statistics.hypotheses.result import with_holm_correction
from recommender_core.analysis.statistics.hypotheses.testing import run_test
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.tools.sharing.r_script import SCRIPT, write_r_script
from tests.analysis.exports import Data
from tests.analysis.statistics import studies
from tests.analysis.statistics.slope_and_omnibus_studies import OMNIBUS, SLOPES, TYPICAL
from tests.analysis.statistics.trend_studies import OMNIBUS_OF_TRENDS, TRENDS

pytestmark = pytest.mark.outside
KINDS = studies.KINDS | SLOPES | OMNIBUS | TRENDS | OMNIBUS_OF_TRENDS
EXPECTATIONS = ("different", "greater", "equivalent", "different", "less")
FIGURES = ("estimate", "se", "ci_low", "ci_high", "p")


def run_r(folder, script=SCRIPT):
    if not shutil.which("Rscript"):
        pytest.skip("needs R")
    return subprocess.run(["Rscript", script], cwd=folder, capture_output=True, text=True)


def write_script_and_report(folder, kinds, change=lambda study: study):
    """Write reproduce.R for these kinds of study, and return the report's own figures."""
    tested = []
    for number, (kind, expect) in enumerate(zip(kinds, cycle(EXPECTATIONS))):
        study = change(KINDS[kind](np.random.default_rng(number), 60, 0.2))
        keys = {"name": f"h{number}", "expect": expect, "smallest_effect": 0.3}
        if study.observations.mirrored:  # Only an equivalence's bound shows the unit of d.
            keys["expect"] = "equivalent"
        if study.hypothesis.is_omnibus:
            keys["expect"] = "different"
        tested.append((study.hypothesis.model_copy(update=keys), study.observations))
    return write_script_for(folder, tested)


def write_script_for(folder, tested):
    results = with_holm_correction([run_test(*pair) for pair in tested])
    assert all(result.estimable for result in results)
    (folder / "tables").mkdir()
    reported = pd.DataFrame(map(asdict, results))
    for figure in FIGURES:
        reported[f"raw_{figure}"] = [getattr(result.raw, figure, np.nan) for result in results]
    reported.to_csv(folder / "tables/hypotheses.csv", index=False)
    pairs = [{"name": result.name} | asdict(pair) for result in results for pair in result.pairs]
    pd.DataFrame(pairs).to_csv(folder / "tables/hypothesis_pairs.csv", index=False)
    write_r_script(folder, tested, [], simulated=True)
    return reported


def test_every_kind_agrees(tmp_path):
    reported = write_script_and_report(
        tmp_path, studies.KINDS | TYPICAL | TRENDS | OMNIBUS_OF_TRENDS
    )
    result = run_r(tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr
    from_r = pd.read_csv(tmp_path / "hypotheses_from_r.csv")
    exact = ~reported["model"].str.contains("bootstrap")
    for column in ("n", "F", "df_effect", "df", *FIGURES, *(f"raw_{figure}" for figure in FIGURES)):
        np.testing.assert_allclose(from_r[column][exact], reported[column][exact], 1e-6, 1e-9)
    np.testing.assert_allclose(from_r["se"][~exact], reported["se"][~exact], 0.1)
    from_r = pd.read_csv(tmp_path / "pairs_from_r.csv")
    reported = pd.read_csv(tmp_path / "tables/hypothesis_pairs.csv")
    for column in (*FIGURES, "df", "p_holm"):
        np.testing.assert_allclose(from_r[column], reported[column], 1e-6, 1e-9)


@pytest.mark.parametrize("yes", [("a",), ("a", "some of b")])
def test_an_omnibus_test_agrees_where_cells_answer_with_one_voice(tmp_path, yes):
    def unanimous(study):
        rows = study.observations.rows
        in_b = (rows["arm"] == "b") & (rows["person"] % 2 == 0) & (len(yes) > 1)
        rows["value"] = ((rows["arm"] == "a") | in_b).astype(float)
        return study

    write_script_and_report(tmp_path, ["Shares, between, 7 levels"], unanimous)
    result = run_r(tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr


def test_a_share_against_chance_agrees_where_everybody_answers_alike(tmp_path):
    def unanimous(study):
        study.observations.rows["value"] = "red"
        return study

    write_script_and_report(tmp_path, ["Single choice, against equal shares"], unanimous)
    result = run_r(tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr


def test_a_mediator_far_from_zero_agrees(tmp_path):
    def as_a_year(study):
        rows, mediator = study.observations.rows, study.hypothesis.through
        rows[column_for(mediator)] += 1990
        return study

    write_script_and_report(tmp_path, ["Through, null: no effect on the mediator"], as_a_year)
    result = run_r(tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr


def test_a_changed_value_is_noticed(tmp_path):
    write_script_and_report(tmp_path, ["Number, between"])
    values = pd.read_csv(tmp_path / "tables/values_h0.csv")
    values.loc[0, "value"] += 1
    values.to_csv(tmp_path / "tables/values_h0.csv", index=False)
    assert "differs from tables/hypotheses.csv" in run_r(tmp_path).stderr


def test_a_changed_pair_is_noticed(tmp_path):
    write_script_and_report(tmp_path, ["Means, between, 3 levels"])
    pairs = pd.read_csv(tmp_path / "tables/hypothesis_pairs.csv")
    pairs.loc[2, "p_holm"] /= 2
    pairs.to_csv(tmp_path / "tables/hypothesis_pairs.csv", index=False)
    assert "p_holm differs from tables/hypothesis_pairs.csv" in run_r(tmp_path).stderr


OTHER_MEASURES = {
    "courses": {"outcome": "ranking.accuracy", "compare": {"intervention": ("yes", "no")}},
    "jokes": {"outcome": "anchors.rating", "slope": "anchors.shown"},
}


@pytest.mark.parametrize("name", OTHER_MEASURES)
def test_the_papers_hypotheses_and_measures_agree(name, request, tmp_path):
    sample = Sample(Data.simulated(request.getfixturevalue(name), 50).export())
    declared = [*sample.plan.hypotheses, Hypothesis(name="other", **OTHER_MEASURES[name])]
    write_script_for(tmp_path, [(each, observations_for(sample, each)) for each in declared])
    result = run_r(tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr
