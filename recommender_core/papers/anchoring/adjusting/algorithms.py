"""The paper's four recommenders, as Surprise implements them."""

from functools import partial

import numpy as np
import pandas as pd
from surprise import SVD, BaselineOnly, Dataset, KNNBaseline, Reader

from recommender_core.rating.adjustment import Floats

_NEIGHBOURS = partial(KNNBaseline, verbose=False)
ALGORITHMS = {
    "baseline": partial(BaselineOnly, verbose=False),
    "svd": partial(SVD, random_state=0),
    "cf_user": partial(_NEIGHBOURS, sim_options={"name": "pearson_baseline", "user_based": True}),
    "cf_item": partial(_NEIGHBOURS, sim_options={"name": "pearson_baseline", "user_based": False}),
}


def squared_errors(
    train: pd.DataFrame, test: pd.DataFrame, scale: tuple[float, float]
) -> dict[str, Floats]:
    """By algorithm, for each row of `test`. Both tables have participant, item and rating."""
    rows = train[["participant", "item", "rating"]]
    trainset = Dataset.load_from_df(rows, Reader(rating_scale=scale)).build_full_trainset()
    pairs = list(zip(test["participant"].tolist(), test["item"].tolist(), strict=True))
    errors = {}
    for name, algorithm in ALGORITHMS.items():
        try:
            predict = algorithm().fit(trainset).predict
        except ZeroDivisionError:  # The baselines fit exactly, and leave no similarity to measure.
            predict = ALGORITHMS["baseline"]().fit(trainset).predict
        estimates = np.array([predict(person, item).est for person, item in pairs])
        errors[name] = (estimates - test["rating"].to_numpy()) ** 2
    return errors
