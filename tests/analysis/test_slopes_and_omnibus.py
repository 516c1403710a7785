"""Slopes and omnibus tests, from study.toml through the screens to the right rows and errors."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.multitest import multipletests

from recommender_core.analysis.hypotheses import hypothesis_results
from recommender_core.analysis.observations import observations
from recommender_core.analysis.sample import Sample
from recommender_core.study import load_study
from tests.analysis.planted import LISTS, SIZE, STYLE, walked, write_study
from tests.study.findings import listed_for

ALL_STYLES = 'compare = { style = ["plain", "bold", "warm"] }'
ALL_LISTS = 'compare = { recommender = ["best", "cheap", "chance"] }'
HYPOTHESES = {
    "styles": f'outcome = "trust"\n{ALL_STYLES}',
    "styles_per_item": f'outcome = "suits"\n{ALL_STYLES}',
    "styles_of_picking": f'outcome = "offer.picked_any"\n{ALL_STYLES}',
    "lists_in_duels": f'outcome = "duel.picked"\n{ALL_LISTS}',
    "leanings": f'outcome = "better"\n{ALL_LISTS}',
    "stable": 'outcome = "after.mood"\nslope = "before.mood"\nexpect = "greater"',
    "stable_by_size": f'outcome = "after.mood"\nslope = "before.mood"\n{SIZE}',
    "joy_by_style": f'outcome = "joy"\nslope = "trust"\n{STYLE}',
    "on_a_reserved_name": 'outcome = "again"\nslope = "value"',
    "on_a_time": 'outcome = "after.mood"\nslope = "before.seconds"',
    "of_a_pick": f'outcome = "duel.picked"\nslope = "before.mood"\n{LISTS}',
    "across_anchors": 'outcome = "pay.price"\nslope = "pay.shown"',
}


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    folder = write_study(tmp_path_factory.mktemp("kinds") / "kinds", HYPOTHESES)
    return Sample(walked(load_study(folder), 80).export())


@pytest.fixture(scope="module")
def results(sample):
    return {result.name: result for result in hypothesis_results(sample)}


def table_of(sample, index, **measures):
    """Return a column for each of the named measures, with a row for each value of `index`."""
    columns = {
        column: observations(sample, sample.plan.measures_named(name)).set_index(index)["value"]
        for column, name in measures.items()
    }
    first, *_ = columns.values()
    table = first.to_frame().assign(**columns).drop(columns="value").astype(float).reset_index()
    return table.assign(size=sample.included["size"].to_numpy()[table["person"]])


def test_only_the_planted_effects_are_found(results):
    assert [result.cause for result in results.values()] == [""] * len(HYPOTHESES)
    found = {name for name, result in results.items() if result.supported}
    of_styles = {"styles", "styles_per_item", "styles_of_picking"}
    assert found == of_styles | {"lists_in_duels", "leanings", "stable", "across_anchors"}


@pytest.mark.parametrize("name", ["lists_in_duels", "leanings"])
def test_everybody_counts_although_each_met_two_of_three_lists(results, name):
    result = results[name]
    assert result.n == 80 and result.df_effect == 2
    assert [pair.p_holm < 0.05 for pair in result.pairs] == [True, True, False]


def test_the_pairs_single_out_the_level_that_differs(results):
    result = results["styles"]
    assert result.df_effect == 2 and np.isnan(result.estimate) and len(result.cells) == 3
    pairs = {pair.compare["style"]: pair for pair in result.pairs}
    assert list(pairs) == [("plain", "bold"), ("plain", "warm"), ("bold", "warm")]
    for pair, truth in zip(result.pairs, (-1, 0, 1), strict=True):
        assert pair.ci_low < truth < pair.ci_high and (pair.p_holm < 0.05) == (truth != 0)
    corrected = multipletests([pair.p for pair in result.pairs], method="holm")[1]
    assert [pair.p_holm for pair in result.pairs] == pytest.approx(corrected)


def test_a_slope_is_the_regression_with_a_mean_for_each_cell(sample, results):
    table = table_of(sample, "person", after="after.mood", before="before.mood")
    fit = smf.ols("after ~ size + before", table).fit(cov_type="HC3")
    result = results["stable"]
    assert (result.estimate, result.se) == pytest.approx((fit.params.before, fit.bse.before))
    assert any("not set at random" in caveat for caveat in result.caveats)


def test_a_difference_of_slopes_is_the_first_minus_the_second(sample, results):
    table = table_of(sample, ["person", "style"], joy="joy", trust="trust")
    slopes = [
        smf.ols("joy ~ size + trust", table[table["style"] == style]).fit().params.trust
        for style in ("bold", "plain")
    ]
    result = results["joy_by_style"]
    assert [line.estimate for line in result.slopes] == pytest.approx(slopes)
    assert result.estimate == pytest.approx(slopes[0] - slopes[1])


def test_a_slope_on_a_time_is_per_log_second(sample, results):
    table = table_of(sample, "person", mood="after.mood", seconds="before.seconds")
    logged = smf.ols("mood ~ size + np.log(seconds)", table).fit().params["np.log(seconds)"]
    raw = smf.ols("mood ~ size + seconds", table).fit().params.seconds
    result = results["on_a_time"]
    assert (result.estimate, result.raw.estimate) == pytest.approx((logged, raw))


def test_a_slope_on_what_a_factor_sets_runs_across_its_levels(sample, results):
    """Prices follow the anchor's level alone, so within each level there would be no slope."""
    table = table_of(sample, ["person", "item"], price="pay.price", shown="pay.shown")
    result = results["across_anchors"]
    assert result.estimate == pytest.approx(stats.linregress(table.shown, table.price).slope, 0.02)
    assert not any("not set at random" in caveat for caveat in result.caveats)


