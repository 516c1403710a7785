import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.power import TTestIndPower, TTestPower
from statsmodels.stats.proportion import power_proportions_2indep

from recommender_core.analysis.statistics.hypotheses.testing import run_test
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
    simulate_for_power,
    size_and_error,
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
A_TO_D = 'arm = ["a", "b", "c", "d"]'
WITHIN = '[factors]\narm = { levels = ["a", "b"], within = true }'
DUEL = '{ type = "compare", lists = ["rich", "lean"], length = 1, pick = true }'


def power_of_correlation(r, people):
    """Return the power of a two-sided test by Fisher's z."""
    return stats.norm.cdf(np.arctanh(r) * (people - 3) ** 0.5 - stats.norm.ppf(0.975))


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
            [("hours", "", 0.25, "different", 'slope = "trust"')],
            power_of_correlation(0.25, 80),
            id="correlation",
        ),
        pytest.param(
            asking("trust").replace('"Two"', '"Two", c = "Three", d = "Four"'),
            f"[factors]\n{A_TO_D}",
            [("trust", A_TO_D, 0.8, "different")],
            stats.ncf.sf(stats.f.isf(0.05, 3, 76), 3, 76, 20 * 0.8**2 / 2),
            id="noncentral F",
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
    declared = len(study.plan.hypotheses)
    corrected, of_papers = np.hsplit(trials.p[:, 0], [declared])
    assert (corrected < 0.05).any(axis=1).sum() <= stats.binom.isf(0.002, repetitions, 0.05)
    assert (of_papers < 0.05).mean() == pytest.approx(0.05, abs=0.02)
    for test, p in zip(trials.tests[declared:], of_papers.T, strict=True):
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


def test_anchors_get_their_smallest_effect_and_not_the_published_one(jokes):
    drawn = simulate_for_power(jokes, 2800, 70)
    first, _, by_display, _ = jokes.plan.hypotheses
    size, se = size_and_error(run_test(first, drawn.observations(first, 2800)))
    assert size == pytest.approx(first.smallest_effect, abs=3.3 * se)
    outer = run_test(by_display, drawn.observations(by_display, 2800))
    pair = outer.pairs[5]  # This is the first display against the last.
    assert pair.standardised == pytest.approx(
        by_display.smallest_effect, abs=3.3 * pair.se / outer.unit
    )
    assert pair.se / outer.unit < 0.07, "copies of 70 people must not pass for effects of items"


def test_each_command_says_which_effects_it_used(recstudy, tmp_path):
    def simulate(study, *options):
        return recstudy("simulate", study, "--participants", 1, "--out", tmp_path / "s", *options)

    assert "Krause, Göritz and Gratz (2025) published" in simulate("courses").out
    assert "own `smallest_effect`" in simulate("courses", "--effects", "smallest").out
    assert "Adomavicius et al. (2014)" in simulate("jokes").out
    assert "already says" in simulate("courses", "--effects", "smallest", "--no-effects").err
    folder = copy_study("courses", tmp_path / "mine")
    edit_toml(folder / "study.toml", {"hypotheses.0.slope": "age"})
    assert "own `smallest_effect`" in simulate(folder).out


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
    assert "The planted effects are the hypotheses' own `smallest_effect`" in result.out
    table = pd.read_csv(tmp_path / "power.csv")
    power = table.groupby("participants")
    assert power["not_estimable"].mean().to_dict() == {4: 10, 100: 0}
    assert power["power"].mean()[4] == 0
    assert table[table["test"].str.contains(":")].query("participants == 100")["power"].mean() > 0.5
    assert len(pd.read_csv(tmp_path / "sample_sizes.csv")) == 2 * (6 + 12)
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
    edit_toml(folder / "study.toml", WITHOUT_HYPOTHESES | {"analysis.outcomes": []})
    assert "no main test" in recstudy("power", folder).err
    (folder / "model.npz").unlink()
    assert "pilot" in recstudy("power", folder).err
