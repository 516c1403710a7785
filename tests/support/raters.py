"""Train our rating model and Surprise's on a matrix of raters by items, to compare them."""

import numpy as np
import pandas as pd
import surprise
from numpy.typing import NDArray

from recommender_core.files.training_data.ratings import Ratings
from recommender_core.models.fitting.rating_model import train_rating_model
from recommender_core.models.rating.model import RatingModel
from recommender_core.rating.adjustment import Floats

SCALE = (1.0, 5.0)
SCORED, KNOWN = 300, 50


def scored_raters(matrix: Floats) -> NDArray[np.intp]:
    """Return the rows of the raters on whom the models are scored.

    Our model's constants were chosen on the next 400 raters in this order, without these.
    """
    complete = np.flatnonzero(np.isfinite(matrix).all(axis=1))
    return np.random.default_rng(0).permutation(complete)[:SCORED]


def model_of(matrix: Floats) -> RatingModel:
    """Return our rating model, trained on the matrix."""
    users, items = (tuple(map(str, range(size))) for size in matrix.shape)
    user, item = np.nonzero(np.isfinite(matrix))
    return train_rating_model(Ratings(users, items, user, item, matrix[user, item]), SCALE)


def surprise_of(matrix: Floats, similarity: str) -> surprise.KNNBaseline:
    """Return Surprise's item-based KNNBaseline, trained on the matrix."""
    user, item = np.nonzero(np.isfinite(matrix))
    frame = pd.DataFrame({"user": user, "item": item, "rating": matrix[user, item]})
    data = surprise.Dataset.load_from_df(frame, surprise.Reader(rating_scale=SCALE))
    options = {"name": similarity, "user_based": False}
    return surprise.KNNBaseline(sim_options=options, verbose=False).fit(data.build_full_trainset())
