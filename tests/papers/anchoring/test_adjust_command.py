import csv
import re
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from recommender_core.analysis.export.writer import complete_table
from recommender_core.experiment.description import Description
from recommender_core.experiment.records import Rating
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.papers.anchoring.adjusting.wording import conclusion
from recommender_core.study import load_study
from tests.support.studies import Walk, copy_study, edit_toml

ANCHORED = ("high_artificial", "low_artificial", "high_perturbed", "low_perturbed", "accurate")


class AnchoredRater(Respondent):
    """An AnchoredRater moves the share `alpha` of the way to the value shown."""

    def __init__(self, seed, alpha):
        super().__init__(np.random.default_rng(seed))
        self.alpha = alpha

    def rate(self, entry, points, run):
        felt = self.rng.normal(3, 0.5)
        if entry.shown is not None:
            felt += self.alpha * (entry.shown - felt)
        return min(points, key=lambda point: abs(point - felt))


class ConstantRater(AnchoredRater):
    """A ConstantRater always gives the lowest rating."""

    def rate(self, entry, points, run):
        return points[0]


def rating_tables(study, people, alpha=0.4, respondent=AnchoredRater):
    tables = {"participants": [], "ratings": []}
    for seed in range(1, people + 1):
        walk = Walk(study, seed, respondent=respondent(seed, alpha)).finish()
        tables["participants"].append(asdict(walk.person) | {"prolific_pid": f"SECRET{seed}"})
        tables["ratings"] += [asdict(r) | {"participant": f"p{seed}"} for r in walk.stored(Rating)]
    return tables


@pytest.fixture
def adjust(recstudy, tmp_path, jokes):
    """Run `recstudy adjust` on an export of these tables. It draws its figure only on request."""

    def run(tables, *options, study=jokes, draw=False):
        with (tmp_path / "export.csv").open("w", encoding="utf-8", newline="") as file:
            descriptions = [Description.of(study)] if study else []
            csv.writer(file).writerows(complete_table(descriptions, tables))
        arguments = tmp_path / "export.csv", "--out", tmp_path / "out", "--samples", 2, *options
        return recstudy("adjust", *arguments, draw=draw)

    run.table = lambda name: pd.read_csv(tmp_path / "out/tables" / f"{name}.csv")
    run.report = lambda: (tmp_path / "out/report.html").read_text("utf-8")
    return run


def test_it_finds_the_planted_slope_and_runs_both_experiments(adjust, jokes, tmp_path):
    tables = rating_tables(jokes, 16)
    tables["participants"][0]["attention_failed"] = 1
    tables["participants"][1]["status"] = "active"
    tables["participants"][2]["session_kind"] = "test"
    (tmp_path / "ids.txt").write_text("secret4\nSECRET99\n")
    result = adjust(tables, "--leave-out", tmp_path / "ids.txt", draw=True)
    assert result.status == 0
    assert "1 of the IDs to leave out are not in this export" in result.out

    alpha, rows = adjust.table("alpha")["alpha"][0], adjust.table("adjusted_ratings")
    assert alpha == pytest.approx(0.4, abs=0.06)
    assert set(rows["participant"]) == {f"p{n}" for n in range(5, 17)}
    formula = ((rows["rating"] - alpha * rows["shown"]) / (1 - alpha)).clip(1, 5)
    np.testing.assert_allclose(rows["global"], formula.fillna(rows["rating"]), atol=1e-6)
    assert len(adjust.table("accuracy").dropna()) == 2 * 4 * 5
    assert len(adjust.table("contrasts").dropna(subset="p_holm")) == 2 * 4 * 10
    sweep = adjust.table("sweep")
    at_zero, biased = sweep[sweep["alpha"] == 0], sweep[sweep["training"] == "biased"]
    assert at_zero["rmse"].tolist() == biased["rmse"].tolist()
    assert (sweep[sweep["alpha"] == 0.9]["rmse"].to_numpy() > at_zero["rmse"].to_numpy()).all()

    assert "Simulated data" in adjust.report()
    assert not re.search(
        r"[a-z]_[a-z]", re.sub(r"<style>.*</style>|<[^>]+>", " ", adjust.report(), flags=re.S)
    )
    assert ">95% CI<" in adjust.report() and "picked on those same test ratings" in adjust.report()
    assert "trains on 25 rating(s) by each of 12 participants" in adjust.report()
    written = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert not any(b"secret" in path.read_bytes().lower() for path in written)


def test_options_reach_the_results_and_the_files_order_does_not(adjust, jokes):
    tables = rating_tables(jokes, 5)
    options = ["--alpha", 0.5, "--tolerance", 1, "--round-to", 0.5, "--direction", "down"]
    options += ["--protocol", "leak-free", "--max-participants", 4]
    assert adjust(tables, *options).status == 0
    rows, samples = adjust.table("adjusted_ratings"), adjust.table("samples")
    gap = (rows["shown"] - rows["rating"]).round(6)
    lowered = (((rows["rating"] - gap) * 2).round() / 2).clip(1, 5)
    assert (gap > 1).any()
    assert rows["global"].tolist() == lowered.where(gap > 1, rows["rating"]).tolist()
    assert set(samples["protocol"]) == {"leak-free"}
    assert "The experiments use 4 of them" in adjust.report()
    adjust({name: rows[::-1] for name, rows in tables.items()}, *options)
    pd.testing.assert_frame_equal(adjust.table("samples"), samples)


