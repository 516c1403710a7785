"""The papers' tests find what was planted, in `simulate` and in what `power` draws."""

import numpy as np
import pytest
from scipy import stats

from recommender_core.analysis.paper import p_values_of_papers
from recommender_core.analysis.sample import Sample
from recommender_core.papers.anchoring.results.anchoring import (
    Anchoring,
    later_ratings,
    manipulations,
)
from recommender_core.papers.registry import PAPERS
from recommender_core.tools.simulation.likert import ScaleShape, calibrate
from tests.tools.simulation.rehearsing import NO_LOSSES, sample_for_power, simulate_export

RATES = {
    "refusal": 0.05,
    "screened_out": 0.05,
    "failed_comprehension": 0.05,
    "dropout": 0.05,
    "failed_attention": 0.1,
}
COURSES = {
    "effects": [
        {"outcome": "quality", "d": -0.8, "where": {"recommender": "debiased", "gender": "female"}},
        {"outcome": "satisfaction", "d": 0.3, "per": "sexism"},
    ],
    "rates": RATES,
    "dropouts": [{"where": {"intervention": "yes"}, "rate": 0.3}],
}
JOKES = {"anchoring": {"binary": 0.0, "numeric_precise": 0.6}}


@pytest.fixture(scope="module")
def choice_samples(courses):
    """Return a sample of the choice study from `simulate`, and one from `power`."""
    drawn = sample_for_power(courses, 5000, 8, **COURSES)
    return [Sample(simulate_export(courses, 500, **COURSES)), drawn]


@pytest.fixture(scope="module")
def rating_samples(jokes):
    """Return the same for the rating study, each sample with its later ratings."""
    full = Sample(simulate_export(jokes, 210, **JOKES))
    drawn = sample_for_power(jokes, 2100, 210, **JOKES)
    return [(full, later_ratings(full)), (drawn, later_ratings(drawn))]


def mean_is_near(values, expected):
    """Return whether the mean lies within 3.5 standard errors of the expected one."""
    return pytest.approx(expected, abs=3.5 * stats.sem(values)) == np.mean(values)


def test_effects_on_scores_are_recovered(choice_samples):
    for sample in choice_samples:
        people = sample.included
        for (model, gender), scores in people.groupby(["recommender", "gender"])["quality"]:
            assert mean_is_near(
                scores, 4.5 - 0.8 * 1.36 * ((model, gender) == ("debiased", "female"))
            )
        fit = stats.linregress(people["sexism"], people["satisfaction"])
        assert fit.slope == pytest.approx(0.3 * 0.97 / 1.3, abs=3.5 * fit.stderr)
        assert mean_is_near(people["sexism"], 4.8), "five of its items are reversed"
    assert p_values_of_papers(choice_samples[1], PAPERS)["quality: recommender × gender"] < 1e-10


def test_losses_occur_at_their_rates(choice_samples):
    people, drawn = choice_samples[0].people, choice_samples[1].included
    assert mean_is_near(people["included"], len(drawn) / 5000), "power includes as many"
    for reason in ("no_consent", "screened_out", "failed_comprehension"):
        assert mean_is_near(people["exclusion_reason"] == reason, 0.05)
        people = people[people["exclusion_reason"] != reason]
    for level, reason in people.groupby("intervention")["exclusion_reason"]:
        assert mean_is_near(reason == "incomplete", {"no": 0.05, "yes": 0.3}[level])
    people = people[people["exclusion_reason"].isin(["", "failed_attention"])]
    assert mean_is_near(people["included"], 0.9)


@pytest.mark.parametrize(("per_hour", "share"), [(2, 1 / 2), (100_000, 1 / 3)])
def test_a_dropout_is_replaced_only_if_there_is_time(courses, per_hour, share):
    dropouts = [{"where": {"intervention": "yes"}, "rate": 0.5}]
    settings = {"rates": NO_LOSSES, "dropouts": dropouts, "arrivals_per_hour": per_hour}
    drawn = sample_for_power(courses, 120, 8, **settings)
    for sample in (Sample(simulate_export(courses, 120, **settings)), drawn):
        finished = sample.included
        assert (finished["intervention"] == "yes").mean() == pytest.approx(share, abs=0.08)
        if per_hour == 2:
            cells = finished.groupby(["gender", "recommender", "intervention"]).size()
            assert max(np.ptp(cells["female"]), np.ptp(cells["male"])) <= 2


