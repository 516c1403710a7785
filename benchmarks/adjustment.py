"""Simulate anchoring, and measure how close each adjustment comes to the known truth.

Real Jester ratings are the truth, and the predictions are the rating model's. No real person was
anchored here.
"""

import numpy as np
import pandas as pd

from benchmarks.prediction import JESTER
from recommender_core.papers.anchoring.adjusting.adjustments import BIASED, RECENTRED
from recommender_core.papers.anchoring.jester import read_ratings
from tests.support.anchored_ratings import anchor, errors, predictions

ALPHA, REPETITIONS = 0.35, 20


def main() -> None:
    """Print each adjustment's error under four kinds of simulated anchoring."""
    rng = np.random.default_rng(0)
    rows = predictions(read_ratings([JESTER]), rng)
    print(f"SIMULATION. RMSE against the truth, mean of {REPETITIONS} runs")
    for label, alpha, spread, step, target in (
        ("α = 0.35", ALPHA, 1, 0.0, 10),
        ("α = 0.35, half stars", ALPHA, 1, 0.5, 10),
        ("α = 0", 0.0, 0, 0.0, 0),
        ("α = 0 on average", 0.0, 1, 0.0, 0),
    ):
        runs = [errors(anchor(rows, rng, alpha, spread, step)) for _ in range(REPETITIONS)]
        table = pd.DataFrame(runs)
        gain = 100 * (1 - table[RECENTRED] / table[BIASED])
        print(
            f"{label}: " + ", ".join(f"{name} {rmse:.3f}" for name, rmse in table.mean().items()),
            f"  recentred is {gain.mean():.2f}% closer, {gain.min():.2f}% in the worst run "
            f"(target: at least {target}%)",
            sep="\n",
        )


if __name__ == "__main__":
    main()
