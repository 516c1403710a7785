import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from recommender_core.analysis.statistics.hypotheses import wording
from recommender_core.analysis.statistics.hypotheses.result import with_holm_correction
from recommender_core.analysis.statistics.hypotheses.testing import run_test
from tests.analysis.statistics import studies
from tests.analysis.statistics.slope_and_omnibus_studies import OMNIBUS, SLOPES, TYPICAL
from tests.analysis.statistics.studies import ARM, LISTS, declare

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
KINDS = studies.KINDS | TYPICAL
MEANS, LINES = OMNIBUS["Means, between, 3 levels"], OMNIBUS["Lines, between, 3 levels"]
WITHIN = OMNIBUS["Means, within, 7 levels"]


def run(kind, change=lambda rows: rows, hypothesis=None, factors=None, **options):
    study = kind(np.random.default_rng(1), 60, 0.4)
    observations = replace(
        study.observations,
        rows=change(study.observations.rows),
        factors={**study.observations.factors, **(factors or {})},
    )
    return run_test(hypothesis or study.hypothesis, observations, draws=199, **options)


def assert_has_figures_or_a_cause(result):
    if result.cause:
        return
    assert 0 <= result.p <= 1
    if np.isnan(result.F):
        assert result.ci_low < result.ci_high
    else:
        assert 0 <= result.F < np.inf and result.df > 0 and result.pairs


def with_columns(**columns):
    return lambda rows: rows.assign(**columns)


@pytest.mark.parametrize(
    ("kind", "change", "cause"),
    [
        (studies.between, lambda rows: rows[:0], "Nobody"),
        (studies.between, lambda rows: rows[:30], "nobody in arm = b"),
        (studies.between, lambda rows: rows[:31], "only one person in arm = b"),
        (studies.between, with_columns(value=0.1), "does not vary"),
        (studies.between, with_columns(value=lambda r: (r.arm == "a") * 0.1), "does not vary"),
        (studies.adjusted, with_columns(before=lambda r: r.arm == "a"), "follows from the factors"),
        (studies.adjusted, with_columns(region=lambda r: r.person.astype(str)), "covariate"),
        (studies.adjusted, lambda rows: rows.drop(columns="before"), "`before` was not recorded"),
        (studies.binary, with_columns(value=1), "does not vary"),
        (studies.binary_adjusted, with_columns(value=lambda r: r.before > 0), "separation"),
        (studies.pick, with_columns(value=lambda r: r.position == 1), "separation"),
        (studies.pick, with_columns(value=0), "Nobody picked"),
        (studies.pick, with_columns(recommender="a"), "do not differ"),
        (studies.through, with_columns(m=2), "does not vary"),
        (studies.through_within, with_columns(m=lambda r: r.person), "does not vary apart"),
        (SLOPES["Slope"], with_columns(x=0.1), "`x` does not vary"),
        (SLOPES["Slope"], with_columns(x="many"), "`x` is no number"),
        (SLOPES["Slope"], with_columns(value=3), "does not vary"),
        (SLOPES["Slope"], lambda rows: rows[:3], "4 people"),
        (SLOPES["Slope"], with_columns(x=lambda r: r.person == 0), "one person"),
        (SLOPES["Slope, yes or no"], with_columns(value=0), "does not vary"),
        (LINES, with_columns(x=lambda r: r.x.mask(r.arm == "b", 1)), "does not vary in arm = b"),
        (
            LINES,
            with_columns(x=lambda r: r.x.where((r.arm != "b") | (r.person == 30), 1)),
            "one person",
        ),
        (MEANS, lambda rows: rows[:41], "only one person in arm = c"),
        (MEANS, with_columns(value=lambda r: r.value.where(r.arm == "a", 1)), "does not vary"),
        (WITHIN, lambda rows: rows[rows.person < 5], "too few people"),
        (WITHIN, with_columns(value=lambda r: r.person), "does not vary"),
    ],
)
def test_what_cannot_be_estimated_has_a_cause(kind, change, cause):
    result = run(kind, change)
    assert cause in result.cause
    assert np.isnan([result.estimate, result.se, result.ci_low, result.ci_high, result.p]).all()
    assert not result.supported


@pytest.mark.parametrize("kind", [studies.within, studies.binary_within])
def test_people_who_all_answer_alike_twice_have_a_difference_of_0_and_no_test(kind):
    result = run(kind, with_columns(value=lambda r: r.person % 2))
    assert result.estimate == 0 and "is 0 and does not vary" in result.cause
    assert np.isnan([result.se, result.p]).all() and not result.supported


def test_values_on_a_line_have_a_slope_and_no_test():
    result = run(SLOPES["Slope"], with_columns(value=lambda r: 2 * r.x))
    assert result.estimate == pytest.approx(2) and "is 2 and does not vary" in result.cause


