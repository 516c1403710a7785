"""The preregistration takes its sample size from `power`, and only from a result that fits."""

import re

import pandas as pd
import pytest

from recommender_core.study import load_study
from recommender_core.tools.power.sample_size import paragraph_for, sample_size_paragraph
from recommender_core.tools.power.stored_result import read_result
from tests.support.studies import edit_toml
from tests.tools.simulation.rehearsing import RECOMMENDERS, hypothesis, made_up_study

ASKING = '{ type = "questions", title = { by = "arm", a = "A", b = "B" }, ask = ["trust", "ease"] }'
A_B = 'arm = ["a", "b"]'


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    declared = {"trusted": hypothesis("trust", A_B, 0.9), "easy": hypothesis("ease", A_B, None)}
    return made_up_study(tmp_path / "mine", [ASKING], '[factors]\narm = ["a", "b"]', declared)


def run_power(recstudy, study, *options):
    usual = "--sizes", "10,100", "--repetitions", 10, "--jobs", 1
    assert recstudy("power", study.folder, *usual, *options).status == 0


def test_preview_finds_the_result_until_the_design_changes(recstudy, study, tmp_path):
    assert sample_size_paragraph(study).startswith("TO DO: run recstudy power")
    (tmp_path / "losses.toml").write_text("rates = { dropout = 0.2, refusal = 0 }")
    run_power(recstudy, study, "--scenario", "losses.toml")
    assert recstudy("preview", study.folder, "--out", "preview").status == 0
    said = (tmp_path / "preview" / "preregistration.md").read_text("utf-8")
    arrivals = int(pd.read_csv("power_mine/sample_sizes.csv")["participants"][0])
    finishers = int(re.search(r"until (\d+) people have finished", said)[1])
    assert finishers == pytest.approx(0.8 * arrivals, rel=0.08)
    for words in ("at least 80%", "10 simulated studies", "Holm", "0.9 SD (one-sided test)"):
        assert words in said
    assert "No effect size was set for “easy”" in said

    edit_toml(study.folder / "study.toml", {"assignment": {"planned_sample": 9}})
    said = sample_size_paragraph(load_study(study.folder))
    assert "until 9 people" in said
    assert f"fewer than the {finishers} finishers" in said

    settings = study.folder / "study.toml"
    settings.write_text(settings.read_text().replace("0.9", "0.5"))
    said = sample_size_paragraph(load_study(study.folder))
    assert "have changed since recstudy power ran" in said
    assert "until 9 people" in said
    assert "80%" not in said


def test_a_result_that_gives_no_sample_says_so(recstudy, study, tmp_path):
    run_power(recstudy, study, "--no-effects", "--out", "null")
    assert "without any effect to find" in sample_size_paragraph(study, tmp_path / "null")

    result = read_result(tmp_path / "null")
    weak = result.hypotheses["trusted"].model_copy(update={"effect": 0.1})
    result = result.model_copy(update={"hypotheses": result.hypotheses | {"trusted": weak}})
    assert "100 arrivals, the most that were tried" in paragraph_for(study, result)

    preview = "preview", study.folder, "--out", "preview", "--power"
    assert "no result.json here" in recstudy(*preview, "nowhere").err
    (tmp_path / "null" / "result.json").write_text("{")
    assert "damaged" in recstudy(*preview, "null").err


@pytest.mark.parametrize(("second", "is_warned"), [("chance", True), ("rich", False)])
def test_an_effect_that_the_arms_cannot_produce_is_a_to_do(recstudy, tmp_path, second, is_warned):
    offer = (
        '{ name = "offer", type = "list", length = 4, pick = true, '
        f'recommender = {{ by = "arm", a = "{second}", b = "also_chance" }} }}'
    )
    tables = f'{RECOMMENDERS}also_chance = {{ type = "random" }}\n[factors]\n{A_B}'
    declared = {"heavier": hypothesis("offer.picked.calories", A_B, 0.9)}
    study = made_up_study(tmp_path / "mine", [offer], tables, declared)
    run_power(recstudy, study, "--out", tmp_path / "power")
    said = sample_size_paragraph(study, tmp_path / "power")
    assert ("did not produce what we assumed for “heavier”" in said) == is_warned