@pytest.mark.parametrize(("people", "described"), [(0, False), (0, True), (1, True), (2, True)])
def test_a_small_export_says_what_cannot_be_estimated(adjust, jokes, tmp_path, people, described):
    (tmp_path / "out/figures").mkdir(parents=True)
    (tmp_path / "out/figures/sweep.png").write_text("from an earlier run")
    (tmp_path / "out/.recstudy.json").write_text('{"figures/sweep.png": "adjust"}')
    assert adjust(rating_tables(jokes, people), study=described and jokes).status == 0
    assert "α cannot be estimated" in adjust.report()
    assert "Leak-free protocol cannot be run" in adjust.report()
    assert len(adjust.table("adjusted_ratings")) == 80 * people
    assert adjust.table("accuracy").empty
    assert not (tmp_path / "out/figures/sweep.png").exists()


@pytest.mark.parametrize(
    ("respondent", "expected"),
    [(AnchoredRater, "outside [0, 1)"), (ConstantRater, "α cannot be estimated")],
)
def test_without_a_usable_slope_nothing_is_adjusted(adjust, jokes, respondent, expected):
    assert adjust(rating_tables(jokes, 4, -0.5, respondent)).status == 0
    assert expected in adjust.report()
    rows = adjust.table("adjusted_ratings")
    assert rows[["global", "per_user", "recentred"]].eq(rows["rating"], axis=0).all(axis=None)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"steps.4.control": 0, "steps.3.initial": 20}, "trains on 10 rating(s)"),
        ({"steps.4.control": 0}, "Leak-free protocol cannot be run"),
        ({"steps.3.initial": 1}, "two initial ratings per person"),
    ],
)
def test_the_experiments_follow_the_design(adjust, tmp_path, changes, expected):
    folder = copy_study("jokes", tmp_path / "jokes")
    edit_toml(folder / "study.toml", changes)
    study = load_study(folder)
    assert adjust(rating_tables(study, 3), study=study).status == 0
    assert expected in adjust.report()


@pytest.mark.parametrize(
    ("options", "change", "expected"),
    [
        (["--alpha", 1], {}, "below 1"),
        (["--alpha", "nan"], {}, "below 1"),
        (["--tolerance", -1], {}, "--tolerance must be"),
        (["--round-to", "inf"], {}, "--round-to must be"),
        ([], {"rating": 7}, "participant p1, item"),
        ([], {"shown": None}, "`shown` is empty"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(adjust, jokes, tmp_path, options, change, expected):
    tables = rating_tables(jokes, 1)
    next(row for row in tables["ratings"] if row["condition"] in ANCHORED).update(change)
    result = adjust(tables, *options)
    assert (result.status, expected in result.err) == (1, True)
    assert not (tmp_path / "out").exists()


def test_analyse_and_adjust_give_the_same_slopes_and_warnings(adjust, recstudy, jokes, tmp_path):
    tables = rating_tables(jokes, 2)
    for row in tables["ratings"]:
        if row["participant"] == "p1" and row["condition"] in ANCHORED:
            row |= {"condition": "accurate", "shown": round(row["predicted"], 1)}
    tables["participants"][1] |= {"prolific_pid": "SECRET1", "study_changed": True}
    said = adjust(tables).out
    analysed = recstudy("analyse", tmp_path / "export.csv", "--out", tmp_path / "analysed")
    slopes = pd.read_csv(tmp_path / "analysed/tables/slopes_per_person.csv")["slope"]
    assert slopes.isna().tolist() == [True, False]
    np.testing.assert_allclose(slopes, adjust.table("slopes")["slope"])
    for warning in ("under the same Prolific ID", "while 1 participant took part"):
        assert warning in said and warning in analysed.out


def test_a_pilot_has_nothing_to_adjust(adjust, tmp_path):
    folder = copy_study("jokes", tmp_path / "jokes")
    (folder / "model.npz").unlink()
    pilot = load_study(folder)
    assert "a pilot's" in adjust(rating_tables(pilot, 3), study=pilot).out
    assert adjust.table("slopes").empty


def test_only_what_survives_holms_correction_is_concluded():
    pairs = pd.DataFrame({"algorithm": ["SVD", "Baseline"], "training": "Recentred"})
    pairs = pairs.assign(difference=-0.1, p_participants=0.01, p_holm=[0.04, 0.4])
    assert "Recentred predicted better with SVD. " in conclusion(pairs)
    assert "no training data differed" in conclusion(pairs[1:])


def test_a_study_of_choices_is_refused(adjust, courses):
    assert "collects no ratings" in adjust({}, study=courses).err
