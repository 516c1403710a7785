"""Test that the rating model is trained, predicts, and survives being saved."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommender_core.errors import InputError
from recommender_core.files.tables.writing import write_table
from recommender_core.models.rating.model import RatingModel
from recommender_core.papers.anchoring.jester import read_ratings
from tests.support.raters import model_of, scored_raters, surprise_of
from tests.support.studies import copy_study

ITEMS = [str(item) for item in range(20)]


@pytest.fixture(scope="module")
def two_tastes():
    """Whoever likes items 0-9 dislikes items 10-18. No one rated item 19."""
    rng = np.random.default_rng(0)
    taste = np.outer(rng.choice([-1, 1], 400), np.repeat([1, -1], 10))
    matrix = (3 + taste + rng.normal(0, 0.3, taste.shape)).clip(1, 5)
    matrix[rng.random(matrix.shape) < 0.2] = matrix[:, 19] = np.nan
    return matrix, model_of(matrix)


def test_a_new_users_taste_carries_over_to_similar_items(two_tastes):
    _, model = two_tastes
    rated = {item: 4 if int(item) < 10 else 2 for item in ITEMS[5:15]}
    np.testing.assert_allclose(model.predict(rated, ["0", "18", "19"]), [4, 2, 3], atol=0.25)


def test_without_ratings_the_prediction_is_near_the_items_mean(two_tastes):
    matrix, model = two_tastes
    assert model.item_mean("3") == pytest.approx(np.nanmean(matrix[:, 3]))
    assert model.predict({}, ["3"])[0] == pytest.approx(model.item_mean("3"), abs=0.05)


@given(st.dictionaries(st.sampled_from(ITEMS), st.sampled_from([1, 1.5, 3, 5])))
def test_predictions_fit_the_scale_whatever_the_order(two_tastes, rated):
    predicted = two_tastes[1].predict(rated, ITEMS)
    assert ((predicted >= 1) & (predicted <= 5)).all()
    backwards = two_tastes[1].predict(dict(reversed(rated.items())), ITEMS[::-1])
    np.testing.assert_allclose(backwards[::-1], predicted)


def test_identical_items_and_constant_ratings_still_predict():
    assert model_of(np.full((5, 4), 2.0)).predict({"0": 2}, ["1"]) == pytest.approx([2])
    twins = np.kron(np.random.default_rng(0).choice([1.0, 5.0], (3000, 2)), np.ones(10))
    rated = {item: 5 if int(item) < 10 else 1 for item in ITEMS[1:]}
    assert model_of(twins).predict(rated, ["0"]) == pytest.approx([5], abs=0.2)


def test_a_saved_model_is_the_same_and_a_cut_one_is_refused(two_tastes, tmp_path):
    model, path = two_tastes[1], tmp_path / "model.npz"
    model.save(path)
    loaded = RatingModel.load(path)
    assert loaded.fingerprint == model.fingerprint
    assert (loaded.predict({"1": 5}, ITEMS) == model.predict({"1": 5}, ITEMS)).all()
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(InputError, match="damaged"):
        RatingModel.load(path)


def test_on_jester_it_is_no_worse_than_surprise(shared_data):
    matrix = read_ratings([shared_data / "jester/jester-5k.csv"])
    people, rng = scored_raters(matrix), np.random.default_rng(5)
    orders = {int(person): rng.permutation(100).tolist() for person in people}
    truth = np.array([matrix[person, order[50:]] for person, order in orders.items()])
    for person, order in orders.items():
        matrix[person, order[50:]] = np.nan
    model, knn = model_of(np.delete(matrix, people, 0)), surprise_of(matrix, "pearson_baseline")
    ours = [
        model.predict({str(i): matrix[person, i] for i in order[:50]}, list(map(str, order[50:])))
        for person, order in orders.items()
    ]
    theirs = [[knn.predict(person, i).est for i in order[50:]] for person, order in orders.items()]
    assert np.mean((ours - truth) ** 2) <= np.mean((theirs - truth) ** 2)


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        (["b", "j002", 2], ""),
        (["b", "j002", 99], "row 4: A rating of 99"),
        (["a", "j001", 2], "rates item j001 twice"),
        (["a", "j003", 2], "at least two users"),
    ],
)
def test_train_takes_a_ratings_table_or_leaves_the_model_alone(recstudy, tmp_path, last, expected):
    study, path = copy_study("jokes", tmp_path / "jokes"), tmp_path / "ratings.csv"
    write_table(path, ["user", "item", "rating"], [["a", "j001", 5], ["a", "j002", 1], last])
    result = recstudy("train", study, "--ratings", path)
    model = RatingModel.load(study / "model.npz")
    assert expected in result.err
    assert result.status == model.provenance.simulated == bool(expected)
    assert (model.item_mean("j002") == 1.5) == (not expected)
