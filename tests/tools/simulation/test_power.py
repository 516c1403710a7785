import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.power import TTestIndPower, TTestPower
from statsmodels.stats.proportion import power_proportions_2indep

from recommender_core.study import load_study
from recommender_core.tools.power.curves import power_table, sample_table
from recommender_core.tools.power.templates import collect_templates
from recommender_core.tools.power.trials import Trials, run_trials
from recommender_core.tools.simulation.scenario_file import load_scenario
from tests.support.studies import WITHOUT_HYPOTHESES, copy_study, edit_toml
from tests.tools.simulation.rehearsing import (
    NO_LOSSES,
    RECOMMENDERS,
    hypothesis,
    made_up_study,
    remove_steps,
    scenario,
)


def test_two_arms_have_the_power_of_a_t_test(tmp_path):
    folder = copy_study("courses", tmp_path / "plain")
    changes = {"factors.recommender": ["biased"], "groups": None, "assignment.strata": []}
    changes |= WITHOUT_HYPOTHESES | {"recommenders.debiased": None}
    changes |= {"analysis.covariates": [], "analysis.outcomes": ["quality"]}
    edit_toml(folder / "study.toml", changes)
    remove_steps(folder, ["survey_1", "survey_2"])
    study = load_study(folder)
    effects = [{"outcome": "quality", "d": -0.5, "where": {"intervention": "yes"}}]
    assumed = scenario(study, effects=effects, rates=NO_LOSSES)
    templates = collect_templates(study, assumed, 8, 0)
    table = power_table(run_trials(study, assumed, [80], 250, 0, 1, templates=templates), 0.05)
    assert table["test"].tolist() == ["quality: intervention"]
    assert table["power"][0] == pytest.approx(TTestIndPower().power(0.5, 40, 0.05), abs=0.08)


def power_of_one(tmp_path, steps, tables, declared, size, repetitions=250):
    study = made_up_study(tmp_path / "study", steps, RECOMMENDERS + tables, declared)
    assumed = scenario(study, rates=NO_LOSSES)
    templates = collect_templates(study, assumed, 12, 0)  # All their values are drawn afresh.
    trials = run_trials(study, assumed, [size], repetitions, 0, 1, templates=templates)
    assert trials.tests == tuple(declared)
    return (trials.p[:, 0, 0] < 0.05).mean()


def asking(*questionnaires):
    title = '{ by = "arm", a = "One", b = "Two" }'
    return f'{{ type = "questions", title = {title}, ask = {json.dumps(questionnaires)} }}'


ARMS, A_B = '[factors]\narm = ["a", "b"]', 'arm = ["a", "b"]'
WITHIN = '[factors]\narm = { levels = ["a", "b"], within = true }'
DUEL = '{ type = "compare", lists = ["rich", "lean"], length = 1, pick = true }'


def tost(bound, each):
    reach = bound * (each / 2) ** 0.5 - stats.t.ppf(0.95, 2 * each - 2)
    return 2 * stats.norm.cdf(reach) - 1


@pytest.mark.parametrize(
    ("step", "tables", "declared", "formula"),
    [
        pytest.param(
            f'{{ for_each = "arm", steps = [{asking("use")}] }}',
            WITHIN,
            [("hours", A_B, 0.25, "different")],
            TTestPower().power(0.25 / (2 - 2 * 0.5) ** 0.5, 80, 0.05),
            id="paired t, with a correlation of 0.5",
        ),
        pytest.param(
            asking("returning"),
            ARMS,
            [("again", A_B, 0.2)],
            power_proportions_2indep(0.2, 0.4, 40, alternative="larger").power,
            id="two proportions",
        ),
        pytest.param(
            asking("trust"), ARMS, [("trust", A_B, 0.55, "equivalent")], tost(0.55, 40), id="TOST"
        ),
        pytest.param(
            DUEL,
            "",
            [("compare.picked", 'recommender = ["rich", "lean"]', 0.2)],
            stats.binom.sf(stats.binom.isf(0.05, 80, 0.5), 80, 0.6),
            id="binomial",
        ),
        pytest.param(
            asking("trust", "use"),
            ARMS,
            [("trust", A_B, 0.5), *[("hours", A_B, None)] * 2],
            TTestIndPower().power(0.5, 40, 0.05 / 3, alternative="larger"),
            id="Holm, beside two hypotheses that are false",
        ),
    ],
)
def test_a_hypothesis_has_the_power_of_its_formula(tmp_path, step, tables, declared, formula):
    named = {f"h{number}": hypothesis(*keys) for number, keys in enumerate(declared)}
    assert 0.4 < formula < 0.7
    assert power_of_one(tmp_path, [step], tables, named, 80) == pytest.approx(formula, abs=0.09)


