import numpy as np
import pandas as pd
import pytest
import surprise
from scipy import stats

from recommender_core.papers.anchoring.adjusting import experiments as module
from recommender_core.papers.anchoring.adjusting.experiments import (
    Experiments,
    PredictionScore,
    compare_training_data,
)

SCALE, PROTOCOLS = (1, 5), ("paper", "leak-free")


def ratings_of(initial, anchored, control=3, people=8):
    rng = np.random.default_rng(0)
    conditions = ["initial"] * initial + ["accurate"] * anchored + ["control"] * control
    rows = [
        (f"p{person}", f"i{item}", condition, rng.uniform(1, 5))
        for person in range(people)
        for item, condition in zip(rng.permutation(len(conditions)), conditions, strict=True)
    ]
    return pd.DataFrame(rows, columns=["participant", "item", "condition", "rating"])


@pytest.mark.parametrize(
    ("initial", "anchored", "trained", "tested"), [(10, 8, 5, 5), (11, 4, 4, 6), (10, 5, 5, 5)]
)
def test_samples_are_equally_large_and_apart_from_their_test_set(
    monkeypatch, initial, anchored, trained, tested
):
    trains = []

    def mark_the_test_rows(train, test, scale):
        trains.append(train)
        return {"spy": test.index.to_numpy(float) ** 2}

    monkeypatch.setattr(module, "squared_errors", mark_the_test_rows)
    ratings = ratings_of(initial, anchored)
    adjusted = {"biased": ratings["rating"], "global": ratings["rating"] + 10}
    scores = Experiments(ratings, SCALE, PROTOCOLS).score_sample(adjusted, np.random.default_rng(1))
    unbiased, biased, changed = trains
    for train, condition in zip(trains, ("initial", "accurate", "accurate"), strict=True):
        assert set(train["condition"]) == {condition}
        assert train.groupby("participant").size().tolist() == [trained] * 8
    pd.testing.assert_series_equal(changed["rating"], biased["rating"] + 10)
    marks = {p: {score.rmse for score in scores if score.protocol == p} for p in PROTOCOLS}
    controls = ratings.query("condition == 'control'").index.to_numpy()
    assert list(marks["leak-free"]) == pytest.approx([np.mean(controls**2) ** 0.5])
    assert len(marks["paper"]) == 1
    if trained + tested == initial:
        others = ratings.query("condition == 'initial'").index.difference(unbiased.index)
        assert list(marks["paper"]) == pytest.approx([np.mean(others.to_numpy() ** 2) ** 0.5])


@pytest.mark.parametrize(
    ("protocol", "condition"), [("paper", "initial"), ("leak-free", "control")]
)
def test_scores_are_those_of_surprises_own_evaluation(protocol, condition):
    ratings = ratings_of(10, 12, people=20)
    scores = Experiments(ratings, SCALE, [protocol]).score_all("biased", ratings["rating"])
    train, test = (
        ratings[ratings["condition"] == c].drop(columns="condition")
        for c in ("accurate", condition)
    )
    data = surprise.Dataset.load_from_df(train, surprise.Reader(rating_scale=SCALE))
    neighbours = [
        surprise.KNNBaseline(sim_options={"name": "pearson_baseline", "user_based": by_user})
        for by_user in (True, False)
    ]
    expected = [
        surprise.accuracy.rmse(algorithm.fit(data.build_full_trainset()).test(test.to_numpy()))
        for algorithm in (surprise.BaselineOnly(), surprise.SVD(random_state=0), *neighbours)
    ]
    assert [score.algorithm for score in scores] == ["baseline", "svd", "cf_user", "cf_item"]
    assert [score.rmse for score in scores] == pytest.approx(expected)


def test_contrasts_are_paired_t_tests_across_samples_and_across_people():
    rng = np.random.default_rng(0)
    errors = {name: rng.uniform(0, top, (6, 15)) for name, top in (("a", 1), ("b", 1.4))}
    errors["same as b"] = errors["b"]
    rmse = {name: np.sqrt(table.mean(axis=1)) for name, table in errors.items()}
    table = compare_training_data(
        [
            PredictionScore("paper", "svd", name, rmse[name][n], pd.Series(errors[name][n]))
            for n in range(6)
            for name in errors
        ]
    ).set_index(["training", "against"])
    people = stats.ttest_rel(errors["b"].mean(axis=0), errors["a"].mean(axis=0)).pvalue
    samples = stats.ttest_rel(rmse["b"], rmse["a"]).pvalue
    expected = [rmse["b"].mean() - rmse["a"].mean(), samples, people, 2 * people]
    assert table.loc[("b", "a"), "difference":].tolist() == pytest.approx(expected)
    assert table.loc[("same as b", "b"), "p_samples":].isna().all()
