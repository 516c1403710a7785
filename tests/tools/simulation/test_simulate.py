import csv
import re
import shutil

import numpy as np
import pytest

from recommender_core.analysis.export import read_export
from recommender_core.analysis.export.writer import COLUMNS
from recommender_core.analysis.main_tests import main_tests
from recommender_core.analysis.paper import p_values_of_papers
from recommender_core.analysis.sample import Sample
from recommender_core.papers.registry import PAPERS
from recommender_core.study import load_study
from recommender_core.study.creating import create_study
from recommender_core.tools.simulation.export_file import EXPORT_NAME
from recommender_core.tools.simulation.scenario_file import RECORD_NAME, load_scenario
from tests.support.designs import DESIGNS
from tests.support.studies import ROOT, WITHOUT_HYPOTHESES, copy_study, edit_toml
from tests.tools.simulation.rehearsing import remove_steps, sample_for_power, simulate_export


@pytest.mark.parametrize("name", ["courses", "jokes"])
def test_the_export_is_the_admins_and_can_be_repeated(recstudy, tmp_path, name):
    def export(folder, *options):
        options = "--participants", 12, "--out", tmp_path / folder, *options
        assert recstudy("simulate", name, *options).status == 0
        return (tmp_path / folder / EXPORT_NAME).read_bytes()

    first = export("first")
    assert export("again", "--scenario", tmp_path / "first" / RECORD_NAME) == first
    assert first not in (export("again", "--seed", 1), export("again", "--no-effects"))
    header, *rows = csv.reader(first.decode().splitlines())
    assert header == COLUMNS
    assert not {"True", "False", "None", "nan"} & {cell for row in rows for cell in row}
    people = read_export(tmp_path / "first").participants
    assert set(people["session_kind"]) == {"simulated"}
    assert people["prolific_pid"].nunique() == 12
    assert all(re.fullmatch(r"simulated\d{15}", code) for code in people["prolific_pid"])
    assert people["arrived_at"].is_monotonic_increasing
    assert (people["last_seen_at"][:-1].to_numpy() > people["arrived_at"][1:].to_numpy()).any()


def test_nobody_gives_an_empty_export(recstudy, tmp_path):
    assert recstudy("simulate", "jokes", "--participants", 0, "--out", tmp_path).status == 0
    assert read_export(tmp_path).participants.empty


def test_another_export_or_a_file_in_the_way_is_left_alone(recstudy, tmp_path):
    recstudy("simulate", "jokes", "--participants", 1, "--out", tmp_path)
    own_scenario = recstudy(
        "simulate", "jokes", "--scenario", tmp_path / RECORD_NAME, "--out", tmp_path
    )
    assert "overwrite its own scenario" in own_scenario.err
    real = (tmp_path / EXPORT_NAME).rename(tmp_path / "real.csv")
    assert "real.csv: Simulated data" in recstudy("simulate", "jokes", "--out", tmp_path).err
    assert "in the way" in recstudy("simulate", "jokes", "--out", real / "below").err
    assert not (tmp_path / EXPORT_NAME).exists()


@pytest.mark.parametrize("name", ["courses", "jokes"])
def test_a_pilot_has_tastes_for_categories(tmp_path, name):
    folder = copy_study(name, tmp_path / name)
    (folder / "model.npz").unlink()
    study = load_study(folder)
    export = simulate_export(study, 40)
    assert set(export.participants["mode"]) == {"pilot"}
    rows, liked = (export.ratings, "rating") if name == "jokes" else (export.choices, "chosen")
    rows = rows.assign(category=rows["item"].map(study.catalogue.category))
    rows["own"] = rows[liked] - rows.groupby("participant")[liked].transform("mean")
    rows["own"] -= rows.groupby("item")["own"].transform("mean")
    # Without tastes, both are the variance of a single answer.
    cells = rows.groupby(["participant", "category"])["own"]
    assert (cells.mean() ** 2 * cells.size()).mean() > 1.5 * rows["own"].var()


OWN_QUESTIONNAIRE = """
score = "sum"
points = 5
labels = ["No", "Yes"]
questions = [
    {name = "trust_1", text = "a", reverse = true},
    {name = "trust_2", text = "b", points = 3, labels = ["No", "Yes"]},
    {name = "trust_3", text = "c"},
    {name = "hours", text = "d", type = "number", minimum = 0.005, maximum = 0.5, decimals = true},
    {name = "debt", text = "e", type = "number"},
    {name = "why", text = "f", type = "text"},
    {name = "display", text = "g", type = "choice", options = {cat = "Cat", dog = "Dog"}},
    {name = "pick", text = "h", type = "choice", options = {a = "A", b = "B"}, expected = "a"},
]
"""


WITHOUT_INTERVENTION = {"factors.intervention": None, "debrief": None}
ONE_RECOMMENDER = {"factors.recommender": ["biased"], "recommenders.debiased": None}
OWN_DISPLAY = {"factors.display": ["numeric_precise", "own"], "steps.3.initial": 10}


