"""Times on a log scale, where one long break cannot outweigh everybody else."""

from dataclasses import replace

import numpy as np

from recommender_core.analysis.statistics.hypotheses.observations import Observations
from recommender_core.analysis.statistics.hypotheses.result import Cell


def with_logged_times(observations: Observations) -> Observations:
    """Each time is replaced by its natural logarithm, and a caveat counts those that had none."""
    logged, caveats = {}, list(observations.caveats)
    for column, shortest in observations.times.items():
        seconds = observations.rows[column].astype(float)
        logged[column] = np.log(seconds.clip(lower=shortest))
        if too_short := int((seconds < shortest).sum()):
            name = "the outcome" if column == "value" else f"`{column}`"
            caveats.append(
                f"{too_short} of {seconds.count()} values of {name} are below {shortest:g} s. "
                f"They count as {shortest:g} s, because 0 has no logarithm. The more there are, "
                "the more the estimate depends on that choice."
            )
    return replace(observations, rows=observations.rows.assign(**logged), caveats=tuple(caveats))


def in_seconds(cell: Cell) -> Cell:
    """From the mean of log seconds to the geometric mean."""
    estimate, low, high = np.exp([cell.estimate, cell.ci_low, cell.ci_high]).tolist()
    return replace(cell, estimate=estimate, ci_low=low, ci_high=high)
