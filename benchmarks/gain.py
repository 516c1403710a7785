"""Compare the gain of a choice model trained on ratings with that of ALS and EASE.

People choose from random sets or from informative ones. An optional argument gives the number of
splits. This benchmark needs the `baselines` extra.
"""

import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd
from implicit.als import AlternatingLeastSquares
from scipy import sparse

from benchmarks.measuring import verdict
from benchmarks.rated_sets import OPTIONS, Split, complete, jester, movielens, scores_after, splits
from recommender_core.files.arrays import Rows
from recommender_core.files.model_file import Provenance
from recommender_core.models.choice.informative import informative_sets
from recommender_core.models.choice.model import ChoiceModel, Floats
from recommender_core.models.fitting.feedback import deal, model_from_feedback

SETS, MORE_SETS = 10, 18
BEST_RATED, RANDOM, MORE, INFORMATIVE = "best-rated", "10 random", "18 random", "10 informative"


def informative_options(model: ChoiceModel, split: Split, ratings: Floats) -> Rows:
    """Return the informative sets that a person with these ratings is shown, one set a row."""
    pool = [model.items[row] for row in split.askable(ratings)]
    targets = [model.items[row] for row in split.needs.recommendation]
    shown: list[list[str]] = []
    chosen: list[str] = []
    for _ in range(SETS):
        shown += informative_sets(model, shown, chosen, pool, targets, 1, OPTIONS, split.rng)
        chosen.append(shown[-1][ratings[model.rows(shown[-1])].argmax()])
    return np.array([model.rows(items) for items in shown])


def baseline_scores(split: Split, options: Rows) -> Iterator[tuple[str, Floats]]:
    """Yield the name and the scores of EASE and of ALS, for each of their settings.

    Both learn from the items that people rated above their own mean, and are told the picks.
    """
    likes = (split.training > np.nanmean(split.training, axis=1, keepdims=True)).astype(float)
    picks = np.zeros(split.scored.shape)
    for row, ratings, sets in zip(picks, split.scored, options, strict=True):
        row[split.pick(ratings, sets)] = 1
    for penalty in (100, 500, 2000, 10_000):
        # Steck (2019), "Embarrassingly Shallow Autoencoders for Sparse Data".
        inverse = np.linalg.inv(likes.T @ likes + penalty * np.eye(likes.shape[1]))
        yield (
            f"EASE, penalty {penalty}",
            picks @ (np.eye(len(inverse)) - inverse / inverse.diagonal()),
        )
    for factors in (2, 4, 16):
        als = AlternatingLeastSquares(factors, regularization=10, iterations=8, random_state=0)
        als.fit(sparse.csr_matrix(likes), show_progress=False)
        users = als.recalculate_user(np.arange(len(picks)), sparse.csr_matrix(picks))
        yield f"ALS, {factors} factors", users @ als.item_factors.T


def gains(split: Split) -> dict[str, float]:
    """Return the gain of each method on one split."""
    feedback = split.feedback
    provenance = Provenance(simulated=False, source="", users=0, observations=0)
    model = model_from_feedback(feedback, None, split.needs, provenance, 0)
    random = np.array(
        [deal(split.askable(ratings), MORE_SETS, OPTIONS, split.rng) for ratings in split.scored]
    )
    informative = np.array([informative_options(model, split, ratings) for ratings in split.scored])
    scores = {
        BEST_RATED: feedback.baseline,
        RANDOM: scores_after(model, split, random[:, :SETS]),
        MORE: scores_after(model, split, random),
        INFORMATIVE: scores_after(model, split, informative),
        **dict(baseline_scores(split, random[:, :SETS])),
    }
    return {name: split.gain(values) for name, values in scores.items()}


def ratios(name: str, matrix: Floats, candidates: Rows, count: int) -> pd.Series:
    """Print and return each method's mean gain, divided by that of the best-rated items."""
    table = pd.DataFrame([gains(split) for split in splits(matrix, candidates, count)])
    best_rated = table.pop(BEST_RATED)
    means = table.mean() / best_rated.mean()
    standard_errors = table.sub(table[RANDOM], axis=0).sem() / best_rated.mean()
    summary = pd.DataFrame({"ratio": means, "SE of the difference from 10 random": standard_errors})
    print(f"\n{name}: the best-rated items gain {best_rated.mean():.3f}")
    print(summary.round(3).to_string(), flush=True)
    return means


def verdicts(means: pd.Series, least: float) -> list[bool]:
    """Check the ratios against their targets. `least` is the target for ten random sets."""
    # Each baseline gets the setting that did best on these very people.
    rival = means.filter(regex="EASE|ALS").max()
    return [
        verdict("Gain after 10 random sets", means[RANDOM], at_least=least),
        verdict("10 informative sets / 18 random", means[INFORMATIVE] / means[MORE], at_least=1),
        verdict("10 random sets / the best of ALS and EASE", means[RANDOM] / rival, at_least=1),
    ]


def main(count: int) -> bool:
    """Return whether every target is met on both data sets, with `count` splits of each."""
    jokes, films = jester(), movielens()
    met = verdicts(ratios("movielens_small", films, np.arange(len(films)), count), 1.10)
    met += verdicts(ratios("jester, who rated every joke", jokes, complete(jokes), count), 1.17)
    return all(met)


if __name__ == "__main__":
    sys.exit(not main(int(sys.argv[1]) if sys.argv[1:] else 20))