def test_an_item_that_is_skipped_at_one_level_does_not_count_at_the_other():
    """Everybody sees the same four items twice, and skips the worst of them at style y."""

    def same_items(rows):
        worth = rows.position + rows.person % 3
        skips = (rows.position == 1) & (rows["style"] == "y")
        return rows.assign(item=rows.position, value=worth.mask(skips))

    assert run(studies.per_item_within, same_items).estimate == 0


def test_pairs_are_complete_at_each_level_of_another_within_factor():
    def crossed(rows):
        skips = (rows.person < 30) & (rows["style"] == "y") & (rows.position < 3)
        size = np.where(rows.position < 3, "short", "long")
        return rows.assign(size=size, value=rows.person.mask(skips)).drop(columns="item")

    result = run(studies.per_item_within, crossed, factors={"size": ["short", "long"]})
    assert (result.estimate, result.n) == (0, 60)


def test_a_choice_with_one_answer_that_lets_people_go_on_has_no_test():
    study = studies.choice(np.random.default_rng(0), 60, 0.0, compare={})
    only_red = replace(study.observations, options=("red",))
    assert "only one answer" in run_test(study.hypothesis, only_red).cause


def test_a_time_of_0_counts_as_the_shortest_and_that_is_said():
    result = run(studies.listened)
    rows = studies.listened(np.random.default_rng(1), 60, 0.4).observations.rows
    assert result.estimable and f"{(rows.value == 0).sum()} of 60 values" in result.caveats[0]


@pytest.mark.parametrize("kind", [studies.through, studies.through_within])
def test_the_bootstrap_holds_no_number_per_person_and_draw(kind):
    def peak_bytes(people):
        study = kind(np.random.default_rng(0), people, 0.4)
        tracemalloc.start()
        run_test(study.hypothesis, study.observations, draws=250, details=False)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert peak_bytes(8000) < 6 * peak_bytes(800)


@pytest.mark.parametrize("name", KINDS)
def test_scraps_of_a_study_give_a_result_or_a_cause(name):
    rng = np.random.default_rng(0)
    study = KINDS[name](rng, 30 if name in OMNIBUS else 12, 0.4)
    rows = study.observations.rows
    for share in np.linspace(0.02, 1, 12):
        scraps = replace(study.observations, rows=rows[rng.random(len(rows)) < share])
        result = run_test(study.hypothesis, scraps, draws=199)
        assert_has_figures_or_a_cause(result)


SPOILED = {
    "one level is constant": lambda values, rows: values.mask(
        rows.iloc[:, 1] == "a", values.iloc[0]
    ),
    "one person differs": lambda values, rows: values.where(rows.person == 0, values.iloc[-1]),
    "one value is huge": lambda values, rows: values.mask(rows.index == 0, 1e12),
    "one value is infinite": lambda values, rows: values.mask(rows.index == 0, np.inf),
    "two values occur": lambda values, rows: 1.0 * (values > values.median()),
}


@pytest.mark.parametrize("how", SPOILED)
@pytest.mark.parametrize("name", TYPICAL)
def test_a_spoiled_outcome_or_number_gives_a_result_or_a_cause(name, how):
    study = KINDS[name](np.random.default_rng(0), 60, 0.4)
    rows = study.observations.rows
    for column in rows.select_dtypes(float).columns.intersection(["value", "x"]):
        spoiled = rows.assign(**{column: SPOILED[how](rows[column], rows)})
        result = run_test(study.hypothesis, replace(study.observations, rows=spoiled))
        assert_has_figures_or_a_cause(result)


@pytest.mark.parametrize("name", ["Slope, single choice", "Shares, single choice, 3 levels"])
def test_an_answer_that_nobody_gave_does_not_stop_the_test_of_the_others(name):
    result = run(KINDS[name], with_columns(value=lambda r: r.value.replace("blue", "green")))
    assert result.estimable and result.option != "blue"


def test_a_list_that_nobody_picks_loses_to_all_others():
    def never_e(rows):
        return rows[~rows.person.isin(rows.person[(rows.recommender == "e") & (rows.value == 1)])]

    result = run(OMNIBUS["Shares, pick of a list, 5 levels"], never_e)
    assert result.supported
    assert all(pair.estimate > 0 for pair in result.pairs if "e" in pair.compare["recommender"])


@pytest.mark.parametrize("name", ["Slopes, between", "Lines, per item, 3 levels"])
@pytest.mark.parametrize(("unit", "origin"), [(1e-12, 0), (1e12, 0), (1, 1e7)])
@pytest.mark.parametrize("column", ["value", "x"])
def test_neither_unit_nor_origin_changes_the_p_of_slopes(name, column, unit, origin):
    kind = (SLOPES | OMNIBUS)[name]
    moved = run(kind, with_columns(**{column: lambda r: r[column] * unit + origin}))
    assert moved.p == pytest.approx(run(kind).p, rel=1e-5)