FAULTS = {
    'outcome = "trust"\nslope = "pet"': "`pet` is a choice among options and no number",
    'outcome = "trust"\nslope = "duel.picked"': "`duel.picked` is a pick and no number",
    'outcome = "trust"\nslope = "size"': "`size` is a factor and no number",
    'outcome = "trust"\nslope = "offer.picked.title"': "`title` does not hold a number",
    'outcome = "trust"\nslope = "jyo"': "or write `joy`",
    'outcome = "trust"\nslope = "mood"': "Write `before.mood` or `after.mood`",
    'outcome = "trust"\nslope = "offer.trust"': "`offer.trust` is the outcome",
    'outcome = "trust"\nslope = "joy"\ncovariates = "joy"': "Take it out of `covariates`",
    f'outcome = "trust"\nslope = "joy"\nthrough = "suits"\n{STYLE}': "`slope` or `through`",
    'outcome = "duel.picked"\nslope = "value"': "one list gains what the others lose",
    f'outcome = "trust"\n{ALL_STYLES}\nexpect = "greater"': "which has no direction",
    f'outcome = "trust"\n{ALL_STYLES}\nthrough = "joy"': "which has no mediator",
    'outcome = "trust"\ncompare = { style = ["bold"] }': "hypotheses[1].compare",
}


@pytest.mark.parametrize(("keys", "message"), FAULTS.items())
def test_a_hypothesis_that_cannot_be_tested_is_one_error(tmp_path, keys, message):
    (error,) = listed_for(write_study(tmp_path / "study", {"faulty": keys})).errors.splitlines()
    assert message in error


@pytest.mark.parametrize(
    ("slope", "file", "old", "new", "cause"),
    [
        (
            "value",
            "questionnaires/about.toml",
            "maximum = 9",
            "maximum = 9, screen_out_below = 9",
            "everyone who does not answer 9 is screened out",
        ),
        ("offer.diversity", "study.toml", '= "chance"\n', '= "best"\n', "gets the same list"),
        ("offer.picked_position", "study.toml", "short = 3", "short = 1", "has one item"),
    ],
)
def test_a_slope_on_a_constant_is_one_error(tmp_path, slope, file, old, new, cause):
    keys = f'outcome = "trust"\nslope = "{slope}"\n{SIZE}'
    folder = write_study(tmp_path / "study", {"flat": keys})
    items = folder / "items.csv"
    items.write_text(items.read_text().replace("category", "genres"))
    assert not listed_for(folder).errors
    (folder / file).write_text((folder / file).read_text().replace(old, new))
    (error,) = listed_for(folder).errors.splitlines()
    assert f"`{slope}` does not vary" in error and cause in error


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ('type = "text"', "is free text"),
        ('expected = 2, labels = ["No", "Yes"]', "attention check"),
    ],
)
def test_a_slope_on_a_question_that_measures_nothing_is_one_error(tmp_path, keys, cause):
    folder = write_study(tmp_path / "study", {"faulty": 'outcome = "trust"\nslope = "extra"'})
    about = folder / "questionnaires" / "about.toml"
    extra = f'questions = [{{ name = "extra", text = "Extra?", {keys} }},'
    about.write_text(about.read_text().replace("questions = [", extra))
    (error,) = listed_for(folder).errors.splitlines()
    assert cause in error
