"""Measure the gain of a model made from the films' titles and genres, with and without a pilot."""

import numpy as np
import pandas as pd

from benchmarks.measuring import DATA
from benchmarks.rated_sets import OPTIONS, Split, movielens, movielens_table, scores_after, splits
from recommender_core.files.training_data.choices import Choices
from recommender_core.files.training_data.movielens import read_movielens
from recommender_core.models.choice.model import Factors
from recommender_core.models.fitting.feedback import deal
from recommender_core.models.fitting.from_choices import train_choice_model
from recommender_core.models.fitting.from_content import (
    content_factors,
    model_from_content,
    model_with_pilot,
)
from recommender_core.models.fitting.inputs import ChoiceData
from recommender_core.models.fitting.sentence_files import DEFAULT_MODEL
from recommender_core.models.fitting.sentences import text_vectors

SPLITS, SETS = 20, 10
PILOT_PEOPLE, PILOT_SETS, FEWEST_RATED = 30, 40, 40


def pilot(split: Split) -> ChoiceData:
    """Simulate a pilot in which training users pick by their ratings from films that they rated."""
    eligible = split.training[np.isfinite(split.training).sum(axis=1) >= FEWEST_RATED]
    people = split.rng.permutation(eligible)[:PILOT_PEOPLE]
    sets = [
        deal(np.flatnonzero(np.isfinite(ratings)), PILOT_SETS, OPTIONS, split.rng)
        for ratings in people
    ]
    chosen = [split.pick(ratings, options) for ratings, options in zip(people, sets, strict=True)]
    choices = Choices(
        users=tuple(map(str, range(PILOT_PEOPLE))),
        items=split.needs.items,
        user=np.repeat(np.arange(PILOT_PEOPLE), PILOT_SETS),
        options=np.vstack(sets),
        chosen=np.concatenate(chosen),
    )
    return ChoiceData(choices)


def gains(split: Split, content: Factors) -> dict[str, float]:
    """Return the gain on one split of the texts, the pilot, both, and the best-rated films."""
    data = pilot(split)
    needs = split.needs
    pilot_model = train_choice_model(data, needs.training)
    models = {
        "texts": model_from_content(content, needs, pilot_model.provenance),
        "pilot": pilot_model,
        "pilot and texts": model_with_pilot(content, data, needs, 0),
    }
    sets = np.array(
        [deal(split.askable(ratings), SETS, OPTIONS, split.rng) for ratings in split.scored]
    )
    found = {name: split.gain(scores_after(model, split, sets)) for name, model in models.items()}
    return found | {"best-rated": split.gain(split.feedback.baseline)}


def main() -> None:
    """Print each model's mean gain, divided by that of the best-rated films."""
    # The import may break ties at the last place in another way, so it takes a few more.
    catalogue = read_movielens(DATA / "movielens_small", 220).catalogue
    rows = pd.Index(catalogue.ids).get_indexer(movielens_table().columns.astype(str))
    assert (rows >= 0).all()
    content = content_factors(text_vectors(catalogue, DEFAULT_MODEL, "en"), 32).of_items(rows)
    matrix = movielens()
    table = pd.DataFrame(
        gains(split, content) for split in splits(matrix, np.arange(len(matrix)), SPLITS)
    )
    best_rated = table.pop("best-rated").mean()
    standard_errors = table.sub(table["pilot"], axis=0).sem() / best_rated
    summary = {
        "ratio": table.mean() / best_rated,
        "SE of the difference from the pilot": standard_errors,
    }
    print(pd.DataFrame(summary).round(3).to_string())


if __name__ == "__main__":
    main()
