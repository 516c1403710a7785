"""An analysis finds what was planted, builds no screen, and takes care of its folder."""

import numpy as np
import pytest
from pytest import approx

from recommender_core.analysis import paper
from recommender_core.analysis.sample import Sample
from recommender_core.experiment.screens.screen import Screen
from recommender_core.papers.anchoring.paper import report_anchoring
from recommender_core.papers.debiasing.results.effects import report_effects
from recommender_core.papers.registry import PAPERS
from recommender_core.study import load_study
from tests.analysis.exports import Data, section_of


def test_planted_effects_are_recovered(courses, jokes, tmp_path):
    effect = {
        "outcome": "quality",
        "d": -1,
        "where": {"recommender": "debiased", "gender": "female"},
    }
    data = Data.simulated(courses, 300, effects=[effect])
    output = section_of(data, report_effects, tmp_path / "courses")
    within = output.table("contrasts_quality", "within")
    for group, planted in (("female", -1), ("male", 0)):
        assert within.loc[group, "d_low"] < planted < within.loc[group, "d_high"]
    assert within.loc["female", "d_high"] < -0.5
    planted = {"binary": 0, "star_only": 0.6}
    data = Data.simulated(jokes, 140, anchoring=planted, anchoring_sd=0)
    slopes = section_of(data, report_anchoring, tmp_path / "jokes").table("slopes")
    assert slopes.set_index("display")["slope"][list(planted)].to_dict() == approx(
        planted, abs=0.08
    )


def test_shuffled_conditions_reject_one_time_in_twenty(course_data):
    sample = Sample(course_data.export())
    rng = np.random.default_rng(0)
    p = []
    for _ in range(150):
        shuffled = {name: rng.permutation(sample.included[name]) for name in sample.between}
        people = sample.included.assign(**shuffled)
        p += paper.p_values_of_papers(sample.with_people(people), PAPERS).values()
    assert np.mean(np.array(p) < 0.05) == approx(0.05, abs=0.02)


def is_first(person):
    return person["participant"] == "s0n00001"


def test_a_rerun_leaves_nothing_stale_and_nothing_of_the_user_is_lost(
    analyse, course_data, joke_data, tmp_path
):
    out = tmp_path / "results"
    names = analyse(course_data.only(is_first), out=out, figures="skipped").names()
    assert "ancova_quality" in names
    (out / "tables" / "mine.csv").write_text("mine")
    names = analyse(joke_data.only(is_first), out=out, figures="skipped").names()
    assert "mine" in names and "ancova_quality" not in names


@pytest.mark.parametrize("blocked", ["out", "out/tables"])
def test_a_file_in_the_way_is_named(recstudy, course_data, tmp_path, blocked):
    (tmp_path / blocked).parent.mkdir(exist_ok=True)
    (tmp_path / blocked).write_text("mine")
    result = recstudy(
        "analyse", course_data.only(is_first).write(tmp_path / "e.csv"), "--out", tmp_path / "out"
    )
    assert result.status == 1 and "--out" in result.err
    assert not list(tmp_path.rglob("report.html"))


@pytest.mark.parametrize("design", ["courses", "jokes", "side_by_side", "prices"])
def test_an_analysis_builds_no_screen(analyse, request, recstudy, tmp_path, monkeypatch, design):
    if design in ("courses", "jokes"):
        study = request.getfixturevalue(design)
    else:
        monkeypatch.chdir(tmp_path)
        (tmp_path / "studies").mkdir()
        assert recstudy("new", design, "--from", design).status == 0
        study = load_study(tmp_path / "studies" / design)
    path = Data.simulated(study, 4).write(tmp_path / "export.csv")

    def refuse(*_):
        raise AssertionError("The analysis built a screen.")

    monkeypatch.setattr(Screen, "__init__", refuse)
    assert "Participants first gave informed consent." in analyse(path).text