def test_the_default_sizes_reach_what_the_smallest_effect_needs(recstudy, tmp_path):
    declared = {"h1": hypothesis("trust", A_B, 0.8, "different")}
    study = made_up_study(tmp_path / "study", [asking("trust")], ARMS, declared)
    recstudy("power", study.folder, "--repetitions", 10, "--jobs", 1, "--out", tmp_path / "out")
    table = pd.read_csv(tmp_path / "out" / "power.csv")
    needed = 2 * TTestIndPower().solve_power(0.8, alpha=0.05, power=0.9)
    assert set(table["test"]) == {"h1"}
    assert table["participants"].min() < needed / 2
    assert needed < table["participants"].max() < 1.6 * needed


@pytest.mark.parametrize(("name", "repetitions"), [("courses", 100), ("jokes", 50)])
def test_without_effects_one_test_in_twenty_rejects(request, name, repetitions):
    study = request.getfixturevalue(name)
    assumed = load_scenario(study, no_effects=True)
    templates = collect_templates(study, assumed, 70, 0)
    trials = run_trials(study, assumed, [140], repetitions, 0, 1, templates=templates)
    assert np.isfinite(trials.p).all()
    assert (trials.p < 0.05).mean() == pytest.approx(0.05, abs=0.02)
    for test, p in zip(trials.tests, trials.p[:, 0].T, strict=True):
        assert stats.kstest(p, "uniform").pvalue > 5e-4, test


def z_tests(effect, sizes, repetitions, rng):
    z = rng.normal(effect * np.sqrt(sizes), 1, (repetitions, len(sizes)))
    nobody = np.zeros(z.shape)
    return Trials(sizes, ("z",), 2 * stats.norm.sf(abs(z))[..., None], nobody, nobody)


def test_the_needed_sample_is_that_of_the_formula():
    rng, sizes = np.random.default_rng(0), (100, 400, 1600)
    needed = (stats.norm.ppf([0.8, 0.9]) + stats.norm.ppf(0.975)) ** 2 / 0.1**2
    table = sample_table(z_tests(0.1, sizes, 5000, rng), 0.05)
    assert table["participants"].to_numpy() == pytest.approx(needed, rel=0.05)
    tables = [sample_table(z_tests(0.1, sizes, 125, rng), 0.05).iloc[0] for _ in range(30)]
    assert sum(row.ci_low <= needed[0] <= row.ci_high for row in tables) >= 25
    assert np.median([row.ci_high / row.ci_low for row in tables]) < 1.6


@pytest.mark.parametrize(("effect", "expected"), [(0, np.inf), (1, -np.inf)])
def test_nothing_is_extrapolated(effect, expected):
    table = sample_table(z_tests(effect, (100, 200), 50, np.random.default_rng(0)), 0.05)
    assert (table[["participants", "ci_low", "ci_high"]] == expected).all(axis=None)


def test_the_seed_decides_and_not_the_number_of_jobs(jokes):
    assumed = scenario(jokes)

    def p_values(seed, jobs):
        templates = collect_templates(jokes, assumed, 7, seed)
        return run_trials(jokes, assumed, [40], 6, seed, jobs, templates=templates).p

    one, two, other = p_values(seed=1, jobs=1), p_values(seed=1, jobs=2), p_values(seed=2, jobs=1)
    assert np.allclose(one, two, equal_nan=True)
    assert not np.allclose(one, other, equal_nan=True)


def test_the_command_writes_tables_plot_and_report(recstudy, tmp_path):
    options = "--sizes", "100,4", "--repetitions", 10, "--jobs", 1, "--alpha", 0.5
    result = recstudy("power", "courses", *options, "--out", tmp_path, draw=True)
    assert "from 10 simulated studies each" in result.out
    assert "90% power" in result.out
    power = pd.read_csv(tmp_path / "power.csv").groupby("participants")
    assert power["not_estimable"].mean().to_dict() == {4: 10, 100: 0}
    assert power["power"].mean()[4] == 0
    assert power["power"].mean()[100] > 0.5
    assert len(pd.read_csv(tmp_path / "sample_sizes.csv")) == 2 * 12
    assert (tmp_path / "power.png").read_bytes().startswith(b"\x89PNG")
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "All of this is simulated" in report
    assert "could not always be estimated" in report


@pytest.mark.parametrize(
    "option",
    [("--sizes", size) for size in ("", "1", "ten", "1,050", "20001", "4.5")]
    + [("--alpha", level) for level in ("0", "5", "nan")],
)
def test_bad_options_are_refused(recstudy, tmp_path, option):
    result = recstudy("power", "courses", *option, "--out", tmp_path / "out")
    assert (result.status, option[0] in result.err) == (1, True)
    assert not (tmp_path / "out").exists()


def test_a_study_without_tests_is_told_why(recstudy, tmp_path):
    folder = copy_study("courses", tmp_path / "study")
    edit_toml(folder / "study.toml", {"analysis.outcomes": []})
    assert "no main test" in recstudy("power", folder).err
    (folder / "model.npz").unlink()
    assert "pilot" in recstudy("power", folder).err