@pytest.mark.parametrize(
    ("name", "changes", "removed_steps", "tests"),
    [
        ("courses", {"steps.7.ask_each": ["trust"]} | WITHOUT_INTERVENTION, ["explanation"], 6),
        ("courses", {"steps.8.ask": ["trust"]} | ONE_RECOMMENDER, ["survey_2"], 6),
        ("jokes", {"steps.1.ask": ["trust"]} | OWN_DISPLAY, [], 8),
    ],
)
def test_a_changed_study_is_simulated_both_ways(tmp_path, name, changes, removed_steps, tests):
    folder = copy_study(name, tmp_path / name)
    (folder / "questionnaires" / "trust.toml").write_text(OWN_QUESTIONNAIRE)
    (folder / "displays").mkdir()
    shutil.copy(ROOT / "rating_displays/displays/star_only.html", folder / "displays/own.html")
    analysis = {"analysis.outcomes": ["trust", "debt"], "analysis.covariates": ["hours", "display"]}
    edit_toml(
        folder / "study.toml", WITHOUT_HYPOTHESES | changes | analysis | {"languages": ["en"]}
    )
    remove_steps(folder, removed_steps)
    study = load_study(folder)
    rates = {"failed_attention": 0.3}
    export, drawn = (
        simulate_export(study, 60, rates=rates),
        sample_for_power(study, 60, 8, rates=rates),
    )
    full, for_power = main_tests(export), p_values_of_papers(drawn, PAPERS)
    assert (len(full), list(full)) == (tests, list(for_power))
    assert np.isfinite([*full.values(), *for_power.values()]).all()
    assert 0.1 < (Sample(export).reasons == "failed_attention").mean() < 0.5
    assert 30 < len(drawn.included) < 54


def test_a_study_that_screens_everyone_out_is_refused(recstudy, tmp_path):
    folder = copy_study("jokes", tmp_path / "jokes")
    edit_toml(folder / "questionnaires/about_you.toml", {"questions.2.screen_out": ["no", "yes"]})
    assert "`native_speaker`" in recstudy("simulate", folder, "--out", tmp_path / "out").err


def test_default_effects_are_the_papers(courses):
    """A balanced contrast of d SDs among 762 people has an F of 762·(d/2)²."""
    paper = {"quality": (5.16, 9.29, 7.60), "satisfaction": (6.76, 2.32, 9.18)}
    for outcome, f_values in paper.items():
        effects = [e for e in load_scenario(courses).effects if e.outcome == outcome and not e.per]
        cells = [
            {"recommender": model, "gender": gender}
            for model in ("biased", "debiased")
            for gender in ("female", "male")
        ]
        means = [sum(e.d for e in effects if e.where.items() <= cell.items()) for cell in cells]
        contrasts = np.array([[1, 1, -1, -1], [1, -1, 1, -1], [1, -1, -1, 1]]) @ means / 2
        assert 762 * (contrasts / 2) ** 2 == pytest.approx(f_values, rel=0.07)


EFFECT = "[[effects]]\nd = 0.2\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("rates.dropuot = 0.1", "rates.dropuot: Unknown key. Remove it, or did you mean `dropout`"),
        ("scales.quality.men = 4", "did you mean `mean`"),
        ("rates.dropout = 10", "rates.dropout: Input should be less than or equal to 1"),
        ("rates = [", "not valid TOML"),
        (EFFECT + "outcome = 'fun'", "effects[1].outcome: This study has no `fun`"),
        (EFFECT + "outcome = 'quality'\nwhere.recommender = 'fair'", "one of: biased, debiased"),
        (EFFECT + "outcome = 'quality'\nper = 'quality'", "has a `per` effect itself"),
        (EFFECT + "outcome = 'age'\nwhere.intervention = 'yes'", "before assignment"),
        ("dropouts = [{where.arm = 'a', rate = 0.1}]", "dropouts[1].where: This study has no"),
        ("anchoring.binary = 0.3", "anchoring: This study has no `binary`"),
        ("shares.gender = {female = 0.7, male = 0.7}", "add up to 1"),
        ("shares.gender = {woman = 1}", "no `woman`"),
        ("scales.quality.mean = 9", "from 1 to 7"),
        ("scales.quality = {mean = 6.8, sd = 2}", "The nearest is"),
    ],
)
def test_a_bad_scenario_is_explained(recstudy, tmp_path, content, message):
    (path := tmp_path / "mine.toml").write_text(content)
    result = recstudy("simulate", "courses", "--scenario", path, "--out", tmp_path / "out")
    assert result.status == 1
    assert "mine.toml" in result.err
    assert message in result.err
    assert not (tmp_path / "out").exists()


def test_the_manuals_scenarios_load(courses, jokes, tmp_path):
    manual = (ROOT / "docs" / "rehearsal.md").read_text("utf-8")
    examples = re.findall(r"For `\w+`:\n\n```toml\n(.*?)```", manual, re.DOTALL)
    create_study(tmp_path / "loop", DESIGNS["feedback_loop"])
    for study, example in zip(
        (courses, load_study(tmp_path / "loop"), jokes), examples, strict=True
    ):
        (path := tmp_path / "example.toml").write_text(example)
        assert load_scenario(study, path) != load_scenario(study)
