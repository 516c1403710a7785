"""A model that does not load, or that stops its study, never replaces one that works."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from recommender_core.errors import InputError
from recommender_core.models.choice.model import ChoiceModel
from recommender_core.study import load_study
from recommender_core.tools.training import study_models
from tests.support.plans import GENDER, ITEMS, LOGIT, study_with

pytestmark = pytest.mark.usefixtures("quick_training")


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_model_with_nan_is_not_saved(in_data_folder, recstudy):
    folder = study_with()
    recstudy("train", "mine", "--vectors", "vectors.csv")
    before = files_in(folder)
    model = ChoiceModel.load(folder / "model.npz")
    with pytest.raises(InputError, match="Nothing was written"):
        replace(model, mean_sign=np.nan).save(folder / "model.npz")
    assert files_in(folder) == before


def test_if_the_second_model_does_not_load_the_first_stays_too(
    in_data_folder, recstudy, monkeypatch
):
    arms = LOGIT | {"near": {"type": "item_knn"}}
    folder = study_with(arms, elicitation=[{"type": "choices"}, {"type": "ratings"}])
    recstudy("train", "mine", "--vectors", "vectors.csv")
    before, train = files_in(folder), study_models.train_rating_model

    def misshapen(*arguments, **options):
        model = train(*arguments, **options)
        return replace(model, means=model.means[:-1])

    monkeypatch.setattr(study_models, "train_rating_model", misshapen)
    assert "Nothing was written" in recstudy("train", "mine", "--ratings", "ratings.csv").err
    assert files_in(folder) == before


@pytest.mark.parametrize("others", [{}, LOGIT])
def test_a_model_without_groups_does_not_take_an_arm_away(in_data_folder, recstudy, others):
    folder = study_with(others | {"fair": {"type": "logit", "debias": {}}}, **GENDER)
    recstudy("train", "mine", "--ratings", "ratings.csv", "--users", "users.csv")
    before = files_in(folder)
    refused = recstudy("train", "mine", "--vectors", "vectors.csv")
    assert "Nothing was written" in refused.err and "--users" in refused.err
    assert files_in(folder) == before
    (folder / "model.npz").unlink()
    assert bool(recstudy("train", "mine", "--vectors", "vectors.csv").status) == (not others)
    assert load_study(folder).mode == ("experiment" if others else "pilot")


def test_ratings_that_are_all_alike_make_no_model(in_data_folder, recstudy):
    folder = study_with()
    pd.read_csv("ratings.csv").assign(rating=1).to_csv("ones.csv", index=False)
    assert "--interactions" in recstudy("train", "mine", "--ratings", "ones.csv").err
    assert not (folder / "model.npz").exists()


def test_a_model_without_counts_does_not_take_popularity_away(in_data_folder, recstudy):
    folder = study_with(LOGIT | {"top": {"type": "popular"}})
    pd.read_csv("vectors.csv").assign(bias=np.arange(ITEMS) / 10).to_csv("vectors.csv", index=False)
    assert recstudy("train", "mine", "--vectors", "vectors.csv").status == 0
    assert recstudy("train", "mine", "--interactions", "clicks.inter").status == 0
    before = files_in(folder)
    refused = recstudy("train", "mine", "--vectors", "vectors.csv")
    assert "Nothing was written" in refused.err and "popularity" in refused.err
    assert files_in(folder) == before
