"""Compare the rating model with Surprise's item-based KNNBaseline, on the Jester ratings."""

import time
from collections.abc import Callable

import numpy as np
import surprise
from numpy.typing import ArrayLike

from benchmarks.measuring import DATA
from recommender_core.papers.anchoring.jester import read_ratings
from recommender_core.rating.adjustment import Floats
from tests.support.raters import KNOWN, model_of, scored_raters, surprise_of

JESTER = DATA / "jester" / "jester-5k.csv"
TIMINGS = 5


def measure(predict: Callable[[int], ArrayLike], truth: Floats) -> tuple[float, float]:
    """Return the RMSE, and the least of several CPU times per participant in milliseconds."""
    seconds = []
    for _ in range(TIMINGS):
        start = time.process_time()
        predicted = [predict(person) for person in range(len(truth))]
        seconds.append(time.process_time() - start)
    error = np.sqrt(np.mean((np.array(predicted) - truth) ** 2))
    return float(error), 1000 * min(seconds) / len(truth)


def main() -> None:
    """Hide half of some people's ratings, and print how well and how fast each model finds them."""
    matrix = read_ratings([JESTER])
    people = scored_raters(matrix)
    rng = np.random.default_rng(1)
    orders = np.array([rng.permutation(matrix.shape[1]) for _ in people])
    hidden = orders[:, KNOWN:]
    truth = matrix[people[:, None], hidden]
    matrix[people[:, None], hidden] = np.nan

    # As in a live study, the model has never met these people. Surprise must train on them.
    model = model_of(np.delete(matrix, people, axis=0))
    asked = []
    for person, order in zip(people, orders, strict=True):
        known_ratings = {str(item): float(matrix[person, item]) for item in order[:KNOWN]}
        hidden_items = [str(item) for item in order[KNOWN:]]
        asked.append((known_ratings, hidden_items))
    error, duration = measure(lambda n: model.predict(*asked[n]), truth)
    print(f"recstudy: RMSE {error:.4f}, {duration:.3f} ms per participant")
    for similarity in ("pearson_baseline", "msd"):
        knn = surprise_of(matrix, similarity)

        def predict(n: int, knn: surprise.KNNBaseline = knn) -> list[float]:
            return [knn.predict(int(people[n]), item).est for item in hidden[n].tolist()]

        their_error, their_duration = measure(predict, truth)
        print(
            f"KNNBaseline, {similarity}: RMSE {their_error:.4f}, {their_duration:.3f} ms\n"
            f"  RMSE ratio {error / their_error:.4f} (target: at most 1)\n"
            f"  time ratio {duration / their_duration:.3f} (target: at most 0.1)"
        )


if __name__ == "__main__":
    main()
