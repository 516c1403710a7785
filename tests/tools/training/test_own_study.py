"""Test the manual's own method and `tune --write` on the bundled study's items."""

import re
import shutil
import tomllib

import pandas as pd
import pytest

from recommender_core.study import load_study
from scripts import simulate_training_data
from tests.support.plans import GENDER, LOGIT, write_study
from tests.support.studies import ROOT, copy_study


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """Return the options that name simulated choices among the courses, and the users' groups."""
    folder = tmp_path_factory.mktemp("demo")
    with pytest.MonkeyPatch.context() as patch:  # The other tables are not read.
        patch.setattr(simulate_training_data, "RATERS", 2)
        patch.setattr(simulate_training_data, "FILM_VIEWERS_PER_GROUP", 1)
        simulate_training_data.main(folder)
    return [f"--{name}={folder}/simulated_{name}.csv" for name in ("choices", "users")]


@pytest.fixture
def folder(tmp_path):
    return copy_study("courses", tmp_path / "mine")


def documented(language):
    manual = (ROOT / "docs" / "recommenders.md").read_text("utf-8")
    return re.search(f"### Your own method.*?```{language}\n(.*?)```", manual, re.DOTALL)[1]


def with_method(tmp_path, code, arms):
    """A study with the items and the model of `courses`."""
    source = ROOT / "studies" / "courses"
    folder = write_study(
        tmp_path / "own", pd.read_csv(source / "items.csv"), LOGIT | arms, **GENDER
    )
    shutil.copy(source / "model.npz", folder)
    (folder / "methods.py").write_text(code)
    return folder


def test_the_documented_method_runs_in_evaluation_and_live(recstudy, demo, tmp_path):
    arms = tomllib.loads(documented("toml"))["recommenders"]
    arms["whole"] = {"type": "logit", "debias": {"method": "subtraction"}}
    folder = with_method(tmp_path, documented("python"), arms)

    result = recstudy("evaluate", "--study", folder, *demo, "--repetitions", 2, "--out", tmp_path)
    parity = pd.read_csv(tmp_path / "metrics.csv").query("metric == 'u_par'").groupby("method")
    means = parity["value"].mean()
    assert means["subtraction"] != means["one_sided"] < 0.7 * means["biased"]
    assert "The items that one_sided moves most" in (tmp_path / "report.html").read_text("utf-8")
    assert "simulated" in result.out

    study = load_study(folder)
    shown = study.catalogue.pool("elicitation")[:4]
    for group, same, other in (("female", "base", "whole"), ("male", "whole", "base")):
        rankings = study.recommender.recommend([shown], shown[:1], group)
        assert rankings[other].items != rankings["debiased"].items == rankings[same].items


def test_a_method_that_needs_other_users_is_refused(recstudy, demo, tmp_path):
    code = "def mine(m, u, s): return m.base.scores(u.base - u.base.mean(axis=0))"
    folder = with_method(tmp_path, code, {"own": {"type": "logit", "debias": {"method": "mine"}}})
    result = recstudy("evaluate", "--study", folder, *demo, "--out", tmp_path / "out")
    assert "one person at a time" in result.err
    assert not (tmp_path / "out").exists()


def test_tune_writes_into_the_study_and_evaluate_follows(recstudy, demo, folder, tmp_path):
    edit = folder / "study.toml"
    before = edit.read_text("utf-8")
    for share in (0.2, 0.3):
        recstudy("tune", "--study", folder, *demo, "--trials", 1, "--share", share, "--write")
    assert edit.read_text("utf-8").startswith(before)
    assert load_study(folder).training.tuning_share == 0.3
    recstudy("evaluate", "--study", folder, *demo, "--repetitions", 1, "--out", tmp_path)
    report = (tmp_path / "report.html").read_text("utf-8")
    assert 65 < int(re.search(r"never scored</td><td[^>]*>(\d+)", report)[1]) < 105


def test_a_pilots_export_brings_groups_and_rankings(recstudy, folder, tmp_path):
    (folder / "model.npz").unlink()
    recstudy("simulate", folder, "--participants", 40, "--out", tmp_path / "export")
    options = ["--study", folder, "--choices", tmp_path / "export", "--repetitions", 1]
    assert recstudy("evaluate", *options, "--out", tmp_path).status == 0
    table = pd.read_csv(tmp_path / "metrics.csv")
    assert "dcc_female" in set(table["metric"])
    assert table["simulated"].all()
    assert "their own rankings" in (tmp_path / "report.html").read_text("utf-8")