def test_tastes_let_the_recommender_beat_chance(choice_samples):
    ranked = choice_samples[0].export.recommendations.query("role == 'rerank_top'")
    hits = (ranked["rank_given"] <= 5).groupby(ranked["participant"]).sum()
    assert 3.2 < hits.mean() < 4.2


def test_each_group_chooses_what_the_model_says_it_likes(courses, choice_samples):
    export, model = choice_samples[0].export, courses.model
    picks = export.choices.query("task == 'choice' and chosen == 1")
    picks = picks.merge(export.participants[["participant", "group"]])
    picks["effect"] = model.deconfounded.group_effects[model.rows(picks["item"])]
    first, second = (picks["effect"][picks["group"] == group] for group in model.groups)
    assert stats.ttest_ind(first, second).statistic > 5


def test_anchoring_slopes_are_recovered(rating_samples):
    """High and low anchors lie two points apart, so the gap is twice the slope."""
    slopes = {"binary": 0, "numeric_precise": 0.6, "star_only": 0.25, "star_numeric": 0.35}
    for sample, ratings in rating_samples:
        for manipulation in manipulations(sample):
            anchoring = Anchoring(sample, ratings, manipulation)
            for display, slope in slopes.items():
                assert mean_is_near(anchoring.gaps(display), 2 * slope), (
                    manipulation.name,
                    display,
                )


def test_predictions_follow_the_raters_own_tastes(rating_samples):
    controls = rating_samples[0][0].export.ratings.query("condition == 'control'")
    errors = {c: (controls["rating"] - controls[c]).std() for c in ("predicted", "item_mean")}
    assert errors["predicted"] < 0.92 * errors["item_mean"]


def assert_same_distributions(full, drawn):
    for column in full:
        assert stats.ks_2samp(full[column], drawn[column], method="asymp").pvalue > 1e-3, column
    assert np.allclose(full.std(), drawn.std(), rtol=0.2)
    assert np.allclose(
        full.corr(), drawn.corr(), atol=3.5 * (1 / len(full) + 1 / len(drawn)) ** 0.5
    )


def test_drawn_and_full_scores_agree(choice_samples):
    columns = ["quality", "satisfaction", "sexism"]
    assert_same_distributions(*(sample.included[columns] for sample in choice_samples))


def test_drawn_and_full_ratings_agree(rating_samples):
    def by_person(sample, ratings):
        columns = ratings.groupby("person")[["predicted", "shown", "item_mean", "numeracy"]].mean()
        for manipulation in manipulations(sample):
            means = Anchoring(sample, ratings, manipulation).means.drop(columns="display")
            columns = columns.join(means.add_prefix(manipulation.name))
        return columns

    assert_same_distributions(*(by_person(*pair) for pair in rating_samples))


@pytest.mark.parametrize("shape", [ScaleShape(7, 6, 1), ScaleShape(7, 3, 5), ScaleShape(5, 4, 1)])
def test_rounding_shrinks_neither_effect_nor_reliability(shape):
    rng, scale, count = np.random.default_rng(0), calibrate(shape, 3.4, 0.9, 0.85), 40_000

    def keyed(d):
        own, item = rng.normal(size=(count, 1)), rng.normal(size=(count, shape.repeats))
        trait = shape.person_share**0.5 * own + (1 - shape.person_share) ** 0.5 * item
        return scale.draw(trait.ravel(), np.full(trait.size, d), rng).reshape(count, -1)

    plain, moved = keyed(0), keyed(0.5)
    scores, items = plain.mean(axis=1), plain.reshape(-1, shape.questions)
    alpha = (1 - items.var(axis=0).sum() / items.sum(axis=1).var()) / (1 - 1 / shape.questions)
    found = scores.mean(), scores.std(), alpha, (moved.mean() - scores.mean()) / scores.std()
    assert found == pytest.approx((3.4, 0.9, 0.85, 0.5), abs=0.02)