@pytest.mark.parametrize("name", [name for name in TYPICAL if name in OMNIBUS])
def test_the_order_of_the_levels_does_not_change_an_omnibus_test(name):
    declared = KINDS[name](np.random.default_rng(1), 60, 0.4).hypothesis
    backwards = {factor: levels[::-1] for factor, levels in declared.compare.items()}
    other = run(KINDS[name], hypothesis=declared.model_copy(update={"compare": backwards}))
    assert other.p == pytest.approx(run(KINDS[name]).p)


def test_small_cells_that_borrow_variance_are_not_called_welchs_anova():
    small, large = run(OMNIBUS["Means, between, 7 levels"]), run(MEANS)
    assert (small.familiar_name, large.familiar_name) == ("", "Welch's ANOVA")
    assert set(small.method) - set(large.method) == {wording.SMALL_CELLS}


@pytest.mark.parametrize("name", [name for name in KINDS if "Through" not in name])
def test_the_order_of_rows_and_the_peoples_names_change_nothing(name):
    def shuffled(rows):
        return rows.sample(frac=1, random_state=0).assign(person=lambda r: "p" + r.person.map(str))

    plain = run(KINDS[name])
    other = run(KINDS[name], shuffled)
    figures = ("F", "df", "p") if name in OMNIBUS else ("estimate", "se", "p")
    for figure in figures:
        assert getattr(other, figure) == pytest.approx(getattr(plain, figure))


@pytest.mark.parametrize("kind", [studies.adjusted, studies.through, studies.per_item])
@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_the_outcomes_unit_does_not_change_p(kind, unit):
    assert run(kind, with_columns(value=lambda r: r.value * unit)).p == pytest.approx(run(kind).p)


def test_missing_values_are_left_out_and_counted():
    result = run(studies.adjusted, with_columns(before=lambda r: r.before.mask(r.person < 3)))
    assert result.n == 57
    assert "3 of 60" in result.caveats[0]


def test_a_unanimous_cell_is_not_taken_for_certain():
    result = run(studies.binary, with_columns(value=lambda r: (r.person < 3).astype(int)))
    assert result.estimate == pytest.approx(0.1)
    assert result.p > 0.2  # Fisher's exact test of 3 in 30 against 0 in 30 gives 0.24.
    assert "fewer than 5" in result.caveats[0]
    assert result.cells[1].ci_high > 0.1


def test_a_list_that_everybody_picks_wins():
    result = run(studies.pick, with_columns(value=lambda r: r.recommender == "a"))
    assert result.estimate == pytest.approx(1)
    assert result.supported


def test_a_rare_answer_to_a_covariate_does_not_stop_a_logit():
    rare = with_columns(before=lambda r: np.where(r.person == 0, "other", "usual"))
    assert run(studies.binary_adjusted, rare).se == pytest.approx(0.125, abs=0.02)


def test_of_two_of_three_lists_only_direct_comparisons_count():
    def pairs(rows):
        other = rows.person >= 40
        return rows.assign(
            pair=np.where(other, "ac", "ab"),
            recommender=rows.recommender.mask(other & (rows.recommender == "b"), "c"),
        )

    factors = {"pair": ["ab", "ac"], "recommender": ["a", "b", "c"]}
    result = run(studies.pick, pairs, factors=factors)
    direct = run(studies.pick, lambda rows: rows[rows.person < 40])
    assert (result.n, result.estimate, result.p) == pytest.approx((40, direct.estimate, direct.p))
    assert sum(cell.estimate for cell in result.cells) == pytest.approx(1)


def test_picks_can_differ_between_arms():
    def arms(rows):
        flipped = rows.assign(person=rows.person + 60, arm="b")
        flipped["recommender"] = rows.recommender.map({"a": "b", "b": "a"})
        return pd.concat([rows.assign(arm="a"), flipped])

    result = run(studies.pick, arms, declare(LISTS | ARM), factors=ARM)
    assert result.estimate == pytest.approx(2 * run(studies.pick).estimate)


def test_a_pick_can_be_mediated():
    liking = with_columns(m=lambda r: r.value + (r.recommender == "a") + np.sin(r.index))
    result = run(studies.pick, liking, declare(LISTS, through="m"))
    paths = {check.name: check.estimate for check in result.checks}
    assert result.supported
    assert result.estimate == pytest.approx(paths["a"] * paths["b"])
    assert result.estimate + paths["direct"] == pytest.approx(paths["total"])
    assert "not randomised" in result.caveats[0]


def test_the_bootstrap_follows_its_seed():
    first, again, other = (run(studies.through, seed=seed).ci_low for seed in (1, 1, 2))
    assert first == again != other


def test_a_hypothesis_without_a_result_still_counts_for_holm():
    results = [replace(run(studies.between), p=0.03), run(studies.between, lambda rows: rows[:0])]
    tested, failed = with_holm_correction(results)
    assert results[0].supported and not tested.supported
    assert tested.p_holm == pytest.approx(0.06)
    assert np.isnan(failed.p_holm)
